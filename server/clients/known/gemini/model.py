"""Gemini CLI, whose provider is set by variables: the shell's, or those of the nearest `.env`."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from server.clients.asking import failures, routes
from server.clients.asking.model import SYSTEM_PROMPT, Answer, Model, Runner, objects_in, total
from server.clients.asking.routes import Found, Route, Session, Stays, host_of, is_on, json_in
from server.clients.known.gemini import NAME
from server.clients.known.gemini.client import home, trusts
from server.clients.loose_json import Json, mapping, string

_PROGRAM = "gemini"
_GOOGLE = "Google"
_ORDINARY_MODEL = "flash"
"""With no model named, each request would first go to one that chooses."""
# A project's other variables, such as GEMINI_SANDBOX, could run its code.
_OF_THE_PROVIDER = re.compile(
    r"GEMINI_(?:API_KEY\w*|CLI_CUSTOM_HEADERS|CLI_USE_COMPUTE_ADC)|CODE_ASSIST_ENDPOINT"
    r"|GOOGLE_(?:API_KEY|GENAI_\w+|CLOUD_\w+|\w+_BASE_URL|APPLICATION_CREDENTIALS)"
    r"|(?i:https?_proxy|no_proxy)"
)
_SETTINGS = {
    "context": {"fileName": "NO-CONTEXT.md", "includeDirectoryTree": False},
    "hooksConfig": {"enabled": False},
    "ide": {"enabled": False},
    "skills": {"enabled": False},
    "tools": {"core": [], "sandbox": False, "discoveryCommand": ""},
}
_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class GeminiModel(Model):
    program, oldest = _PROGRAM, "0.45.2"

    def provider_in_hook(self, folder: str) -> str:
        """A hook inherits the session's variables, with those of its `.env`."""
        return _provider(os.environ, _way_to_sign_in(folder))

    def route(self, session: Session) -> Found:
        found = routes.by_settings(session, partial(_route_in, session))
        if found.assumed and not trusts(Path(session.folder or session.checkout)):
            # It ignores such a folder's settings, unless an editor has vouched for it.
            routes.the_only_provider([found.route, _route_in(session, "")])
        is_google = found.route.provider == _GOOGLE
        if is_google and found.assumed:
            routes.check_the_model(session, _GOOGLE, "claude", "gpt")
        return found._replace(any_model=is_google)

    def added_file(self) -> Path | None:
        """No setting keeps this file out."""
        file = home() / "GEMINI.md"
        return file if file.is_file() and file.stat().st_size else None

    def ask(self, runner: Runner, route: Route, request: str) -> Answer:
        wanted = json.loads(route.settings)
        sign_in = {"security": {"auth": {"selectedType": wanted["auth"]}}} if wanted["auth"] else {}
        (runner.folder / ".gemini").mkdir()
        (runner.folder / ".gemini/settings.json").write_text(json.dumps(_SETTINGS | sign_in))
        # It loads only the nearest `.env`, and any other could name another provider.
        (runner.folder / ".gemini/.env").touch()
        flags = ["--policy", runner.file("policy.toml", _POLICY), "--extensions", "none"]
        flags += ["--allowed-mcp-server-names", "none", "--output-format", "json"]
        flags += ["--model", route.model]
        variables = wanted["env"] | {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SYSTEM_MD": runner.file("system.md", SYSTEM_PROMPT),
            "NO_BROWSER": "true",
            # It writes a failed request to a report in the temporary folder.
            **dict.fromkeys(("TMPDIR", "TEMP"), str(runner.folder.parent)),
        }
        try:
            # `@name` would bring in a file, so a look-alike stands in for the sign.
            done = runner.run(flags, request.replace("@", "﹫"), variables)
        finally:
            _delete_our_sessions(runner.folder)
        printed = objects_in(f"{done.out}\n{done.error}")
        result = next((line for line in printed if line.keys() & {"response", "error"}), {})
        if done.status or "response" not in result or result.get("error"):
            message = string(mapping(result.get("error")).get("message")) or done.complaint
            log_in = "Run `gemini` and choose how to sign in, then try again."
            raise failures.failure(_PROGRAM, done.status, message, log_in)
        models = mapping(mapping(result.get("stats")).get("models")).values()
        tokens = total(mapping(mapping(model).get("tokens")).get("total") for model in models)
        return Answer(string(result["response"]).replace("﹫", "@"), tokens)


def _delete_our_sessions(folder: Path) -> None:
    """It has no flag to save nothing. This also deletes the session of a run that was killed."""
    for marker in list(home().glob(f"*/{folder.name}*/.project_root")):
        with suppress(OSError, ValueError):
            project = Path(marker.read_text("utf-8").strip())
            is_ours = project.name == folder.name and project.parent.name.startswith("journal-")
            if is_ours and (not project.exists() or folder.samefile(project)):
                shutil.rmtree(marker.parent)


def _provider(variables: Mapping[str, str], auth: str) -> str:
    if auth == "vertex-ai" or (not auth and is_on(variables, "GOOGLE_GENAI_USE_VERTEXAI")):
        return host_of(variables.get("GOOGLE_VERTEX_BASE_URL")) or "Google Vertex AI"
    with_an_account = auth in ("oauth-personal", "compute-default-credentials")
    if with_an_account or (not auth and is_on(variables, "GOOGLE_GENAI_USE_GCA")):
        return host_of(variables.get("CODE_ASSIST_ENDPOINT")) or _GOOGLE
    return host_of(variables.get("GOOGLE_GEMINI_BASE_URL")) or _GOOGLE


def _route_in(session: Session, folder: str) -> Route:
    auth = _way_to_sign_in(folder)
    variables = {name: text for name, text in _env_file(folder).items() if name not in os.environ}
    provider = _provider({**variables, **os.environ}, auth)
    settings = json.dumps({"auth": auth, "env": variables}, sort_keys=True)
    return Route(NAME, provider, routes.model_name(session.model, _ORDINARY_MODEL), settings)


def _way_to_sign_in(folder: str) -> str:
    places = [Path(folder, ".gemini"), home()] if folder else [home()]
    chosen = (mapping(_security(place).get("auth")).get("selectedType") for place in places)
    return next(filter(None, map(string, chosen)), "")


def _security(settings_folder: Path) -> Json:
    return mapping(json_in(settings_folder / "settings.json").get("security"))


def _env_file(folder: str) -> dict[str, str]:
    """What the `.env` that Gemini CLI would load in a folder says of the provider."""
    from dotenv import dotenv_values  # A hook has no need of it.

    above = [Path(folder), *Path(folder).parents] if folder else []
    places = [*above, home().parent]
    files = (place / name for place in places for name in (".gemini/.env", ".env"))
    file = next(filter(Path.is_file, files), None)
    try:
        values = dotenv_values(file, interpolate=False, encoding="utf-8-sig") if file else {}
    except (OSError, ValueError):
        raise Stays(f"{file}, which could name their provider, cannot be read") from None
    return {
        name: text for name, text in values.items() if text and _OF_THE_PROVIDER.fullmatch(name)
    }


MODEL = GeminiModel()
