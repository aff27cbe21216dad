"""From any client's payload to what a hook needs of it."""

import math
import os
import re
from collections.abc import Iterable
from functools import partial

from server.callers import folders
from server.checkout.files import path_in
from server.clients.dialect import Dialect, end_of_transcript
from server.clients.edits import Edit
from server.clients.loose_json import Json, first_string, mapping, mappings
from server.clients.tool_calls import ToolCall, is_path, local
from server.hooks.input import HookInput

_CONTEXT_BYTES = 16 * 1024 * 1024
# The start of a learning's id, in a hook's line or a tool's reply, as JSON escapes those.
_LISTED_ID = rb'\\n- \(([0-9a-f]{8})\b|\\"learning_id\\":\\"([0-9a-f]{8})'


def read(event: str, dialect: Dialect, payload: Json, deadline: float = math.inf) -> HookInput:
    roots = [local(root) for root in dialect.roots(payload)]
    folder = local(first_string(payload, "cwd")) or (roots[0] if roots else os.getcwd())
    transcript = dialect.transcript(payload)
    session_id = dialect.session_id(payload)
    call = ToolCall(payload, dialect.workdir(payload)) if event == "tool" else ToolCall({})
    files = call.files(folder)
    edits = _edits(dialect, payload, folder) if call.may_write() else ()
    return HookInput(
        event=event,
        client=dialect.title,
        client_name=dialect.name,
        workspace_path=_own_folder(folder, roots, files),
        folders=tuple(call.folders(folder) if event == "tool" else roots),
        session_id=session_id,
        agent_id=first_string(payload, "agent_id"),
        reset=event == "compact" or payload.get("source") in ("compact", "clear"),
        forked=event == "session-start" and payload.get("source") == "fork",
        inherited=partial(_learnings_in_transcript, dialect, payload),
        prompt=dialect.prompt(payload),
        files=tuple(files),
        error=call.error(),
        ticket=call.ticket(),
        learnings=call.learnings(),
        superseded=call.superseded(),
        typed=partial(_typed, dialect.name, transcript, session_id) if transcript else None,
        edits=edits,
        ran=call.may_write() and not edits,
        sees_prompts=dialect.trigger("prompt", {}) is not None,
        reminds="now" if dialect.reminds_at_stop else "later",
        quiet=event == "stop" and _must_be_left_to_end(payload),
        deadline=deadline,
    )


def _edits(dialect: Dialect, payload: Json, folder: str) -> tuple[Edit, ...]:
    """Empty unless the call succeeded, changed something, and named only real paths."""
    if payload.get("error") or mapping(payload.get("tool_response")).get("error"):
        return ()
    edits = dialect.edits(payload, folder)
    paths = [path for edit in edits for path in (edit.path, edit.was) if path]
    if any(edit.changes_anything() for edit in edits) and all(map(is_path, paths)):
        return edits
    return ()


def _must_be_left_to_end(payload: Json) -> bool:
    """Whether a hook has prolonged the turn, the user broke it off, or a task still runs."""
    prolonged = payload.get("stop_hook_active") or payload.get("loop_count")
    tasks = mappings(payload.get("background_tasks"))
    waits = any(task.get("status") == "running" for task in tasks)
    broken_off = payload.get("status") in ("aborted", "error")
    return bool(prolonged or waits or broken_off)


def _typed(client: str, path: str, session_id: str) -> Iterable[str]:
    from pathlib import Path  # Few hooks need these.

    from server.clients.transcripts import reading
    from server.clients.transcripts.parser import Transcript

    return reading.typed_lately(Transcript(client, Path(path), session_id))


def _learnings_in_transcript(dialect: Dialect, payload: Json) -> list[str] | None:
    """The start of each id that a hook or a tool has listed since the last compaction.

    None while the transcript has not been written.
    """
    text = end_of_transcript(payload, _CONTEXT_BYTES)
    if not text:
        return None
    if dialect.compaction_mark:
        text = text.rpartition(dialect.compaction_mark)[2]
    starts = (in_a_line or in_a_reply for in_a_line, in_a_reply in re.findall(_LISTED_ID, text))
    return list(dict.fromkeys(start.decode() for start in starts))


def _own_folder(folder: str, roots: list[str], files: list[str]) -> str:
    """The folder whose project the hook is about, given its cwd and those that the user opened.

    A subfolder is the same project even without git to say so, and a scratch folder is none.
    """
    if len(roots) > 1 and files and (root := _root_around(files[0], roots)):
        return root
    if not roots:
        return folder
    found, root = folders.find(folder), _root_around(folder, roots)
    is_above_root = found and root and path_in(found.checkout, root) is not None
    if found and found.git and not is_above_root:
        return folder
    return root or roots[0]


def _root_around(path: str, roots: list[str]) -> str:
    """The deepest of the roots that holds the path. Empty if none does."""
    around = [
        root for root in roots if path_in(os.path.normpath(root), path, on_disk=False) is not None
    ]
    return max(around, key=len, default="")
