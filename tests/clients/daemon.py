"""Codex at a terminal as people run it: with every session in one daemon."""

import json
import subprocess
from pathlib import Path

from tests.clients import terminal
from tests.support.command import run_journal
from tests.support.repository import Repository

NOTE = "The depot closes at noon on Fridays"


def _trust_hooks(trial):
    """As a person does in /hooks. The flag that skips it would also do without the daemon."""
    requests = [
        ("initialize", {"clientInfo": {"name": "trial", "version": "1"}}),
        ("hooks/list", {"cwds": [str(trial.project)]}),
    ]
    command = [*trial.program.start, "app-server"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as codex:
        for id_, (method, params) in enumerate(requests):
            request = {"id": id_, "method": method, "params": params}
            print(json.dumps(request), file=codex.stdin, flush=True)
            while (answer := json.loads(codex.stdout.readline())).get("id") != id_:
                pass
    return "".join(
        f'[hooks.state."{hook["key"]}"]\ntrusted_hash="{hook["currentHash"]}"\n'
        for hook in answer["result"]["data"][0]["hooks"]
    )


def keep_sessions_apart(trial, in_the_briefing):
    """One shell starts the daemon with its variables, and another repository's session follows."""
    program, model, config = trial.program, trial.model, Path.home() / ".codex/config.toml"
    other = Repository(Path.home() / "depot", {"README.md": "A depot\n"}).folder
    before = config.read_text()
    settings = before.replace("[mcp_servers.journal]", "[mcp_servers.journal]\nrequired=true")
    settings += f'\n[projects."{other}"]\ntrust_level="trusted"\n{_trust_hooks(trial)}'
    config.write_text(f'model="stand-in"\nsandbox_mode="danger-full-access"\n{settings}')

    def session(folder, variables, *script):
        model.script, model.turns = list(script), []
        return terminal.run([*program.start, "Hello"], variables, folder, lambda: not model.script)

    try:
        screen = session(other, {"REASONING_PROJECT": "depot", "REASONING_HOOKS": "off"}, "Hello.")
        trial.check("the user is told that the daemon's variables are ignored", "ignored" in screen)
        remember = program.call("remember", learning=NOTE, workspace_path=str(trial.project))
        session(trial.project, {}, remember, "Noted.")
        trial.check("another shell's switch turns no hook off", in_the_briefing in model.turns[0])
        listed = run_journal("learnings", store=trial.store, cwd=trial.project).out
        trial.check("another shell's project takes no learning", NOTE in listed)
    finally:
        subprocess.run([*program.start, "app-server", "daemon", "stop"], capture_output=True)
        config.write_text(before)
