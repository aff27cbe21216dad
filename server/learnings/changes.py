"""The commands that change learnings. An agent may add, correct and forget, within its limits."""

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
    LearningShared,
    LearningUnpinned,
)
from projections import items, projects
from projections.items import Item
from projections.learnings import learnings, rows, succession
from projections.learnings.rules import is_proposed, is_rule
from projections.state import State
from projections.systems import work
from server import repository
from server.arguments.shapes import Arguments, Id, Text
from server.call import Call, Command, Decision, Look, View
from server.learnings import lookup, pins, render, rules, undoing, writing
from server.learnings.writing import Draft, Files, New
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


class Correct(Write, kw_only=True, frozen=True):
    id: Id
    reason: str | None = None


class Named(Arguments, kw_only=True, frozen=True):
    id: Id
    reason: str | None = None


class Confirm(Arguments, kw_only=True, frozen=True):
    id: Id
    workspace_path: Id | None = None


def named(state: State, id_: str) -> Item:
    found = lookup.find(state, id_)
    if found is None:
        message = f"There is no learning {excerpt(id_)}. `journal learnings --all` lists them."
        raise Refusal("not_found", message)
    return found


def live(state: State, id_: str) -> Item:
    learning = named(state, id_)
    if not learning.live:
        raise _hidden(state, learning)
    return learning


def _hidden(state: State, learning: Item) -> Refusal:
    status, short = learnings.status(state, learning), learning.id[:8]
    marks = learnings.marks_of(state, learning)
    if marks.forgotten or marks.reverted:
        fix = f"`journal learnings restore {short}` brings it back."
    elif status == "reverted":
        fix = f"`journal restore {(learning.ticket or '')[:8]}` brings back its ticket."
    elif newer := succession.correction(state, learning.id):
        fix = f"Its correction is {newer.id[:8]}: name that one."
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
    older = None if args.files else lookup.find(look.state, args.id)
    if older and (kept := learnings.files(look.state, older)):
        code = repository.cite(look, args.learning, kept)
        return replace(draft, body=draft.body | repository.body(code))
    return draft


def _for_the_owner(call: Call, what: str) -> None:
    if call.client.agents_shell:
        raise Refusal(
            "owner_only",
            f"Only the user may {what}, and an agent is running this command. Nothing changed. "
            "Ask the user to run it in a terminal of their own.",
        )


def _spare_the_owners(call: Call, learning: Item) -> None:
    if lookup.is_owners(call.state, learning) or lookup.pin_below(call.state, learning):
        _for_the_owner(call, "change a pin, a rule or a global learning")


def _written(call: Call, new: New, older: Item | None = None) -> list[Fact]:
    if new.pinned:
        pins.check_room(call.state, new.project or "", [new.text], [older] if older else [])
    return writing.facts(call.state, replace(new, person=not call.client.agents_shell))


def _add(call: Call[Draft], args: Add) -> Decision:
    if args.pin or args.everywhere or args.rule:
        _for_the_owner(call, "add a pin, a rule or a global learning")
    project = GLOBAL if args.everywhere else call.place.project
    new = New(str(call.new_uuid()), args.learning, project, pinned=args.pin, private=args.private)
    facts = _written(call, replace(new, rule=args.rule))
    return Decision(facts, repository.notes(call.observed.code), body=call.observed.body)


def _correct(call: Call[Draft], args: Correct) -> Decision:
    state, older = call.state, live(call.state, args.id)
    _spare_the_owners(call, older)
    same = learnings.plain(args.learning) == learnings.plain(learnings.text(state, older))
    if same and not args.files:
        raise Invalid(f"That is what learning {older.id[:8]} says already. Nothing changed.")
    # A person's correction also hides a pin that `older` corrected, so it takes that pin's place.
    pin = bool(
        learnings.marks_of(state, older).pinned or succession.pins_corrected_by(state, older.id)
    )
    if pin:
        _for_the_owner(call, "correct a pin")
    kept = {"files": learnings.files(state, older), "task": learnings.task(state, older)}
    if not call.place.project:
        kept["project"] = learnings.workspace(state, older)
        kept["project_name"] = projects.name_of(state, older.scope or "")
    body = {key: value for key, value in kept.items() if value} | call.observed.body
    new = New(str(call.new_uuid()), args.learning, older.scope or "", [older.id], pinned=pin)
    facts = _written(call, replace(new, rule=is_rule(state, older)), older)
    if is_rule(state, older) and not learnings.is_private(state, older):
        facts.append(LearningShared(new.id))
    return Decision(facts, repository.notes(call.observed.code), body=body)


