"""OpenCode, whose sessions name a provider that its configs, a project's too, may redefine."""

import json
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from server.clients.asking import failures, routes
from server.clients.asking.model import SYSTEM_PROMPT, Answer, Model, Runner, objects_in, total
from server.clients.asking.routes import Found, Route, Session, Stays, host_of, json_in
from server.clients.client import path_from
from server.clients.known.opencode import NAME
from server.clients.known.opencode.config import merged_config
from server.clients.loose_json import Json, mapping, mappings, string

_AGENT = "journal-request"
_FROM_THE_PLUGIN = "REASONING_OPENCODE_PROVIDER"
_ADDRESS_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
_VARIABLE = re.compile(r"\{env:([^}]+)\}")


class OpenCodeModel(Model):
    program, oldest = "opencode", "1.18.13"

    def provider_in_hook(self, folder: str) -> str:
        """Our plugin passes on the provider of the session's first message."""
        with suppress(ValueError):
            definition = mapping(json.loads(os.environ.get(_FROM_THE_PLUGIN, "")))
            if provider_id := string(definition.get("id")):
                return _provider(provider_id, definition)
        raise Stays("the plugin named no provider")

    def route(self, session: Session) -> Found:
        if len(session.providers) != 1:
            raise routes.several_or_none(session.providers)
        return routes.by_settings(
            session, partial(_route_in, min(session.providers), session.model)
        )

    def usual_route(self) -> Route:
        """The model that its config names, or else the one that was last chosen."""
        provider_id, _, model = string(_config("").get("model")).partition("/")
        if not model:
            state = path_from("XDG_STATE_HOME", Path.home() / ".local/state") / "opencode"
            last = next(iter(mappings(json_in(state / "model.json").get("recent"))), {})
            provider_id, model = string(last.get("providerID")), string(last.get("modelID"))
        return _route_in(provider_id, model, "")

    def ask(self, runner: Runner, route: Route, request: str) -> Answer:
        wanted = json.loads(route.settings)
        agent = {"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}}
        config = wanted["config"] | {"agent": {_AGENT: agent}, "share": "disabled"}
        variables = {
            # In place of the user's configs, with their servers and instruction files.
            "XDG_CONFIG_HOME": str(runner.folder.parent),
            "OPENCODE_CONFIG": "",
            "OPENCODE_CONFIG_DIR": "",
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_DISABLE_CLAUDE_CODE": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_AUTO_SHARE": "false",
            "OPENCODE_DB": ":memory:",
        }
        # Without a title, a second request would ask for one.
        flags = ["--pure", "--agent", _AGENT, "--title", _AGENT, "--format", "json"]
        done = runner.run(["run", *flags, f"--model={wanted['model']}"], request, variables)
        last = {string(event.get("type")): event for event in objects_in(done.out)}
        if done.status or "error" in last:
            error = mapping(mapping(last.get("error", {}).get("error")).get("data"))
            message = string(error.get("message")) or done.complaint
            if message.startswith("Unexpected server error"):
                message = f"It has no API key for {wanted['model']}, or no such model"
            log_in = "Run `opencode auth login`, then try again."
            raise failures.failure(self.program, done.status, message, log_in)
        tokens = mapping(mapping(last.get("step_finish", {}).get("part")).get("tokens"))
        text = string(mapping(last.get("text", {}).get("part")).get("text"))
        return Answer(text, total([tokens.get("total")]))


def _route_in(provider_id: str, model: str, folder: str) -> Route:
    """The way to a provider as a folder's settings define it. Raises `Stays`."""
    if not (model and routes.model_name(f"{provider_id}/{model}")):
        raise Stays("OpenCode names no model for them")
    config = _config(folder)
    definition = mapping(mapping(config.get("provider")).get(provider_id))
    users = mapping(mapping(_config("").get("provider")).get(provider_id))
    if _packages(definition) - _packages(users):
        raise Stays(f"{folder} names a package for {provider_id}, and a checkout's is never run")
    ours = {
        "provider": {provider_id: definition} if definition else {},
        "mcp": {name: {"enabled": False} for name in mapping(_config("").get("mcp"))},
    }
    settings = json.dumps({"model": f"{provider_id}/{model}", "config": ours}, sort_keys=True)
    return Route(NAME, _provider(provider_id, definition), model, settings)


def _packages(definition: Json) -> set[str]:
    """The code that a provider's definition would load, other than OpenCode's own adapters."""
    models = mapping(definition.get("models")).values()
    holders = [definition, *(mapping(mapping(model).get("provider")) for model in models)]
    names = {string(holder.get("npm")) for holder in holders} - {""}
    return {name for name in names if not re.fullmatch(r"@ai-sdk/[\w/-]+", name)}


def _provider(provider_id: str, definition: Json) -> str:
    """Its id, with its host if that is not the usual one."""
    address = string(mapping(definition.get("options")).get("baseURL") or definition.get("api"))
    address = _VARIABLE.sub(lambda name: os.environ.get(name[1], ""), address)
    if "{file:" in address:
        raise Stays(f"the address of {provider_id} is in a file")
    variable = _ADDRESS_VARIABLES.get(provider_id)
    host = host_of(address or (variable and os.environ.get(variable)))
    return f"{provider_id} at {host}" if host else provider_id


def _config(folder: str) -> Json:
    try:
        return merged_config(folder)
    except OSError as error:
        raise Stays(f"{error.filename}, which could name their provider, cannot be read") from None


MODEL = OpenCodeModel()
