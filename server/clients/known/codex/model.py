"""Codex, whose transcripts name a provider that its config, or one of its profiles, defines."""

import json
import os
import tomllib
from pathlib import Path

from server.clients.asking import failures, routes
from server.clients.asking.failures import ModelError
from server.clients.asking.model import (
    SYSTEM_PROMPT,
    Answer,
    Done,
    Model,
    Runner,
    objects_in,
    total,
)
from server.clients.asking.routes import Found, Route, Session, Stays, host_of
from server.clients.known.codex import NAME
from server.clients.known.codex.client import home
from server.clients.loose_json import Json, mapping, mappings, merged, string

_PROGRAM = "codex"
_OPENAI = "openai"
_BUILT_IN = {
    _OPENAI: "OpenAI",
    "amazon-bedrock": "Amazon Bedrock",
    "ollama": "Ollama",
    "lmstudio": "LM Studio",
}
_LOCAL = ("ollama", "lmstudio")
_PROFILE = ".config.toml"
_SYSTEM_CONFIG = Path("/etc/codex/config.toml")
_LOW_EFFORTS = ("none", "minimal", "low")
_FEATURES = (
    *("apps", "browser_use", "code_mode", "code_mode_only", "computer_use", "goals", "hooks"),
    *("image_generation", "memories", "multi_agent", "multi_agent_v2", "plugins", "shell_tool"),
    *("shell_snapshot", "sleep_tool", "tool_suggest", "unified_exec", "view_image"),
    *("defer_async_user_messaging", "send_message_to_user_async", "request_permissions_tool"),
    *("unbounded_connection_retries", "fast_mode", "ultrafast_mode"),
)
_SETTINGS = (
    *("agents.enabled=false", "skills.include_instructions=false", "project_doc_max_bytes=0"),
    *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
    *("web_search='disabled'", "notify=[]", "approval_policy='never'", "sandbox_mode='read-only'"),
    *("include_permissions_instructions=false", "include_environment_context=false"),
    *("developer_instructions=''", "service_tier='default'"),
)
# A model's entry in Codex's catalog brings tools that no setting removes.
_WITHOUT_TOOLS: Json = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}


class CodexModel(Model):
    program, oldest = _PROGRAM, "0.160.0"

    def provider_in_hook(self, folder: str) -> str:
        """The one that it uses without a profile. A hook is not told of the session's."""
        config = _config("")
        return _provider(config, _chosen_in(config))

    def route(self, session: Session) -> Found:
        if len(session.providers) > 1:
            raise routes.several_or_none(session.providers)
        profiles = sorted(file.name.removesuffix(_PROFILE) for file in home().glob(f"*{_PROFILE}"))
        configs = {profile: _config(profile) for profile in ("", *profiles)}
        named = min(session.providers, default="")  # An old transcript names none.
        choosing = [name for name, config in configs.items() if named in ("", _chosen_in(config))]
        candidates = [
            _route(session, profile, configs[profile], named) for profile in choosing or configs
        ]
        defined = [candidate for candidate in candidates if candidate.provider]
        if not defined:
            undefined = named or _chosen_in(configs[""])
            raise Stays(f"they went to “{undefined}”, which Codex's config does not define")
        chosen = routes.the_only_provider(defined)
        is_openai = chosen.provider == _BUILT_IN[_OPENAI]
        if is_openai:  # A transcript also says so if its config gave OpenAI another address.
            routes.check_the_model(session, chosen.provider, "claude", "gemini")
        # Only older releases heed this variable.
        if is_openai and (host := host_of(os.environ.get("OPENAI_BASE_URL"))):
            raise Stays(f"they may have gone to OpenAI or {host}")
        has_no_profile = not json.loads(chosen.settings)["profile"]
        for noted in session.noted - {chosen.provider} if has_no_profile else ():
            if noted.startswith(f"{named} at ") or noted == _BUILT_IN.get(named, named):
                raise Stays(f"they went to {noted}, which has another address now")
        is_known = bool(named) and (bool(session.noted) or chosen.provider in _BUILT_IN.values())
        return Found(chosen, assumed=not is_known, any_model=is_openai)

    def usual_route(self) -> Route:
        """The provider that it uses without a profile."""
        return _route(routes.UNKNOWN, "", _config(""), "")

    def added_file(self) -> Path | None:
        """No setting keeps this file out."""
        files = (home() / name for name in ("AGENTS.override.md", "AGENTS.md"))
        return next((file for file in files if file.is_file() and file.stat().st_size), None)

    def ask(self, runner: Runner, route: Route, request: str) -> Answer:
        flags = [word for setting in _settings(runner, route) for word in ("-c", setting)]
        if profile := json.loads(route.settings)["profile"]:
            flags.append(f"--profile={profile}")
        if route.model:
            flags.append(f"--model={route.model}")
        # To name a feature that this release lacks is an error.
        features = runner.run(["features", "list"])
        if features.status:
            raise _failure(features)
        flags += [f"--disable={name}" for name in _FEATURES if name in features.out.split()]
        # `$name` would bring in a skill, so a look-alike stands in for the sign.
        done = runner.run(
            ["exec", "--json", "--ephemeral", "--skip-git-repo-check", *flags, "-"],
            request.replace("$", "﹩"),
        )
        events = list(objects_in(done.out))
        last = {string(event.get("type")): event for event in events}
        if done.status or "turn.completed" not in last:
            error = mapping(last.get("turn.failed", {}).get("error")) or last.get("error", {})
            raise _failure(done, string(error.get("message")))
        items = [mapping(event.get("item")) for event in events]
        answers = [
            string(item.get("text")) for item in items if item.get("type") == "agent_message"
        ]
        usage = mapping(last["turn.completed"].get("usage"))
        tokens = total([usage.get("input_tokens"), usage.get("output_tokens")])
        return Answer(answers[-1].replace("﹩", "$") if answers else "", tokens)


