"""Whether Gemini CLI trusts a folder. In any other it starts no server, not even the user's own."""

import os
from pathlib import Path

from server.clients.configs import GEMINI
from server.clients.setup.config import Config, Unsafe

FIX = "Start Gemini CLI there and trust the folder when it asks, or with /permissions."


def problem(folder: Path) -> str:
    return f"Gemini CLI does not trust {folder}, so it will not start the server there"


def trusts(folder: Path) -> bool:
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced in ("true", "false"):
        return forced == "true"
    settings = GEMINI.places()[0]
    listed = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    try:
        if Config(settings).get("security", "folderTrust", "enabled") is False:
            return True
        rules = Config(Path(listed or settings.with_name("trustedFolders.json"))).get()
    except Unsafe:
        return False
    # The longest path that covers the folder decides.
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if "\0" not in covered and folder.resolve().is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
