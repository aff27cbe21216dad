"""How to start each real client against the stand-in, and what its model calls its tools."""

import json
import os
import platform
import shlex
import sys
from pathlib import Path

from tests.clients.stand_in import Use

INSTALLED = Path(os.environ.get("CLIENTS_CACHE") or Path(__file__).parents[2] / "build/clients")
PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "@github/copilot": "1.0.102",
    "opencode-ai": "1.19.5",
}
_MODULES = INSTALLED / "node_modules"
_KEY = "made-up"
_CPU = "arm64" if platform.machine() == "aarch64" else "x64"


def put_on_path(program, url):
    """Sets the client up in this process's home and variables, as a user who is logged in has."""
    launcher = Path.home() / "bin" / program.called
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, program.start))} "$@"\n')
    launcher.chmod(0o755)
    os.environ["PATH"] = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(program.variables(url))
    program.choose_model(Path.home(), url)


def _change_json(file, **changes):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | changes))


def _marked(sign, text):
    return "\n".join(sign + line for line in text.splitlines())


class ClaudeCode:
    name, called = "claude-code", "claude"
    instructions = ".claude/CLAUDE.md"
    # The package's own launcher needs its install script, which npm does not run here.
    start = ("node", _MODULES / "@anthropic-ai/claude-code/cli-wrapper.cjs")

    def choose_model(self, home, url):
        _change_json(home / ".claude/settings.json", model="opus", effortLevel="high")

    def use_in_one_project(self, folder, url):
        """Returns the file that names that provider, and the flags that a session needs."""
        file = folder / ".claude/settings.local.json"
        _change_json(file, env={"ANTHROPIC_BASE_URL": url})
        return file, []

    def is_ordinary(self, request):
        return request["output_config"]["effort"] == "medium"

    def variables(self, url):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_API_KEY": _KEY, "ANTHROPIC_BASE_URL": url, **quiet}

    def prepare(self, home):
        pass

    def at_a_terminal(self, prompt, folder):
        """Answers the questions of a first start, as its user would have."""
        _change_json(
            Path.home() / ".claude.json",
            hasCompletedOnboarding=True,
            customApiKeyResponses={"approved": [_KEY]},
            projects={str(folder): {"hasTrustDialogAccepted": True}},
        )
        allowed = ["--permission-mode", "default", "--allowedTools", "mcp__journal"]
        return [*self.start, prompt, *allowed]

    def command(self, url, prompt, *, resume):
        allowed = ["--allowedTools", "Read,Edit,Write,Bash,Agent,mcp__journal"]
        shown = ["--output-format", "stream-json", "--verbose"]
        return [*self.start, "-p", prompt, *allowed, *shown, *["--continue"] * resume]

    def read(self, path):
        return Use("Read", {"file_path": str(path)})

    def edit(self, path, old, new):
        return Use("Edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def create(self, path, text):
        return Use("Write", {"file_path": str(path), "content": text})

    def run(self, command):
        return Use("Bash", {"command": command})

    def call(self, tool, **arguments):
        return Use(f"mcp__journal__{tool}", arguments)

    def delegate(self, task):
        how = {"subagent_type": "general-purpose", "run_in_background": False}
        return Use("Agent", {"description": task, "prompt": task, **how})


class Codex:
    name = called = "codex"
    instructions = ".codex/AGENTS.md"
    start = (_MODULES / ".bin/codex",)
    model = ('model="stand-in"',)

    def choose_model(self, home, url):
        """Names no model, so the default one is used, with the tools that it brings."""
        config = home / ".codex/config.toml"
        ours = f'model_provider="local"\nmodel_providers.local={self.provider(url)}\n'
        dearest = 'model_reasoning_effort="xhigh"\nservice_tier="fast"\n'
        config.write_text(ours + dearest + config.read_text())

    def use_in_one_project(self, folder, url):
        file = Path.home() / ".codex/work.config.toml"
        file.write_text(f'model_provider="work"\nmodel_providers.work={self.provider(url)}\n')
        return file, ["--profile", "work"]

    def is_ordinary(self, request):
        return request["reasoning"]["effort"] == "medium" and "service_tier" not in request

    def provider(self, url):
        return f'{{name="stand-in",base_url="{url}/v1",env_key="STAND_IN_KEY"}}'

    def variables(self, url):
        return {"STAND_IN_KEY": _KEY}

    def prepare(self, home):
        pass

    def command(self, url, prompt, *, resume):
        provider = ('model_provider="local"', f"model_providers.local={self.provider(url)}")
        flags = self._flags(*self.model, *provider)
        return [*self.start, "exec", *["resume", "--last"] * resume, *flags, prompt]

    def at_a_terminal(self, prompt, folder):
        config, trust = Path.home() / ".codex/config.toml", f'[projects."{folder}"]'
        if trust not in config.read_text():
            config.write_text(f'{config.read_text()}\n{trust}\ntrust_level="trusted"\n')
        return [*self.start, "--no-daemon", *self._flags(*self.model), prompt]

    def _flags(self, *more):
        settings = [*more, 'sandbox_mode="danger-full-access"']
        if (Path.home() / ".codex/hooks.json").exists():
            # Or the script, which answers at once, may call a tool before the server is up.
            server = "mcp_servers.journal"
            settings += [f"{server}.required=true", f"{server}.startup_timeout_sec=60"]
        flags = [word for each in settings for word in ("-c", each)]
        # A person trusts new hooks in /hooks, which a script cannot open.
        return [*flags, "--dangerously-bypass-hook-trust"]

    def read(self, path):
        return self.run(f"sed -n '1,200p' {path}")

    def read_in(self, folder, name):
        return Use("exec_command", {"cmd": f"cat {name}", "workdir": str(folder)})

    def run(self, command):
        return Use("exec_command", {"cmd": command})

    def call(self, tool, **arguments):
        return Use(tool, arguments, "mcp__journal")


class CodexWithItsDefaultModel(Codex):
    """Only a model that Codex knows gets the edit tool. Those call each tool from a script."""

    model = ()

    def read_in(self, folder, name):
        return self._scripted("exec_command", super().read_in(folder, name).arguments)

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}", "@@", _marked("-", old), _marked("+", new))

    def create(self, path, text):
        return self._patch(f"*** Add File: {path}", _marked("+", text))

    def _patch(self, *lines):
        patch = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        return self._scripted("apply_patch", patch)

    def run(self, command):
        return self._scripted("exec_command", {"cmd": command})

    def call(self, tool, **arguments):
        return self._scripted(f"mcp__journal__{tool}", arguments)

    def _scripted(self, tool, argument):
        return Use("exec", {"input": f"text(await tools.{tool}({json.dumps(argument)}));"})


