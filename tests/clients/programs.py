"""How to start each real client against the stand-in, and what its model calls its tools."""

import json
from pathlib import Path

from tests.clients.stand_in import Use

INSTALLED = Path(__file__).parents[2] / "build" / "clients"
PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
}
_MODULES = INSTALLED / "node_modules"
_KEY = "made-up"


class ClaudeCode:
    name = "claude-code"

    def variables(self, url):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_API_KEY": _KEY, "ANTHROPIC_BASE_URL": url, **quiet}

    def prepare(self, home):
        pass

    def command(self, url, prompt, *, resume):
        # The package's own launcher needs its install script, which npm does not run here.
        program = ["node", _MODULES / "@anthropic-ai/claude-code/cli-wrapper.cjs"]
        allowed = ["--allowedTools", "Read,Bash,Agent,mcp__journal"]
        shown = ["--output-format", "stream-json", "--verbose"]
        return [*program, "-p", prompt, *allowed, *shown, *["--continue"] * resume]

    def read(self, path):
        return Use("Read", {"file_path": str(path)})

    def run(self, command):
        return Use("Bash", {"command": command})

    def call(self, tool, **arguments):
        return Use(f"mcp__journal__{tool}", arguments)

    def delegate(self, task):
        how = {"subagent_type": "general-purpose", "run_in_background": False}
        return Use("Agent", {"description": task, "prompt": task, **how})


class Codex:
    name = "codex"

    def variables(self, url):
        return {"STAND_IN_KEY": _KEY}

    def prepare(self, home):
        pass

    def command(self, url, prompt, *, resume):
        provider = f'{{name="stand-in",base_url="{url}/v1",env_key="STAND_IN_KEY"}}'
        settings = (
            *('model="stand-in"', 'model_provider="local"', f"model_providers.local={provider}"),
            'sandbox_mode="danger-full-access"',
            # Or the script, which answers at once, may call a tool before the server is up.
            *("mcp_servers.journal.required=true", "mcp_servers.journal.startup_timeout_sec=60"),
        )
        flags = [word for each in settings for word in ("-c", each)]
        # A person trusts new hooks in /hooks, which a script cannot open.
        flags.append("--dangerously-bypass-hook-trust")
        return [_MODULES / ".bin/codex", "exec", *["resume", "--last"] * resume, *flags, prompt]

    def read(self, path):
        return self.run(f"sed -n '1,200p' {path}")

    def run(self, command):
        return Use("exec_command", {"cmd": command})

    def call(self, tool, **arguments):
        return Use(tool, arguments, "mcp__journal")


class Gemini:
    name = "gemini"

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
        return [_MODULES / ".bin/gemini", *flags, "-p", prompt]

    def read(self, path):
        return Use("read_file", {"file_path": str(path)})

    def run(self, command):
        return Use("run_shell_command", {"command": command})

    def call(self, tool, **arguments):
        return Use(f"mcp_journal_{tool}", arguments)


PROGRAMS = {each.name: each for each in (ClaudeCode(), Codex(), Gemini())}
