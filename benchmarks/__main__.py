"""The benchmarks of benchmarks/README.md. Run them alone on the machine."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import (
    attribution,
    audit,
    blame,
    calls,
    checkout,
    commands,
    hooks,
    importing,
    learning,
    lessons,
    quality,
    sessions,
    staleness,
    sync,
    warmth,
)

_PARTS = {
    "writes": calls.writes,
    "searches": calls.searches,
    "starts": commands.starts,
    "first": warmth.first_searches,
    "hooks": hooks.processes,
    "rebuilds": commands.rebuilds,
    "import": importing.imports,
    "memory": commands.memory,
    "audit": audit.investigations,
    "looks": checkout.looks,
    "blame": checkout.blames,
    "sync": sync.syncs,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--only", nargs="*", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--recall", type=Path, metavar="FILE", help=quality.__doc__)
    parser.add_argument(
        "--semantic", action="store_true", help="Recall and memory with embeddings."
    )
    parser.add_argument("--lessons", type=Path, metavar="FILE", help=lessons.__doc__)
    parser.add_argument("--sessions", type=Path, metavar="FILE", help=sessions.__doc__)
    parser.add_argument("--attribution", type=Path, metavar="REPOSITORY", help=attribution.__doc__)
    parser.add_argument(
        "--checkpoints",
        default="entire/checkpoints/v1",
        metavar="REVISION",
        help="For --attribution.",
    )
    parser.add_argument(
        "--transcripts", type=Path, metavar="FOLDER", help="For --sessions and --attribution."
    )
    parser.add_argument(
        "--learn-with",
        metavar="COMMAND",
        help="With --sessions: the model. Or an empty folder, into which each request-N.txt is "
        f"written for you to put answer-N.json beside it. {learning.__doc__}",
    )
    parser.add_argument(
        "--clone", type=Path, metavar="PATH", help="The sessions' repository, for --learn-with."
    )
    parser.add_argument("--first", type=int, default=0, help="So many sessions, for --learn-with.")
    parser.add_argument(
        "--repository",
        type=Path,
        action="append",
        metavar="PATH",
        help="Measure stale citations and blame on this repository's history. May be repeated.",
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="Keep and reuse the stores.")
    asked = parser.parse_args()
    if bool(asked.sessions or asked.attribution) != bool(asked.transcripts):
        parser.error("--transcripts goes with --sessions or --attribution.")
    with tempfile.TemporaryDirectory(prefix="journal-bench-") as scratch:
        folder = (asked.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["XDG_STATE_HOME"] = str(folder / "state")  # For the caches' key.
        print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
        for name in asked.only:
            _PARTS[name](folder, asked.items)
        if asked.repository:
            staleness.accuracy(asked.repository)
            blame.accuracy(asked.repository)
        if asked.attribution:
            attribution.measure(folder, asked.attribution, asked.checkpoints, asked.transcripts)
        if asked.recall:
            quality.recall(folder, asked.recall, semantic=asked.semantic)
        if asked.lessons:
            lessons.measure(folder, asked.lessons)
        if asked.sessions and asked.learn_with:
            given = (asked.sessions, asked.transcripts, asked.learn_with, asked.first)
            learning.measure(folder, *given, asked.clone)
        elif asked.sessions:
            sessions.measure(folder, asked.sessions, asked.transcripts)
        if asked.semantic and "memory" in asked.only:
            warmth.semantic_memory(folder, asked.items)


main()