def _settings(runner: Runner, route: Route) -> list[str]:
    listed = runner.run(["debug", "models"])
    models = mappings(next(objects_in(listed.out), {}).get("models"))
    if not models:
        raise _failure(listed)
    catalog = json.dumps({"models": [model | _WITHOUT_TOOLS for model in models]})
    wanted = json.loads(route.settings)
    # --ignore-user-config would also drop the user's provider, and send the text elsewhere.
    servers = ",".join(f"{_toml(name)}={{enabled=false}}" for name in wanted["servers"])
    settings = [
        *_SETTINGS,
        f"model_provider={_toml(wanted['provider'])}",
        f"mcp_servers={{{servers}}}",
        f"model_catalog_json={_toml(runner.file('models.json', catalog))}",
        f"model_instructions_file={_toml(runner.file('system.md', SYSTEM_PROMPT))}",
    ]
    if wanted["effort"]:
        settings.append(f"model_reasoning_effort={_toml(wanted['effort'])}")
    return settings


def _route(session: Session, profile: str, config: Json, named: str) -> Route:
    """Its provider is empty if that config does not define it."""
    provider_id = named or _chosen_in(config)
    effort = string(config.get("model_reasoning_effort"))
    if effort not in _LOW_EFFORTS and (effort or provider_id == _OPENAI):
        effort = "medium"  # Another provider's model may take no effort at all.
    settings = {
        "profile": profile,
        "provider": provider_id,
        "effort": effort,
        "servers": list(mapping(config.get("mcp_servers"))),
    }
    model = routes.model_name(session.model, config.get("model"))
    return Route(NAME, _provider(config, provider_id), model, json.dumps(settings))


def _chosen_in(config: Json) -> str:
    return string(config.get("model_provider")) or _OPENAI


def _provider(config: Json, provider_id: str) -> str:
    """A provider's name with its host, or empty if the config does not define it."""
    definition = mapping(config.get("model_providers")).get(provider_id)
    address = mapping(definition).get("base_url")
    if provider_id == _OPENAI:
        address = config.get("openai_base_url")
    elif provider_id in _LOCAL:
        address = address or os.environ.get("CODEX_OSS_BASE_URL")
    if host := host_of(address):
        return f"{provider_id} at {host}"
    return _BUILT_IN.get(provider_id) or (provider_id if definition else "")


def _config(profile: str) -> Json:
    """The user's config, under a profile if one is named. Raises `Stays`."""
    files = [_SYSTEM_CONFIG, home() / "config.toml"]
    if profile:
        files.append(home() / f"{profile}{_PROFILE}")
    config: Json = {}
    for file in filter(Path.is_file, files):
        try:
            config = merged(config, tomllib.loads(file.read_text("utf-8-sig")))
        except (OSError, ValueError):
            raise Stays(f"{file}, which could name their provider, cannot be read") from None
    return config


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _failure(done: Done, message: str = "") -> ModelError:
    log_in = "Run `codex login` or set its provider's key, then try again."
    return failures.failure(_PROGRAM, done.status, message or done.complaint, log_in)


MODEL = CodexModel()
