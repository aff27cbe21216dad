"""How well stale citations are told from true ones, on a repository's real history.

At 12 evenly spaced commits, learnings name every file and every function, class and type, with no
hint of where they are. They are checked 50 commits later. Universal Ctags says what is defined
where, so the product's own patterns are not their own judge.
"""

import json
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.histories import cloned, git
from benchmarks.report import heading, row
from journal.code.records import Citation, Code
from server.checkout.citations import CITATIONS, cite
from server.checkout.git import Git
from server.checkout.staleness import Checker

_POINTS = 12
_SPAN = 50
_KINDS = {"class", "enum", "func", "function", "interface", "method", "struct", "trait", "type"}
_CODE = "C,C++,C#,Go,Java,JavaScript,Kotlin,PHP,Python,Ruby,Rust,TypeScript"
_NAME = re.compile(r"(?![Aa]nonymous|anonFunc|__anon)\w{3,}")  # Ctags makes those up.

Named = dict[tuple[str, str], set[str]]


def accuracy(repositories: list[Path]) -> None:
    if not shutil.which("ctags"):
        raise SystemExit("Measuring stale citations needs Universal Ctags (`ctags`) on PATH.")
    columns = ("Named", "Cited", "Vanished, flagged", "Surviving, flagged")
    heading(f"Citations, {_SPAN} commits later", "Repository", *columns)
    for repository in repositories:
        tally = _tally(repository)
        for kind in ("paths", "identifiers"):
            named = sum(count for key, count in tally.items() if key[0] == kind)
            cited = named - tally[kind, "not cited"]
            shares = (
                _share(tally[kind, fate, True], tally[kind, fate, True] + tally[kind, fate, False])
                for fate in ("vanished", "surviving")
            )
            row(f"{repository}, {kind}", f"{named:,}", f"{cited / max(named, 1):.1%}", *shares)


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.1%})"


def _tally(repository: Path) -> Counter[tuple[object, ...]]:
    tally: Counter[tuple[object, ...]] = Counter()
    with cloned(repository) as (clone, commits):
        last = max(len(commits) - 1 - _SPAN, 0)
        for start in sorted({last * point // _POINTS for point in range(1, _POINTS + 1)}):
            before = _named_at(clone, commits[start])
            cited = _cited(clone, [name for _, name in before])
            after = _named_at(clone, commits[min(start + _SPAN, len(commits) - 1)])
            check = Checker(Git(clone, 600)).stale
            stale = {n for n, each in cited.items() if check(Code(commits[start], cites=(each,)))}
            for (kind, name), places in before.items():
                now = after.get((kind, name), set())
                # What had one home and has left it is stale too.
                vanished = not now or (len(places) == 1 and not places & now)
                fate = "vanished" if vanished else "surviving"
                tally[(kind, fate, name in stale) if name in cited else (kind, "not cited")] += 1
    return tally


def _cited(clone: Path, names: list[str]) -> dict[str, Citation]:
    found = {}
    for start in range(0, len(names), CITATIONS // 2):
        text = "Take care with " + ", ".join(f"`{n}`" for n in names[start:][: CITATIONS // 2])
        found |= {each.name or each.path: each for each in cite(Git(clone, 600), text).found}
    return found


def _named_at(clone: Path, commit: str) -> Named:
    git(clone, "checkout", "--quiet", "--force", commit)
    paths = git(clone, "ls-files", "-z").split("\0")[:-1]
    named: Named = defaultdict(set, {("paths", path): {path} for path in paths})
    command = ["ctags", "--output-format=json", "--fields=+l", f"--languages={_CODE}", "-L", "-"]
    listed = subprocess.run(
        command, input="\n".join(paths).encode(), cwd=clone, capture_output=True
    )
    for tag in map(json.loads, listed.stdout.splitlines()):
        method = (tag.get("kind"), tag.get("language")) == ("member", "Python")
        if (method or tag.get("kind") in _KINDS) and _NAME.fullmatch(tag["name"]):
            named["identifiers", tag["name"]].add(tag["path"])
    return named
