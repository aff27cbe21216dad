"""Writing a learning: what is looked at first, and the facts that every writer records."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Annotated, Any

from journal.code.records import Code
from journal.facts import Fact
from journal.facts.cycle import LearningRecorded
from journal.facts.evidence import LearningEchoed
from journal.facts.learnings import (
    LearningMadePrivate,
    LearningPinned,
    LearningRemembered,
    LearningSetAside,
    LearningShared,
)
from journal.facts.rules import RuleAccepted
from projections.items import Item
from projections.learnings import learnings, privacy
from projections.search.results import Results
from projections.state import State
from projections.systems import cycle
from server.arguments.shapes import Id, about
from server.learnings import citing, likeness, paths
from server.pipeline.call import Look
from server.policy.changing import Actor

Files = Annotated[tuple[Id, ...], about("Paths it is about")]
Supersedes = Annotated[tuple[Id, ...], about("Ids of learnings it corrects")]

_SIMILAR = 3


@dataclass(frozen=True)
class Draft:
    similar: Results = field(default_factory=Results)
    body: dict[str, Any] = field(default_factory=dict)
    """What goes in the event's body with it."""
    code: Code | None = None
    echo_of: Sequence[str] = ()
    related: Results = field(default_factory=Results)

    def still_similar(self, state: State, superseded: Sequence[str]) -> list[Item]:
        return [hit.item for hit in self.similar.live(state) if hit.item.id not in superseded]


def observe(
    look: Look, start: str, text: str, files: Sequence[str], done: Code | None = None
) -> Draft:
    """Find the learnings that are like a new text, and cite the code that it names.

    `start` is the folder that the caller named, and `done` the work of its ticket.
    """
    kept = paths.in_checkout(look.place, start, files)
    found = look.searcher().learnings(text, look.visible, _SIMILAR, rarest_only=True)
    near = [
        hit
        for hit in found.hits
        if likeness.are_similar(text, learnings.text(look.state, hit.item))
    ]
    look.stale.check(hit.item for hit in near)
    code = citing.cite(look, text, kept, done)
    body = ({"files": kept} if kept else {}) | citing.body(code)
    return Draft(replace(found, hits=near), body, code)


@dataclass(frozen=True)
class New:
    id: str
    text: str
    project: str | None
    """None for a reflection's, which has its ticket's id and project."""
    supersedes: Sequence[str] = ()
    _: KW_ONLY
    echo_of: Sequence[str] = ()
    person: bool = False
    quiet: bool = False
    batch: str | None = None
    private: bool = False
    shared: bool = False
    """It is not private, though it is a rule or corrects what is private."""
    pinned: bool = False
    rule: bool = False
    """The owner vouches for it as their rule."""


def facts(actor: Actor, new: New, unapplied: dict[str, str] | None = None) -> list[Fact]:
    """The facts of a new learning, which hides what it corrects only from those who will see it.

    `unapplied` has the first id of each text in a batch that the state does not hold yet.
    """
    state = actor.state
    older = [learning for id_ in new.supersedes if (learning := learnings.find(state, id_))]
    is_private = new.private or new.rule
    is_private = is_private or any(privacy.is_private(state, learning) for learning in older)
    ticket = None if new.project else cycle.ticket(state, new.id)
    project = ticket.project if ticket else new.project or ""

    is_private = is_private and not new.shared
    set_aside = [old.id for old in older if actor.leaves_it_to_others(old, project, is_private)]
    for_everyone = replace(new, supersedes=[id_ for id_ in new.supersedes if id_ not in set_aside])
    return [
        *facts_as_given(state, for_everyone, unapplied),
        *(LearningSetAside(id_, by=new.id) for id_ in set_aside),
    ]


def facts_as_given(state: State, new: New, unapplied: dict[str, str] | None = None) -> list[Fact]:
    """The same for a learning that was written elsewhere, and supersedes for everyone."""
    twin = learnings.same_learning(state, new.text)
    first = twin.id if twin else new.id
    if unapplied is not None:
        first = unapplied.setdefault(learnings.plain(new.text), first)
    same_as, older = None if first == new.id else first, tuple(new.supersedes)
    written: list[Fact] = [LearningRecorded(same_as, older)]
    if new.project is not None:
        written = [
            LearningRemembered(
                new.id, new.project, same_as, older, new.person, new.quiet, new.batch
            )
        ]
    if new.echo_of:
        written.append(LearningEchoed(new.id, tuple(new.echo_of)))
    if new.private or new.rule:
        written.append(LearningMadePrivate(new.id))
    if new.rule:
        written.append(RuleAccepted(new.id))
    if new.pinned:
        written.append(LearningPinned(new.id))
    if new.shared:
        written.append(LearningShared(new.id))
    return written
