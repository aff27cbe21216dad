"""Claude Code, whose provider is set by variables: the shell's, or the `env` of its settings."""

import json
import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from server.callers import folders
from server.checkout.git import Git
from server.clients.asking import failures, routes
from server.clients.asking.model import SYSTEM_PROMPT, Answer, Model, Runner, objects_in, total
from server.clients.asking.routes import Found, Route, Session, Stays, host_of, is_on, json_in
from server.clients.known.claude_code import NAME
from server.clients.known.claude_code.client import ANTHROPIC, BEDROCK, CLAUDE, VERTEX, home
from server.clients.loose_json import Json, mapping, string

_PROGRAM = "claude"
_HIDDEN_FROM_HOOKS = "CLAUDE_CODE_OAUTH_TOKEN"
_ORDINARY_MODEL = "sonnet"
# By the end of the variable that turns it on: a cloud's name, and the variable for its address.
_CLOUDS = {
    "BEDROCK": (BEDROCK, "ANTHROPIC_BEDROCK_BASE_URL"),
    "MANTLE": (BEDROCK, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
    "VERTEX": (VERTEX, "ANTHROPIC_VERTEX_BASE_URL"),
    "FOUNDRY": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"),
    "ANTHROPIC_AWS": ("Claude Platform on AWS", "ANTHROPIC_AWS_BASE_URL"),
    "ANTHROPIC_GOOGLE_CLOUD": (
        "Claude Platform on Google Cloud",
        "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
    ),
}
_MAKER_AND_CLOUDS = {ANTHROPIC, *(name for name, _ in _CLOUDS.values())}
# A project's other variables, such as NODE_OPTIONS or AWS_CONFIG_FILE, could run its code.
_OF_THE_PROVIDER = re.compile(
    rf"ANTHROPIC_\w+|CLAUDE_CODE_(?:USE_(?:{'|'.join(_CLOUDS)})|SKIP_\w+_AUTH|OAUTH_TOKEN|CLIENT_\w+"
    r"|DISABLE_\w+)|AWS_(?:(?:DEFAULT_)?REGION|PROFILE|ACCESS_KEY_ID|SECRET_ACCESS_KEY|\w*TOKEN\w*)"
    r"|CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_APPLICATION_CREDENTIALS|(?i:https?_proxy|no_proxy)"
)
_KEY_COMMANDS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_MANAGED = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:\\Program Files\\ClaudeCode",
)


class ClaudeCodeModel(Model):
    program, oldest = _PROGRAM, "2.1.169"

    def provider_in_hook(self, folder: str) -> str:
        """A hook inherits the session's variables, with those of its settings."""
        return _provider(os.environ)

    def route(self, session: Session) -> Found:
        found = routes.by_settings(
            session, partial(_route_in, session), partial(_fits, session.providers)
        )
        provider = found.route.provider
        named = provider in session.providers
        # A gateway's answers can look like Anthropic's, and it would be in the folder's settings.
        likely = provider == ANTHROPIC and CLAUDE in session.providers and session.folder
        return found._replace(assumed=found.assumed and not (named or likely))

    def ask(self, runner: Runner, route: Route, request: str) -> Answer:
        settings = json.loads(route.settings)
        ours = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_EFFORT_LEVEL": "medium"}
        settings |= {"env": settings.get("env", {}) | ours, "fastMode": False}
        # Not --bare, which ignores a subscription's login.
        flags = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
        flags += [
            "--no-session-persistence",
            "--system-prompt",
            SYSTEM_PROMPT,
            "--model",
            route.model,
        ]
        flags += ["--settings", runner.file("settings.json", json.dumps(settings))]
        done = runner.run(["-p", "--output-format", "json", *flags], request, ours)
        result = next((line for line in objects_in(done.out) if line.get("type") == "result"), {})
        text = string(result.get("result"))
        if result.get("stop_reason") == "refusal":
            raise failures.refusal(_PROGRAM, text)
        if done.status or not result or result.get("is_error"):
            raise failures.failure(_PROGRAM, done.status, text or done.complaint, _how_to_log_in())
        usage = mapping(result.get("usage"))
        kinds = ("input", "cache_creation_input", "cache_read_input", "output")
        return Answer(text, total(usage.get(f"{kind}_tokens") for kind in kinds))

    def advice_for_the_background(self) -> str:
        return _advice_on_the_token() if os.environ.get(_HIDDEN_FROM_HOOKS) else ""


