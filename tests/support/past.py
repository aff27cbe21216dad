"""Past sessions with edits, written as each client writes its transcripts."""

import difflib
import json
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from tests.support import more_conversations as kept

MARCH = datetime(2026, 3, 2, 9, tzinfo=UTC)


def diff(before, after):
    """The lines of a unified diff, from its first hunk on."""
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]


class Transcript:
    """Each line is a second after the one before. An edit also changes the file, if it can."""

    def __init__(self, home, session, folder, start=MARCH):
        self.home, self.session, self.folder, self.now = home, session, Path(folder), start
        self._calls = count(1)
        self._texts = {}
        self.begin()

    def stamp(self):
        self.now += timedelta(seconds=1)
        return self.now.isoformat().replace("+00:00", "Z")

    def append(self, *lines, to=None):
        path = to or self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(line) + "\n" for line in lines)

    def edit(self, name, text, *, fails=False, subagent=None):
        """Gives the file this text."""
        file = self.folder / name
        before = file.read_text() if file.exists() else self._texts.get(file)
        if not fails:
            self._texts[file] = text
            if self.folder.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
        self.report(f"call_{next(self._calls)}", str(file), before, text, fails, subagent)
        return self


class ClaudeCode(Transcript):
    def begin(self):
        self.path = self.home / f".claude/projects/any/{self.session}.jsonl"

    def line(self, kind, content, **more):
        about = {"sessionId": self.session, "cwd": str(self.folder), "timestamp": self.stamp()}
        return (
            {"type": kind, "uuid": about["timestamp"], "message": {"content": content}}
            | about
            | more
        )

    def typed(self, text, **more):
        self.append(self.line("user", text, **more))
        return self

    def report(self, call, path, before, after, fails, subagent):
        if before is None:
            tool, arguments = "Write", {"content": after}
            result = {"type": "create", "content": after, "structuredPatch": []}
        else:
            tool, arguments = "Edit", {"old_string": before, "new_string": after}
            result = {"structuredPatch": [{"lines": diff(before, after)[1:]}]}
        use = {
            "type": "tool_use",
            "id": call,
            "name": tool,
            "input": {"file_path": path} | arguments,
        }
        done = {"type": "tool_result", "tool_use_id": call, "is_error": fails}
        if subagent:  # Its transcript has no patch.
            who = {"isSidechain": True, "agentId": subagent}
            own = self.path.with_suffix("") / f"subagents/agent-{subagent}.jsonl"
            self.append(
                self.line("assistant", [use], **who), self.line("user", [done], **who), to=own
            )
        else:
            outcome = "User rejected tool use" if fails else result
            self.append(
                self.line("assistant", [use]), self.line("user", [done], toolUseResult=outcome)
            )


class Codex(Transcript):
    def begin(self):
        self.path = self.home / f".codex/sessions/2026/03/rollout-{self.session}.jsonl"
        self.append(self.line("session_meta", id=self.session, cwd=str(self.folder)))

    def line(self, kind, /, **payload):
        return {"timestamp": self.stamp(), "type": kind, "payload": payload}

    def typed(self, text):
        self.append(self.line("event_msg", type="user_message", message=text))
        return self

    def report(self, call, path, before, after, fails, subagent):
        change = {"type": "add", "content": after}
        if before is not None:
            patch = "\n".join(diff(before, after))
            change = {"type": "update", "unified_diff": patch, "move_path": None}
        own = self.path.with_name(f"rollout-{subagent}.jsonl") if subagent else self.path
        if not own.exists():
            source = {"subagent": {"thread_spawn": {"parent_thread_id": self.session}}}
            header = {"id": subagent, "cwd": str(self.folder), "source": source}
            self.append(self.line("session_meta", **header), to=own)
        status = "declined" if fails else "completed"
        item = {"type": "FileChange", "id": call, "changes": {path: change}, "status": status}
        self.append(self.line("event_msg", type="item_completed", item=item), to=own)


class Gemini(Transcript):
    def begin(self):
        self.path = self.home / f".gemini/tmp/{self.folder.name}/chats/session-{self.session}.jsonl"
        self.append({"sessionId": self.session, "projectHash": "0"})
        self.path.parent.with_name(".project_root").write_text(str(self.folder))

    def typed(self, text):
        stamp, history = self.stamp(), self.path.parent.with_name("logs.json")
        self.append({"id": stamp, "timestamp": stamp, "type": "user", "content": text})
        inputs = json.loads(history.read_text()) if history.exists() else []
        history.write_text(json.dumps([*inputs, {"sessionId": self.session, "message": text}]))
        return self

    def report(self, call, path, before, after, fails, subagent):
        """The line comes again whenever more is known of its call."""
        shown = {"fileDiff": "Index: file\n" + "\n".join(diff(before or "", after))}
        asked = {"id": call, "args": {"file_path": path}, "status": "scheduled"}
        done = asked | {"status": "cancelled" if fails else "success", "resultDisplay": shown}
        message = {"id": call, "timestamp": self.stamp(), "type": "gemini", "content": ""}
        own = self.path.parent / self.session / f"{subagent}.jsonl" if subagent else self.path
        self.append(*(message | {"toolCalls": [state]} for state in (asked, done, done)), to=own)


