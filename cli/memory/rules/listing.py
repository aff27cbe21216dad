"""`journal rules`."""

import re
import sys

import msgspec
import typer

from cli.common import access, consent, options, terminal
from cli.memory.learnings import changes as learnings
from cli.memory.learnings.committed import warn_of_withdrawn_rules
from cli.memory.learnings.printing import how_often_said, say_text, say_wrapped
from cli.memory.rules import changes
from journal.line import short_id
from journal.store import find_store
from projections.state import State
from server.learnings import overview
from server.learnings.overview import Overview, Told
from server.text.display import counted, one_line

_HEADINGS = {
    "team": "The team's, which are pinned",
    "everywhere": "Yours, everywhere",
    "here": "Yours, here",
}
_MOVES = {"h": "here", "w": "everywhere", "t": "team", "n": "note"}


def rules(
    context: typer.Context,
    store: options.Store = None,
    workspace: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """List what each session here is told: your rules here and everywhere, and the team's.

    In a terminal, you can then tick some, and move or forget them.

    \b
    Examples:
      journal rules
      journal rules add "Add a test with every fix." --to everywhere
      journal rules move 3f2a 9c1e --to team
    """
    if context.invoked_subcommand:
        # Given before the subcommand, these must not be lost: it would write to another store.
        shared = {"store": store, "workspace": workspace, "as_json": as_json}
        context.default_map = {context.invoked_subcommand: {k: v for k, v in shared.items() if v}}
        return

    def listed(state: State) -> tuple[str, Overview]:
        place = access.workspace_in(state, workspace or ".", store)
        return place.project_path, overview.of(access.visible_in(state, find_store(store), place))

    project, told = access.ask_even_if_new(store, listed)
    if as_json:
        terminal.say_json({"project": project} | msgspec.structs.asdict(told))
        return
    can_tick = consent.can_ask() and _is_watched() and not access.client().agents_shell
    _say(project, told, numbered=can_tick)
    warn_of_withdrawn_rules(store, workspace)
    if can_tick and told.rules and (ticked := _ticked(told.rules)):
        _act_on(ticked, store, workspace)


def _is_watched() -> bool:
    """A list that is piped to another program asks nothing."""
    return sys.stdout.isatty()


def _say(project: str, told: Overview, *, numbered: bool) -> None:
    terminal.say(one_line(project, 80), bold=True)
    if told.rules:
        count = counted(len(told.rules), "rule")
        terminal.say(f"{count}: about {told.tokens:,} tokens a session, of {told.budget:,}.")
    else:
        terminal.say("No rules yet. `journal learn` finds them, and `journal rules add` adds one.")
    reach = None
    for number, rule in enumerate(told.rules, 1):
        if rule.reach != reach:
            reach = rule.reach
            terminal.say(f"\n{_HEADINGS[reach]}", bold=True)
        say_text(rule.learning, short_id(rule.learning_id), most_lines=4)
        about = ", ".join(_about(rule))
        say_wrapped(about, f"[{number}]" if numbered else "", "yellow" if rule.left_out else None)
    if left_out := sum(rule.left_out for rule in told.rules):
        terminal.say(
            f"\n{left_out} past the budget, and told only when they match.", colour="yellow"
        )
    if told.waiting:
        terminal.say(f"\n{told.waiting} more waiting for you: journal learnings review")


def _about(rule: Told) -> list[str]:
    about = ["LEFT OUT"] if rule.left_out else []
    if rule.pinned_by:
        about.append(f"pinned by {rule.pinned_by}, written {rule.last_said[:10]}")
    else:
        about.append(how_often_said(rule.times_said, rule.last_said))
    if rule.reach == "team" and rule.private:
        about.append("private, so the team does not get it")
    about += [f"said later than {short_id(id_)}" for id_ in rule.said_later_than]
    if rule.also_in:
        about.append(f"also in {', '.join(rule.also_in)}: move it everywhere?")
    return about


def _ticked(listed: list[Told]) -> list[str]:
    """Ask until the answer is understood. Returns the ids."""
    while True:
        try:
            answer = input("\nTick some by number, such as 1 4-6, or press Enter to leave: ")
        except (EOFError, KeyboardInterrupt):
            return []
        numbers = numbers_in(answer, len(listed))
        if numbers is not None:
            return [listed[number - 1].learning_id for number in numbers]
        terminal.say(f"Give numbers from 1 to {len(listed)}.")


def numbers_in(answer: str, last: int) -> list[int] | None:
    """The numbers in an answer such as "1, 4-6". None if it has anything else."""
    numbers = list[int]()
    for word in answer.replace(",", " ").split():
        if not (span := re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", word)):
            return None
        first, end = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= end <= last:
            return None
        numbers += range(first, end + 1)
    return list(dict.fromkeys(numbers))


def _act_on(ids: list[str], store: str | None, workspace: str | None) -> None:
    question = f"{len(ids)} ticked: [h]ere, every[w]here, [t]eam, [n]ote, [f]orget or [q]uit? "
    while (key := consent.one_key(question)) not in (*_MOVES, "f", "q", ""):
        pass
    if key == "f":
        learnings.forget(ids, store, workspace)
    elif key in _MOVES:
        changes.move(ids, _MOVES[key], store, workspace)
