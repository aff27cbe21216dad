"""From any client's payload to what a hook needs of it."""

import math
import os
import re
from functools import partial

from cli.dialects import edits
from cli.dialects.clients import Dialect, Json
from cli.dialects.tool_calls import ToolCall, local
from server.checkout.files import path_in
from server.hooks.input import HookInput

_OUR_OWN_WORDS = r"(?s)^<hook_context>.*?</hook_context>"


def text(payload: Json, *keys: str) -> str:
    """The first of these fields that holds text."""
    return next((v for key in keys if isinstance(v := payload.get(key), str) and v), "")


def is_no_event(event: str, payload: Json) -> bool:
    # In Copilot CLI's subagents, a prompt repeats the briefing, and an answer to `stop` is dropped.
    if event in ("prompt", "stop") and _is_copilots_subagent(payload):
        return True
    # Gemini CLI announces a compaction before every request, whether or not one follows.
    announced = payload.get("hook_event_name") == "PreCompress" and payload.get("trigger") == "auto"
    return event == "compact" and announced


def _wants_no_answer(event: str, payload: Json) -> bool:
    """A turn that a hook has prolonged, or that the user broke off, is left to end."""
    prolonged = payload.get("stop_hook_active") or payload.get("loop_count")
    return event == "stop" and bool(prolonged or payload.get("status") in ("aborted", "error"))


def _is_copilots_subagent(payload: Json) -> bool:
    """Once started, it gives its own id as the session's."""
    return "parent_agent_id" in payload and payload.get("agent_id") == payload.get("session_id")


def read(event: str, dialect: Dialect, payload: Json, deadline: float = math.inf) -> HookInput:
    roots = _roots(payload)
    folder = local(text(payload, "cwd")) or (roots[0] if roots else os.getcwd())
    call = ToolCall(payload if event == "tool" else {})
    files = call.files(folder)
    # A window may hold several projects.
    holder = next((root for root in roots if files and _within(files[0], root)), None)
    parent = text(payload, "parent_agent_id") if _is_copilots_subagent(payload) else ""
    transcript = text(payload, "transcript_path")
    writes = event == "tool" and edits.may_write(payload)
    edited = edits.read(payload, folder) if writes else ()
    return HookInput(
        event=event,
        client=dialect.title,
        workspace_path=holder or _project_folder(folder),
        session_id=parent or text(payload, "conversation_id", "session_id", "sessionId"),
        agent_id=text(payload, "agent_id"),
        reset=event == "compact" or payload.get("source") in ("compact", "clear"),
        # Gemini CLI puts the briefing in front of the first prompt.
        prompt=re.sub(_OUR_OWN_WORDS, "", text(payload, "prompt")),
        files=tuple(files),
        error=call.error(),
        ticket=call.ticket(),
        learnings=call.learnings(),
        superseded=call.superseded(),
        was_typed=partial(_was_typed, transcript) if transcript else None,
        edits=edited,
        ran=writes and not edited,
        sees_prompts=dialect.trigger("prompt", "") is not None,
        quiet=_wants_no_answer(event, payload),
        deadline=deadline,
    )


def _was_typed(transcript: str, quote: str) -> bool:
    from cli.transcripts import reading  # Few hooks need it.

    return reading.was_typed(transcript, quote)


def _roots(payload: Json) -> list[str]:
    roots = payload.get("workspace_roots")
    return [local(each) for each in roots if isinstance(each, str)] if type(roots) is list else []


def _within(path: str, folder: str) -> bool:
    return bool(path_in(os.path.normpath(folder), path, on_disk=False))


def _project_folder(folder: str) -> str:
    """An agent that steps into a subfolder is in the same project, even without git to say so."""
    root = os.environ.get("CLAUDE_PROJECT_DIR", "")
    if not (root and _within(folder, root)):
        return folder
    below = folder
    while _within(below, root) and below != os.path.dirname(below):
        if os.path.exists(os.path.join(below, ".git")):
            return folder
        below = os.path.dirname(below)
    return root
