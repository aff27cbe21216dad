"""What the memory did in some projects and a period, and what it cost. Counts, and no estimates."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec

from journal.line import Event
from projections import items
from projections.audit.selection import Selection
from projections.items import Item
from projections.learnings import learnings, rules
from projections.learnings.visible import ignoring_privacy
from projections.shown import seen, sessions
from projections.state import State, text_in

_SOURCES = ("agent", "person", "learn", "import", "sync")
_LEARN, _PROMPT, _STOP = "learn", "hook prompt", "hook stop"


class Counted(msgspec.Struct, frozen=True, gc=False):
    learning_id: str
    learning: str
    status: str
    count: int


class Ranking(msgspec.Struct, frozen=True):
    total: int
    """How many learnings there are. `learnings` may have only the first few."""
    learnings: list[Counted]


class Pushed(msgspec.Struct):
    """What hooks put into agents' contexts."""

    messages: int = 0
    notes: int = 0
    tokens: int = 0
    uncounted_messages: int = 0
    """Those whose events do not say how many tokens they had. `tokens` leaves them out."""


class Votes(msgspec.Struct, frozen=True):
    helped: int
    misled: int


class Stats(msgspec.Struct, frozen=True, kw_only=True):
    sessions: int
    """As `journal sessions` lists them: a subagent is part of its parent."""
    learnings_written: dict[str, int]
    """By source."""
    pushed: Pushed
    tokens_spent_learning: int
    """What `journal learn` sent to a model."""
    votes: Votes
    most_shown: Ranking
    """Each count is of replies and hooks."""
    never_shown: Ranking
    """Live learnings, oldest first."""
    said_again: Ranking
    """Each count is of the sessions that had been shown the rule when the user said it."""


class _Pass:
    """What one reading of the projects' events gives."""

    def __init__(self, state: State, selection: Selection) -> None:
        self.tools: dict[int, str] = {}
        """Of each event in the period, by seq."""
        self.quoting: set[int] = set()
        """The events that quote the user, at any time: the words may be older than the event."""
        self.turn_events: dict[str, list[tuple[int, str]]] = defaultdict(list)
        """For each session, the seq and tool of the hooks that began or ended a turn."""
        self.pushed = Pushed()
        self.tokens_spent_learning = 0
        for event in selection.events(state):
            head = event.head
            if head.tool in (_PROMPT, _STOP):
                self.turn_events[head.actor].append((head.seq, head.tool))
            if any(fact.get("type") == "learning.quoted" for fact in event.facts):
                self.quoting.add(head.seq)
            if selection.spans(head.ts):
                self.tools[head.seq] = head.tool
                if head.tool == _LEARN:
                    self.tokens_spent_learning += _tokens(event) or 0
                elif head.tool.startswith("hook "):
                    self._count_hook(event)

    def _count_hook(self, event: Event) -> None:
        facts = {text_in(fact, "type"): fact for fact in event.facts}
        if "agent_session.addressed" in facts:
            tokens = _tokens(event)
            self.pushed.messages += 1
            self.pushed.notes += len(facts.get("items.shown", {}).get("items", ()))
            self.pushed.tokens += tokens or 0
            self.pushed.uncounted_messages += tokens is None


def _tokens(event: Event) -> int | None:
    tokens = event.body.get("tokens")
    return tokens if type(tokens) is int and tokens >= 0 else None


def stats(state: State, selection: Selection, listed: int | None) -> Stats:
    """Of the selection's projects and times. Each ranking lists up to `listed` learnings."""
    found = _Pass(state, selection)
    every = list(items.select(state, "WHERE kind = 'learning' ORDER BY n"))
    written = Counter(
        _source(state, each, found.tools[each.seq]) for each in every if each.seq in found.tools
    )
    times = Counter(n for n, seq in state.run("SELECT n, seq FROM credited") if seq in found.tools)
    never_shown = [
        each
        for each in reversed(ignoring_privacy(state, selection.scopes).every())
        if each.n not in times and each.ts <= (selection.until or each.ts)
    ]
    cast = "SELECT vote, seq FROM votes LEFT JOIN tickets ON id = voter WHERE reverted IS NULL"
    votes = Counter(vote for vote, seq in state.run(cast) if seq in found.tools)

    def ranking(counts: Counter[Item]) -> Ranking:
        rows = [
            Counted(each.id, learnings.text(state, each), learnings.status(state, each), count)
            for each, count in counts.most_common(listed)
        ]
        return Ranking(len(counts), rows)

    return Stats(
        sessions=sum(
            1 for _ in sessions.newest(state, selection.projects, selection.since, selection.until)
        ),
        learnings_written={source: written[source] for source in _SOURCES},
        pushed=found.pushed,
        tokens_spent_learning=found.tokens_spent_learning,
        votes=Votes(votes["helped"], votes["misled"]),
        most_shown=ranking(Counter({each: times[each.n] for each in every if each.n in times})),
        never_shown=ranking(Counter(dict.fromkeys(never_shown, 0))),
        said_again=ranking(Counter(rule for rule, _ in {*_said_again(state, selection, found)})),
    )


def _source(state: State, learning: Item, tool: str) -> str:
    return tool if tool in (_LEARN, "sync") else learnings.author(state, learning).kind


def _said_again(state: State, selection: Selection, found: _Pass) -> Iterator[tuple[Item, str]]:
    """Each rule that the user said in a session which had been shown it, with that session."""
    for n, seq, session, proposal in state.run("SELECT * FROM quotes").fetchall():
        if seq not in found.quoting:
            continue
        rule, event = items.at(state, n), state.event(proposal or seq)
        said_at = text_in(event.body, rules.SAID_AT) or event.head.ts
        if not (selection.spans(said_at) and rules.is_rule(state, rule)):
            continue
        # What a prompt's own hook showed came after the user's words in that prompt.
        turns = [each for each in found.turn_events[session] if each[0] < (proposal or 0)]
        before = turns[-1][0] if turns and turns[-1][1] == _PROMPT else event.head.seq
        tickets = [each.id for each in sessions.tickets_of(state, session)]
        viewer = seen.Viewer(tickets=tickets, sessions=[session], before=before)
        first = seen.by(state, viewer, among=learnings.with_its_text(state, rule))[:1]
        if first and state.event(first[0].seq).head.ts <= said_at:
            yield rule, session
