"""From patches to what a body records of them: each file, and fingerprints of its new lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from journal.code import fingerprints
from journal.code.fingerprints import Fingerprint
from journal.code.records import FileChange
from server.checkout.git import Git
from server.checkout.patches import Hunk, Patch

LINES = 5000
_LONG_CHANGE = 50
_READ_LINES, _LINE_BYTES = 30_000, 1000
_LINES_A_SECOND = 20_000  # What a slow machine screens and fingerprints.
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env(?:\.[^/]*)?|\.netrc|\.npmrc|\.pgpass|\.pypirc|credentials|id_[a-z0-9]+)$"
    r"|\.(?:env|key|pem|tfvars)$"
)
# A fingerprint can confirm a guess, so this is wider than what screening masks: any value that is
# given to a name like `password`, and any long run of letters and digits.
_SECRET_LINE = re.compile(
    rb"(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|private)[_-]?key)[\"']?\s*"
    rb"(?::\s*\w+\s*)?(?::=|=>|[:=])\s*(?:b?[\"'][^\"']{4}|[^\s\"'(){}\[\],;]{4,}\s*$)"
    rb"|(?<![A-Za-z0-9+])(?=[A-Za-z+]*+[0-9])[A-Za-z0-9+]{32}"
    rb"|^\W{0,20}[A-Za-z0-9+/]{40}"
)

IsSecret = Callable[[str], bool]


@dataclass
class Changed:
    """All the patches of one file."""

    was: str | None = None
    deleted: bool = False
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(len(hunk.added) for hunk in self.hunks)


def by_file(patches: Iterable[Patch]) -> dict[str, Changed]:
    """Patches in the order they were made, gathered under each file's last name."""
    gathered: dict[str, Changed] = {}
    for patch in patches:
        file = gathered.pop(patch.was or patch.path, None) or Changed()
        file.was = file.was or patch.was
        file.deleted = patch.deleted
        file.hunks = [] if patch.deleted else file.hunks + patch.hunks
        gathered[patch.path] = file
    return gathered


def by_priority(lines: Mapping[str, int]) -> list[str]:
    """These files, given with their numbers of lines, in the order in which limits keep them.

    Generated files come in large numbers or are long. So at each level, the folder with the least
    change comes first, and within a folder the smallest change.
    """
    folders_above = {
        path: list(accumulate(f"{step}/" for step in path.split("/")[:-1])) for path in lines
    }
    change_in: Counter[str] = Counter()
    for path, count in lines.items():
        for folder in folders_above[path]:
            change_in[folder] += 1 + min(count, _LONG_CHANGE)

    def rank(path: str) -> list[int]:
        return [*(change_in[folder] for folder in folders_above[path]), lines[path]]

    return sorted(lines, key=rank)


def recorded(
    changed: Mapping[str, Changed],
    before: Mapping[str, FileChange],
    is_secret: IsSecret,
    timed_by: Git | None,
) -> tuple[FileChange, ...]:
    """Each file, with its added lines less those that it had `before`.

    A file has no lines if it may hold secrets, or is past a limit or the time of `timed_by`.
    """
    listed = []
    left_to_keep, left_to_read = LINES, _READ_LINES
    for path in by_priority({path: file.size for path, file in changed.items()}):
        file = changed[path]
        earlier = before.get(path) or before.get(file.was or "") or FileChange(path)
        length = sum(len(hunk.lines) for hunk in file.hunks)
        if timed_by:
            left_to_read = min(left_to_read, int(timed_by.seconds_left * _LINES_A_SECOND))
        lines = None
        if earlier.lines is not None and length <= left_to_read and not _SECRET_FILE.search(path):
            left_to_read -= length
            added = [line for hunk in file.hunks for line in _added(hunk, is_secret)]
            new = _without(added, _earlier_lines(earlier, file))
            if len(new) <= left_to_keep:
                left_to_keep -= len(new)
                lines = fingerprints.pack(new)
        listed.append(FileChange(path, file.was, file.deleted, lines))
    return tuple(sorted(listed, key=lambda file: file.path))


def _added(hunk: Hunk, is_secret: IsSecret) -> list[Fingerprint]:
    """The fingerprints of the lines that a hunk adds, less the trivial and the reformatted."""
    lines = _without_secrets(hunk.lines, is_secret)
    prints = fingerprints.of_lines(lines)
    removed = {fingerprints.digest(line): fingerprints.exact(line) for line in hunk.removed}

    def is_reformatted(index: int) -> bool:
        """Whether it replaces a line that differs only in a formatter's punctuation."""
        old = removed.get(prints[index].text)
        return old is not None and old != fingerprints.exact(lines[index])

    return [
        prints[index]
        for index in hunk.added
        if not fingerprints.is_trivial(lines[index]) and not is_reformatted(index)
    ]


def _without_secrets(given: list[bytes], is_secret: IsSecret) -> list[bytes]:
    """With a blank for a line that looks like a secret, so it leaves no trace in its neighbours."""
    lines = [b"" if len(line) > _LINE_BYTES else line for line in given]
    has_one = is_secret(b"\n".join(lines).decode(errors="replace"))
    for index, line in enumerate(lines):
        if _SECRET_LINE.search(line) or (has_one and is_secret(line.decode(errors="replace"))):
            lines[index] = b""
    return lines


def _earlier_lines(earlier: FileChange, file: Changed) -> list[Fingerprint]:
    """The lines that were there at the opening, with today's digest for any that 0.2.0 made."""
    prints = fingerprints.unpack(earlier.lines)
    if not prints:
        return []
    lines = [line for hunk in file.hunks for line in hunk.lines]
    todays = {fingerprints.exact(line): fingerprints.digest(line) for line in lines}
    return [line._replace(text=todays.get(line.text, line.text)) for line in prints]


def _without(prints: list[Fingerprint], earlier: list[Fingerprint]) -> list[Fingerprint]:
    """The lines that are new: each earlier one cancels one with the same text.

    It cancels one with the same neighbours if there is one.
    """
    if not earlier:
        return prints
    surplus = Counter(prints) - Counter(earlier)
    to_cancel = Counter(line.text for line in (Counter(earlier) - Counter(prints)).elements())
    new = []
    for line in prints:
        if surplus[line] == 0:
            continue
        surplus[line] -= 1
        if to_cancel[line.text] > 0:
            to_cancel[line.text] -= 1
        else:
            new.append(line)
    return new
