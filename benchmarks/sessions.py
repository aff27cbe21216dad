"""Whether a lesson is shown before the user has to say it again, and what the hooks cost.

The file is a JSON list of lessons. Each has a `kind`, a `learning`, `files`, the `session` and the
`uuid` of the message that stated it, and those of its `repeats`. The folder has SESSION.jsonl.
"""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import wire
from benchmarks.replay import Replay, Typed
from benchmarks.report import heading, p95, row
from journal import limits
from server.clients import launch
from server.hooks.wording import tokens
from server.learnings.render import WHOLE_CHARACTERS
from server.text.quoting import quoted

Lesson = dict[str, Any]
_QUOTED = "“([^”]*)”"


def by_message(lessons: list[Lesson]) -> dict[tuple[str, str], list[tuple[Lesson, bool]]]:
    """For a session and a message, each lesson that it states, and whether as a repeat."""
    said = defaultdict(list)
    for lesson in lessons:
        for each in (lesson, *lesson["repeats"]):
            said[each["session"], each["uuid"]].append((lesson, each is not lesson))
    return said


def _save(replay: Replay, typed: Typed, lesson: Lesson) -> None:
    """As an agent would that noticed every lesson, with an owner who keeps its wording of a rule.

    Until the owner does, sessions are told the user's own sentence, which has no label.
    """
    given = {"learning": lesson["learning"], "files": lesson["files"]}
    if lesson["kind"] != "rule":
        replay.remember(typed.session, **given)
        return
    id_ = replay.remember(typed.session, **given, rule=True, quote=_opening(typed.message.text))
    confirm = launch.command("learnings", "confirm", id_, "--store", str(replay.store))
    subprocess.run(confirm, cwd=replay.project, capture_output=True, check=True)


def _opening(text: str) -> str:
    most = limits.QUOTE_CHARACTERS
    return text if len(text) <= most else text[:most].rsplit(maxsplit=1)[0]


def _is_shown(lesson: Lesson, context: Iterable[str]) -> bool:
    """Only whole: the part that was cut off may be the one that matters."""
    whole = quoted(lesson["learning"], WHOLE_CHARACTERS)
    return any(whole in each for each in context)


def measure(folder: Path, file: Path, transcripts: Path) -> None:
    lessons: list[Lesson] = json.loads(file.read_text(encoding="utf-8"))
    folder, said, in_time = folder / "sessions", by_message(lessons), []
    shutil.rmtree(folder, ignore_errors=True)
    with wire.journal(folder / "store") as server:
        replay = Replay(server, folder / "store", folder / "project", transcripts)
        for moment in replay.play():
            if not isinstance(moment, Typed):
                continue
            for lesson, is_repeat in said.pop((moment.session.id, moment.message.id), ()):
                if is_repeat:
                    in_time.append(_is_shown(lesson, moment.context))
                if not is_repeat or lesson["kind"] == "rule":
                    _save(replay, moment, lesson)
    if said:
        print(f"{len(said)} labelled messages are not among what the transcripts show as typed.")
    report(replay, sum(in_time), sum(len(each["repeats"]) for each in lessons))


def report(replay: Replay, in_time: int, repeats: int) -> None:
    sessions = [each for each in replay.sessions if each.played]
    pushed = [push for each in sessions for push in each.pushed]
    costs = [sum(tokens(push.text) for push in each.pushed) for each in sessions]
    every = "\n".join(each.text for each in pushed)
    framing = 1 - tokens("".join(re.findall(_QUOTED, every))) / max(1, tokens(every))
    heading(f"{len(sessions)} sessions, replayed", "", "Measured", "Target")
    row("Repeats shown in time", f"{in_time} of {repeats}, {in_time / repeats:.0%}", "85% or more")
    row("Tokens pushed a session, mean", f"{mean(costs):,.0f}", "1,800 or less")
    row("The same, p95", f"{p95(costs):,.0f}", "")
    row("Ids, dates and framing", f"{framing:.0%}", "25% or less")
    heading("How often each hook speaks", "Hook", "Runs", "Speaks", "Tokens when it does")
    for event, runs in replay.runs.items():
        spoken = [tokens(each.text) for each in pushed if each.event == event]
        row(event, f"{runs:,}", f"{len(spoken) / runs:.1%}", f"{mean(spoken or [0]):,.0f}")
