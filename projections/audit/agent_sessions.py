"""The list of agent sessions, and the story of one."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import asdict, replace

from journal.code.records import Code, code_in
from journal.facts import decode_fact
from journal.facts.agent_sessions import SessionReset
from projections import items, projects
from projections.audit import runs, story
from projections.audit.changes import Work, work_of
from projections.audit.mention import Caller, Mention, Mentions, caller, client_of, mention
from projections.audit.story import Step
from projections.shown import sessions
from projections.shown.seen import OWN_CALL
from projections.shown.sessions import AgentSession
from projections.state import State, text_in
from projections.systems import work
from projections.systems.work import Record, Run


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    session: str
    workspace: str
    project: str
    """Its name, which all of its clones share."""
    by: Caller
    began: str
    last_active: str
    tickets: list[str]
    """Those tied to it, oldest first."""
    subagents: int
    items_shown: int
    learnings_saved: int
    files_changed: int


class SessionStory(Summary, frozen=True, kw_only=True):
    learnings: list[Mention]
    shown_to: int
    """How many other tickets and sessions were shown one of its learnings."""
    work: Work | None
    steps: list[Step]
    """Those of its tickets too. Its own kinds are `found`, `reset`, `edited` and `ran`."""


def summary(state: State, session: AgentSession) -> Summary:
    run, first = Run("session", session.id), state.event(session.first)
    done = work_of(state, run)
    return Summary(
        session=session.id,
        workspace=text_in(first.body, "project"),
        project=projects.name_in(first.body),
        by=client_of(first),
        began=session.began,
        last_active=session.last_active,
        tickets=[each.id for each in sessions.all_tickets(state, session.id)],
        subagents=len(sessions.with_subagents(state, session.id)) - 1,
        items_shown=len({each.n for each in runs.showings(state, run)}),
        learnings_saved=len(runs.learnings(state, run)),
        files_changed=len(done.files) if done else 0,
    )


def session_story(
    state: State, session: AgentSession, mentions: Mentions | None = None
) -> SessionStory:
    run = Run("session", session.id)
    learned = runs.learnings(state, run)
    steps = [*_steps(state, run, mentions or Mentions(state)), *_work_steps(state, run)]
    return SessionStory(
        **asdict(summary(state, session)),
        learnings=[mention(state, each) for each in learned],
        shown_to=sessions.audience(state, session.id),
        work=work_of(state, run),
        steps=_with_edits_joined(sorted(steps, key=lambda each: each.seq)),
    )


def _steps(state: State, run: Run, mentions: Mentions) -> Iterator[Step]:
    showings = runs.showings(state, run)
    subagents = sessions.with_subagents(state, run.id)[1:]
    calls = {each.seq for each in runs.learnings(state, run)}
    calls.update(each.seq for each in showings if each.way != OWN_CALL)
    for ticket in sessions.all_tickets(state, run.id):
        calls.update(state.seqs_under(ticket.id))
    found: dict[int, list[Mention]] = {}
    for each in showings:
        if each.way == OWN_CALL:
            found.setdefault(each.seq, []).append(mention(state, items.at(state, each.n)))
    for seq in {*calls, *sessions.seqs_of(state, run.id)}:
        event = state.event(seq)
        step = story.step(state, event, mentions)
        step = replace(step, marks=step.marks + ["subagent"] * (event.head.actor in subagents))
        bare = replace(step, text="", details={}, shown=[])
        if any(isinstance(decode_fact(raw), SessionReset) for raw in event.head.facts):
            yield replace(bare, kind="reset", text="Its context was compacted or cleared.")
        if seq in found:
            yield replace(bare, kind="found", shown=found[seq])
        if seq in calls or "told_withdrawn" in step.details:
            yield step


def _work_steps(state: State, run: Run) -> Iterator[Step]:
    subagents = sessions.with_subagents(state, run.id)[1:]
    for record in work.records_of(state, run.id):
        yield _work_step(state, record, subagents)


def _work_step(state: State, record: Record, subagents: list[str]) -> Step:
    event = state.event(record.seq)
    code = code_in(event.body) or Code()
    details = {"files": [each.path for each in code.changed], "commits": list(code.commits)}
    marks = {
        "subagent": event.head.actor in subagents,
        "uncertain": not record.is_certain,
        "changes not recorded": code.at is None,
    }
    return Step(
        seq=record.seq,
        ts=event.head.ts,
        kind="edited" if record.is_certain else "ran",
        tool=event.head.tool,
        by=caller(event),
        text="",
        details={key: value for key, value in details.items() if value},
        marks=[mark for mark, holds in marks.items() if holds],
    )


def _with_edits_joined(steps: list[Step]) -> list[Step]:
    """Edits that follow each other are one step."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        if last and last.kind == step.kind == "edited" and last.marks == step.marks:
            files = [*last.details.get("files", ()), *step.details.get("files", ())]
            joined[-1] = replace(last, details={"files": list(dict.fromkeys(files))})
        else:
            joined.append(step)
    return joined
