"""Changing the reach of rules. A rule keeps its id, its quotes and its count."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from journal.facts import Fact
from journal.facts.evidence import LearningConfirmed
from journal.facts.learnings import (
    GLOBAL,
    LearningForgotten,
    LearningMadePrivate,
    LearningMoved,
    LearningPinned,
    LearningShared,
    LearningUnpinned,
)
from journal.facts.rules import RuleAccepted, RuleEnded
from journal.line import short_id
from projections import items
from projections.items import Item
from projections.learnings import learnings, privacy, rows, succession
from projections.learnings import rules as stored_rules
from server.arguments.shapes import Arguments, Id
from server.learnings import changes, correcting, render, rules
from server.learnings.writing import New
from server.pipeline.call import Call, Command, Decision, Row, View
from server.refusal import Invalid

Destination = Literal["here", "everywhere", "team", "note"]


class Move(Arguments, kw_only=True, frozen=True):
    ids: tuple[Id, ...]
    to: Destination
    workspace_path: Id
    """Where "here" is."""


def _move(call: Call, args: Move) -> Decision[list[str]]:
    """The result has their ids, or the id of a copy where one must stay as it is for others."""
    chosen = dict.fromkeys(changes.live(call.visible, id_) for id_ in args.ids)
    for learning in () if args.to == "everywhere" else chosen:
        is_the_parents = learning.scope in call.place.parents
        if is_the_parents or learning not in call.visible:
            whose = "the parent repository's" if is_the_parents else "another project's"
            raise Invalid(f"Learning {short_id(learning.id)} is {whose}. Run this in that one.")
    facts, copies, ids = list[Fact](), list[Row](), list[str]()
    merged: set[Item] = set()
    by_words = _rules_by_words(call) if args.to == "everywhere" else {}
    for learning in chosen:
        if learning in merged:
            continue
        if _must_be_copied(call, learning, args.to):
            copy = _copy(call, learning, args.to)
            copies.append(correcting.event_for(call, learning, copy))
            facts += _unpinned_for_the_team(call, learning, args.to)
            ids.append(copy.id)
            continue
        # One rule for every project makes the others that say the same needless.
        words = rules.words_of(learnings.text(call.state, learning))
        twins = [rule for rule in by_words.get(words, ()) if rule != learning]
        twins = twins or rules.copies_of(call.visible, learning)
        merged.update(twins)
        facts += _in_place(call, learning, args.to, twins)
        ids.append(learning.id)
    return Decision(facts, list(_side_effects(facts, args.to)), rows=copies, result=ids)


def _side_effects(facts: list[Fact], to: Destination) -> Iterator[str]:
    for fact in facts:
        if isinstance(fact, LearningUnpinned):
            yield f"{short_id(fact.id)} was the team's. Those who sync it keep its text, as a note."
        elif isinstance(fact, LearningMoved) and fact.project != GLOBAL:
            yield (
                f"{short_id(fact.id)} held everywhere, and your other projects lose it. To keep it "
                "there too, add it again with `journal rules add TEXT --to everywhere`."
            )
        elif isinstance(fact, RuleAccepted) and fact.replaces and to == "everywhere":
            same = ", ".join(map(short_id, fact.replaces))
            yield f"{short_id(fact.id)} takes the place of the same rule elsewhere: {same}."


def _must_be_copied(call: Call, learning: Item, to: Destination) -> bool:
    """Whether a change in place would take it from someone, or from a former project."""
    actor = call.actor
    if not actor.visible.is_own(learning):
        return to in ("here", "everywhere")
    if succession.superseders(call.state, learning.id) and to in ("here", "everywhere"):
        return True  # An agent's correction of a pin takes effect once that is unpinned.
    return to != "everywhere" and actor.is_inherited(learning)


def _copy(call: Call, learning: Item, to: Destination) -> New:
    is_mine = to in ("here", "everywhere")
    return replace(
        correcting.own_copy(call, learning),
        project=GLOBAL if to == "everywhere" else call.place.project,
        rule=is_mine or (to == "team" and call.visible.is_own_rule(learning)),
        pinned=to == "team",
        shared=to == "team",
    )


def _unpinned_for_the_team(call: Call, learning: Item, to: Destination) -> list[Fact]:
    is_this_teams = learning.scope == call.place.project and render.is_pinned(call.state, learning)
    return [LearningUnpinned(learning.id)] if is_this_teams and to != "team" else []


def _rules_by_words(call: Call) -> dict[tuple[str, ...], list[Item]]:
    """The user's rules in all projects, pins aside, grouped by what they say."""
    found: dict[tuple[str, ...], list[Item]] = {}
    for rule in call.visible.in_projects(None).rules():
        if not render.is_pinned(call.state, rule):
            found.setdefault(rules.words_of(learnings.text(call.state, rule)), []).append(rule)
    return found


def _in_place(call: Call, learning: Item, to: Destination, twins: list[Item]) -> list[Fact]:
    state, id_, facts = call.state, learning.id, list[Fact]()
    is_pinned, is_private = render.is_pinned(state, learning), privacy.is_private(state, learning)
    is_waiting = stored_rules.is_waiting(state, learning)
    if (to == "everywhere") != (learning.scope == GLOBAL):
        facts.append(LearningMoved(id_, GLOBAL if to == "everywhere" else call.place.project))
    if is_pinned != (to == "team"):
        facts.append(LearningUnpinned(id_) if is_pinned else LearningPinned(id_))
    if to == "team":
        is_imported = learning.source and not learnings.marks_of(state, learning).shared
        facts += [LearningShared(id_)] if is_private or is_imported else []
        facts += changes.taken_over(state, learning)
    elif to == "note":
        is_proposed = stored_rules.is_proposed_as_a_rule(state, learning)
        facts += [RuleEnded(id_)] if call.visible.is_own_rule(learning) or is_proposed else []
        facts += [LearningForgotten(twin.id) for twin in twins]
    else:
        if twins or not call.visible.is_own_rule(learning):
            facts.append(RuleAccepted(id_, tuple(twin.id for twin in twins)))
        facts += [] if is_private else [LearningMadePrivate(id_)]
    if to == "team" and (is_waiting or twins):
        facts.append(RuleAccepted(id_, tuple(twin.id for twin in twins)))
    return [*facts, LearningConfirmed(id_)] if is_waiting else facts


def _moved(call: Call, args: Move, decision: Decision[list[str]]) -> View:
    moved = [items.need(call.state, "learning", id_) for id_ in decision.result]
    listed = [rows.listed(call.visible, learning).json() for learning in moved]
    reply = {"to": args.to, "changed": bool(decision.facts or decision.rows), "rules": listed}
    return View(reply, notes=changes.past_the_budget(call, moved[-1]) if moved else [])


MOVE = Command("rules move", Move, _move, _moved, role="person")
