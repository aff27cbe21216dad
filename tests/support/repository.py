"""A real git repository, worked in as a person would."""

import shutil
import subprocess

from tests.support.needs import unavailable

_IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


class Repository:
    def __init__(self, folder, files=None):
        """With `files`, a mapping from path to text, it starts with a commit of them."""
        if not shutil.which("git"):
            unavailable("needs git")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.path = str(self.folder)
        self.git("init", "--quiet", "--initial-branch=main", "--template=")
        if files:
            self.commit(files)

    def git(self, *words, status=0):
        done = subprocess.run(
            ["git", *_IDENTITY, *map(str, words)],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )
        assert done.returncode == status, done.stderr
        return done.stdout.strip()

    def conflict(self, *words):
        """A merge, a rebase or the like that stops at a conflict."""
        self.git(*words, status=1)

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")
