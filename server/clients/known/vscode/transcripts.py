"""The chats that VS Code saves: one JSON object, or a list of the changes that make it up.

Each request becomes two lines, the prompt and then its response. A header comes first.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from server.clients.client import application_data
from server.clients.known.vscode import NAME
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.tool_calls import local
from server.clients.transcripts import lines
from server.clients.transcripts.content import unless_bare_command
from server.clients.transcripts.parser import Message, Parser, Trace, Transcript, stamp_of

_EDITIONS = ("Code", "Code - Insiders")
_FOLDER = "chatSessions"
_LARGEST_BYTES = 256 * 1024 * 1024
_HEAD_BYTES = 512 * 1024
_COPILOTS_SESSION = re.compile(rb'"sessionId":\s*"([\w-]+)",\s*"agentId"')
_WHOLE, _SET, _APPEND, _DELETE = range(4)
# A button's label is sent as a prompt, and so is a notice that a command has ended.
_NOT_TYPED = ("confirmation", "isSystemInitiated", "hiddenFromTranscript", "origin")
_UNDONE = ("shouldBeRemovedOnSend", "isHidden")


class VSCodeParser(Parser):
    client = NAME
    stays_in_one_folder = True

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self.session = transcript.session
        self.move_to(transcript.folder)

    @classmethod
    def files(cls) -> Iterable[Path]:
        """A window with no folder keeps its chats elsewhere, and they are no project's."""
        for edition in _EDITIONS:
            storage = application_data() / edition / "User/workspaceStorage"
            for suffix in ("json", "jsonl"):
                paths = storage.glob(f"*/{_FOLDER}/*.{suffix}")
                yield from (path for path in paths if path.is_file())

    def describe(self) -> Transcript:
        """Hooks are given Copilot's id for the chat, which can differ from VS Code's."""
        path = self.transcript.path
        with path.open("rb") as file:
            copilots = _COPILOTS_SESSION.search(file.read(_HEAD_BYTES))
        session, status = copilots[1].decode() if copilots else path.stem, path.stat()
        folder = _folder_of(path.parent.parent)
        return Transcript(NAME, path, session, folder, status.st_size, status.st_mtime)

    def start_of_last(self, size: int) -> int:
        return 0

    def lines(self, start: int = 0) -> Iterator[Json]:
        path = self.transcript.path
        if path.parent.name != _FOLDER:
            return  # A hook is given a log of events, in which a hook's own text looks typed.
        if path.stat().st_size > _LARGEST_BYTES:
            raise OSError(f"it is over {_LARGEST_BYTES >> 20} MiB")
        chat = _saved_whole(path) if path.suffix == ".json" else _replayed(path)
        if chat is None:
            return
        yield {"version": chat.get("version")} if "requests" in chat else {}
        for request in mappings(chat.get("requests")):
            stamp = {"timestamp": stamp_of(request.get("timestamp"))}
            yield {"prompt": request} | stamp
            yield {"response": request} | stamp

    def knows(self, line: Json) -> bool:
        return "version" in line

    def parse(self, line: Json) -> Message | None:
        request = mapping(line.get("prompt") or line.get("response"))
        message = request.get("message")
        typed = string(message) or string(mapping(message).get("text"))
        self.saw_prompt |= isinstance(message, str) or "text" in mapping(message)
        if any(map(request.get, _UNDONE)):
            return None
        if "response" in line:
            parts = mappings(request.get("response"))
            answer = "".join(string(part.get("value")) for part in parts if "kind" not in part)
            return self.message("agent", answer, line, request.get("responseId"))
        if any(map(request.get, _NOT_TYPED)):
            return None
        return self.message("user", unless_bare_command(typed), line, request.get("requestId"))

    def traces(self, line: Json) -> Iterator[Trace]:
        for path in edited_in(mapping(line.get("response"))):
            yield Trace("file", path)


def edited_in(request: Json) -> list[str]:
    """The files to which a request's response applied any edit."""
    parts = mappings(request.get("response"))
    uris = [mapping(part.get("uri")) for part in parts if part.get("kind") == "textEditGroup"]
    return [_path(string(uri.get("authority")), string(uri.get("path"))) for uri in uris]


def _folder_of(storage: Path) -> str:
    """The window's folder. With several, a path that leads nowhere, which `--from` can name."""
    window: Json = {}
    with suppress(OSError, ValueError):
        window = mapping(json.loads((storage / "workspace.json").read_bytes()))
        if uri := string(window.get("folder")):
            parts = urlsplit(uri)
            return _path(unquote(parts.netloc), unquote(parts.path))
    name = unquote(string(window.get("workspace"))).rpartition("/")[2]
    return os.path.join(os.sep, "vscode", storage.name, name).rstrip(os.sep)


def _path(machine: str, path: str) -> str:
    """Another machine's path is put under its name, so that it is never taken for one here."""
    return os.path.normpath(f"/{machine}{path}" if machine else local(path))


def _saved_whole(path: Path) -> Json | None:
    """None for an empty file, and empty for one that is not JSON."""
    data = path.read_bytes()
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(data))
    return {} if data.strip() else None


def _replayed(path: Path) -> Json | None:
    """The chat that a list of changes makes. None if there are none."""
    chat: Json | None = None
    for change in lines.objects(path, longest=_LARGEST_BYTES):
        chat = mapping(change.get("v")) if change.get("kind") == _WHOLE else chat or {}
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # After a torn line.
            _apply(change, chat)
    return chat


def _apply(change: Json, chat: Json) -> None:
    *way, key = change["k"]
    holder: Any = chat
    for step in way:
        holder = holder[step]
    if change["kind"] == _SET:
        holder[key] = change.get("v")
    elif change["kind"] == _APPEND:  # After the first `i` members, if it says so.
        holder[key] = holder.get(key, [])[: change.get("i")] + change.get("v", [])
    elif change["kind"] == _DELETE:
        holder[key] = None


PARSER = VSCodeParser
