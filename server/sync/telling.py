"""What a sync has to tell the owner once. A note has ids and names, and never a learning's text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.feeds.entries import Learning, Mark, Seal
from journal.feeds.feed import Feed
from journal.line import short_id
from projections import items
from projections.items import Item
from projections.learnings import learnings, rules, succession
from projections.learnings.visible import Visible, ignoring_privacy
from projections.state import State, text_in
from projections.systems import sync
from server.callers.identity import Identity
from server.sync.arrivals import Arrival
from server.sync.gate import gate_of
from server.sync.shares import Share

_AGAINST_THE_RULES = {
    "inherited": "written in another project",
    "private": "private, or imported from a file that git does not track",
    "corrected": "corrected before the sync that published them",
}


class Pins(NamedTuple):
    live: set[str]
    contested: set[tuple[str, str]]
    """Each a pin, and an agent's correction of it."""


def pins(state: State, project: str) -> Pins:
    live = {each.id for each in ignoring_privacy(state, sync.scopes(state, project)).pins()}
    return Pins(live, {(pin, id_) for pin in live for id_ in succession.superseders(state, pin)})


def pin_changes(state: State, project: str, before: Pins) -> list[str]:
    now = pins(state, project)
    changed = sync.named(state, now.live ^ before.live)
    notes = [
        f"{who} pinned learning {short_id(id_)}, which is in every briefing here."
        for id_ in sorted(now.live - before.live)
        if (who := learnings.pinned_by(state, changed[id_]))
    ]
    notes += [_lost(state, changed[id_]) for id_ in sorted(before.live - now.live)]
    return notes + [
        f"An agent's learning {short_id(id_)} corrects the pin {short_id(pin)}, which stays. "
        "`journal learnings review` has both."
        for pin, id_ in sorted(now.contested - before.contested)
    ]


def _lost(state: State, pin: Item) -> str:
    short, seq = short_id(pin.id), learnings.hidden_at(state, pin)
    if seq is None:
        return f"A teammate unpinned learning {short}. `journal learnings pin {short}` undoes that."
    who, newer = _hidden_by(state, pin, seq)
    if newer is None:
        return f"{who} withdrew the pin {short}. `journal show {short}` says why."
    pinned = "is" if learnings.marks_of(state, newer).pinned else "is not"
    return (
        f"{who} corrected the pin {short}. The correction, {short_id(newer.id)}, {pinned} pinned."
    )


def own_rules(state: State, project: str, user: Identity) -> list[Item]:
    return Visible(state, tuple(sync.scopes(state, project)), user.names(state)).rules()


def lost_rules(state: State, before: list[Item]) -> list[str]:
    """Of those that were the team's too. A teammate's correction of one is not the owner's rule."""
    notes = []
    for rule in before:
        if seq := learnings.hidden_at(state, items.at(state, rule.n)):
            short, (who, newer) = short_id(rule.id), _hidden_by(state, rule, seq)
            if newer is None:
                notes.append(f"{who} withdrew your rule {short}. `journal show {short}` says why.")
            elif not rules.is_rule(state, newer):
                notes.append(
                    f"{who} corrected your rule {short}, so it has left your briefings. To make "
                    f"the correction your rule: `journal learnings rule {short_id(newer.id)}`."
                )
    return notes


def rules_that_stay(state: State, taken: Sequence[Arrival]) -> list[str]:
    """Of the owner's rules that teammates have corrected or withdrawn, which has no effect here."""
    notes = []
    for arrival in taken:
        told, who = arrival.statement, text_in(arrival.body, "writer")
        if isinstance(told, Learning):
            ids, fix = told.supersedes, f"Their correction is {short_id(told.id)}."
        elif isinstance(told, Mark) and told.kind in ("forgotten", "reverted"):
            ids, fix = (told.id,), f"`journal rules forget {short_id(told.id)}` ends it."
        else:
            continue
        verb = "corrected" if isinstance(told, Learning) else "withdrew"
        notes += [
            f"{who} {verb} {short_id(rule.id)} for the team. It stays your rule. {fix}"
            for rule in (sync.named(state, ids).values() if ids else ())
            if rule.live and rules.is_rule(state, rule)
            if not learnings.marks_of(state, rule).pinned
        ]
    return list(dict.fromkeys(notes))


def _hidden_by(state: State, learning: Item, seq: int) -> tuple[str, Item | None]:
    """The writer's name, and their correction if they made one."""
    newer = succession.correction(state, learning.id)
    who = text_in(state.event(newer.seq if newer else seq).body, "writer") or "A teammate"
    return who, newer


def wrongly_published(state: State, share: Share, feed: Feed) -> list[str]:
    """What the feed has that would not leave today, as 0.2.0 had fewer rules."""
    if share.is_mine:
        return []
    gate, found = gate_of(state, share), defaultdict(list)
    published = sync.named(state, (e.entry.id for e in feed.lines if isinstance(e.entry, Learning)))
    corrected = set(_corrected_on_arrival(feed))
    for id_, each in published.items():
        why: str | None = gate.why_it_stays(each)
        why = "corrected" if why == "withdrawn" and id_ in corrected else why
        if why in _AGAINST_THE_RULES:
            found[_AGAINST_THE_RULES[why]].append(short_id(id_))
    if not found:
        return []
    listed = " ".join(f"These were {why}: {', '.join(ids)}." for why, ids in found.items())
    return [
        f"Your feed holds learnings that would not be published today. {listed} "
        "`journal learnings forget ID` hides one for everyone, and `journal redact` masks a text "
        "in your feed and in teammates' copies. To take them all off the target, run `journal "
        "sync remove`, delete the feed that it names, and run `journal sync add`."
    ]


def _corrected_on_arrival(feed: Feed) -> Iterator[str]:
    """The learnings that first appear in the same publication as their correction."""
    known: set[str] = set()
    new: dict[str, Learning] = {}
    for entry in (each.entry for each in feed.lines):
        if isinstance(entry, Learning) and entry.id not in known:
            new[entry.id] = entry
        elif isinstance(entry, Seal):
            yield from (id_ for each in new.values() for id_ in each.supersedes if id_ in new)
            known |= new.keys()
            new = {}
