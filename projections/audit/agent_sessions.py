"""The list of agent sessions, and the story of one."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

import msgspec
from msgspec.structs import asdict, replace

from journal.code.records import Code, code_in
from journal.facts import decode_fact
from journal.facts.agent_sessions import SessionReset
from journal.line import short_id, timestamp
from projections import items, projects
from projections.audit import runs, story
from projections.audit.changes import Work, work_of
from projections.audit.mention import Caller, Mention, caller, client_of
from projections.audit.story import Step, Teller
from projections.items import Item
from projections.shown import past_sessions, sessions
from projections.shown.seen import OWN_CALL
from projections.shown.sessions import AgentSession
from projections.state import State, text_in
from projections.systems import work
from projections.systems.work import Run, WorkRecord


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
    import_id: str | None
    """Set if it was read from its transcript, as a whole or up to when hooks first saw it."""
    items_shown: int | None
    """None if no hook saw it."""
    learnings_saved: int
    files_changed: int


class SessionStory(Summary, frozen=True, kw_only=True):
    learnings: list[Mention]
    said: list[Mention]
    """The learnings that quote what the user typed in it."""
    shown_to: int
    """How many other tickets and sessions were shown one of its learnings."""
    work: Work | None
    steps: list[Step]
    """Those of its tickets too. Its own kinds are `found`, `reset`, `edited` and `ran`."""


def summary(state: State, session: AgentSession) -> Summary:
    return _summary(state, session, work_of(state, Run("session", session.id)))


def _summary(state: State, session: AgentSession, done: Work | None) -> Summary:
    run, first = Run("session", session.id), state.event(session.first)
    shown = {showing.n for showing in runs.showings(state, run)}
    return Summary(
        session=session.id,
        workspace=text_in(first.body, "project"),
        project=projects.name_in(first.body),
        by=client_of(first),
        began=session.began,
        last_active=session.last_active,
        tickets=[ticket.id for ticket in sessions.all_tickets(state, session.id)],
        subagents=len(sessions.with_subagents(state, session.id)) - 1,
        import_id=session.import_id,
        items_shown=len(shown) if session.is_hooked else None,
        learnings_saved=len(runs.learnings(state, run)),
        files_changed=len(done.files) if done else 0,
    )


def session_story(
    state: State, session: AgentSession, teller: Teller | None = None
) -> SessionStory:
    run, teller = Run("session", session.id), teller or Teller(state)
    placed = [(step.seq, step) for step in _steps(teller, run)]
    placed += [
        (record.until, _work_step(state, record)) for record in work.records_of(state, run.id)
    ]
    steps = [step for _, step in sorted(placed, key=lambda pair: (pair[0], pair[1].ts))]
    done = work_of(state, run)
    return SessionStory(
        **asdict(_summary(state, session, done)),
        learnings=[teller.mention(run, learning) for learning in runs.learnings(state, run)],
        said=[teller.mention(run, learning) for learning in _quoting(state, session.id)],
        shown_to=sessions.audience(state, session.id),
        work=done,
        steps=_with_edits_joined(steps),
    )


def _quoting(state: State, session: str) -> list[Item]:
    clauses = "WHERE n IN (SELECT n FROM quotes WHERE session = ?) ORDER BY n"
    return list(items.select(state, clauses, session))


def _steps(teller: Teller, run: Run) -> Iterator[Step]:
    """Its steps but for its work, in no order. A hook that told it nothing has none."""
    state = teller.state
    to_tell = {learning.seq for learning in runs.learnings(state, run)}
    found_at: dict[int, list[Mention]] = defaultdict(list)
    for showing in runs.showings(state, run):
        if showing.way == OWN_CALL:
            found_at[showing.seq].append(teller.mention(run, items.at(state, showing.n)))
        else:
            to_tell.add(showing.seq)
    tickets = sessions.all_tickets(state, run.id)
    for ticket in tickets:
        to_tell.update(state.seqs_under(ticket.id))
    opener_of = {ticket.id: sessions.tied_to(state, ticket.id)[0] for ticket in tickets}
    for seq in to_tell.union(sessions.seqs_of(state, run.id)):
        event = state.event(seq)
        step = story.step(teller, run, event)
        if not (step.subagent or event.head.tool.startswith("hook ")):
            step = story.as_a_subagents(state, step, opener_of.get(event.head.ticket or ""))
        bare = replace(step, text="", details={}, shown=[])
        if any(isinstance(decode_fact(raw), SessionReset) for raw in event.head.facts):
            yield replace(bare, kind="reset", text="Its context was compacted or cleared.")
        if seq in found_at:
            yield replace(bare, kind="found", shown=found_at[seq])
        if seq in to_tell or "told_withdrawn" in step.details:
            yield step


def _work_step(state: State, record: WorkRecord) -> Step:
    event = state.event(record.seq)
    code = code_in(event.body) or Code()
    details = {"files": [file.path for file in code.changed], "commits": list(code.commits)}
    marks = {"uncertain": not record.is_certain, "changes not recorded": code.at is None}
    step = Step(
        seq=record.seq,
        ts=event.head.ts,
        kind="edited" if record.is_certain else "ran",
        tool=event.head.tool,
        by=caller(event),
        text="",
        details={key: value for key, value in details.items() if value},
        marks=[mark for mark, holds in marks.items() if holds],
    )
    if not (imported := past_sessions.import_of(state, record)):
        return story.as_a_subagents(state, step, event.head.actor)
    batch, subagent = imported
    marks_of_it = [*step.marks, *(["subagent"] if subagent else [])]
    marks_of_it.append(f"from import {short_id(batch)}")
    ts = timestamp(datetime.fromtimestamp(code.at, UTC)) if code.at else step.ts
    return replace(step, kind="edited", ts=ts, marks=marks_of_it, subagent=subagent)


def _with_edits_joined(steps: list[Step]) -> list[Step]:
    """Make one step of the edits of one agent that follow each other."""
    joined: list[Step] = []
    for (kind, *_), group in groupby(steps, lambda step: (step.kind, step.marks, step.subagent)):
        alike = list(group)
        if kind == "edited" and len(alike) > 1:
            files = dict.fromkeys(path for step in alike for path in step.details.get("files", ()))
            alike = [replace(alike[0], details={"files": list(files)} if files else {})]
        joined += alike
    return joined
