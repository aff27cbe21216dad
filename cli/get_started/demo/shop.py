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
    """A new repository with one commit. Without git it is a plain folder."""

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
        """Run git here, if there is one, without the user's config, hooks or signing key."""
        if self._git is None:
            return
        inherited = {
            name: value for name, value in os.environ.items() if not name.upper().startswith("GIT_")
        }
        no_config = {"GIT_CONFIG_NOSYSTEM": "1", "HOME": str(self.folder), "XDG_CONFIG_HOME": ""}
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        try:
            subprocess.run(
                [self._git, *identity, *words],
                cwd=self.folder,
                env=inherited | no_config,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise Failure(f"The demo could not run `git {words[0]}`: {error}") from None
