"""The commands that add and change learnings. The policy says which of them an agent may run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from journal.code.records import Code
from journal.facts import Fact
from journal.facts.evidence import LearningConfirmed
from journal.facts.learnings import (
    GLOBAL,
    LearningForgotten,
    LearningPinned,
    LearningRemembered,
    LearningRestored,
    LearningSetAside,
    LearningShared,
    LearningUnpinned,
)
from journal.facts.rules import RuleAccepted
from journal.facts.sync import LearningHeld
from journal.line import short_id
from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, privacy, rows
from projections.learnings import rules as stored_rules
from projections.learnings.visible import Visible
from projections.state import State, text_in
from projections.systems import sync, work
from server.arguments.shapes import Arguments, Id, Text
from server.learnings import citing, correcting, lookup, render, rules, standing, undoing, writing
from server.learnings.writing import Draft, Files, New
from server.pipeline.call import Call, Command, Decision, Look, View
from server.refusal import Invalid, Refusal, excerpt


class Write(Arguments, kw_only=True, frozen=True):
    learning: Text
    workspace_path: Id | None = None
    files: Files = ()


class Add(Write, kw_only=True, frozen=True):
    pin: bool = False
    everywhere: bool = False
    private: bool = False
    rule: bool = False
    replaces: tuple[Id, ...] = ()


class Correct(Write, kw_only=True, frozen=True):
    id: Id
    reason: str | None = None
    both: bool = False


class Named(Arguments, kw_only=True, frozen=True):
    id: Id
    workspace_path: Id | None = None
    """Without it, the change is made in the learning's own project."""
    reason: str | None = None
    both: bool = False
    """In an heir: make the change in its former project too."""


class Confirm(Named, kw_only=True, frozen=True):
    alongside: bool = False
    """Keep the learnings that it was proposed to replace."""


def named(visible: Visible, id_: str) -> Item:
    if (found := lookup.find(visible, id_)) is None:
        raise _not_found(id_)
    return found


def _not_found(id_: str) -> Refusal:
    message = f"There is no learning {excerpt(id_)}. `journal learnings --all` lists them."
    return Refusal("not_found", message)


def live(visible: Visible, id_: str) -> Item:
    learning = named(visible, id_)
    if visible.status(learning) != "live":
        raise _hidden(visible, learning)
    return learning


def _hidden(visible: Visible, learning: Item) -> Refusal:
    status, short = visible.status(learning), short_id(learning.id)
    marks = learnings.marks_of(visible.state, learning)
    if marks.forgotten or marks.reverted or (learning.live and status != "superseded"):
        fix = f"`journal learnings restore {short}` brings it back."
    elif status == "reverted":
        fix = f"`journal restore {short_id(learning.ticket or '')}` brings back its ticket."
    elif newer := visible.correction(learning):
        fix = f"Its correction is {short_id(newer.id)}: name that one."
    else:
        fix = "Its correction is forgotten. Restore that one, or add the text anew."
    return Refusal("learning_hidden", f"Learning {short} is {status}. {fix}")


def _observe(look: Look, args: Write) -> Draft:
    if args.files and not args.workspace_path:
        raise Invalid("--file needs a checkout of the learning's project. Run this in one.")
    return writing.observe(look, args.workspace_path or "", args.learning, args.files)


def _observe_correction(look: Look, args: Correct) -> Draft:
    """The files that it keeps are cited too."""
    draft = _observe(look, args)
    older = None if args.files else lookup.find(look.visible, args.id)
    if older and (kept := learnings.files(look.state, older)):
        code = citing.cite(look, args.learning, kept)
        return replace(draft, body=draft.body | citing.body(code))
    return draft


def _add(call: Call[Draft], args: Add) -> Decision:
    project = GLOBAL if args.everywhere else call.place.project
    older = [live(call.visible, id_) for id_ in args.replaces] or _said_before(call, args, project)
    new = New(
        str(call.new_uuid()),
        args.learning,
        project,
        [learning.id for learning in older],
        person=call.role == "person",
        private=args.private,
        pinned=args.pin,
        rule=args.rule,
        # What it replaces would make a pin private, and a pin is for the team.
        shared=bool(args.pin and args.replaces and not (args.private or args.rule)),
    )
    notes = citing.notes(call.observed.code)
    return Decision(writing.facts(call.actor, new), notes, body=call.observed.body)


