"""What a payload leaves out, from the end of the session's transcript."""

import json
import os
import re
from contextlib import suppress

_RECENT_BYTES, _CONTEXT_BYTES = 256 * 1024, 16 * 1024 * 1024
_COMPACTED = b'"subtype":"compact_boundary"'
_LISTED = rb'\\n- \(([0-9a-f]{8})\b|\\"learning_id\\":\\"([0-9a-f]{8})'


def workdir(transcript: str, call_id: str) -> str:
    """Where Codex ran a command."""
    for line in reversed(_end(transcript, _RECENT_BYTES).splitlines()):
        if call_id.encode(errors="replace") in line and b"workdir" in line:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                call = json.loads(line)["payload"]
                folder = json.loads(call["arguments"])["workdir"]
                if call["call_id"] == call_id and isinstance(folder, str):
                    return folder
    return ""


def learnings(transcript: str) -> list[str] | None:
    """The start of each id that a hook or a tool has listed since the last compaction."""
    if not (data := _end(transcript, _CONTEXT_BYTES)):
        return None
    found = re.findall(_LISTED, data.rpartition(_COMPACTED)[2])
    return list(dict.fromkeys(b"".join(each).decode() for each in found))


def _end(path: str, size: int) -> bytes:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - size))
            return file.read(size)
    return b""
