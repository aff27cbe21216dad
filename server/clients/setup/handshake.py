"""Starting a server as a client does: in the root folder, and with few variables."""

import json
import os
import queue
import subprocess
import threading
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from journal import __version__
from server.clients import launch
from server.text.display import one_line

_SECONDS = 30
_INHERITED = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER"),
    *("APPDATA", "LOCALAPPDATA", "PATHEXT", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"),
)
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "journal doctor", "version": __version__},
}


class NoAnswer(Exception):
    """The message is the cause, as a clause."""


def _start(
    words: list[str], variables: dict[str, str], errors: IO[bytes]
) -> subprocess.Popen[bytes]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    try:
        return subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=os.path.abspath(os.sep),
            env=inherited | variables,
        )
    except (OSError, ValueError) as error:
        raise NoAnswer(f"it cannot be started ({getattr(error, 'strerror', error)})") from None


def _last_words(errors: IO[bytes]) -> str:
    errors.seek(0)
    lines = errors.read().decode(errors="replace").strip().splitlines()
    return one_line(lines[-1], 300) if lines else "nothing"


def check_start() -> None:
    """Raises `NoAnswer` unless a client could start this installation."""
    with TemporaryFile() as errors, _start(launch.command("--version"), {}, errors) as process:
        try:
            process.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            raise NoAnswer(f"it gave no answer in {_SECONDS} seconds") from None
        if process.returncode:
            raise NoAnswer(f"it says: {_last_words(errors)}")


def shake(words: list[str], variables: dict[str, str]) -> tuple[str, int]:
    """The server's version and number of tools. It gets a scratch store, so as to make none."""
    with TemporaryDirectory() as scratch, TemporaryFile() as errors:
        process = _start([*launch.split_store(words)[1], "--store", scratch], variables, errors)
        answers: queue.SimpleQueue[tuple[str, int] | None] = queue.SimpleQueue()
        # In a thread, as a read goes on after a kill if a wrapper script's child has the pipe.
        threading.Thread(target=lambda: answers.put(_converse(process)), daemon=True).start()
        what = "did not answer as MCP does"
        try:
            if answer := answers.get(timeout=_SECONDS):
                return answer
        except queue.Empty:
            what = f"gave no answer in {_SECONDS} seconds"
        finally:
            process.kill()
            process.wait()
        raise NoAnswer(f"it {what}, and its last words were: {_last_words(errors)}")


def _converse(process: subprocess.Popen[bytes]) -> tuple[str, int] | None:
    answer = None
    # Leaving this block closes the pipes, and waits for the server to end.
    with suppress(OSError, ValueError, LookupError, TypeError), process:
        hello = _send(process, "initialize", _HELLO, id=1)
        _send(process, "notifications/initialized", {})
        tools = _send(process, "tools/list", {}, id=2)
        answer = hello["serverInfo"]["version"], len(tools["tools"])
    return answer


def _send(process: subprocess.Popen[bytes], method: str, params: Any, **request: int) -> Any:
    if process.stdin is None or process.stdout is None:
        return None
    message = {"jsonrpc": "2.0", "method": method, "params": params, **request}
    process.stdin.write(json.dumps(message).encode() + b"\n")
    process.stdin.flush()
    return json.loads(process.stdout.readline())["result"] if request else None
