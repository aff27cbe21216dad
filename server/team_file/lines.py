"""Pins as the lines of the block."""

from pathlib import Path

from projections.items import Item
from projections.learnings import learnings
from projections.learnings.visible import Visible
from server.policy.leaving import without_local_paths
from server.secrets import secrets
from server.team_file import block, files


def line_for(visible: Visible, pin: Item, root: str) -> str:
    text = without_local_paths(learnings.text(visible.state, pin), [root])
    return block.as_line(secrets.mask(text)[0])


def loaded_already(visible: Visible, pins: list[Item], client_name: str, root: str) -> list[Item]:
    """Those of the pins that this client has loaded from a block, in a session at `root`."""
    lines = files.rules_loaded_by(client_name, Path(root)) if pins and root else ()
    return [pin for pin in pins if lines and line_for(visible, pin, root) in lines]
