"""What `journal learn` saves of the labelled lessons, and whether it shows them before a repeat.

Sessions are replayed through the hooks, and it runs as often as it would in the background. A
saved learning stands for a lesson if it quotes a message in which that lesson was stated. That is
too kind where a message holds two lessons, so `learned.json` is written for a reader to check.
"""

import json
import re
import shutil
from pathlib import Path
from unittest.mock import patch

from benchmarks import sessions, wire
from benchmarks.replay import Replay, Session, Typed
from benchmarks.report import heading, row
from cli.learn import background, shortening
from cli.learn.conversations import Choices
from cli.learn.run import Run
from journal.store import find_store
from server.learnings.sentences import holds


def measure(folder: Path, file: Path, transcripts: Path, command: str, first: int) -> None:
    lessons: list[sessions.Lesson] = json.loads(file.read_text(encoding="utf-8"))
    folder, said = folder / "learning", sessions.by_message(lessons)
    shutil.rmtree(folder, ignore_errors=True)
    store, ended, statements = find_store(str(folder / "store")), 0, []
    run = Run(store, str(folder / "project"), Choices(command))
    with (
        wire.journal(store.folder) as server,
        patch.dict("os.environ", CLAUDE_CONFIG_DIR=str(folder / "client")),
    ):
        replay = Replay(server, store.folder, folder / "project", transcripts)
        for moment in replay.play():
            if isinstance(moment, Typed):
                for lesson, is_repeat in said.pop((moment.session.id, moment.message.id), ()):
                    text, context = shortening.typed(moment.message.text), "".join(moment.context)
                    shown = {e.learning_id for e in run.saved if e.learning_id[:8] in context}
                    statements.append((lessons.index(lesson), is_repeat, text, shown))
                continue
            _leave_transcript(moment.session, replay.project, folder / "client")
            ended += 1
            plan = run.plan()
            if background.is_enough(plan) or ended == first:
                run.read_all(plan)
            if ended == first:
                break
        else:
            run.read_all(run.plan())

    stands_for: dict[int, set[str]] = {number: set() for number, *_ in statements}
    for number, _, text, _ in statements:
        quoting = (e for e in run.saved if any(holds(text, quote) for quote in e.quotes))
        stands_for[number] |= {each.learning_id for each in quoting}
    repeats = [(number, shown) for number, is_repeat, _, shown in statements if is_repeat]
    in_time = sum(bool(shown & stands_for[number]) for number, shown in repeats)
    saved, new = sum(map(bool, stands_for.values())), [e for e in run.saved if not e.again]
    heading(f"journal learn, on {ended} sessions", "", "Measured", "Target")
    row("Lessons saved", f"{saved} of {len(stands_for)}", "80% or more")
    row("Repeats shown in time", f"{in_time} of {len(repeats)}", "60% or more")
    row("Tokens sent a session", f"{run.tokens / ended:,.0f}", "1,500 or less")
    row("Requests, and those that failed", f"{run.requests}, {len(run.failures)}", "")
    row("Learnings, and those that are rules", f"{len(new)}, {sum(e.rule for e in new)}", "")
    row("Entries dropped", dict(run.dropped), "")
    record = {
        "learnings": {each.learning_id[:8]: [each.learning, each.quotes] for each in new},
        "lessons": {n: [lessons[n]["learning"], _short(ids)] for n, ids in stands_for.items()},
        "shown_before_repeats": [[number, _short(shown)] for number, shown in repeats],
    }
    (folder / "learned.json").write_text(json.dumps(record, indent=1))


def _short(ids: set[str]) -> list[str]:
    return sorted(each[:8] for each in ids)


def _leave_transcript(session: Session, project: Path, client: Path) -> None:
    """Where the client would have, as if the session had worked in the project."""
    copy = client / "projects" / "project" / session.transcript.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    folder = f'"cwd":{json.dumps(str(project))}'.encode()
    copy.write_bytes(re.sub(rb'"cwd": ?"[^"]*"', lambda _: folder, session.transcript.read_bytes()))
