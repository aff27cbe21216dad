"""How many lines `journal blame` gives the right ticket, on a repository's real history.

Its last 200 commits are made again, each in the working tree of a ticket that closes before the
commit. Only then are they squashed in fives, so that no commit's date tells tickets apart. The
right ticket is that of the commit which `git blame -w` names before the squash.
"""

import json
import re
from collections import Counter
from contextlib import chdir, closing, redirect_stdout
from io import StringIO
from pathlib import Path

from benchmarks.histories import Agent, cloned, git
from benchmarks.report import heading, row
from cli.investigate.code.command import blame
from server.refusal import Failure

_COMMITS = 200
_SQUASHED = 5


def accuracy(repositories: list[Path]) -> None:
    columns = ("Lines", "Right ticket", "Wrong ticket", "Older lines", "Given a ticket")
    heading(f"{_COMMITS} tickets, squashed in fives", "Repository", *columns)
    for repository in repositories:
        with cloned(repository) as (clone, commits):
            tally = _tally(clone, commits[-_COMMITS - 1 :], clone.with_name("store"))
        new = tally["right"] + tally["wrong"] + tally["missed"]
        old = tally["old"] + tally["old, credited"]
        row(
            repository,
            f"{new:,}",
            *(f"{tally[each]:,} ({tally[each] / max(new, 1):.1%})" for each in ("right", "wrong")),
            f"{old:,}",
            f"{tally['old, credited']:,}",
        )


def _tally(clone: Path, commits: list[str], store: Path) -> Counter[str]:
    tickets = _replay(clone, commits, store)
    paths = git(clone, "ls-files", "-z").split("\0")[:-1]
    truth = {path: [tickets.get(each) for each in _commits_of_lines(clone, path)] for path in paths}
    _squash(clone, commits[0], list(tickets))
    tally: Counter[str] = Counter()
    for path in paths:
        for line, right in zip(blamed(clone, path, store), truth[path], strict=False):
            if line["basis"] in ("trivial", "neighbours"):
                continue
            if right is None:
                tally["old, credited" if line["tickets"] else "old"] += 1
            elif line["tickets"]:
                tally["right" if line["tickets"] == [right] else "wrong"] += 1
            else:
                tally["missed"] += 1
    return tally


def _replay(clone: Path, commits: list[str], store: Path) -> dict[str, str]:
    """The ticket of each new commit."""
    git(clone, "checkout", "--quiet", "-B", "replayed", commits[0])
    # While a branch or the reflog has the real commits, making them again counts as a squash.
    for ref in git(clone, "for-each-ref", "--format=%(refname)").split():
        if ref != "refs/heads/replayed":
            git(clone, "update-ref", "--no-deref", "-d", ref)
    git(clone, "reflog", "expire", "--expire=now", "--all")
    tickets = {}
    with closing(Agent(store, clone)) as agent:
        for number, commit in enumerate(commits[1:]):
            ticket = agent.open(f"Task {number}")
            agent.call("search_learnings", query="anything")
            git(clone, "read-tree", "--reset", "-u", commit)
            git(clone, "reset", "--quiet", "--", ".")  # As an editor leaves it: nothing is staged.
            agent.close_ticket(ticket, f"Lesson {number}")
            git(clone, "read-tree", "--reset", "-u", commit)
            git(clone, "commit", "--quiet", "--allow-empty", "--no-verify", "--message", "A task")
            tickets[git(clone, "rev-parse", "HEAD").strip()] = ticket
    return tickets


def _squash(clone: Path, base: str, commits: list[str]) -> None:
    for start in range(0, len(commits), _SQUASHED):
        tree = commits[start : start + _SQUASHED][-1] + "^{tree}"
        base = git(clone, "commit-tree", "-p", base, "-m", "Five tasks", tree).strip()
    git(clone, "checkout", "--quiet", "-B", "squashed", base)


def _commits_of_lines(clone: Path, path: str) -> list[str]:
    if not (clone / path).is_file():
        return []
    output = git(clone, "blame", "--porcelain", "-w", "HEAD", "--", path)
    return re.findall(r"^([0-9a-f]{40}) \d+ \d+", output, re.MULTILINE)


def blamed(clone: Path, path: str, store: Path) -> list[dict]:
    if (clone / path).is_symlink():
        return []
    with chdir(clone), redirect_stdout(StringIO()) as printed:
        try:
            blame(path, str(store), limit=1, as_json=True)
        except Failure:  # Not a text file.
            return []
    return json.loads(printed.getvalue())["lines"]
