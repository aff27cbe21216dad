"""What a finished tool call tells us: its files and its error, or what a tool of ours replied.

Clients name their tools and fields differently, and rename them. So a call is known by its shape.
"""

import json
import ntpath
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import dropwhile, groupby, islice
from typing import Any

from server.clients.dialect import OUR_TOOLS
from server.clients.loose_json import Json, first_string, mapping

_FILES = 20
_COMMAND_CHARACTERS = 4000
_OUTPUT_CHARACTERS = 200_000
_ERROR_LINES, _LINE_CHARACTERS = 8, 300
_PATH_KEYS = (
    *("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file"),
    *("files", "filePaths", "paths", "include", "replacements"),
)
_FOLDER_KEYS = ("dir_path", "workdir", "working_directory", "cwd")
_SEARCHES = re.compile("grep|glob|search|list|^ls$|delete", re.IGNORECASE)
_WRITES = re.compile("edit|write|replace|patch|create|delete|rename|move|shell|bash|terminal")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update) File|Move to): (.+)$", re.MULTILINE)
_SEPARATORS = ";&|()\n"
_COMMENT = r"(?m)^[ \t]*#.*"
_PRELUDE = r"\w+=|(?:sudo|env|time|command|if|then|else|do|\{)$"
"""What may stand in front of a program."""
_SHELLS = {"sh", "bash", "zsh"}
_READERS = {
    *("cat", "nl", "head", "tail", "sed", "awk", "less", "more", "bat", "grep", "rg"),
    *("type", "gc", "get-content", "select-string"),
}
_OTHER_VIEWERS = {"cd", "ls", "find", "wc", "pwd", "sort", "diff", "echo", "printf"}
_GIT_VIEWERS = {"diff", "log", "show", "blame", "grep", "status"}
_EXIT_KEYS = ("exit_code", "exitCode")
_OUTPUT_KEYS = (
    *("llmContent", "content", "text", "output", "aggregated_output", "stdout", "stderr"),
    *("error", "message"),
)
_EXITED = (
    r"(?im)^(?:exit code:?|(?:process|command) exited with code"
    r"|<[^<>\n]{0,80} with exit code) (-?\d+)\b.*$"
)
_WRAPPING = r"(?m)^(?:</?untrusted_context>|Process Group PGID: .*|Output: ?)"
_COLOURS = r"\x1b\[[0-9;]*[A-Za-z]"
_COMPLAINT = (
    r"(?i)(?<!\b0 )(?<!\bno )(?:(?:error|exception)\b|\b(?:fatal|fail(?:ed|ure)?|panic(?:ked)?"
    r"|cannot|can't|could(?: not|n't)|unable to|denied|refused|rejected|timed out|err!|aborted"
    r"|not (?:found|permitted|allowed|supported)|no (?:such|space left|matches found|module named)"
    r"|does not exist|already (?:exists|in use)|too many|out of memory|killed|exceeded"
    r"|segmentation fault|core dumped|connection reset|broken pipe|undefined reference"
    r"|(?:unknown|invalid|illegal|unrecognized) (?:flag|option|argument|command))(?!\w))"
    # A compiler's or a linter's finding, Go's tests', and pytest's.
    r"|^\S+\.\w+:\d+:\d+: |^\S+_test\.go:\d+: |^E {3}"
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Inside a reply's strings, quotation marks are escaped. So no stored text can match these.
_LEARNING_ID = r'"learning_id":"([^"]+)"'
_SUPERSEDED = r'"superseded":\[([^]]*)'


class ToolCall:
    def __init__(self, payload: Json, workdir: str = "") -> None:
        """`workdir` is where the command ran, if the payload does not say."""
        self._payload, self._workdir = payload, workdir
        self._name = str(payload.get("tool_name", ""))
        arguments = _unpacked(payload.get("tool_input"))
        self._arguments: Json = arguments if isinstance(arguments, dict) else {}
        self._result = payload.get("tool_response", _unpacked(payload.get("tool_output")))
        if isinstance(copilots := payload.get("tool_result"), dict):
            self._result = copilots.get("text_result_for_llm")
        command = self._arguments.get("command")
        self._command = command if isinstance(command, str) else ""

    def may_write(self) -> bool:
        """Whether it ran a command, or is of a tool that changes files."""
        arguments = mapping(self._payload.get("tool_input"))
        return "command" in arguments or bool(_WRITES.search(self._name.lower()))

    def files(self, folder: str) -> list[str]:
        """The absolute paths that it read or edited, from a working folder."""
        if "patch" in self._name.lower():
            named = _PATCHED.findall(
                self._command or first_string(self._arguments, "input", "patchText")
            )
        elif self._command:
            named = list(_read_by(self._command, self._working_folder(folder)))
        elif self._name.lower().startswith(("mcp", "journal-", "journal_")) or _SEARCHES.search(
            self._name
        ):
            named = []
        else:
            named = list(_paths(self._arguments))
        paths = ntpath if re.match("[A-Za-z]:", folder) else os.path
        whole = (paths.normpath(paths.join(folder, local(each.strip()))) for each in named)
        return list(dict.fromkeys(filter(is_path, whole)))[:_FILES]

    def folders(self, folder: str) -> list[str]:
        """Where its command ran and went to, or the workspace that a tool of ours was given."""
        if self._name.endswith(OUR_TOOLS):
            return [_text(self._arguments.get("workspace_path"))]
        folder = self._working_folder(folder)
        went = (each for each, _, _ in _in_folders(self._command, folder))
        return list(dict.fromkeys([folder, *went]))[:_FILES]

    def _working_folder(self, folder: str) -> str:
        named = [_text(self._arguments.get(key)) for key in _FOLDER_KEYS]
        return os.path.join(folder, local(next(filter(None, named), self._workdir)))

    def error(self) -> str:
        """The lines of a command's output that report an error.

        The exit status is not enough to go by, since `pytest | tail` exits with 0.
        """
        if not self._command or "patch" in self._name.lower() or self._payload.get("is_interrupt"):
            return ""
        reported = _text(self._payload.get("error") or self._payload.get("error_message"))
        output = (reported or _text(self._result))[-_OUTPUT_CHARACTERS:]
        failed = bool(reported) or self._failed(output)
        if not failed and _only_views(self._command):
            return ""
        plain = re.sub(_EXITED, "", re.sub(_WRAPPING, "", re.sub(_COLOURS, "", output)))
        lines = [line.strip()[:_LINE_CHARACTERS] for line in plain.splitlines() if line.strip()]
        lines = list(dict.fromkeys(lines))
        complaints = [line for line in lines if re.search(_COMPLAINT, line)]
        if failed and (len(lines) <= _ERROR_LINES or not complaints):
            return "\n".join(lines[-_ERROR_LINES:])
        # A compiler gives the cause first, and a traceback last.
        half = _ERROR_LINES // 2
        return "\n".join(dict.fromkeys([*complaints[:half], *complaints[-half:]]))

    def _failed(self, output: str) -> bool:
        """Whether the client says so. Codex and VS Code pass on the output alone."""
        if isinstance(self._result, dict):
            for key in _EXIT_KEYS:
                if isinstance(self._result.get(key), int):
                    return bool(self._result[key])
            if self._result.get("error"):
                return True
            if "llmContent" not in self._result:
                return False
        exited = re.search(_EXITED, output)
        return bool(exited and exited[1] != "0")

    def ticket(self) -> str:
        """The id of the ticket that a call of ours opened, resumed or worked under."""
        if not (reply := self._our_reply()):
            return ""
        if not self._name.endswith("set_reasoning_budget"):
            return _text(self._arguments.get("reasoning_ticket_id"))
        first = re.search(_UUID, reply)
        return first[0] if first else ""

    def learnings(self) -> tuple[str, ...]:
        """The ids of those that a call of ours wrote or found."""
        return tuple(dict.fromkeys(re.findall(_LEARNING_ID, self._our_reply())))

    def superseded(self) -> tuple[str, ...]:
        listed = re.search(_SUPERSEDED, self._our_reply())
        return tuple(re.findall('"([^"]+)"', listed[1])) if listed else ()

    def _our_reply(self) -> str:
        """Empty for another tool, and for a refusal, which may name another agent's ticket."""
        if not self._name.endswith(OUR_TOOLS) or self._payload.keys() & {"error", "error_message"}:
            return ""
        result = self._result
        if isinstance(result, dict) and any(map(result.get, ("isError", "is_error", "error"))):
            return ""
        # Not every client passes on MCP's flag, or MCP's wrapping.
        reply = f"{_text(result)}\n{_text(self._payload.get('tool_output'))}"
        return "" if '"status":"failed"' in reply else reply


def local(path: str) -> str:
    """On Windows, Cursor writes /c:/Users/me."""
    return re.sub("^/(?=[A-Za-z]:)", "", path)


def is_path(text: str) -> bool:
    """Whether the file system can be asked about it."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def _unpacked(value: Any) -> Any:
    """Cursor sends objects as JSON text."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = [value[key] for key in _OUTPUT_KEYS if key in value]
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return value if isinstance(value, str) else ""


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [value[key] for key in _PATH_KEYS if key in value]
    if isinstance(value, list):
        for each in value:
            yield from _paths(each)
    elif isinstance(value, str) and value:
        yield value


def _programs(command: str) -> Iterator[tuple[str, list[str]]]:
    """Each program in a command line with its arguments, as far as the line can be read."""
    for is_separator, group in groupby(_words(command), lambda word: not word.strip(_SEPARATORS)):
        words = [] if is_separator else list(dropwhile(partial(re.match, _PRELUDE), group))
        if not words:
            continue
        program = os.path.basename(words[0]).lower()
        if program in _SHELLS and len(words) > 2 and words[1] in ("-c", "-lc"):
            yield from _programs(words[2])
        else:
            yield program, words[1:]


def _words(command: str) -> Iterator[str]:
    line = re.sub(_COMMENT, "", command[:_COMMAND_CHARACTERS])
    lexer = shlex.shlex(line, posix=True, punctuation_chars=f"{_SEPARATORS}<>")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    lexer.escape = "" if os.name == "nt" else "\\"
    with suppress(ValueError):
        yield from filter(None, lexer)


def _in_folders(command: str, folder: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each program, after the folder in which it works."""

    def entered(name: str) -> str:
        # Claude Code reports the folder in which the command ended, so `cd` may be done already.
        target = os.path.join(folder, os.path.expanduser(name.replace("\0", "")))
        return target if os.path.isdir(target) else folder

    for program, arguments in _programs(command):
        if program in ("cd", "pushd") and arguments:
            folder = entered(arguments[0])
        goes = program in ("git", "make") and len(arguments) > 1 and arguments[0] == "-C"
        yield entered(arguments[1]) if goes else folder, program, arguments


def _read_by(command: str, start: str) -> Iterator[str]:
    """Codex has no tool for reading, and the others' agents often use the shell for it."""
    for folder, program, arguments in _in_folders(command, start):
        for name in arguments if program in _READERS else ():
            paths = (os.path.join(each, name) for each in (folder, start))
            yield from islice(filter(os.path.isfile, paths), 1)


def _only_views(command: str) -> bool:
    """What such a command prints may speak of errors without being one."""
    return all(
        program in _READERS | _OTHER_VIEWERS or (program == "git" and _GIT_VIEWERS & {*arguments})
        for program, arguments in _programs(command)
    )
