"""Plain thoughts and concerns."""

from journal.facts.think import ConcernRaised, ThoughtRecorded
from projections import items
from projections.items import Item, Origin
from projections.state import State
from projections.system import Details, Kind, System


def _thought(state: State, fact: ThoughtRecorded, origin: Origin) -> None:
    tag = "final" if fact.final else None
    items.add(state, origin, "thought", fact.id, tag=tag, number=fact.number)


def _concern(state: State, fact: ConcernRaised, origin: Origin) -> None:
    items.add(state, origin, "concern", fact.id)


def _kind(argument: str) -> Kind:
    def details(state: State, item: Item) -> Details:
        args = state.args(item.seq)
        args.pop("reasoning_ticket_id", None)
        return args

    return Kind(
        summary=lambda state, item: state.text(item.seq, argument), details=details, group="thought"
    )


SYSTEM = System(
    appliers={ThoughtRecorded: _thought, ConcernRaised: _concern},
    steps={ThoughtRecorded: ("thought", "thought"), ConcernRaised: ("concern", "concern")},
    kinds={"thought": _kind("thought"), "concern": _kind("concern")},
)
