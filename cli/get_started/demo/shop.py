"""The small repository that the demo's agents work in."""

import os
import subprocess
from pathlib import Path

from server.checkout.git import program
from server.refusal import Failure

_FILES = {
    "CHANGES.md": "# Changes\n\n- Invoices are sent by a worker.\n- Cards are accepted.\n",
    "checkout.py": "from pool import connect\n\n\ndef place_order(order):\n"
    "    return connect().save(order)\n",
    "payments.py": "from queues import Worker\n\nworker = Worker('payments')\n",
    "invoices.py": "from queues import Worker\n\nworker = Worker('invoices')\n",
}
_SECONDS = 60


class Shop:
    """Without git it is a plain folder, and nothing is committed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._git = program()
        folder.mkdir(parents=True)
        for name, text in _FILES.items():
            self.append(name, text)
        self.git("init", "--quiet")
        self.git("checkout", "--quiet", "-b", "main")
        self.commit("Open the shop")

    @property
    def has_git(self) -> bool:
        return self._git is not None

    def append(self, name: str, text: str) -> None:
        with (self.folder / name).open("a", encoding="utf-8", newline="") as file:
            file.write(text)

    def rename(self, old: str, new: str) -> None:
        (self.folder / old).rename(self.folder / new)

    def commit(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)

    def git(self, *words: str) -> None:
        """The user's own config, hooks and signing key stay out of it."""
        if self._git is None:
            return
        inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("GIT_")}
        apart = {"GIT_CONFIG_NOSYSTEM": "1", "HOME": str(self.folder), "XDG_CONFIG_HOME": ""}
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        try:
            subprocess.run(
                [self._git, *identity, *words],
                cwd=self.folder,
                env=inherited | apart,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise Failure(f"The demo could not run `git {words[0]}`: {error}") from None
