"""`journal learnings review` and `confirm`."""

from typing import Annotated

import msgspec
import typer

from cli.common import access, options, terminal
from cli.common.consent import one_key as one_key
from cli.memory.learnings import changes
from cli.memory.learnings.listing import staleness_in
from cli.memory.learnings.printing import say_detail, say_learning
from journal.store import find_store
from projections.learnings.rows import Listed, listed
from projections.state import State
from server.learnings.changes import CONFIRM
from server.learnings.review import Doubt, doubts
from server.refusal import Failure

_ABOUT_A_PAIR = ("rival", "duplicate")


def confirm(
    ids: changes.Learnings,
    store: options.Store = None,
    workspace: options.Project = None,
    alongside: Annotated[
        bool, typer.Option("--alongside", help="Keep what it was proposed to replace, too.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Vouch for learnings: cite them afresh from here, and clear what is held against them.

    One that waits for you counts from now on.

    \b
    Example:
      journal learnings confirm 3f2a
    """
    changes.change(store, workspace, CONFIRM, ids, as_json, "confirmed", alongside=alongside)


def review(
    store: options.Store = None, workspace: options.Project = None, as_json: options.Json = False
) -> None:
    """Go through what waits for you, teammates' rules, and stale, disputed or repeated learnings.

    With --json they are only listed.

    \b
    Example:
      journal learnings review
    """

    def doubtful(state: State) -> list[tuple[Listed, list[Doubt]]]:
        place = access.workspace_in(state, workspace or ".", store)
        staleness = staleness_in(state, place)
        visible = access.visible_in(state, find_store(store), place)
        return [
            (listed(visible, learning, staleness.of(learning)), against)
            for learning, against in doubts(visible, staleness).items()
        ]

    rows = access.ask_even_if_new(store, doubtful)
    if as_json:
        terminal.say_json([row.json() | {"doubts": against} for row, against in rows])
    elif rows:
        _SettlingDoubts(store, workspace).go_through(rows)
    else:
        terminal.say("Nothing to review.")


class _SettlingDoubts:
    def __init__(self, store: str | None, workspace: str | None) -> None:
        self._store, self._workspace = store, workspace
        self._settled: set[str | None] = set()
        """The ids of those that have been corrected, forgotten, or kept along with another."""

    def go_through(self, rows: list[tuple[Listed, list[Doubt]]]) -> None:
        """Once the input has ended, the rest are only printed."""
        has_input = True
        for number, (row, against) in enumerate(rows, 1):
            left = [doubt for doubt in against if not self._is_settled(doubt)]
            if not left or row.learning_id in self._settled:
                continue
            terminal.say(f"\n{number} of {len(rows)}")
            say_learning(msgspec.structs.replace(row, stale=[]), full=True)
            for doubt in left:
                say_detail(f"{doubt.kind}: {doubt.evidence}", "yellow")
            rest = rows[number - 1 :]
            exported = [later.learning_id for later, held in rest if held[0].kind == "exported"]
            key = self._decide(row.learning_id, left, exported) if has_input else ""
            if key == "q":
                return
            has_input = bool(key)

    def _is_settled(self, doubt: Doubt) -> bool:
        return doubt.kind in _ABOUT_A_PAIR and doubt.related in self._settled

    def _decide(self, id_: str, against: list[Doubt], exported: list[str]) -> str:
        """Ask, and act. Returns the key, which is empty once the input has ended.

        `exported` has this rule and the later ones, if they have come back from an export.
        """
        related = {doubt.kind: doubt.related for doubt in against}
        keys = {"k": "[k]eep"}
        if "replaces" in related:
            keys["b"] = "[b]oth"
        if "wording" in related:
            keys["a"] = "[a]gent's words"
        if "offered" in related:
            keys["r"] = "make it my [r]ule"
        if "exported" in related and len(exported) > 1:
            keys["a"] = f"keep [a]ll {len(exported)}"
        keys |= {"c": "[c]orrect", "f": "[f]orget"}
        while (key := one_key(f"{', '.join(keys.values())}, [s]kip or [q]uit? ")) not in (
            "s",
            "q",
            "",
        ):
            if key in keys:
                wording = related.get("wording")
                ids = [id_] if key != "a" else [wording] if wording else exported
                try:
                    self._act(key, ids)
                    break
                except Failure as failure:
                    terminal.complain(str(failure))
                except typer.Exit:
                    pass  # It has said why. Ask again.
        return key

    def _act(self, key: str, ids: list[str]) -> None:
        store, workspace = self._store, self._workspace
        if key == "c":
            changes.correct(ids[0], store=store, workspace=workspace)
        elif key == "f":
            changes.forget(ids, store, workspace, "in review")
        elif key == "r":
            changes.rule(ids, store, workspace)
        else:
            confirm(ids, store, workspace, alongside=key == "b")
        if key in "cfa":
            self._settled.update(ids)
