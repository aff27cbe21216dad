"""Whether `journal blame` names the session that a line's commit names.

The edits in Claude Code's transcripts go through the real tool hook, at the times they were made.
Then every file at the repository's HEAD is blamed. A commit names its sessions through its
`Entire-Checkpoint` trailers, and the files `XX/ID/N/metadata.json` of the revision --checkpoints.
A transcript does not hold what a shell command or a subagent changed, so those are not replayed.
"""

import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.blame import blamed
from benchmarks.histories import Agent, cloned, git
from benchmarks.replay import Json, lines_in, run_hook
from benchmarks.report import heading, row
from server.checkout.files import path_in
from server.clients.loose_json import mapping, mappings, string
from server.hooks.input import digest

_TRAILER = r"(?m)^\s*Entire-Checkpoint: *([0-9a-f]+)"
_METADATA = r'(?m)^[^:]+:(\w\w)/(\w+)/\d+/metadata\.json:\s*"session_id": *"([^"]+)"'
_UUID_CHARACTERS = 36
AGREE, DISAGREE, UNATTRIBUTED = "agree", "disagree", "unattributed"


class _Edit(NamedTuple):
    time: str
    session: str
    folder: str
    tool: str
    arguments: Json
    result: Json


def measure(folder: Path, repository: Path, checkpoints: str, transcripts: Path) -> None:
    store, edits = folder / "attribution", _edits(transcripts)
    shutil.rmtree(store, ignore_errors=True)
    named = _sessions_of_commits(repository, checkpoints)
    with cloned(repository) as (clone, _):
        played = _replay(clone, store, edits)
        tally = Counter(
            _verdict(line, named.get(line["commit"], set()), set(played))
            for line in _lines(clone, store)
        )
    title = f"{played.total():,} edits of {len(played)} sessions, and the non-trivial lines at HEAD"
    heading(title, "The line's commit names", "Agree", "Disagree", "Unattributed")
    groups = {True: "A session that was replayed", False: "Only other sessions"}
    for group, label in groups.items():
        row(label, *(f"{tally[group, each]:,}" for each in (AGREE, DISAGREE, UNATTRIBUTED)))
    wrong = sum(tally[group, DISAGREE] for group in groups)
    judged = wrong + tally[True, AGREE]
    print(f"\nWrong: {wrong:,} of {judged:,}, {wrong / max(judged, 1):.2%}. Target: 2% or less.")
    print(
        f"Where the commit names no session, {tally[None, DISAGREE]:,} lines are attributed and "
        f"{tally[None, UNATTRIBUTED]:,} are not. They cannot be judged."
    )


def _verdict(line: Json, named: set[str], played: set[str]) -> tuple[bool | None, str]:
    """First whether the commit names a session that was replayed, or None if it names none."""
    group = bool(named & played) if named else None
    if not line["sessions"]:
        return group, UNATTRIBUTED
    return group, AGREE if named.issuperset(line["sessions"]) else DISAGREE


def _lines(clone: Path, store: Path) -> Iterator[Json]:
    for path in git(clone, "ls-files", "-z").split("\0")[:-1]:
        lines = blamed(clone, path, store)
        yield from (each for each in lines if each["basis"] not in ("trivial", "neighbours"))


def _sessions_of_commits(repository: Path, checkpoints: str) -> dict[str, set[str]]:
    found = git(repository, "grep", '"session_id"', checkpoints, "--", "*/metadata.json")
    sessions = defaultdict(set)
    for start, rest, session in re.findall(_METADATA, found):
        sessions[start + rest].add(digest(session[-_UUID_CHARACTERS:]))  # Some begin with a date.
    messages = git(repository, "log", "-z", "--format=%H %B", "HEAD").split("\0")[:-1]
    return {
        each.split()[0]: {s for id_ in re.findall(_TRAILER, each) for s in sessions[id_]}
        for each in messages
    }


def _edits(transcripts: Path) -> list[_Edit]:
    """Oldest first, and each once, though a resumed session repeats the earlier lines."""
    calls: dict[str, Json] = {}
    found: dict[str, _Edit] = {}
    for line in (each for file in sorted(transcripts.glob("*.jsonl")) for each in lines_in(file)):
        result = mapping(line.get("toolUseResult"))
        for block in mappings(mapping(line.get("message")).get("content")):
            id_ = string(block.get("tool_use_id"))
            if block.get("type") == "tool_use":
                calls[block["id"]] = block
            elif "structuredPatch" in result and (call := calls.get(id_)):
                where = (line["timestamp"], line["sessionId"], line["cwd"])
                found.setdefault(id_, _Edit(*where, call["name"], call["input"], result))
    return sorted(found.values(), key=lambda each: each.time)


def _replay(clone: Path, store: Path, edits: list[_Edit]) -> Counter[str]:
    """How many edits each session made. A hook reads no file, but the file must exist."""
    with closing(Agent(store, clone)) as agent:
        agent.call("search_learnings", query="so that the store exists")
    known = set(git(clone, "log", "--all", "-z", "--name-only", "--format=").split("\0"))
    played: Counter[str] = Counter()
    for edit in edits:
        if not (path := _in_repository(edit.arguments["file_path"], edit.folder, known)):
            continue
        file = clone / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        payload = {
            "hook_event_name": "PostToolUse",
            "session_id": edit.session,
            "cwd": str(clone),
            "tool_name": edit.tool,
            "tool_input": edit.arguments | {"file_path": str(file)},
            "tool_response": edit.result,
        }
        with patch("server.checkout.changed_files.time") as clock:
            clock.time.return_value = datetime.fromisoformat(edit.time).timestamp()
            run_hook(store, clone, payload)
        played[digest(edit.session)] += 1
    git(clone, "clean", "--quiet", "--force", "-d", "-x")
    return played


def _in_repository(path: str, folder: str, known: set[str]) -> str | None:
    """Its longest ending that git knows, since sessions ran in many clones and worktrees.

    A file that was never committed under this name is taken from the session's folder.
    """
    parts = path.split("/")
    endings = ("/".join(parts[n:]) for n in range(len(parts)))
    return next(filter(known.__contains__, endings), path_in(folder, path, on_disk=False))
