"""Sessions as Copilot CLI, VS Code, Cursor and OpenCode keep them."""

import json
import re
import sqlite3
from contextlib import closing
from itertools import count

from server.clients.client import application_data

MARCH_MS = 1_772_442_000_000
"""2026-03-02, at nine."""
_OPENCODE_TABLES = """
PRAGMA journal_mode = wal;
CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, revert, permission,
                                    time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, data);
"""
_ids = count(1)


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    return path


def copilot_event(kind, /, **data):
    return {"type": kind, "id": f"e{next(_ids)}", "timestamp": "2026-03-02T09:00:00Z", "data": data}


def copilot_session(home, session, folder, *events, **context):
    start = copilot_event("session.start", context={"cwd": str(folder), **context})
    return write_lines(home / f".copilot/session-state/{session}/events.jsonl", [start, *events])


def vscode_request(text, *response, **more):
    about = {"requestId": f"request_{next(_ids)}", "timestamp": MARCH_MS}
    return about | {"message": {"text": text}, "response": list(response), **more}


def vscode_chat(session, window, *requests, changes=None):
    """`window` is a folder or the fields of workspace.json. With `changes`, the newer format."""
    storage = application_data() / f"Code/User/workspaceStorage/of-{session}"
    fields = window if isinstance(window, dict) else {"folder": window.as_uri()}
    write_lines(storage / "workspace.json", [fields])
    chat = {"version": 3, "sessionId": session, "requests": list(requests)}
    if changes is None:
        return write_lines(storage / f"chatSessions/{session}.json", [chat])
    return write_lines(
        storage / f"chatSessions/{session}.jsonl", [{"kind": 0, "v": chat}, *changes]
    )


def cursor_line(role, *blocks):
    content = [{"type": "text", "text": text} if isinstance(text, str) else text for text in blocks]
    return {"role": role, "message": {"content": content}}


def cursor_prompt(text, in_front=""):
    return cursor_line("user", f"{in_front}<user_query>\n{text}\n</user_query>")


def cursor_session(home, session, folder, *lines):
    slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    kept_in = home / ".cursor/projects" / slug / "agent-transcripts"
    return write_lines(kept_in / session / f"{session}.jsonl", lines)


def opencode_message(role, *parts, provider="anthropic", **more):
    model = {"providerID": provider, "modelID": "its-own"}
    listed = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {
        "role": role,
        "parts": listed,
        **({"model": model} if role == "user" else model),
        **more,
    }


def opencode_session(home, session, folder, *messages, updated=2 * MARCH_MS, **columns):
    """Adds the messages, whose ids are the session's and their number from 0."""
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_OPENCODE_TABLES)
        settings = [json.dumps(columns.get(name)) for name in ("revert", "permission")]
        row = [session, columns.get("parent_id"), str(folder), *settings]
        row += [columns.get("created"), updated]
        db.execute("INSERT OR REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        [(first,)] = db.execute("SELECT count(*) FROM message WHERE session_id = ?", [session])
        for number, message in enumerate(messages, first):
            id_, data = f"{session}{number}", {"time": {"created": MARCH_MS + number}} | message
            parts = data.pop("parts")
            row = [id_, session, data["time"]["created"], json.dumps(data)]
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
            rows = [(f"{id_}-{at}", id_, json.dumps(part)) for at, part in enumerate(parts)]
            db.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
    return path