def _said_before(call: Call, args: Add, project: str) -> list[Item]:
    """The rule or pin that has these words and this reach, so that it is not told twice."""
    if not (args.rule or args.pin) or call.role != "person":
        return []
    state, words = call.state, rules.words_of(args.learning)
    return [
        standing_one
        for standing_one in (call.visible.pins() if args.pin else call.visible.rules())
        if standing_one.scope == project and render.is_pinned(state, standing_one) == args.pin
        if rules.words_of(learnings.text(state, standing_one)) == words
    ]


def _correct(call: Call[Draft], args: Correct) -> Decision:
    older = live(call.visible, args.id)
    same = learnings.plain(args.learning) == learnings.plain(learnings.text(call.state, older))
    if same and not args.files:
        raise Invalid(f"That is what learning {short_id(older.id)} says already. Nothing changed.")
    new = correcting.in_place_of(call, older, args.learning, for_both=args.both)
    copies = [copy.id for copy in rules.copies_of(call.visible, older)]
    facts = writing.facts(call.actor, replace(new, supersedes=[older.id, *copies]))
    body = correcting.kept_of(call, older) | call.observed.body
    return Decision(facts, citing.notes(call.observed.code), body=body)


def _row(call: Call, id_: str) -> dict[str, Any]:
    return rows.listed(call.visible, items.need(call.state, "learning", id_)).json()


def past_the_budget(call: Call, learning: Item) -> list[str]:
    """A note, if the learning is a pin or a rule and its project's do not all fit."""
    visible = call.visible
    if not (render.is_pinned(call.state, learning) or visible.is_own_rule(learning)):
        return []
    if visible.projects is None:
        visible = visible.in_projects((*projects.linked(call.state, learning.scope or ""), GLOBAL))
    left_out = standing.of(visible).left_out if learning.live else []
    return [standing.over_budget(len(left_out))] if left_out else []


def _added(call: Call[Draft], args: Write, decision: Decision) -> View:
    id_ = decision.the(LearningRemembered).id
    replaced = rows.predecessors_of(call.state, id_)
    similar = call.observed.still_similar(call.state, replaced)
    reply = _row(call, id_) | {
        "superseded": replaced,
        "similar": [_row(call, learning.id) for learning in similar],
    }
    twins = render.still_showing(call.visible, replaced, besides=id_).strip()
    over = past_the_budget(call, items.need(call.state, "learning", id_))
    return View(reply, notes=[twins, *over] if twins else over)


def _marked(learning: Item, fact: Fact | None) -> Decision[str]:
    return Decision([fact] if fact else [], result=learning.id)


def _forget(call: Call, args: Named) -> Decision[str]:
    learning = named(call.visible, args.id)
    facts = undoing.forget(call.actor, learning, for_both=args.both)
    for copy in rules.copies_of(call.visible, learning):
        facts += undoing.forget(call.actor, copy, for_both=args.both)
    return Decision(facts, result=learning.id)


def _restore(call: Call, args: Named) -> Decision[str]:
    learning = named(call.visible, args.id)
    facts = undoing.restore(call.actor, learning)
    return Decision(facts, result=(learning if facts else live(call.visible, args.id)).id)


def _pin(call: Call, args: Named) -> Decision[str]:
    learning = live(call.visible, args.id)
    if learnings.marks_of(call.state, learning).pinned:
        return _marked(learning, None)
    if call.actor.is_inherited(learning) and not args.both:
        return correcting.rewritten(
            call, learning, replace(correcting.own_copy(call, learning), pinned=True)
        )
    return _marked(learning, LearningPinned(learning.id)) + _kept_if_waiting(call, learning)


def _unpin(call: Call, args: Named) -> Decision[str]:
    learning = named(call.visible, args.id)
    if not learnings.marks_of(call.state, learning).pinned:
        return _marked(learning, None)
    if call.actor.is_inherited(learning) and not args.both:
        copy = correcting.own_copy(call, live(call.visible, args.id))
        return correcting.rewritten(call, learning, replace(copy, pinned=False))
    return _marked(learning, LearningUnpinned(learning.id))


def _make_rule(call: Call, args: Named) -> Decision[str]:
    actor, learning = call.actor, live(call.visible, args.id)
    if actor.visible.is_own_rule(learning):
        return _marked(learning, None)
    if not actor.visible.is_own(learning) or (actor.is_inherited(learning) and not args.both):
        copy = replace(correcting.own_copy(call, learning), rule=True, shared=False, pinned=False)
        return correcting.rewritten(call, learning, copy)
    return Decision(rules.kept(actor, learning, as_a_rule=True), result=learning.id)