def _row(call: Call, id_: str) -> dict[str, Any]:
    return rows.listed(call.state, items.need(call.state, "learning", id_)).json()


def _added(call: Call[Draft], args: Write, decision: Decision) -> View:
    fact = decision.the(LearningRemembered)
    similar = call.observed.still_similar(call.state, fact.supersedes)
    reply = _row(call, fact.id) | {
        "superseded": list(fact.supersedes),
        "similar": [_row(call, each.id) for each in similar],
    }
    twins = render.still_showing(call.state, fact.supersedes, besides=fact.id).strip()
    return View(reply, notes=[twins] if twins else [])


def _marked(learning: Item, fact: Fact | None) -> Decision[str]:
    return Decision([fact] if fact else [], result=learning.id)


def _forget(call: Call, args: Named) -> Decision[str]:
    learning = named(call.state, args.id)
    _spare_the_owners(call, learning)
    done = learnings.marks_of(call.state, learning).forgotten
    return _marked(learning, None if done else LearningForgotten(learning.id))


def _restore(call: Call, args: Named) -> Decision[str]:
    learning = named(call.state, args.id)
    facts = undoing.restore(call.state, learning, by_owner=not call.client.agents_shell)
    return Decision(facts, result=(learning if facts else live(call.state, args.id)).id)


def _pin(call: Call, args: Named) -> Decision[str]:
    learning = live(call.state, args.id)
    if learnings.marks_of(call.state, learning).pinned:
        return _marked(learning, None)
    pins.check_room(call.state, learning.scope or "", [learnings.text(call.state, learning)])
    return _marked(learning, LearningPinned(learning.id))


def _unpin(call: Call, args: Named) -> Decision[str]:
    learning = named(call.state, args.id)
    pinned = learnings.marks_of(call.state, learning).pinned
    return _marked(learning, LearningUnpinned(learning.id) if pinned else None)


def _make_rule(call: Call, args: Named) -> Decision[str]:
    learning = live(call.state, args.id)
    return Decision(rules.accepted(call.state, learning), result=learning.id)


def _share(call: Call, args: Named) -> Decision[str]:
    learning = live(call.state, args.id)
    # An import is private without the mark if git does not track its file, which only sync asks.
    imported = learning.source and not learnings.marks_of(call.state, learning).shared
    held = imported or learnings.is_private(call.state, learning)
    return _marked(learning, LearningShared(learning.id) if held else None)


def _cite_afresh(look: Look, args: Confirm) -> Code | None:
    if (learning := lookup.find(look.state, args.id)) is None:
        return None
    text, files = learnings.text(look.state, learning), learnings.files(look.state, learning)
    return repository.cite(look, text, files)


def _confirm(call: Call[Code | None], args: Confirm) -> Decision[str]:
    learning = live(call.state, args.id)
    as_rule = rules.accepted(call.state, learning) if is_proposed(call.state, learning) else []
    kept = call.observed is None and work.cited(call.state, learning)
    note = "Its citations stay as they were, as this is no git checkout of its project."
    return Decision(
        [LearningConfirmed(learning.id), *as_rule],
        [note] if kept else repository.notes(call.observed),
        body=repository.body(call.observed),
        result=learning.id,
    )


def changed(call: Call, args: object, decision: Decision[str]) -> View:
    id_, notes = decision.result, []
    learning = items.need(call.state, "learning", id_)
    if decision.all(LearningForgotten):
        notes.append(render.still_showing(call.state, [id_]).strip())
    if decision.all(LearningRestored) and not learning.live:
        notes.append(str(_hidden(call.state, learning)))
    return View(_row(call, id_) | {"changed": bool(decision.facts)}, notes=[*filter(None, notes)])


def _marking(verb: str, decide: Callable[[Call, Named], Decision[str]]) -> Command[Named]:
    return Command(f"learnings {verb}", Named, decide, changed)


ADD = Command("learnings add", Add, _add, _added, _observe)
CORRECT = Command("learnings correct", Correct, _correct, _added, _observe_correction)
CONFIRM = Command("learnings confirm", Confirm, _confirm, changed, _cite_afresh)
FORGET = _marking("forget", _forget)
RESTORE = _marking("restore", _restore)
PIN = _marking("pin", _pin)
SHARE = _marking("share", _share)
UNPIN = _marking("unpin", _unpin)
RULE = _marking("rule", _make_rule)