class Copilot(Transcript):
    def begin(self):
        self.path = self.home / f".copilot/session-state/{self.session}/events.jsonl"
        self.append(self.line("session.start", context={"cwd": str(self.folder)}))

    def line(self, kind, /, **data):
        return kept.copilot_event(kind, **data) | {"timestamp": self.stamp()}

    def typed(self, text):
        self.append(self.line("user.message", content=text))
        return self

    def report(self, call, path, before, after, fails, subagent):
        tool, arguments = "create", {"file_text": after}
        if before is not None:
            tool, arguments = "edit", {"old_str": before, "new_str": after}
        result = {"detailedContent": "\n".join(["+++ file", *diff(before or "", after)])}
        asked = {"toolName": tool, "arguments": {"path": path} | arguments}
        lines = [
            self.line("tool.execution_start", toolCallId=call, **asked),
            self.line("tool.execution_complete", toolCallId=call, success=not fails, result=result),
        ]
        self.append(*(line | {"agentId": subagent} if subagent else line for line in lines))


class OpenCode(Transcript):
    def begin(self):
        self.created = self.milliseconds()
        self.add()

    def milliseconds(self):
        self.stamp()
        return int(self.now.timestamp() * 1000)

    def add(self, *messages, subagent=None):
        about = {"created": self.created, "parent_id": self.session if subagent else None}
        self.path = kept.opencode_session(
            self.home, subagent or self.session, self.folder, *messages, **about
        )

    def typed(self, text):
        self.add(kept.opencode_message("user", text, time={"created": self.milliseconds()}))
        return self

    def call(self, call, tool, subagent=None, **state):
        now = self.milliseconds()
        state = {"status": "completed", "time": {"end": now}} | state
        part = {"type": "tool", "tool": tool, "callID": call, "state": state}
        message = kept.opencode_message("assistant", part, time={"created": now})
        self.add(message, subagent=subagent)

    def report(self, call, path, before, after, fails, subagent):
        tool, metadata = "write", {"exists": False}
        if before is not None:
            tool, metadata = "edit", {"diff": "\n".join(diff(before, after))}
        state = {"status": "error" if fails else "completed", "metadata": metadata}
        self.call(call, tool, subagent, input={"filePath": path, "content": after}, **state)


class VSCode(Transcript):
    """Only a request has a time, and a subagent's edits are its parent's."""

    def begin(self):
        self.requests = []

    def typed(self, text):
        self.stamp()
        when = int(self.now.timestamp() * 1000)
        result = {"metadata": {"toolCallRounds": []}}
        self.requests.append(kept.vscode_request(text, timestamp=when, result=result))
        self.path = kept.vscode_chat(self.session, self.folder, *self.requests)
        return self

    def call(self, call, path, fails=False, **arguments):
        request = self.requests[-1]
        asked = {"id": call, "arguments": json.dumps({"filePath": path} | arguments)}
        request["result"]["metadata"]["toolCallRounds"].append({"toolCalls": [asked]})
        if not fails:
            uri = {"path": Path(path).as_uri().removeprefix("file://")}
            request["response"].append({"kind": "textEditGroup", "uri": uri})
        kept.vscode_chat(self.session, self.folder, *self.requests)

    def report(self, call, path, before, after, fails, subagent):
        change = {"content": after} if before is None else {"oldString": before, "newString": after}
        self.call(call, path, fails, **change)


class Cursor(Transcript):
    """Only a prompt has a time, to the minute, and no call has a result."""

    has_times = True

    def begin(self):
        self.path = kept.cursor_session(self.home, self.session, self.folder)

    def typed(self, text):
        self.stamp()
        time = f"<timestamp>{self.now:%A, %b %d, %Y, %I:%M %p} (UTC)</timestamp>\n"
        self.append(kept.cursor_prompt(text, time if self.has_times else ""))
        return self

    def report(self, call, path, before, after, fails, subagent):
        tool, arguments = "Write", {"contents": after}
        if before is not None:
            tool, arguments = "StrReplace", {"old_string": before, "new_string": after}
        use = {"type": "tool_use", "name": tool, "input": {"path": path} | arguments}
        own = self.path.parent / f"subagents/{subagent}.jsonl" if subagent else self.path
        self.append(kept.cursor_line("assistant", use), to=own)


class OlderCursor(Cursor):
    has_times = False


TERMINALS = (ClaudeCode, Codex, Gemini, Copilot, OpenCode)
"""Their transcripts have each call's time and result."""
CLIENTS = (*TERMINALS, VSCode, Cursor)
