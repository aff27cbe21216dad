"""Whether the sessions of a folder that has gone worked in a given repository."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from server.checkout.git import Git
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Transcript

_TRANSCRIPTS, _TRACES = 20, 500
"""How many of a folder's last transcripts are looked at, and how much of each."""
_GIT_SECONDS = 20.0
_SHARE_OF_COMMITS = 0.1
"""Among hundreds of short ids, one could be in any large repository by chance."""
_ENOUGH_FILES, _SHARE_OF_FILES = 3, 0.5
_DEEP = 2
"""How many folders down a file must be. Many repositories have a src/index.ts."""
_RUNS_GIT = re.compile(r"(?:^|[;&|(]\s*)git (?:-\S+ )*(?:commit|log|show|rev-parse|reflog)\b", re.M)
_GOES_ELSEWHERE = re.compile(r"(?:\b(?:cd|pushd)|\s-C|--git-dir)[ =]+[\"']?([^\s\"';&|]+)")
# As `git commit`, `git log`, `git log --oneline` and `git rev-parse` print one.
_COMMIT = re.compile(
    r"^(?:\[[^\]\n]{1,200} |commit |[*| ]{0,20})([0-9a-f]{7,64})(?:[\] ]|\r?$)", re.MULTILINE
)


class Evidence:
    def __init__(self, checkout: str) -> None:
        self._checkout = checkout

    def shows_ours(self, folder: str, transcripts: Sequence[Transcript]) -> bool:
        """Whether the folder's sessions printed this repository's commits, or touched its files."""
        commits: set[str] = set()
        files: set[str] = set()
        for transcript in transcripts[-_TRANSCRIPTS:]:
            with suppress(OSError):
                for trace in islice(reading.traces(transcript), _TRACES):
                    if trace.kind == "file":
                        files.add(_below(folder, trace.text))
                    elif _is_git_in(folder, trace.text, trace.folder or transcript.folder):
                        commits.update(_COMMIT.findall(trace.output))
        return self._has_enough_of_files(files) or self._has_enough_of_commits(commits)

    def _has_enough_of_files(self, touched: set[str]) -> bool:
        deep = {path for path in touched if path.count("/") >= _DEEP}
        if len(deep) < _ENOUGH_FILES:
            return False
        return len(deep & self._files) >= max(_ENOUGH_FILES, _SHARE_OF_FILES * len(deep))

    def _has_enough_of_commits(self, printed: set[str]) -> bool:
        if not printed:
            return False
        git, asked = Git(self._checkout, _GIT_SECONDS), "\n".join(printed).encode()
        kinds = git.run("cat-file", "--batch-check=%(objecttype)", stdin=asked) or b""
        return kinds.splitlines().count(b"commit") >= _SHARE_OF_COMMITS * len(printed)

    @cached_property
    def _files(self) -> set[str]:
        listed = Git(self._checkout, _GIT_SECONDS).text("ls-files", "-z", "--cached")
        return set((listed or "").split("\0"))


def _below(folder: str, path: str) -> str:
    """The path from the folder, with forward slashes. Empty for a path outside it."""
    folder, path = (text.replace("\\", "/") for text in (folder, path))
    path = f"{path}/".removeprefix(f"{folder.rstrip('/')}/").rstrip("/")
    return "" if re.match(r"[/~]|\.\.|[A-Za-z]:", path) else path


def _is_git_in(folder: str, command: str, ran_in: str) -> bool:
    """Whether the command prints commits, and not those of a repository in some other folder."""
    if ran_in != folder:
        return False  # Even a subfolder could be one repository among several.
    elsewhere = [path for path in _GOES_ELSEWHERE.findall(command) if path.rstrip("/") != folder]
    return not elsewhere and _RUNS_GIT.search(command) is not None