def _share(call: Call, args: Named) -> Decision[str]:
    learning = live(call.visible, args.id)
    # An import is private without the mark if git does not track its file, which only sync asks.
    imported = learning.source and not learnings.marks_of(call.state, learning).shared
    held = imported or privacy.is_private(call.state, learning)
    shared = _marked(learning, LearningShared(learning.id) if held else None)
    return shared + Decision(taken_over(call.state, learning)) + _kept_if_waiting(call, learning)


def taken_over(state: State, learning: Item) -> list[Fact]:
    """The fact by which this store publishes a learning from another machine of its owner's."""
    is_from_my_machine = text_in(state.event(learning.seq).body, "machine")
    is_held = "" in sync.said(state, [learning.id])[learning.id].holders
    return [LearningHeld(learning.id)] if is_from_my_machine and not is_held else []


def _kept_if_waiting(call: Call, learning: Item) -> Decision:
    """To pin or share a learning is also to have read it."""
    is_waiting = stored_rules.is_waiting(call.state, learning)
    return Decision(_kept(call, learning, alongside=False) if is_waiting else [])


def _kept(call: Call, learning: Item, *, alongside: bool) -> list[Fact]:
    actor = call.actor
    is_a_rule = actor.visible.is_own_rule(learning)
    is_a_rule = is_a_rule or stored_rules.is_proposed_as_a_rule(call.state, learning)
    facts = rules.kept(actor, learning, as_a_rule=is_a_rule, alongside=alongside)
    return [*facts, LearningConfirmed(learning.id)]


def _cite_afresh(look: Look, args: Confirm) -> Code | None:
    if (learning := lookup.find(look.visible, args.id)) is None:
        return None
    text, files = learnings.text(look.state, learning), learnings.files(look.state, learning)
    return citing.cite(look, text, files)


def _confirm(call: Call[Code | None], args: Confirm) -> Decision[str]:
    learning = live(call.visible, args.id)
    if (wording := lookup.find_exactly(call.visible, args.id)) and wording != learning:
        return _take_the_agents_wording(call, learning, wording, alongside=args.alongside)
    keeps_citations = call.observed is None and work.cited(call.state, learning)
    note = "Its citations stay as they were, as this is no git checkout of its project."
    return Decision(
        _kept(call, learning, alongside=args.alongside),
        [note] if keeps_citations else citing.notes(call.observed),
        body=citing.body(call.observed),
        result=learning.id,
    )


def _take_the_agents_wording(
    call: Call, rule: Item, wording: Item, *, alongside: bool
) -> Decision[str]:
    """`rule` is the user's own sentence, which a hook found for the proposal `wording`."""
    new = correcting.in_place_of(call, rule, learnings.text(call.state, wording))
    earlier = [] if alongside else stored_rules.would_replace(call.state, rule)
    replaced = [rule.id, *(older.id for older in rules.showing(call.visible, earlier))]
    return correcting.rewritten(call, rule, replace(new, supersedes=replaced))


def changed(call: Call, args: object, decision: Decision[str]) -> View:
    id_, visible = decision.result, call.visible
    learning = items.need(call.state, "learning", id_)
    notes = past_the_budget(call, learning)
    if decision.all(LearningForgotten):
        notes.append(render.still_showing(visible, [id_]).strip())
    if decision.all(LearningRestored) and not learning.live:
        notes.append(str(_hidden(visible, learning)))
    if replaced := _newly_replaced(call, id_, decision):
        notes.append(f"It takes the place of {', '.join(short_id(older) for older in replaced)}.")
    reply = _row(call, id_) | {"changed": bool(decision.facts or decision.rows)}
    return View(reply, notes=[*filter(None, notes)])


def _newly_replaced(call: Call, id_: str, decision: Decision[str]) -> list[str]:
    if decision.rows:
        return rows.predecessors_of(call.state, id_)
    superseded = [older for fact in decision.all(RuleAccepted) for older in fact.replaces]
    return [*superseded, *(fact.id for fact in decision.all(LearningSetAside) if fact.by)]


def _marking(verb: str, decide: Callable[[Call, Named], Decision[str]]) -> Command[Named]:
    return Command(f"learnings {verb}", Named, decide, changed, role="person")


ADD = Command("learnings add", Add, _add, _added, _observe, role="person")
CORRECT = Command("learnings correct", Correct, _correct, _added, _observe_correction, "person")
CONFIRM = Command("learnings confirm", Confirm, _confirm, changed, _cite_afresh, "person")
FORGET = _marking("forget", _forget)
RESTORE = _marking("restore", _restore)
PIN = _marking("pin", _pin)
SHARE = _marking("share", _share)
UNPIN = _marking("unpin", _unpin)
RULE = _marking("rule", _make_rule)
