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
    """Empty for a folder that is not on this machine."""
    folder = folders.find(given.workspace_path)
    return folder.checkout if folder else ""


def split(given: HookInput, files: SessionFiles) -> list[HookInput]:
    """The session's own folder comes first. It keeps all files, as its notes may name any."""
    own, entered = root_of(given), [_around(each) for each in given.folders]
    where = {path: _around(path) for path in (*given.files, *(each.path for each in given.edits))}
    earlier = _worked_in(given, files) if given.session_id else []
    others = dict.fromkeys(each for each in (*where.values(), *entered, *earlier) if each)
    others.pop(own, None)
    parts = [given._replace(edits=tuple(e for e in given.edits if where[e.path] not in others))]
    for root in list(others)[:_OTHERS]:
        part = given._replace(
            workspace_path=root,
            elsewhere=True,
            reset=False,
            quiet=given.quiet or given.event == "stop",
            files=tuple(each for each in given.files if where[each] == root),
            edits=tuple(each for each in given.edits if where[each.path] == root),
            ran=given.ran and root in entered,
            error=given.error if root in entered else "",
        )
        parts.append(part)
    return parts


def switched_on(parts: list[HookInput], files: SessionFiles) -> list[HookInput]:
    """None of them if hooks are off in the session's own checkout. May run git."""
    from server.checkout.turns import Turns

    off = [each for each in parts if off_switch.is_off(each.workspace_path)]
    off = parts if parts[0] in off else off
    for each in off:  # Or a turn that began before the switch would be recorded after it.
        Turns(files).end(digest(each.session_id), root_of(each))
    return [each for each in parts if each not in off]


def _around(path: str) -> str:
    found = folders.around(os.path.realpath(path)) if os.path.isabs(path) else None
    return found.checkout if found else ""


def _worked_in(given: HookInput, files: SessionFiles) -> list[str]:
    """A turn's two ends also concern the checkouts that its tools went to."""
    if given.event not in ("prompt", "stop", "session-end"):
        return []
    from server.checkout.turns import Turns

    roots = [os.fsdecode(turn.root) for turn, _ in Turns(files).marked(given.session())]
    roots += silence.visited(files, given.session())
    return [each for each in roots if _around(each) == each]


def begins_a_turn(given: HookInput, files: SessionFiles) -> bool:
    """For a tool's hook, where no prompt has begun one."""
    first_sign = given.ran or given.elsewhere or not given.sees_prompts
    if not (given.event == "tool" and first_sign and given.session_id):
        return False
    return not os.path.exists(files.path(digest(given.session_id), root_of(given), "turn"))


def mark_turn(given: HookInput, files: SessionFiles) -> None:
    """Note the time of a call that wrote, which is the only end that a killed session has.

    Only a command makes the turn worth a look.
    """
    if given.session_id and (given.ran or given.edits):
        marker = files.path(digest(given.session_id), root_of(given), "ran")
        with suppress(OSError):
            if given.ran and os.path.exists(marker.removesuffix("ran") + "turn"):
                os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
            os.utime(marker)
