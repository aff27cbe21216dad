"""Whether `journal blame` names the session that a line's commit names, after an import.

Claude Code's transcripts are put where it keeps them, under the folders that they ran in, none of
which exists here. `journal import --sessions` reads them in a clone, and then every file at the
repository's HEAD is blamed. A commit names its sessions through its `Entire-Checkpoint` trailers,
and the files `XX/ID/N/metadata.json` of the revision --checkpoints.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.blame import blamed
from benchmarks.histories import cloned, git
from benchmarks.replay import Json, lines_in
from benchmarks.report import heading, p50, row, times
from server.clients import launch
from server.hooks.input import digest

_TRAILER = r"(?m)^\s*Entire-Checkpoint: *([0-9a-f]+)"
_METADATA = r'(?m)^[^:]+:(\w\w)/(\w+)/\d+/metadata\.json:\s*"session_id": *"([^"]+)"'
_UUID_CHARACTERS = 36
_RUNS = 3
_BARE_DECODE = """
import contextlib, json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in file.open("rb"):
        with contextlib.suppress(ValueError):
            json.loads(line)
"""
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
AGREE, DISAGREE, UNATTRIBUTED = "agree", "disagree", "unattributed"


class _Process(NamedTuple):
    printed: bytes
    seconds: float
    megabytes: float


def measure(folder: Path, repository: Path, checkpoints: str, transcripts: Path) -> None:
    store, named = folder / "attribution", _sessions_of_commits(repository, checkpoints)
    with cloned(repository) as (clone, _), tempfile.TemporaryDirectory(dir=folder) as home:
        variables = {"PATH": os.environ["PATH"], "HOME": home}
        with patch.dict(os.environ, variables, clear=True):
            _lay_out(transcripts, Path(home))
            _time_the_import(clone, store, Path(home))
            listed = _run(launch.command("sessions", "--json", "--store", str(store)), clone)
            imported = {
                one["session"] for one in json.loads(listed.printed) if one["files_changed"]
            }
            tally = Counter(
                _verdict(line, named.get(line["commit"], set()), imported)
                for line in _lines(clone, store)
            )
    title = f"The {len(imported)} sessions that edited, and the non-trivial lines at HEAD"
    heading(title, "The line's commit names", "Agree", "Disagree", "Unattributed")
    groups = {True: "A session that was imported", False: "Only other sessions"}
    for group, label in groups.items():
        row(label, *(f"{tally[group, verdict]:,}" for verdict in (AGREE, DISAGREE, UNATTRIBUTED)))
    wrong = sum(tally[group, DISAGREE] for group in groups)
    judged = wrong + tally[True, AGREE]
    print(f"\nWrong: {wrong:,} of {judged:,}, {wrong / max(judged, 1):.2%}. Target: 2% or less.")
    print(
        f"Where the commit names no session, {tally[None, DISAGREE]:,} lines are attributed and "
        f"{tally[None, UNATTRIBUTED]:,} are not. They cannot be judged."
    )


def _lay_out(transcripts: Path, home: Path) -> None:
    """Of several copies of one session, the longest stays."""
    for file in sorted(transcripts.glob("*.jsonl"), key=lambda file: file.stat().st_size):
        ran_in = next((line["cwd"] for line in lines_in(file) if "cwd" in line), "")
        project = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", ran_in)
        project.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, project / f"{file.stem[-_UUID_CHARACTERS:]}.jsonl")


def _time_the_import(clone: Path, store: Path, home: Path) -> None:
    """Whole processes, in turns. The last import stays in `store`."""
    command = launch.command("import", "--sessions", "--yes", "--json", "--store", str(store))
    decodes, imports, repeats = [], [], []
    for _ in range(_RUNS):
        shutil.rmtree(store, ignore_errors=True)
        shutil.rmtree(home / ".local", ignore_errors=True)  # Or the store is reported as lost.
        decodes.append(_run([sys.executable, "-c", _BARE_DECODE, str(home / ".claude")], clone))
        imports.append(_run(command, clone))
        repeats.append(_run(command, clone))
    report = json.loads(imports[-1].printed)
    size = sum(file.stat().st_size for file in (home / ".claude").rglob("*.jsonl"))
    added = f"{report['added']['sessions']} sessions and {report['added']['edits']:,} edits"
    heading(f"Importing {added} from {size / 1e6:.0f} MB", "What", "p50", "To a decode", "Memory")
    floor = p50([run.seconds for run in decodes])
    runs = {"`json.loads` of each line": decodes, "The import": imports, "Once more": repeats}
    for what, processes in runs.items():
        seconds, memory = (
            p50([run.seconds for run in processes]),
            max(run.megabytes for run in processes),
        )
        row(what, f"{seconds:.1f} s", times(seconds / floor), f"{memory:.0f} MB")
    unplaced = sum(folder["sessions"] for folder in report["unplaced"])
    print(f"\nSessions that could not be placed: {unplaced}. Targets: 5x and 250 MB.")


def _run(command: list[str], folder: Path) -> _Process:
    """A small process starts it, as a child begins with the peak memory of its parent."""
    start = time.perf_counter()
    *printed, peak = subprocess.check_output(
        [sys.executable, "-c", _PEAK, *command], cwd=folder
    ).splitlines()
    return _Process(b"".join(printed), time.perf_counter() - start, int(peak) / 1000)


def _verdict(line: Json, named: set[str], imported: set[str]) -> tuple[bool | None, str]:
    """First whether the commit names a session that was imported, or None if it names none."""
    group = bool(named & imported) if named else None
    if not line["sessions"]:
        return group, UNATTRIBUTED
    return group, AGREE if named.issuperset(line["sessions"]) else DISAGREE


def _lines(clone: Path, store: Path) -> Iterator[Json]:
    for path in git(clone, "ls-files", "-z").split("\0")[:-1]:
        lines = blamed(clone, path, store)
        yield from (line for line in lines if line["basis"] not in ("trivial", "neighbours"))


def _sessions_of_commits(repository: Path, checkpoints: str) -> dict[str, set[str]]:
    found = git(repository, "grep", '"session_id"', checkpoints, "--", "*/metadata.json")
    sessions = defaultdict(set)
    for start, rest, session in re.findall(_METADATA, found):
        sessions[start + rest].add(digest(session[-_UUID_CHARACTERS:]))  # Some begin with a date.
    named = {}
    for message in git(repository, "log", "-z", "--format=%H %B", "HEAD").split("\0")[:-1]:
        checkpoint_ids = re.findall(_TRAILER, message)
        named[message.split()[0]] = {session for id_ in checkpoint_ids for session in sessions[id_]}
    return named
