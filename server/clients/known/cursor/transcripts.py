"""The transcripts of Cursor's agent. They have no ids, no tool's results, and not their folder."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePath

from server.clients.client import path_from
from server.clients.known.cursor import NAME
from server.clients.known.cursor.client import home
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts import tags
from server.clients.transcripts.content import OUR_REMINDER, texts, unless_bare_command
from server.clients.transcripts.parser import HEAD_LINES, Message, Parser, Trace, Transcript

_OPENING, _CLOSING = "<user_query>", "</user_query>"
_CLIENT_TEXT = re.compile(
    rf"\A{OUR_REMINDER}|^Implement the plan as specified, it is attached", re.MULTILINE
)
# As in "Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)".
_TIME = re.compile(
    r"<timestamp>\w+, (\w{3} \d+, \d{4}, \d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"
)
_TRANSCRIPTS_SEARCHED = 5


class CursorParser(Parser):
    client = NAME
    stays_in_one_folder = True
    marks_scripts = False

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self.session = transcript.path.stem
        self.move_to(transcript.folder)

    @classmethod
    def find(cls) -> Iterator[Transcript]:
        """Those of subagents lie deeper down."""
        for project in path_from("CURSOR_DATA_DIR", home()).glob("projects/*"):
            kept_in = project / "agent-transcripts"
            paths = [*kept_in.glob("*.jsonl"), *kept_in.glob("*/*.jsonl")]
            paths = [path for path in paths if path.parent.name in (kept_in.name, path.stem)]
            folder = _folder_of(project, paths) if paths else ""
            for path in paths:
                with suppress(OSError):
                    yield cls(Transcript(NAME, path, folder=folder)).describe()

    def lines(self, start: int = 0) -> Iterator[Json]:
        """A prompt gets the `timestamp` that newer releases put in its text."""
        for line in super().lines(start):
            stamp = _stamp_in(_text_of(line)) if line.get("role") == "user" else ""
            yield line | {"timestamp": stamp} if stamp else line

    def knows(self, line: Json) -> bool:
        return "type" in line and "role" not in line

    def parse(self, line: Json) -> Message | None:
        text = _text_of(line)
        if line.get("role") == "assistant":
            return self.message("agent", text.replace("[REDACTED]", ""), line)
        # Attached files come first, and could hold the tag too.
        in_front, opening, rest = f"\n{text}".rpartition(f"\n{_OPENING}")
        if line.get("role") != "user" or not opening:
            return None
        self.saw_prompt = True
        typed = rest.rpartition(_CLOSING)[0].strip()
        if (
            _CLIENT_TEXT.search(typed)
            or tags.is_notice(typed)
            or "<system_notification>" in in_front
        ):
            return None
        # Without a time, only the session tells the same words, typed twice, apart.
        id_ = "" if line.get("timestamp") else f"{self.session} {typed}"
        return self.message("user", unless_bare_command(typed), line, id_)

    def traces(self, line: Json) -> Iterator[Trace]:
        for call in calls_in(line):
            if path := string(mapping(call.get("input")).get("path")):
                yield Trace("file", path)


def calls_in(line: Json) -> list[Json]:
    blocks = mappings(mapping(line.get("message")).get("content"))
    return [block for block in blocks if block.get("type") == "tool_use"]


def _text_of(line: Json) -> str:
    return "\n".join(texts(mapping(line.get("message")).get("content")))


def _stamp_in(text: str) -> str:
    """The prompt's time in ISO's form. Empty if it has none."""
    if found := _TIME.search(text):
        day_and_time, half, sign, hours, minutes = found.groups()
        zone = f"{sign or '+'}{hours or 0:0>2}{minutes or '00'}"
        with suppress(ValueError):
            written = f"{day_and_time} {half} {zone}"
            return datetime.strptime(written, "%b %d, %Y, %I:%M %p %z").isoformat()
    return ""


def _folder_of(project: Path, transcripts: Sequence[Path]) -> str:
    """The folder that Cursor keeps these for. Its name has hyphens for all that is not a letter.

    If no one folder has that name, a path that leads nowhere, which `--from` can still name.
    """
    slug = _slug(project.name)
    with suppress(OSError, ValueError):
        trusted = mapping(json.loads((project / ".workspace-trusted").read_bytes()))
        if os.path.isabs(folder := string(trusted.get("workspacePath"))):
            return folder
    touched = _paths_touched(transcripts[:_TRANSCRIPTS_SEARCHED])
    around = {str(folder) for path in touched for folder in (path, *path.parents)}
    folders = [folder for folder in around if _slug(folder) == slug]
    if not folders:
        drive = f"{slug[:1].upper()}:\\" if os.name == "nt" else "/"
        folders = list(_folders_named(slug, drive))
    return folders[0] if len(folders) == 1 else os.path.join(os.sep, "cursor", project.name)


def _paths_touched(transcripts: Sequence[Path]) -> Iterator[PurePath]:
    for transcript in transcripts:
        parser = CursorParser(Transcript(NAME, transcript))
        with suppress(OSError):
            for line in islice(parser.lines(), HEAD_LINES):
                paths = (trace.text for trace in parser.traces(line))
                yield from (
                    PurePath(os.path.normpath(path)) for path in filter(os.path.isabs, paths)
                )


def _folders_named(slug: str, top: str) -> Iterator[str]:
    """The folders below `top` that Cursor would give this name."""
    _, names, _ = next(os.walk(top), ("", [], []))
    for folder in (os.path.join(top, name) for name in names):
        if _slug(folder) == slug:
            yield folder
        elif slug.startswith(f"{_slug(folder)}-") and _slug(folder) != _slug(top):
            yield from _folders_named(slug, folder)


def _slug(path: str) -> str:
    """With a drive's letter in lower case, since Cursor writes it either way."""
    slug = re.sub("[^A-Za-z0-9]+", "-", path).strip("-")
    return slug[:1].lower() + slug[1:]


PARSER = CursorParser
