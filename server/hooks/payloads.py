"""From any client's payload to what a hook needs of it."""

import math
import os
import re
from collections.abc import Iterable
from functools import partial

from server.callers import folders
from server.checkout.files import path_in
from server.clients.dialects import CODEX, Dialect, Json
from server.clients.hooks import edits, transcript_end
from server.clients.hooks.tool_calls import ToolCall, local
from server.hooks.input import HookInput

_NOT_TYPED = r"(?s)^<(hook_context|task-notification)>.*?</\1>"
"""Gemini CLI puts the briefing in front of the first prompt. A task's end counts as a prompt."""


def text(payload: Json, *keys: str) -> str:
    """The first of these fields that holds text."""
    return next((v for key in keys if isinstance(v := payload.get(key), str) and v), "")


def session_id(payload: Json) -> str:
    return text(payload, "conversation_id", "session_id", "sessionId")


def is_no_event(event: str, payload: Json) -> bool:
    # In Copilot CLI's subagents, a prompt repeats the briefing, and an answer to `stop` is dropped.
    if event in ("prompt", "stop") and _is_copilots_subagent(payload):
        return True
    # Gemini CLI announces a compaction before every request, whether or not one follows.
    announced = payload.get("hook_event_name") == "PreCompress" and payload.get("trigger") == "auto"
    return event == "compact" and announced


def _wants_no_answer(event: str, payload: Json) -> bool:
    """A turn is left to end if a hook prolonged it, the user broke it off, or a task still runs."""
    prolonged = payload.get("stop_hook_active") or payload.get("loop_count")
    tasks = payload.get("background_tasks")
    waits = type(tasks) is list and any(
        isinstance(each, dict) and each.get("status") == "running" for each in tasks
    )
    broken_off = payload.get("status") in ("aborted", "error")
    return event == "stop" and bool(prolonged or waits or broken_off)


def _is_copilots_subagent(payload: Json) -> bool:
    """Once started, it gives its own id as the session's."""
    return "parent_agent_id" in payload and payload.get("agent_id") == payload.get("session_id")


def read(event: str, dialect: Dialect, payload: Json, deadline: float = math.inf) -> HookInput:
    roots = _roots(payload)
    folder = local(text(payload, "cwd")) or (roots[0] if roots else os.getcwd())
    transcript = text(payload, "transcript_path")
    call = ToolCall(payload if event == "tool" else {}, _workdir(dialect, payload, transcript))
    files = call.files(folder)
    parent = text(payload, "parent_agent_id") if _is_copilots_subagent(payload) else ""
    writes = event == "tool" and edits.may_write(payload)
    edited = edits.read(payload, folder) if writes else ()
    return HookInput(
        event=event,
        client=dialect.title,
        workspace_path=_own_folder(folder, roots, files),
        folders=tuple(call.folders(folder) if event == "tool" else roots),
        session_id=parent or session_id(payload),
        agent_id=text(payload, "agent_id"),
        reset=event == "compact" or payload.get("source") in ("compact", "clear"),
        forked=event == "session-start" and payload.get("source") == "fork",
        inherited=partial(transcript_end.learnings, transcript),
        prompt=re.sub(_NOT_TYPED, "", text(payload, "prompt")),
        files=tuple(files),
        error=call.error(),
        ticket=call.ticket(),
        learnings=call.learnings(),
        superseded=call.superseded(),
        typed=partial(_typed, transcript) if transcript else None,
        edits=edited,
        ran=writes and not edited,
        sees_prompts=dialect.trigger("prompt", "") is not None,
        quiet=_wants_no_answer(event, payload),
        deadline=deadline,
    )


def _typed(transcript: str) -> Iterable[str]:
    from server.clients.transcripts import reading  # Few hooks need it.

    return reading.typed_lately(transcript)


def _workdir(dialect: Dialect, payload: Json, transcript: str) -> str:
    call_id = text(payload, "tool_use_id")
    omitted = dialect is CODEX and payload.get("tool_name") == "Bash" and call_id
    return transcript_end.workdir(transcript, call_id) if omitted else ""


def _roots(payload: Json) -> list[str]:
    """The folders that the user opened."""
    roots = payload.get("workspace_roots")
    roots = roots if type(roots) is list else [os.environ.get("CLAUDE_PROJECT_DIR")]
    return [local(each) for each in roots if each and isinstance(each, str)]


def _own_folder(folder: str, roots: list[str], files: list[str]) -> str:
    """A subfolder is the same project even without git to say so, and a scratch folder is none."""

    def root_around(path: str) -> str:
        holders = (
            e for e in roots if path_in(os.path.normpath(e), path, on_disk=False) is not None
        )
        return max(holders, key=len, default="")

    if len(roots) > 1 and files and root_around(files[0]):
        return root_around(files[0])
    found, root = folders.find(folder), root_around(folder)
    is_above_root = found and root and path_in(found.checkout, root) is not None
    if not roots or (found and found.git and not is_above_root):
        return folder
    return root or roots[0]
