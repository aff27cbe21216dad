"""Telling the user that AGENTS.md still has a rule that the team has not."""

from cli.common import access, terminal
from journal.store import find_store
from projections.state import State
from server.pipeline.stale import in_checkout
from server.team_file import writing
from server.text.display import counted


def warn_of_withdrawn_rules(store: str | None, workspace: str | None) -> None:
    def withdrawn(state: State) -> list[str]:
        place = access.workspace_in(state, workspace or ".", store)
        if not in_checkout(place):
            return []
        visible = access.visible_in(state, find_store(store), place)
        return writing.withdrawn_lines(visible, place.root)

    if lines := access.with_state(store, withdrawn):
        rules = counted(len(lines), "former rule")
        terminal.warn([f"Agents still load {rules} of the team's. Run `journal rules write`."])
