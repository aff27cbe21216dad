"""The edits in Codex's transcripts."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from server.clients import edits
from server.clients.edits import Edit
from server.clients.known.codex import NAME
from server.clients.known.codex.transcripts import CodexParser
from server.clients.loose_json import Json, mapping, string
from server.clients.transcripts import lines
from server.clients.transcripts.content import texts
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.past_edits import EditReader, PastEdit, Subagent

_APPLIED = "Success. Updated the following files"
_PATCH_START, _PATCH_END = "*** Begin Patch", "*** End Patch"
_COPYING = timedelta(seconds=1)
"""A fork writes its parent's lines again as it begins, under its own time."""


class CodexEdits(EditReader):
    """Newer releases have an event for each patch. Older ones have only the call and its output."""

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._session = ""
        self._forked: datetime | None = None
        self._patches: dict[str, tuple[Edit, ...]] = {}
        """By the call's id, those whose outcome has not come yet."""

    @classmethod
    def subagents(cls, transcripts: Sequence[Transcript]) -> Iterator[Subagent]:
        """Their transcripts lie among the others, and each header names its parent."""
        spawned: dict[str, Subagent] = {}
        for path in CodexParser.files():
            with suppress(OSError):
                header = mapping(next(lines.objects(path), {}).get("payload"))
                source = mapping(mapping(header.get("source")).get("subagent"))
                if parent := string(mapping(source.get("thread_spawn")).get("parent_thread_id")):
                    id_ = string(header.get("id"))
                    spawned[id_] = Subagent(parent, id_, Transcript(NAME, path))
        for subagent in spawned.values():
            session = subagent.session
            for _ in spawned:  # Up through the other subagents, and never round in a circle.
                if session not in spawned:
                    break
                session = spawned[session].session
            yield subagent._replace(session=session)

    def knows(self, line: Json) -> bool:
        return bool(line.keys() & {"type", "record_type", "instructions"})

    def edits(self, line: Json) -> Iterator[PastEdit]:
        payload = mapping(line.get("payload", line))
        item = mapping(payload.get("item")) if payload.get("type") == "item_completed" else payload
        call = string(item.get("call_id")) or string(item.get("id"))
        files: tuple[Edit, ...] = ()
        if line.get("type") in ("session_meta", "turn_context"):
            self._take_context(line, payload)
        elif item.get("type") in ("function_call", "custom_tool_call"):
            if patch := self._patch_in(item):
                self._patches[call] = patch
        elif item.get("type") in ("FileChange", "patch_apply_end"):
            self._patches.pop(call, None)
            if item.get("status") == "completed" or item.get("success"):
                files = tuple(self._changes_in(mapping(item.get("changes"))))
        elif call in self._patches and "output" in item:
            patch = self._patches.pop(call)
            if _APPLIED in "".join(texts(item["output"])):
                files = patch
        if files and not self._is_a_copy(line, payload):
            yield PastEdit(call, self.time_in(line), self.folder, files)

    def _take_context(self, line: Json, payload: Json) -> None:
        if line["type"] == "session_meta":
            self._session = self._session or string(payload.get("id"))
            if payload.get("id") != self._session:  # Its parent's header, and then its lines.
                self._forked = self.time_in(line)
                return
        self.folder = string(payload.get("cwd")) or self.folder

    def _is_a_copy(self, line: Json, payload: Json) -> bool:
        """Whether a fork has this line from its parent. Older releases do not say whose it is."""
        if self._forked is None:
            return False
        if "thread_id" in payload:
            return bool(payload["thread_id"] != self._session)
        time = self.time_in(line)
        return time is not None and time - self._forked < _COPYING

    def _changes_in(self, changes: Json) -> Iterator[Edit]:
        for name, change in changes.items():
            path = edits.absolute(self.folder, name)
            match change:
                case {"type": "add", "content": str(content)}:
                    yield from edits.created(path, content)
                case {"type": "delete"}:
                    yield Edit(path, (), deleted=True)
                case {"unified_diff": str(diff), "move_path": str(new_name)}:
                    (edit,) = edits.in_diff(edits.absolute(self.folder, new_name), diff)
                    yield edit._replace(was=path)
                case {"unified_diff": str(diff)}:
                    yield from edits.in_diff(path, diff)

    def _patch_in(self, call: Json) -> tuple[Edit, ...]:
        """The patch that a call gives to `apply_patch`, as a tool or as a command."""
        text, folder = "", self.folder
        if call.get("name") == "apply_patch" and "input" in call:
            text = string(call["input"])
        elif _PATCH_START in string(call.get("arguments")):
            with suppress(ValueError, RecursionError):
                arguments = mapping(json.loads(call["arguments"]))
                command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
                text = string(command[-1] if isinstance(command, list) else command)
                folder = edits.absolute(folder, string(arguments.get("workdir")))
        return edits.in_patch(text.partition(_PATCH_START)[2].partition(_PATCH_END)[0], folder)


READER = CodexEdits
