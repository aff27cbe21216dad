"""Ask a model one question through the user's own client, or through any command.

A client runs in an empty temporary folder, with the user's login and provider, and with no tools,
hooks or MCP servers. It keeps no session.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cli.learn.running import Done, ModelError, Runner
from cli.transcripts.finding import home_of
from cli.transcripts.messages import Json, mapping, mappings, string
from server.text.quoting import quoted

SECONDS = 300.0
_SYSTEM_PROMPT = "Do what the request asks, in one reply. You have no tools."
_LOGGED_OUT = re.compile(
    r"not logged in|/login|\b401\b|unauthori[sz]ed|unauthenticated|auth method|authenticat"
    r"|api[ _-]?key|(?:sign|log) in again|missing environment variable",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"usage polic|content.(?:polic|filter)|safety|prohibited", re.IGNORECASE)
_LOG_IN = {
    "claude": "Run `claude` and enter /login",
    "codex": "Run `codex login`",
    "gemini": "Run `gemini` and choose how to sign in",
}


class Answer(NamedTuple):
    text: str
    tokens: int | None = None
    """Sent and received together, if the client says."""


def ask(client: str, request: str, seconds: float = SECONDS) -> Answer:
    """`client` is claude-code, codex or gemini. Raises ModelError."""
    program, through = _CLIENTS[client]
    # Gemini CLI loads the first `.env` above its folder, and anyone can put one in /tmp.
    inside = home_of(client) if client == "gemini" and home_of(client).is_dir() else None
    with _runner(program, seconds, inside) as runner:
        is_command = request.lstrip().startswith(("/", "!"))
        return _checked(program, through(runner, f"Request:\n{request}" if is_command else request))


def ask_command(command: str, request: str, seconds: float = SECONDS) -> Answer:
    """The command reads the request on standard input. No shell runs it. Raises ModelError."""
    program, *arguments = _words(command)
    with _runner(program, seconds) as runner:
        done = runner.run(arguments, request)
    if done.status:
        raise _failure(program, done)
    return _checked(program, Answer(done.out))


def located(command: str) -> str:
    """The same command, to be run from any folder. Raises ModelError."""
    words = _words(command)
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        if words := shlex.split(command, posix=os.name != "nt"):
            return list(map(_located, words))
    message = '--with needs a command with its quotes closed, such as --with "llm -m MODEL".'
    raise ModelError("failed", message)


def _located(word: str) -> str:
    """The command runs in another folder, so a file that it names needs its full path."""
    word = word.strip('"') if os.name == "nt" else word
    path = os.path.expanduser(word)
    return os.path.abspath(path) if re.search(r"[./\\]", word) and os.path.isfile(path) else word


@contextmanager
def _runner(program: str, seconds: float, inside: Path | None = None) -> Iterator[Runner]:
    """The program's folder is in a private one, which holds any files that we give it."""
    with TemporaryDirectory(prefix="journal-", dir=inside, ignore_cleanup_errors=True) as private:
        folder = Path(private).resolve() / "request"
        folder.mkdir()
        yield Runner(program, folder, seconds)


def _given(runner: Runner, name: str, content: str) -> str:
    path = runner.folder.parent / name
    path.write_text(content, "utf-8")
    return str(path)


def _claude_code(runner: Runner, request: str) -> Answer:
    # Not --bare, which ignores a subscription's login.
    flags = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
    flags += ["--no-session-persistence", "--system-prompt", _SYSTEM_PROMPT]
    no_mentions = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    done = runner.run(["-p", "--output-format", "json", *flags], request, no_mentions)
    result = next((each for each in _objects(done.out) if each.get("type") == "result"), {})
    text = string(result.get("result"))
    if result.get("stop_reason") == "refusal":
        raise _refusal(runner.name, text)
    if done.status or not result or result.get("is_error"):
        raise _failure(runner.name, done, text)
    counts = ("input", "cache_creation_input", "cache_read_input", "output")
    return Answer(text, _sum([mapping(result.get("usage"))], *(f"{x}_tokens" for x in counts)))


_CODEX_FEATURES = (
    *("apps", "browser_use", "code_mode", "code_mode_only", "computer_use", "goals", "hooks"),
    *("image_generation", "memories", "multi_agent", "multi_agent_v2", "plugins", "shell_tool"),
    *("shell_snapshot", "sleep_tool", "tool_suggest", "unified_exec", "view_image"),
    *("defer_async_user_messaging", "send_message_to_user_async", "request_permissions_tool"),
    "unbounded_connection_retries",
)
_CODEX_SETTINGS = (
    *("agents.enabled=false", "skills.include_instructions=false", "project_doc_max_bytes=0"),
    *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
    *("web_search='disabled'", "notify=[]", "approval_policy='never'", "sandbox_mode='read-only'"),
    "include_permissions_instructions=false",
)
# A model's entry in Codex's catalog brings tools that no setting removes.
_CODEX_MODEL: Json = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}