class Gemini:
    name = called = "gemini"
    instructions = ".gemini/GEMINI.md"
    start = (_MODULES / ".bin/gemini",)

    def choose_model(self, home, url):
        """Names none, so one model would choose another. A project's `.env` can replace this."""
        address = "GOOGLE_GEMINI_BASE_URL"
        (home / ".gemini/.env").write_text(f"{address}={os.environ.pop(address)}\n")

    def use_in_one_project(self, folder, url):
        (file := folder / ".gemini/.env").parent.mkdir()
        file.write_text(f"GOOGLE_GEMINI_BASE_URL={url}\n")
        return file, []

    def is_ordinary(self, request):
        return "complexity" not in json.dumps(request).lower()  # The chooser's word.

    def variables(self, url):
        trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return {"GEMINI_API_KEY": _KEY, "GOOGLE_GEMINI_BASE_URL": url, **trust}

    def prepare(self, home):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(settings))

    def command(self, url, prompt, *, resume):
        flags = ["--yolo", "--model", "gemini-2.5-flash", *["--resume", "latest"] * resume]
        return [*self.start, *flags, "-p", prompt]

    def at_a_terminal(self, prompt, folder):
        return [*self.start, "--yolo", "--model", "gemini-2.5-flash", "-i", prompt]

    def read(self, path):
        return Use("read_file", {"file_path": str(path)})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change it"}
        return Use("replace", {"file_path": str(path), **change})

    def create(self, path, text):
        return Use("write_file", {"file_path": str(path), "content": text})

    def run(self, command):
        return Use("run_shell_command", {"command": command})

    def call(self, tool, **arguments):
        return Use(f"mcp_journal_{tool}", arguments)


