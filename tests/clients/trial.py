"""One client's trial: what reaches the model, and when. Start it with `make clients`."""

import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import journal
from server.clients.dialect import dialect_of
from tests.clients import audit, daemon, instructions, learning, past, providers, rules, terminal
from tests.clients.programs import PROGRAMS, CodexWithItsDefaultModel, put_on_path
from tests.clients.stand_in import StandIn
from tests.support.agent import Agent
from tests.support.command import run_journal
from tests.support.repository import Repository

ON_FILE = "In billing/invoice.py amounts are whole cents, so never divide before rounding"
ON_ERROR = "EADDRINUSE from the migration runner means that a stray emulator holds port 5433"
ON_PROMPT = "The pgbouncer pool drops prepared statements in transaction mode"
RECENT = [
    f"{what} is reviewed by the {who} team"
    for what, who in [
        *[("Branding", "design"), ("Pricing", "sales"), ("Wording", "legal")],
        *[("Capacity", "platform"), ("Hiring", "people"), ("Onboarding", "support")],
    ]
]
REMINDER = "Still open in the reasoning journal"
MIGRATE = "echo 'Error: listen EADDRINUSE: migration runner cannot bind port 5433' >&2; exit 1\n"


class Trial:
    def __init__(self, program, model):
        self.program, self.model = program, model
        self.store, self.project = Path.home() / "store", Path.home() / "shop"
        self.invoice = self.project / "billing/invoice.py"
        self.passed = True
        self.prompts = []

    def prepare(self):
        Repository(self.project, {"billing/invoice.py": "TOTAL = 0\n", "migrate.sh": MIGRATE})
        with closing(Agent(self.store)) as agent:
            for text in (ON_FILE, ON_ERROR, ON_PROMPT, *RECENT):
                agent.remember(text, workspace_path=str(self.project))
        self.program.prepare(Path.home())
        past.work_before_set_up(self)
        run_journal("setup", self.program.name, "--hooks", store=self.store, cwd=self.project)

    def converse(self, prompt, *script, resume=False, folder=None):
        """The requests that the model got, and what the client printed."""
        folder = folder or self.project
        self.model.script, self.model.turns = list(script), []
        self.prompts.append(prompt)
        done = subprocess.run(
            self.program.command(self.model.url, prompt, resume=resume),
            env=os.environ | self.program.variables(self.model.url) | {"PWD": str(folder)},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        if done.returncode or self.model.script:
            sys.exit(f"{self.program.name} stopped early:\n{done.stdout}\n{done.stderr}")
        return self.model.turns, done.stdout + done.stderr

    def type_in(self, prompt, *script, folder=None, model=None, flags=()):
        """A new session at a terminal, with the settings that the user and the folder have."""
        model, folder = model or self.model, folder or self.project
        model.script, model.turns = list(script), []
        command = [*self.program.at_a_terminal(prompt, folder), *flags]
        terminal.run(command, {}, folder, lambda: not model.script)

    def check(self, claim, holds):
        print(f"{'ok' if holds else 'FAILED':7}{self.program.name:13}{claim}", flush=True)
        self.passed &= bool(holds)

    def arrives(self, claim, text, turns, at):
        """It is in no request before that one, and once in each from then on."""
        counts = [turn.count(text) for turn in turns]
        self.check(claim, len(turns) > at and counts == [0] * at + [1] * (len(turns) - at))

    def first_conversation(self):
        model = self.program
        task = {"workspace_path": str(self.project), "task_description": "Tidy up"}
        turns, printed = self.converse(
            "Why does pgbouncer lose my prepared statements?",
            model.read(self.invoice),
            model.call("set_reasoning_budget", **task, token_budget=500),
            model.run("sh migrate.sh"),
            model.read(self.invoice),
            model.run("sh migrate.sh"),
            "That is all.",
        )
        if not any(each.head.ticket for each in journal.read(self.store)):
            sys.exit(f"{model.name} opened no ticket:\n{printed}")
        self.arrives("the briefing", RECENT[-1], turns, 0)
        self.arrives("a prompt's learning", ON_PROMPT, turns, 0)
        self.arrives("a file's learning, once in two reads", ON_FILE, turns, 1)
        self.arrives("an error's learning, once in two failures", ON_ERROR, turns, 3)
        if dialect_of(model.name).reminds_at_stop:
            self.arrives("the reminder of an open ticket", REMINDER, turns, 6)
            self.check("the turn then ends", len(turns) == 7)
        else:
            self.check("an open ticket does not prolong the turn", len(turns) == 6)
        self.check("no hook is reported as an error", "hook-error" not in printed)
        self.check("no hook's timeout is warned of", "hook timeout" not in printed)

    def record(self):
        events = list(journal.read(self.store))
        ticket = [e.head.ticket for e in events if e.head.tool == "set_reasoning_budget"][-1]
        why = run_journal("why", ticket, "--full", store=self.store).out
        credited = all(text[:40] in why for text in (RECENT[-1], ON_PROMPT, ON_FILE, ON_ERROR))
        self.check("`why` credits all four to the ticket", credited and "inferred" not in why)
        stored = b"".join(event.line for event in events)
        private = (b"lose my", b"migrate.sh", b"cannot bind")
        self.check("no prompt, command or output is stored", not any(map(stored.count, private)))

    def resumed(self):
        turns, _ = self.converse("Go on", self.program.read(self.invoice), "Done.", resume=True)
        again = turns[-1].count(ON_FILE) > 1 or turns[-1].count(RECENT[-1]) > 1
        self.check("a resumed session is told nothing again", len(turns) == 2 and not again)
        if not dialect_of(self.program.name).reminds_at_stop:
            self.arrives("the reminder of an open ticket, with the next prompt", REMINDER, turns, 0)

    def compacted_and_delegated(self):
        model = self.program
        self.converse("/compact", resume=True)
        script = (model.read(self.invoice), model.delegate("Look around"), "Seen.", "Done.")
        turns, _ = self.converse("Go on", *script, resume=True)
        self.arrives("the briefing again after compaction", RECENT[-1], turns[:2], 0)
        self.arrives("a file's learning again after compaction", ON_FILE, turns[:2], 1)
        subagent = turns[2]
        self.check("a subagent's briefing", "Go on" not in subagent and RECENT[-1] in subagent)

    def read_in_a_workdir(self, how):
        """Codex's hook is not always told the folder in which a command ran."""
        read = self.program.read_in(self.invoice.parent, self.invoice.name)
        turns, _ = self.converse("Look", read, "Done.")
        self.arrives(f"a file's learning, read in a workdir {how}", ON_FILE, turns, 1)

    def with_entries_of(self, other, *flags):
        """Copilot CLI also runs the hooks that were set up for another client."""
        run_journal("setup", "copilot", "--remove", cwd=self.project)
        run_journal("setup", other, "--hooks", *flags, store=self.store, cwd=self.project)
        turns, _ = self.converse("Look", self.program.read(self.invoice), "Done.")
        self.arrives(f"the briefing, through {other}'s entries", RECENT[-1], turns, 0)
        self.arrives(f"a file's learning, through {other}'s entries", ON_FILE, turns, 1)


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The clients run only in a network with nothing but loopback. Use `make clients`.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with closing(StandIn()) as model:
        trial = Trial(PROGRAMS[sys.argv[1]], model)
        trial.prepare()
        trial.first_conversation()
        trial.record()
        trial.resumed()
        if hasattr(trial.program, "delegate"):
            trial.compacted_and_delegated()
        learning.read_transcript(trial)
        put_on_path(trial.program, model.url)
        learning.accept_a_rule(trial)
        learning.learn_a_rule(trial)
        if hasattr(trial.program, "use_in_one_project"):
            providers.keep_apart(trial)
        else:
            providers.stay_unless_named(trial)
        instructions.check_beliefs(trial)
        rules.all_arrive(trial)
        rules.reach_the_team(trial)
        rules.follow_the_user(trial, learning.RULE)
        if trial.program.name == "codex":
            daemon.keep_sessions_apart(trial, RECENT[-1])
            trial.read_in_a_workdir("by a call")
            trial.program = CodexWithItsDefaultModel()
            trial.read_in_a_workdir("by a script")
        audit.session_without_ticket(trial)
        past.import_it(trial)
        past.import_what_hooks_recorded(trial)
        if trial.program.name == "copilot":
            trial.with_entries_of("vscode")
            trial.with_entries_of("claude-code", "--project")
            run_journal("setup", "copilot", "--hooks", store=trial.store, cwd=trial.project)
        learning.ask_model(trial)  # Last, since it breaks the client's set-up.
    sys.exit(not trial.passed)


if __name__ == "__main__":
    main()
