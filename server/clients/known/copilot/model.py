"""Copilot CLI, which uses GitHub's models unless the shell's variables name another provider."""

import json
import os
from pathlib import Path

from server.clients.asking import failures, routes
from server.clients.asking.model import Answer, Model, Runner, objects_in, total
from server.clients.asking.routes import Found, Route, Session, Stays, host_of, json_in
from server.clients.known.copilot import NAME
from server.clients.known.copilot.client import CUSTOM, GITHUB, home
from server.clients.loose_json import Json, mapping, string

_ADDRESS = "COPILOT_PROVIDER_BASE_URL"
# What its config.json says of the login. The last two hold a token where there is no keychain.
_LOGIN = ("loggedInUsers", "lastLoggedInUser", "copilotTokens", "authTokens")
_FLAGS = (
    *("--available-tools", "none", "--disable-builtin-mcps", "--no-custom-instructions"),
    *("--no-remote-export", "--output-format", "json"),
)


class CopilotModel(Model):
    program, oldest = "copilot", "1.0.81"

    def provider_in_hook(self, folder: str) -> str:
        """Which GitHub it is logged in to. It hides the variables of any other provider."""
        return _github()

    def route(self, session: Session) -> Found:
        if CUSTOM in session.providers:
            raise Stays("Copilot CLI does not record the address of a provider of your own")
        if host := host_of(os.environ.get(_ADDRESS)):
            raise Stays(f"{_ADDRESS} would send them to {host}")
        route = Route(NAME, _github(), routes.model_name(session.model))
        found = routes.by_settings(session, lambda folder: route)
        # An older release's transcript does not say whether its provider was GitHub at all.
        if not session.providers:
            routes.check_the_model(session, GITHUB)
        return Found(route, found.assumed or not session.providers, any_model=True)

    def usual_route(self) -> Route:
        return Route(NAME, host_of(os.environ.get(_ADDRESS)) or _github())

    def ask(self, runner: Runner, route: Route, request: str) -> Answer:
        """No flag keeps a session from being saved, so it gets a home that is thrown away.

        That also leaves out the user's hooks, servers, plugins and level of effort.
        """
        config = _config()
        login = {key: config[key] for key in _LOGIN if key in config}
        own_home = Path(runner.file("config.json", json.dumps(login))).parent
        usage_file = own_home / "usage.json"
        flags = [*_FLAGS, "--usage-output-file", str(usage_file)]
        if route.model:
            flags.append(f"--model={route.model}")
        variables = {"COPILOT_HOME": str(own_home), "COPILOT_PROVIDERS_CONFIG": ""}
        done = runner.run(flags, request, variables)
        last = {
            string(line.get("type")): mapping(line.get("data")) for line in objects_in(done.out)
        }
        if done.status or "session.error" in last:
            message = string(last.get("session.error", {}).get("message")) or done.complaint
            log_in = "Run `copilot login` or set its provider's key, then try again."
            raise failures.failure(self.program, done.status, message, log_in)
        text = string(last.get("assistant.message", {}).get("content"))
        return Answer(text, _tokens_in(usage_file))


def _github() -> str:
    named = os.environ.get("COPILOT_GH_HOST") or os.environ.get("GH_HOST")
    host = host_of(named or mapping(_config().get("lastLoggedInUser")).get("host"))
    return GITHUB if host in ("", "github.com") else f"{GITHUB} at {host}"


def _config() -> Json:
    return json_in(home() / "config.json")


def _tokens_in(usage_file: Path) -> int | None:
    printed = usage_file.read_text("utf-8", "replace") if usage_file.is_file() else ""
    models = mapping(next(objects_in(printed), {}).get("modelMetrics")).values()
    usages = [mapping(mapping(model).get("usage")) for model in models]
    return total(usage.get(kind) for usage in usages for kind in ("inputTokens", "outputTokens"))


MODEL = CopilotModel()
