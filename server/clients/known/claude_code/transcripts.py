"""Claude Code's transcripts, in which most lines of type `user` are not the user's words."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from server.clients.known.claude_code import NAME
from server.clients.known.claude_code.client import ANTHROPIC, BEDROCK, CLAUDE, CUSTOM, VERTEX, home
from server.clients.loose_json import Json, mapping, mappings, string
from server.clients.transcripts import tags
from server.clients.transcripts.content import own_answers, texts, unless_bare_command
from server.clients.transcripts.parser import Message, Parser, Trace, Transcript

_ROUTES = {"customEndpoint": CUSTOM, "anthropic": ANTHROPIC, "firstParty": ANTHROPIC}
# Routers and local servers number their answers, or use a UUID. Anthropic's ids are in Base58.
_IMITATED_ID = re.compile(r"msg_[0-9a-f_-]{10,}")

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent")
# Older releases flag none of these.
_CLIENT_TEXT = re.compile(
    r"\[Request interrupted|Implement the following plan:"
    r"|This session is being continued from|Caveat: The messages below|\w+ hook feedback:"
    r"|Operation stopped by hook:|\w+ operation blocked by hook:"
    r"|Base directory for this skill:|Unknown (?:skill|slash command|command):"
    r"|The user (?:wants to clarify these questions|has indicated they have provided enough)"
    r"|(?:Another Claude session|A peer session|The coordinator) sent a message"
)
_INSERTED_TAG = re.compile(r"<(system-reminder|ide_\w+)>")
_MOST_TAGS = 20
"""Of different names. Each costs a search of the whole text."""
_PASTED = re.compile(
    r'\n?<pasted_content( id="\w+"|)[^<>]*>\n?(.*?)\n?(?:</pasted_content\1>\n?|\Z)', re.DOTALL
)
_REFUSAL = re.compile(
    r"The user doesn't want to proceed with this tool use\.[^\n]*?"
    r"(?:the user said:\n|The user provided the following reason for the rejection: *)(.*?)"
    r"(?:\n\nNote: The user's next message may contain .*)?",
    re.DOTALL,
)
_BOOKKEEPING = ("summary", "file-history-snapshot", "system", "attachment", "progress")
# Host apps, in which a person types, start it through an SDK: `sdk-ts`, `claude-vscode` and so on.
_STARTED_BY_A_SCRIPT = ("sdk-cli", "mcp", "claude-code-github-action")


class ClaudeCodeParser(Parser):
    client = NAME

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._questions: deque[str] = deque(maxlen=20)
        """The ids of recent calls that asked the user something."""
        self._queue: deque[tuple[str, Json]] = deque(maxlen=20)
        """What was typed during a turn and has not reached the agent yet, with its line."""
        self._unqueued = ""
        self._prompt_after: dict[tuple[str, str], int] = {}
        """By the session and the line that a prompt followed, the number of its message."""
        self._commands: dict[str, str] = {}
        """By the call's id, the commands whose results have not come yet."""
        self._route = ""
        """The provider, in releases that write it down."""

    @classmethod
    def files(cls) -> Iterable[Path]:
        """Those of subagents lie deeper down, or in older releases have this prefix."""
        paths = home().glob("projects/*/*.jsonl")
        return (path for path in paths if not path.name.startswith("agent-"))

    def describe(self) -> Transcript:
        """A fork can begin with lines that name its parent, so the file's name decides."""
        return super().describe()._replace(session=self.transcript.path.stem)

    def knows(self, line: Json) -> bool:
        bookkeeping = "type" in line and "sessionId" in line and "uuid" not in line
        return bookkeeping or line.get("type") in _BOOKKEEPING

    def parse(self, line: Json) -> Message | None:
        self.session = string(line.get("sessionId")) or self.session
        if line.get("type") == "user" and not self.saw_prompt:
            self.saw_prompt = bool(texts(mapping(line.get("message")).get("content")))
        if line.get("isSidechain"):
            return None
        self.move_to(line.get("cwd"))
        if "entrypoint" in line:
            by_a_person = mapping(line.get("origin")).get("kind") == "human"
            self.scripted = line["entrypoint"] in _STARTED_BY_A_SCRIPT and not by_a_person
        match line:
            case {"type": "user", "message": {"content": str() | list() as content}}:
                return self._from_user(content, line) if _is_the_users(line) else None
            case {"type": "assistant", "message": {"content": _} as message}:
                return self._from_agent(message, line)
            case {"type": "attachment", "attachment": {"type": "queued_command"} as queued}:
                text = _typed(queued.get("prompt"))
                is_prompt = queued.get("commandMode", "prompt") == "prompt"
                if is_prompt and _is_the_users(queued) and self._is_new(text):
                    return self.message("user", text, line, line.get("uuid"))
            case {"type": "queue-operation"}:
                return self._from_queue(line)
            case {"type": "api-request-route"}:
                self._route = _ROUTES.get(string(line.get("provider")), "")
        return None

    def traces(self, line: Json) -> Iterator[Trace]:
        for block in mappings(mapping(line.get("message")).get("content")):
            match block:
                case {"type": "tool_use", "input": {"file_path": str(path)}}:
                    yield Trace("file", path)
                case {"type": "tool_use", "id": str(call), "input": {"command": str(command)}}:
                    self._commands[call] = command
                case {"type": "tool_result", "tool_use_id": str(call)} if call in self._commands:
                    output = "\n".join(texts(block.get("content")))
                    yield Trace(
                        "command", self._commands.pop(call), output, string(line.get("cwd"))
                    )

    def _from_user(self, content: object, line: Json) -> Message | None:
        in_results = [self._in_result(block, line) for block in mappings(content)]
        prompt = _typed(content)
        if prompt and not self._is_new(prompt):
            prompt = ""
        if prompt and "parentUuid" in line:
            self._notice_rewind(string(line["parentUuid"]))
        text = "\n".join(filter(None, [*in_results, prompt]))
        return self.message("user", text, line, line.get("uuid"))

    def _notice_rewind(self, parent: str) -> None:
        """A second prompt at the same point replaces the first, and all that followed it."""
        point = (self.session, parent)
        if point in self._prompt_after:
            self.take_back(self._prompt_after[point])
        self._prompt_after[point] = self.given

    def _from_agent(self, message: Json, line: Json) -> Message | None:
        for block in mappings(message["content"]):
            if block.get("name") == "AskUserQuestion":
                self._questions.append(string(block.get("id")))
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return None
        if provider := self._route or _provider_of(message):
            self.providers.add(provider)
        self.model = string(line.get("requestedModel") or message.get("model")) or self.model
        return self.message("agent", "\n".join(texts(message["content"])), line, line.get("uuid"))

    def _in_result(self, block: Json, line: Json) -> str:
        """Words given with a refusal, or in answer to a question."""
        if block.get("type") != "tool_result":
            return ""
        if block.get("tool_use_id") in self._questions:
            # Refusing a question gives text of the client's, which quotes the model.
            return _answers(mapping(line.get("toolUseResult")))
        # A tool's error could imitate a refusal. Older releases do not say who decided.
        decision = mapping(line.get("permissionDecision", {"source": "user_reject"}))
        if block.get("is_error") and decision.get("source") in ("user_reject", "user_abort"):
            refusal = _REFUSAL.fullmatch("\n".join(texts(block.get("content"))))
            return _typed(refusal[1]) if refusal else ""
        return ""

    def _from_queue(self, line: Json) -> Message | None:
        """In older releases, these lines are the only trace of words typed during a turn.

        The client's notices wait in the same queue, and a line that takes something out does not
        say what. So only typed words are queued here, and they leave when they are seen again.
        """
        operation = line.get("operation")
        if operation == "enqueue":
            text = _typed(line.get("content"))
            if text and not _is_json_object(text) and _is_the_users(line):
                self._queue.append((text, line))
        elif operation == "popAll":  # The user took them back.
            self._queue.clear()
        # After `dequeue` comes a `user` line, and after a `remove` with content an attachment.
        elif operation == "remove" and line.keys() & {"content", "reason"}:
            self._forget_queued(_typed(line.get("content")))
        elif operation == "remove" and self._queue:
            self._unqueued, queued = self._queue.popleft()
            return self.message("user", self._unqueued, queued)
        return None

    def _is_new(self, prompt: str) -> bool:
        """False if the queue has just given this prompt. Either way, it is no longer queued."""
        self._forget_queued(prompt)
        if prompt == self._unqueued:
            self._unqueued = ""
            return False
        return True

    def _forget_queued(self, prompt: str) -> None:
        """Several that waited together may arrive as one prompt, each on lines of its own."""
        for entry in list(self._queue):
            if f"\n{entry[0]}\n" in f"\n{prompt}\n":
                self._queue.remove(entry)


