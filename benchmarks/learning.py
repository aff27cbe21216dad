"""What `journal learn` saves of the labelled lessons, and whether it shows them before a repeat.

Sessions are replayed through the hooks, and it runs as often as it would in the background. Each
transcript keeps its own folder, which is not on this machine. A saved learning stands for a lesson
if it quotes a message in which that lesson was stated. That is too kind where a message holds two
lessons, so `learned.json` is written for a reader to check.
"""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks import sessions, wire
from benchmarks.replay import Replay, Typed
from benchmarks.report import heading, row
from journal import known_logs
from journal.store import find_store
from server.clients.asking.model import Answer
from server.clients.asking.routes import Route
from server.clients.transcripts.reading import ONLY_CLIENT_VARIABLE
from server.hooks.input import digest
from server.learn import background, models, shortening
from server.learn.conversations import Choices
from server.learn.run import Run
from server.learnings.sentences import holds

_SECONDS_FOR_AN_ANSWER = 3600


class Relay:
    """In place of a command: writes request-N.txt into a folder, and waits for answer-N.json."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._asked = folder, 0
        if any(folder.iterdir()):
            raise SystemExit(f"{folder} must be empty: earlier answers name other ids.")

    def ask(self, route: Route, request: str) -> Answer:
        self._asked += 1
        (draft := self._folder / "draft").write_text(request, "utf-8")
        draft.rename(self._folder / f"request-{self._asked}.txt")
        answer = self._folder / f"answer-{self._asked}.json"
        for _ in range(_SECONDS_FOR_AN_ANSWER):
            has_begun = answer.exists()
            time.sleep(1)  # Also for one that is still being written.
            if has_begun:
                return Answer(answer.read_text("utf-8"))
        raise SystemExit(f"{answer} did not come.")


def measure(
    folder: Path, file: Path, transcripts: Path, command: str, first: int, clone: Path | None
) -> None:
    lessons: list[sessions.Lesson] = json.loads(file.read_text(encoding="utf-8"))
    folder, said = folder / "learning", sessions.by_message(lessons)
    shutil.rmtree(folder, ignore_errors=True)
    store, ended, statements = find_store(str(folder / "store")), 0, []
    known_logs.forget(store.folder)  # That of an earlier run, which was just deleted.
    run = Run(store, str(folder / "project"), Choices(command))
    labelled, sent = set[str](), set[str]()

    def learn(*, only_if_enough: bool) -> None:
        plan = run.plan()
        if background.is_enough(plan) or not only_if_enough:
            run.read_all(plan)
            sent.update(exchange.id for batch in plan.batches for exchange in batch.exchanges)

    homes = {ONLY_CLIENT_VARIABLE: "claude-code", "CLAUDE_CONFIG_DIR": f"{folder}/client"}
    with ExitStack() as stack:
        server = stack.enter_context(wire.journal(store.folder))
        stack.enter_context(patch.dict("os.environ", homes))
        if os.path.isdir(command):
            stack.enter_context(patch.object(models, "ask", Relay(Path(command)).ask))
        replay = Replay(server, store.folder, folder / "project", transcripts)
        if clone:
            subprocess.run(
                ["git", "clone", "--quiet", "--shared", clone, replay.project], check=True
            )
        (left := folder / "client/projects/any").mkdir(parents=True)
        for moment in replay.play():
            if isinstance(moment, Typed):
                for lesson, is_repeat in said.pop((moment.session.id, moment.message.id), ()):
                    text, context = shortening.typed(moment.message.text), "".join(moment.context)
                    shown = {e.learning_id for e in run.saved if e.learning_id[:8] in context}
                    statements.append((lessons.index(lesson), is_repeat, text, shown))
                    labelled.add(digest(moment.message.id))
                continue
            shutil.copy(moment.session.transcript, left)
            ended += 1
            if ended == first:
                break
            learn(only_if_enough=True)
        learn(only_if_enough=False)

    stands_for: dict[int, set[str]] = {number: set() for number, *_ in statements}
    for number, _, text, _ in statements:
        quoting = (e for e in run.saved if any(holds(text, quote) for quote in e.quotes))
        stands_for[number] |= {each.learning_id for each in quoting}
    repeats = [(number, shown) for number, is_repeat, _, shown in statements if is_repeat]
    in_time = sum(bool(shown & stands_for[number]) for number, shown in repeats)
    saved, new = sum(map(bool, stands_for.values())), [e for e in run.saved if not e.again]
    heading(f"journal learn, on {ended} sessions", "", "Measured", "Target")
    row("Labelled messages sent", f"{len(labelled & sent)} of {len(labelled)}", "")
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