def _codex(runner: Runner, request: str) -> Answer:
    listed = runner.run(["debug", "models"])
    models = mappings(next(_objects(listed.out), {}).get("models"))
    if not models:
        raise _failure(runner.name, listed)
    catalog = json.dumps({"models": [each | _CODEX_MODEL for each in models]})
    # --ignore-user-config would also drop the user's provider, and send the text elsewhere.
    servers = ",".join(f"{_toml(name)}={{enabled=false}}" for name in _codex_servers())
    settings = (
        *_CODEX_SETTINGS,
        f"mcp_servers={{{servers}}}",
        f"model_catalog_json={_toml(_given(runner, 'models.json', catalog))}",
        f"model_instructions_file={_toml(_given(runner, 'system.md', _SYSTEM_PROMPT))}",
    )
    flags = [word for each in settings for word in ("-c", each)]
    # To name a feature that this release lacks is an error.
    features = runner.run(["features", "list"])
    if features.status:
        raise _failure(runner.name, features)
    flags += [f"--disable={each}" for each in _CODEX_FEATURES if each in features.out.split()]
    # `$name` would bring in a skill, so a look-alike stands in for the sign.
    done = runner.run(
        ["exec", "--json", "--ephemeral", "--skip-git-repo-check", *flags, "-"],
        request.replace("$", "﹩"),
    )
    events = list(_objects(done.out))
    last = {string(each.get("type")): each for each in events}
    if done.status or "turn.completed" not in last:
        error = mapping(last.get("turn.failed", {}).get("error")) or last.get("error", {})
        raise _failure(runner.name, done, string(error.get("message")))
    items = (mapping(each.get("item")) for each in reversed(events))
    text = next((string(x.get("text")) for x in items if x.get("type") == "agent_message"), "")
    usage = mapping(last["turn.completed"].get("usage"))
    return Answer(text.replace("﹩", "$"), _sum([usage], "input_tokens", "output_tokens"))


def _codex_servers() -> list[str]:
    path = home_of("codex") / "config.toml"
    try:
        return list(mapping(tomllib.loads(path.read_text("utf-8-sig")).get("mcp_servers")))
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as cause:
        raise ModelError("failed", f"{path} cannot be read: {cause}. Correct it.") from None


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


_GEMINI_SETTINGS = {
    "context": {"fileName": "NO-CONTEXT.md", "includeDirectoryTree": False},
    "hooksConfig": {"enabled": False},
    "ide": {"enabled": False},
    "skills": {"enabled": False},
    "tools": {"core": [], "sandbox": False, "discoveryCommand": ""},
}
_GEMINI_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def _gemini(runner: Runner, request: str) -> Answer:
    (runner.folder / ".gemini").mkdir()
    (runner.folder / ".gemini/settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
    flags = ["--policy", _given(runner, "policy.toml", _GEMINI_POLICY), "--extensions", "none"]
    flags += ["--allowed-mcp-server-names", "none", "--output-format", "json"]
    variables = {
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_SYSTEM_MD": _given(runner, "system.md", _SYSTEM_PROMPT),
        "NO_BROWSER": "true",
        # It writes a failed request to a report in the temporary folder.
        **dict.fromkeys(("TMPDIR", "TEMP"), str(runner.folder.parent)),
    }
    try:
        # `@name` would bring in a file, so a look-alike stands in for the sign.
        done = runner.run(flags, request.replace("@", "﹫"), variables)
    finally:
        _delete_gemini_session(runner.folder)
    results = (x for x in _objects(f"{done.out}\n{done.error}") if x.keys() & {"response", "error"})
    result = next(results, {})
    if done.status or "response" not in result or result.get("error"):
        raise _failure(runner.name, done, string(mapping(result.get("error")).get("message")))
    models = mapping(mapping(result.get("stats")).get("models")).values()
    tokens = _sum([mapping(mapping(each).get("tokens")) for each in models], "total")
    return Answer(string(result["response"]).replace("﹫", "@"), tokens)


def _delete_gemini_session(folder: Path) -> None:
    """It has no flag to save nothing. Each folder that it keeps names the project in a file."""
    for marker in list(home_of("gemini").glob(f"*/{folder.name}*/.project_root")):
        with suppress(OSError, ValueError):
            if folder.samefile(marker.read_text("utf-8").strip()):
                shutil.rmtree(marker.parent)


_CLIENTS: dict[str, tuple[str, Callable[[Runner, str], Answer]]] = {
    "claude-code": ("claude", _claude_code),
    "codex": ("codex", _codex),
    "gemini": ("gemini", _gemini),
}


def _objects(printed: str) -> Iterator[Json]:
    """Each JSON object, or list of them, that begins a line. Warnings may come between."""
    decoder = json.JSONDecoder()
    for start in re.finditer(r"^[{\[]", printed, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            value = decoder.raw_decode(printed, start.start())[0]
            yield from mappings(value if isinstance(value, list) else [value])


def _sum(usages: list[Json], *keys: str) -> int | None:
    return sum(n for each in usages for key in keys if type(n := each.get(key)) is int) or None


def _checked(program: str, answer: Answer) -> Answer:
    if not answer.text.strip():
        message = f"`{program}` gave an empty answer. Check that it answers when you run it."
        raise ModelError("failed", message)
    return answer._replace(text=answer.text.strip().encode(errors="replace").decode())


def _refusal(program: str, said: str) -> ModelError:
    return ModelError(
        "refused",
        f"The model behind `{program}` refused the request: {quoted(said, 300)}. "
        "Name another model with --with.",
    )


def _failure(program: str, done: Done, said: str = "") -> ModelError:
    said = said or (done.error.strip() or done.out.strip())[-300:]
    if _REFUSED.search(said):
        return _refusal(program, said)
    if _LOGGED_OUT.search(said):
        fix = _LOG_IN.get(program, "Log in or set its key")
        message = f"`{program}` is not logged in: {quoted(said, 300)}. {fix}, then try again."
        return ModelError("logged_out", message)
    return ModelError(
        "failed",
        f"`{program}` failed with exit status {done.status}: {quoted(said, 300)}. "
        "Check that it is up to date and answers when you run it, or name another with --with.",
    )