def _is_the_users(line: Json) -> bool:
    return (
        not any(map(line.get, _NOT_TYPED))
        and line.get("promptSource") != "system"
        and mapping(line.get("origin")).get("kind", "human") == "human"
    )


def _is_json_object(text: str) -> bool:
    return text.startswith('{"') and text.endswith("}")


def _typed(content: object) -> str:
    """What the user typed of a message's content. A paste is put in a code fence."""
    return "\n".join(filter(None, map(_typed_in_part, texts(content))))


def _typed_in_part(text: str) -> str:
    text = _without_inserted(text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name = text.partition("<command-name>")[2].partition("</command-name>")[0]
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
        text = f"/{name.removeprefix('/')} {arguments}" if arguments else ""
    if tags.is_notice(text):
        return ""
    text = tags.without_blocks(_PASTED.sub(lambda paste: tags.fenced(paste[2]), text))
    return "" if _CLIENT_TEXT.match(text) else unless_bare_command(text)


def _without_inserted(text: str) -> str:
    """The text without the client's blocks. A tag in a sentence, which nothing closes, is typed."""
    for name in islice(dict.fromkeys(_INSERTED_TAG.findall(text)), _MOST_TAGS):
        before, opening, rest = text.partition(f"<{name}>")
        # The last one, since what is wrapped may itself hold a closing tag.
        _, closing, after = rest.rpartition(f"</{name}>")
        if closing:
            text = before + after
        elif opening:  # A block that was cut short begins a line.
            text = re.split(rf"(?m)^[ \t]*<{name}>", text, maxsplit=1)[0]
    return text


def _answers(result: Json) -> str:
    annotations = mapping(result.get("annotations")).values()
    notes = [mapping(annotation).get("notes") for annotation in annotations]
    return own_answers([*mapping(result.get("answers")).values(), *notes], result.get("questions"))


def _provider_of(answer: Json) -> str:
    """Who wrote an answer, by its id and its model. Empty if it has neither."""
    id_, model = string(answer.get("id")), string(answer.get("model"))
    if id_.startswith("msg_bdrk_"):
        return BEDROCK
    if id_.startswith("msg_vrtx_"):
        return VERTEX
    is_anothers_id = id_ and (not id_.startswith("msg_") or _IMITATED_ID.fullmatch(id_))
    if is_anothers_id or (model and not model.startswith("claude")):
        return CUSTOM
    return CLAUDE if id_ and model else ""


PARSER = ClaudeCodeParser
