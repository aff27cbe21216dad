"""OpenCode's sessions, which are rows of one SQLite database.

Each message becomes a line, with its parts in `parts`. The session's own row comes first.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from server.clients.known.opencode import NAME
from server.clients.known.opencode.client import folders_up_to_the_checkout, home
from server.clients.known.opencode.config import merged_config
from server.clients.known.opencode.hooks import database
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts import tags
from server.clients.transcripts.content import own_answers, unless_bare_command
from server.clients.transcripts.parser import Message, Parser, Trace, Transcript, stamp_of

_BUSY_SECONDS = 1.0
_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
_BUILT_IN_TEMPLATE = re.compile(
    r"\A(?:Create or update `AGENTS\.md`|Please analyze this codebase and create an AGENTS\.md"
    r"|You are a code reviewer\.)|^Base directory for this skill: ",
    re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\d+|!`[^`]+`")
_SHORTEST_SIGN = 20
"""A shorter piece of a template could well be typed."""


class OpenCodeParser(Parser):
    client = NAME
    stays_in_one_folder = True

    @classmethod
    def find(cls) -> Iterator[Transcript]:
        path = Path(database())
        if not path.is_file():
            return
        try:
            with _reading(path) as db:
                rows = db.execute(
                    "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL"
                ).fetchall()
        except OSError:
            yield Transcript(NAME, path)  # Reading it will give the cause.
            return
        for session, folder, updated in rows:
            if isinstance(updated, int) and string(folder):
                yield Transcript(NAME, path, str(session), folder, updated, updated / 1000)

    def name(self) -> str:
        return self.transcript.session

    def start_of_last(self, size: int) -> int:
        return 0

    def lines(self, start: int = 0) -> Iterator[Json]:
        with _reading(self.transcript.path) as db:
            query = "SELECT * FROM session WHERE id = ?"
            for row in db.execute(query, [self.transcript.session]).fetchall():
                session = dict(row)
                yield {"session": session}
                undone_from = mapping(_decoded(session.get("revert"))).get("messageID")
                yield from _messages(db, self.transcript.session, undone_from)

    def knows(self, line: Json) -> bool:
        return "session" in line

    def parse(self, line: Json) -> Message | None:
        if session := line.get("session"):
            self.session, self.subagent = str(session["id"]), bool(session.get("parent_id"))
            self.move_to(session.get("directory"))
            # `opencode run` marks its sessions in no other way.
            rules = mappings(_decoded(session.get("permission")))
            self.scripted = any(
                rule.get("permission") == "plan_exit" and rule.get("action") == "deny"
                for rule in rules
            )
            return None
        self.move_to(mapping(line.get("path")).get("cwd"))
        parts = mappings(line.get("parts"))
        if line.get("role") == "user":
            self.saw_prompt = True
            self._note_model(mapping(line.get("model")))
            # A fork's messages have new ids and their old times, so no id is given.
            return self.message("user", "\n".join(map(self._typed, _texts(parts))), line)
        if line.get("role") != "assistant" or line.get("summary"):
            return None
        self._note_model(line)
        if typed := "\n".join(filter(None, map(_typed_in_a_call, parts))):
            return self.message("user", typed, line)
        return self.message("agent", "\n".join(part["text"] for part in _texts(parts)), line)

    def traces(self, line: Json) -> Iterator[Trace]:
        for part in mappings(line.get("parts")):
            match part.get("state"):
                case {"input": {"filePath": str(path)}}:
                    yield Trace("file", path)
                case {"input": {"command": str(command)} as given, "output": str(output)}:
                    yield Trace("command", command, output, string(given.get("workdir")))

    def _note_model(self, fields: Json) -> None:
        if provider := string(fields.get("providerID")):
            self.providers.add(provider)
            self.model = string(fields.get("modelID")) or self.model

    def _typed(self, part: Json) -> str:
        """A command's template is saved in place of what was typed. Our plugin notes the latter."""
        if command := string(mapping(part.get("metadata")).get("journal_typed")):
            return unless_bare_command(command)
        text = part["text"]
        if _BUILT_IN_TEMPLATE.search(text) or any(sign in text for sign in self._template_signs):
            return ""
        return "" if tags.is_notice(text) else tags.without_blocks(text)

    @cached_property
    def _template_signs(self) -> list[str]:
        """For each command that the user or the project has today, its longest fixed piece."""
        pieces = (_PLACEHOLDER.split(template) for template in _templates(self.folder))
        longest = (max(map(str.strip, split), key=len) for split in pieces)
        return [piece for piece in longest if len(piece) >= _SHORTEST_SIGN]


def subagents_in(path: Path) -> dict[str, str]:
    """By each subagent's session in a database, the session that started it. Raises OSError."""
    with _reading(path) as db:
        rows = db.execute("SELECT id, parent_id FROM session WHERE parent_id IS NOT NULL")
        return {str(child): str(parent) for child, parent in rows}


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that changes and creates no file, and makes no writer wait. Raises OSError."""
    # Without its log, nobody has it open. Even a reader would then create the log.
    how = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    address = f"{path.absolute().as_uri()}?{how}"
    try:
        with closing(sqlite3.connect(address, _BUSY_SECONDS, uri=True)) as db:
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise OSError(f"it is not a database of OpenCode's that we can read ({error})") from None


def _messages(db: sqlite3.Connection, session: str, undone_from: object) -> Iterator[Json]:
    """A session's messages in their order, up to the one that the user has undone."""
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    messages = {id_: mapping(_decoded(data)) for id_, data in db.execute(query, [session])}
    # Only an answer says where it was given, and a session can be moved to another folder.
    paths = {string(answer.get("parentID")): answer.get("path") for answer in messages.values()}
    for id_, message in messages.items():
        if id_ == undone_from:
            return
        rows = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id_])
        parts = [_decoded(data) for (data,) in rows]
        stamp = stamp_of(mapping(message.get("time")).get("created"))
        yield {"path": paths.get(id_), **message, "parts": parts, "timestamp": stamp}


def _decoded(column: object) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(string(column))
    return None


def _texts(parts: list[Json]) -> list[Json]:
    """The parts with text, but for what the client or a plugin has added."""
    return [
        part
        for part in parts
        if part.get("type") == "text"
        and isinstance(part.get("text"), str)
        and not (part.get("synthetic") or part.get("ignored"))
    ]


def _typed_in_a_call(part: Json) -> str:
    """Words given with a refusal, or in answer to a question."""
    match part:
        case {"tool": "question", "state": {"metadata": {"answers": list(answers)}} as state}:
            given = [answer for picks in answers if isinstance(picks, list) for answer in picks]
            return own_answers(given, mapping(state.get("input")).get("questions"))
        # Another program's tool could imitate a refusal. The names of those have a `_`.
        case {"tool": str(tool), "state": {"status": "error", "error": str(error)}}:
            is_built_in = "_" not in tool or tool == "apply_patch"
            before, _, feedback = error.partition(_REFUSAL)
            return feedback if is_built_in and before in ("", "Error: ") else ""
    return ""


def _templates(folder: str) -> Iterator[str]:
    with suppress(OSError):
        for command in mapping(merged_config(folder).get("command")).values():
            yield string(mapping(command).get("template"))
    projects = (place / ".opencode" for place in folders_up_to_the_checkout(folder))
    for place in (home(), *projects):
        for file in (*place.glob("command/**/*.md"), *place.glob("commands/**/*.md")):
            with suppress(OSError):
                if file.is_file():
                    yield _FRONT_MATTER.sub("", file.read_text("utf-8-sig", "replace"))


PARSER = OpenCodeParser
