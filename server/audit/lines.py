"""A checkout's lines, with what git and the journal each know of them."""

import os

from journal.store import Store
from projections.audit import blame
from projections.audit.authorship import Authorship
from projections.audit.blame import Line
from projections.state import State
from server.callers import folders, identity
from server.checkout import files, history
from server.checkout.git import Git, program
from server.checkout.history import Blamed
from server.refusal import Failure

SECONDS = 30


def checkout_at(folder: str) -> Git:
    """The checkout around a folder. Raises `Failure`, with the cause."""
    if program() is None:
        raise Failure("This needs git, which is not on PATH. `journal why TICKET` works without.")
    found = folders.find(os.path.abspath(folder))
    if found is None or not os.path.exists(os.path.join(found.checkout, ".git")):
        raise Failure(f"{os.path.abspath(folder)} is not in a git checkout. Run this in one.")
    git = Git(found.checkout, SECONDS)
    if git.run("rev-parse", "--git-dir") is None:
        raise Failure(f"Git cannot read {git.folder}. `git status` there will say why.")
    return git


def read(git: Git, path: str) -> Blamed:
    """A working file, with the commit of each line. Raises `Failure`, with the cause."""
    content = files.read(git.folder, path)
    if content is None or files.is_binary(content):
        raise Failure(
            f"{path} is binary or UTF-16, over {files.FILE_BYTES // 2**20} MB, or git's own, so "
            "no lines of it are recorded. `journal why --commit` may name its ticket."
        )
    if blamed := history.blamed(git, path):
        return blamed
    if git.run("ls-tree", names=["HEAD"], paths=[path]):
        raise Failure(
            f"Git could not trace {path}. In a partial clone, run `git blame` on it once, which "
            "fetches its history."
        )
    if not git.seconds_left:
        raise Failure(f"Git did not trace {path} within {SECONDS} s. Try `git gc`.")
    return history.uncommitted(path, content)


class Attribution:
    """What one state of the journal says of the lines of one checkout."""

    def __init__(self, state: State, store: Store, git: Git) -> None:
        self.state, self.git = state, git
        self.place = identity.on(store).locate(git.folder, state)
        self.authors = Authorship(state, self.place.linked, self._exists)

    def lines_of(self, blamed: Blamed) -> list[Line]:
        source = blamed.source
        rows = zip(source.lines, blamed.commits, self.authors.credits(source), strict=True)
        return [
            blame.line(source.names[0], index, text, commit.id if commit else None, credit)
            for index, (text, commit, credit) in enumerate(rows)
        ]

    def _exists(self, path: str) -> bool:
        return not files.is_missing(self.git.folder, path)
