"""One hook, as one input for each checkout that it concerns. The file decides the project.

It loads little, so a silent hook can use it.
"""

import os
from contextlib import suppress

from server.callers import folders, off_switch
from server.checkout.session_files import SessionFiles
from server.hooks import silence
from server.hooks.input import HookInput, digest

_OTHERS = 4
"""The most checkouts that a hook looks at beside the session's own."""


def root_of(given: HookInput) -> str:
    """The checkout around the hook's folder, or that folder. Empty if it is not on this machine."""
    folder = folders.find(given.workspace_path)
    return folder.checkout if folder else ""


def split(given: HookInput, files: SessionFiles) -> list[HookInput]:
    """The input for the session's own folder, and then one for each other checkout.

    The first keeps all the files that were read, since its notes may name any.
    """
    entered = [_around(folder) for folder in given.folders]
    paths = (*given.files, *(edit.path for edit in given.edits))
    checkout_of = {path: _around(path) for path in paths}
    earlier = _worked_in(given, files) if given.session_id else []
    own = root_of(given)
    touched = dict.fromkeys((*checkout_of.values(), *entered, *earlier))
    others = [root for root in touched if root and root != own]
    own_edits = tuple(edit for edit in given.edits if checkout_of[edit.path] not in others)
    parts = [given._replace(edits=own_edits)]
    for root in others[:_OTHERS]:
        part = given._replace(
            workspace_path=root,
            elsewhere=True,
            reset=False,
            quiet=given.quiet or given.event == "stop",
            files=tuple(path for path in given.files if checkout_of[path] == root),
            edits=tuple(edit for edit in given.edits if checkout_of[edit.path] == root),
            ran=given.ran and root in entered,
            error=given.error if root in entered else "",
        )
        parts.append(part)
    return parts


def switched_on(parts: list[HookInput], files: SessionFiles) -> list[HookInput]:
    """The parts whose checkouts have hooks on: none, if the session's own has not. Runs git."""
    from server.checkout.turns import Turns

    off = [part for part in parts if off_switch.is_off(part.workspace_path)]
    if parts[0] in off:
        off = parts
    for part in off:  # Or a turn that began before the switch would be recorded after it.
        Turns(files).end(digest(part.session_id), root_of(part))
    return [part for part in parts if part not in off]


def _around(path: str) -> str:
    """The checkout that holds an absolute path. Empty if there is none."""
    found = folders.around(os.path.realpath(path)) if os.path.isabs(path) else None
    return found.checkout if found else ""


def _worked_in(given: HookInput, files: SessionFiles) -> list[str]:
    """At either end of a turn, the checkouts that the session's tools have been to."""
    if given.event not in ("prompt", "stop", "session-end"):
        return []
    from server.checkout.turns import Turns

    roots = [os.fsdecode(turn.root) for turn, _ in Turns(files).marked(given.session())]
    roots += silence.visited(files, given.session())
    return [root for root in roots if _around(root) == root]


def begins_a_turn(given: HookInput, files: SessionFiles) -> bool:
    """Whether this tool's hook must begin a turn, because no prompt has begun one here."""
    first_sign = given.ran or given.elsewhere or not given.sees_prompts
    if not (given.event == "tool" and first_sign and given.session_id):
        return False
    return not os.path.exists(files.path(digest(given.session_id), root_of(given), "turn"))


def mark_turn(given: HookInput, files: SessionFiles) -> None:
    """Mark the turn as one that ran a command, and note the time of a call that wrote.

    Only a marked turn is worth a look at git, and that time is a killed session's only end.
    """
    if given.session_id and (given.ran or given.edits):
        marker = files.path(digest(given.session_id), root_of(given), "ran")
        with suppress(OSError):
            if given.ran and os.path.exists(marker.removesuffix("ran") + "turn"):
                os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
            os.utime(marker)