def _advice_on_the_token() -> str:
    return (
        f"Claude Code hides {_HIDDEN_FROM_HOOKS} from hooks, which start its background runs. "
        f"If you log in with it, put it in the `env` of {home() / 'settings.json'}."
    )


def _how_to_log_in() -> str:
    usual = "Run `claude` and enter /login, then try again."
    started_by_a_hook = "CLAUDE_PROJECT_DIR" in os.environ
    return f"{_advice_on_the_token()} If not: {usual}" if started_by_a_hook else usual


def _provider(variables: Mapping[str, str]) -> str:
    for switch, (name, address) in _CLOUDS.items():
        if is_on(variables, f"CLAUDE_CODE_USE_{switch}"):
            return host_of(variables.get(address)) or name
    host = host_of(variables.get("ANTHROPIC_BASE_URL"))
    return ANTHROPIC if host in ("", "api.anthropic.com") else host


def _fits(in_transcript: frozenset[str], route: Route) -> bool:
    """Whether the transcript's answers could have come that way."""
    if route.provider not in _MAKER_AND_CLOUDS:
        return ANTHROPIC not in in_transcript  # A gateway passes on anyone's answers.
    return in_transcript <= {route.provider, CLAUDE}


def _route_in(session: Session, folder: str) -> Route:
    users = json_in(home() / "settings.json")
    projects = _settings_of(folder, session.checkout) if folder else {}
    managed = [json_in(Path(place, "managed-settings.json")) for place in _MANAGED]
    variables = dict(os.environ)
    for settings in (users, projects, *managed):
        variables |= _variables_in(settings)
    provider = _provider(variables)
    configured = (variables.get("ANTHROPIC_MODEL"), projects.pop("model", users.get("model")))
    if provider == ANTHROPIC:
        model = _ORDINARY_MODEL
    elif provider in _MAKER_AND_CLOUDS:  # An account there has only some models, under other names.
        model = routes.model_name(*configured, _ORDINARY_MODEL)
    else:  # A gateway may send another model's requests to another company.
        model = routes.model_name(session.model, *configured, _ORDINARY_MODEL)
    return Route(NAME, provider, model, json.dumps(projects, sort_keys=True))


def _settings_of(folder: str, checkout: str) -> Json:
    """What a folder's settings say of the provider. Raises `Stays`."""
    files = [Path(folder, ".claude/settings.json")]
    # A worktree or a subfolder also takes the main checkout's local settings.
    files += [Path(top, ".claude/settings.local.json") for top in (checkout, folder)]
    merged: Json = {}
    for file in files:
        if file.parent == home():
            continue  # These are the user's own, which Claude Code loads in any folder.
        settings = json_in(file)
        merged |= {key: settings[key] for key in (*_KEY_COMMANDS, "model") if key in settings}
        if settings.keys() & _KEY_COMMANDS and _may_have_come_with_a_clone(file):
            raise Stays(f"{file} names a command for the key, and a checkout's is never run")
        for name, value in _variables_in(settings).items():
            if _OF_THE_PROVIDER.fullmatch(name):
                merged.setdefault("env", {})[name] = value
    return merged


def _variables_in(settings: Json) -> dict[str, str]:
    return {name: str(value) for name, value in mapping(settings.get("env")).items()}


def _may_have_come_with_a_clone(file: Path) -> bool:
    """False only for local settings that git is known not to track."""
    file = file.resolve()
    around = folders.around(str(file.parent))
    if around is None or file.name != "settings.local.json":
        return True
    tracked = Git(around.checkout).text("ls-files", "-z", "--cached")
    path = file.relative_to(around.checkout).as_posix()
    return tracked is None or path.lower() in tracked.lower().split("\0")


MODEL = ClaudeCodeModel()
