"""Writing a learning in the place of another, with all that the other was."""

from typing import Any

from journal.code.records import Code
from projections import projects
from projections.items import Item
from projections.learnings import learnings, privacy, succession
from projections.learnings import rules as stored_rules
from projections.systems import work
from server.learnings import citing, writing
from server.learnings.writing import New
from server.pipeline.call import Call, Decision, Row


def in_place_of(call: Call, older: Item, text: str, *, for_both: bool = False) -> New:
    """A correction, which is a pin, a rule or shared if the learning was."""
    state = call.state
    is_for_the_heir = call.actor.is_inherited(older) and not for_both
    # A person's correction also hides a pin that `older` corrected, so it takes that pin's place.
    hides_a_pin = call.role == "person" and succession.pins_corrected_by(state, older.id)
    is_pinned = learnings.marks_of(state, older).pinned or hides_a_pin
    is_rule = call.visible.is_own_rule(older) or stored_rules.is_proposed_as_a_rule(state, older)
    is_rule = is_rule and call.role == "person"
    return New(
        str(call.new_uuid()),
        text,
        call.place.project if is_for_the_heir else older.scope or "",
        [older.id],
        person=call.role == "person",
        pinned=bool(is_pinned),
        rule=is_rule,
        shared=is_rule and not privacy.is_private(state, older),
    )


def kept_of(call: Call, older: Item) -> dict[str, Any]:
    """What the body of a correction takes over."""
    state = call.state
    kept = {"files": learnings.files(state, older), "task": learnings.task(state, older)}
    if not call.place.project:
        kept["project"] = learnings.workspace(state, older)
        kept["project_name"] = projects.name_of(state, older.scope or "")
    return {key: value for key, value in kept.items() if value}


def rewritten(call: Call, older: Item, new: New) -> Decision[str]:
    """Write `new` in the place of `older`, for a command whose arguments hold no text."""
    return Decision(rows=[event_for(call, older, new)], result=new.id)


def event_for(call: Call, older: Item, new: New) -> Row:
    code = work.cited(call.state, older)
    cites = Code(commit=code.commit, cites=code.cites) if code and code.cites else None
    body = call.place.in_body | kept_of(call, older) | citing.body(cites)
    body |= {"args": {"learning": new.text}, "client": call.client.name}
    return Row(writing.facts(call.actor, new), body)


def own_copy(call: Call, learning: Item) -> New:
    """A copy that takes its place for the caller, to be marked without changing it for others."""
    return in_place_of(call, learning, learnings.text(call.state, learning))