class Copilot:
    name = called = "copilot"
    instructions = ".copilot/copilot-instructions.md"
    start = (_MODULES / ".bin/copilot",)

    def choose_model(self, home, url):
        _change_json(home / ".copilot/settings.json", effortLevel="xhigh")

    def with_own_provider(self, url):
        """Only a shell's variables can name one."""
        provider = {"TYPE": "anthropic", "BASE_URL": url, "API_KEY": _KEY}
        return {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}

    def is_ordinary(self, request):
        return "xhigh" not in json.dumps(request)

    def at_a_terminal(self, prompt, folder):
        return [*self.start, "-i", prompt, "--allow-all"]

    def variables(self, url):
        github = dict.fromkeys(("COPILOT_API_URL", "COPILOT_DEBUG_GITHUB_API_URL"), url)
        trust = {"COPILOT_ALLOW_ALL": "true"}  # Or it runs none of a project's hooks.
        model = {"COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "claude-sonnet-4.5"}
        return github | trust | model

    def prepare(self, home):
        """Logged in to the stand-in as its GitHub, on a machine with no keychain."""
        user = {"host": "https://github.com", "login": "pat"}
        tokens = {"https://github.com:pat": "gho_madeup"}
        login = {"loggedInUsers": [user], "lastLoggedInUser": user, "copilotTokens": tokens}
        _change_json(home / ".copilot/config.json", **login)

    def command(self, url, prompt, *, resume):
        return [*self.start, "-p", prompt, "--allow-all", *["--continue"] * resume]

    def read(self, path):
        return Use("view", {"path": str(path)})

    def edit(self, path, old, new):
        return Use("edit", {"path": str(path), "old_str": old, "new_str": new})

    def create(self, path, text):
        return Use("create", {"path": str(path), "file_text": text})

    def run(self, command):
        return Use("bash", {"command": command, "description": "A command"})

    def call(self, tool, **arguments):
        return Use(f"journal-{tool}", arguments)

    def delegate(self, task):
        how = {"name": "helper", "agent_type": "general-purpose"}
        return Use("task", {"description": task, "prompt": task, **how})


class OpenCode:
    name = called = "opencode"
    instructions = ".config/opencode/AGENTS.md"
    # The package's own launcher needs its install script.
    start = (_MODULES / f"opencode-linux-{_CPU}/bin/opencode",)
    _MODEL = "claude-sonnet-4-5"

    def choose_model(self, home, url):
        _change_json(home / ".config/opencode/opencode.json", agent={"build": {"variant": "max"}})

    def use_in_one_project(self, folder, url):
        file = folder / "opencode.json"
        _change_json(file, provider={"anthropic": {"options": {"baseURL": f"{url}/v1"}}})
        return file, []

    def is_ordinary(self, request):
        return "thinking" not in request

    def variables(self, url):
        # Before it loads any plugin, it tries for over a minute to install a package.
        offline = {"npm_config_offline": "true", "OPENCODE_DISABLE_MODELS_FETCH": "1"}
        return {"ANTHROPIC_API_KEY": _KEY, "STAND_IN": f"{url}/v1", **offline}

    def prepare(self, home):
        (home / ".config").mkdir(exist_ok=True)
        provider = {"anthropic": {"options": {"baseURL": "{env:STAND_IN}"}}}
        config = home / ".config/opencode/opencode.json"
        _change_json(config, model=f"anthropic/{self._MODEL}", provider=provider, autoupdate=False)

    def command(self, url, prompt, *, resume):
        if prompt == "/compact":
            return [
                sys.executable,
                "-m",
                "tests.clients.opencode_compact",
                *self.start,
                self._MODEL,
            ]
        return [*self.start, "run", *["--continue"] * resume, *prompt.split()]

    def at_a_terminal(self, prompt, folder):
        return [*self.start, str(folder), "--prompt", prompt]

    def read(self, path):
        return Use("read", {"filePath": str(path)})

    def edit(self, path, old, new):
        return Use("edit", {"filePath": str(path), "oldString": old, "newString": new})

    def create(self, path, text):
        return Use("write", {"filePath": str(path), "content": text})

    def run(self, command):
        return Use("bash", {"command": command, "description": "A command"})

    def call(self, tool, **arguments):
        return Use(f"journal_{tool}", arguments)

    def delegate(self, task):
        return Use("task", {"description": task, "prompt": task, "subagent_type": "general"})


PROGRAMS = {each.name: each for each in (ClaudeCode(), Codex(), Gemini(), Copilot(), OpenCode())}
