"""Try `journal serve --http` with the npm SDK's client and the MCP conformance scenarios.

Needs npm, which installs the pinned packages, Node 22 among them, into build/conformance/.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import journal
from tests.support import npm
from tests.support.command import run_journal
from tests.support.web import WebServer

HERE = Path(__file__).parent
INSTALLED = HERE.parent.parent / "build" / "conformance"
PACKAGES = {
    "@modelcontextprotocol/conformance": "0.1.16",
    "@modelcontextprotocol/sdk": "1.32.3",
    "node": "22.23.3",
}
NODE = INSTALLED / "node_modules/node/bin/node"
SUITE = INSTALLED / "node_modules/@modelcontextprotocol/conformance/dist/index.js"

MUST_PASS = (
    "server-initialize",
    "ping",
    "tools-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
    # These two call a tool that we lack, so they test the shape of our refusal.
    "tools-call-simple-text",
    "tools-call-error",
)
NOT_APPLICABLE = {
    "the server declares no such capability": ("resources-", "logging-", "completion-"),
    "replies are JSON, with no stream to resume": ("server-sse-polling",),
    "it needs the suite's own sample tool or prompt": (
        "tools-call-",
        "elicitation-",
        "json-schema-",
        "prompts-get-",
    ),
}


def cycle_passes(store):
    def token(name, *flags):
        return run_journal("tokens", "create", name, *flags, store=store).out.strip()

    trial = {name: token(name) for name in ("writer", "revoked")}
    trial["reader"] = token("reader", "--read-only")
    # Node looks for packages beside the script.
    script = shutil.copy(HERE / "cycle.mjs", INSTALLED)
    with closing(WebServer(store)) as server:
        run_journal("tokens", "revoke", "revoked", store=store)
        env = os.environ | {"JOURNAL_TRIAL": json.dumps(trial | {"url": server.url})}
        passed = subprocess.run([NODE, script], env=env, timeout=300).returncode == 0
    callers = {(event.body["user"], event.body["client"]) for event in journal.read(store)}
    return passed and callers == {("writer", "npm-sdk"), ("reader", "npm-sdk")}


def scenarios(folder):
    """Each scenario's checks. The suite sends no token, so this server has none."""
    # All scenarios count as one caller, who on a fast machine outruns the default rate.
    with closing(WebServer(folder / "open-store", "--rate", "1000")) as server:
        command = [NODE, SUITE, "server", "--url", server.url, "--suite", "all", "-o", "results"]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, timeout=300)
    return {
        # The folder's name is server-NAME-TIME.
        path.parent.name.removeprefix("server-").rsplit("-", 6)[0]: json.loads(path.read_text())
        for path in folder.glob("results/*/checks.json")
    }


def verdict(name, checks):
    statuses = {check["status"] for check in checks}
    if name in MUST_PASS and "SUCCESS" in statuses and statuses <= {"SUCCESS", "INFO"}:
        return "passed", ""
    for reason, prefixes in NOT_APPLICABLE.items():
        if name not in MUST_PASS and name.startswith(prefixes):
            return "n/a", reason
    return "FAILED", "; ".join(check.get("errorMessage", check["status"]) for check in checks)


def main():
    npm.install(INSTALLED, PACKAGES)
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith(("XDG_", "REASONING_"))]:
            del os.environ[name]
        os.environ["HOME"] = scratch
        sound = cycle_passes(Path(scratch) / "store")
        results = dict.fromkeys(MUST_PASS, ()) | scenarios(Path(scratch))
    verdicts = sorted((*verdict(name, checks), name) for name, checks in results.items())
    for word, reason, name in verdicts:
        print(f"{word:7} {name}{f': {reason}' if reason else ''}")
    if not sound or any(word == "FAILED" for word, _, _ in verdicts):
        sys.exit("Conformance failed.")


if __name__ == "__main__":
    main()
