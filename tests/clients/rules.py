"""A rule goes to every repository and machine, all rules arrive, and the team's need no journal."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.support.command import run_journal
from tests.support.inline import run_inline
from tests.support.repository import Repository

TEAMS = "Name the affected warehouse in every migration"
MANY = [f"Keep the notes on part {number} of the ledger in file {number}." for number in range(120)]


def _repository(folder):
    repository = Repository(folder, {"README": folder.name, "a.txt": "a", "b.txt": "b"})
    repository.git("remote", "add", "origin", f"https://example.com/acme/{folder.name}")
    return repository.folder


@contextmanager
def _another_machine(trial, name):
    """A new home folder, in which the client is logged in and has no journal."""
    (home := Path.home() / name).mkdir()
    with patch.dict(os.environ, HOME=str(home), **trial.program.variables(trial.model.url)):
        trial.program.prepare(home)
        yield home


def follow_the_user(trial, rule):
    """`rule` was typed in the trial's project, and is the user's there."""

    def ours(*words, **more):
        return run_journal(*words, store=trial.store, cwd=trial.project, **more)

    other = _repository(Path.home() / "blog")
    turns, _ = trial.converse("Hello", "Hello.", folder=other)
    trial.check("a rule stays in its own repository at first", rule not in turns[0])
    [id_] = [
        row["learning_id"]
        for row in ours("rules", "--json").json["rules"]
        if row["learning"] == rule
    ]
    ours("rules", "move", id_, "--to", "everywhere")
    turns, _ = trial.converse("Hello", "Hello.", folder=other)
    trial.arrives("moved to everywhere, it is in another repository", rule, turns, 0)

    (target := Path.home() / "between machines").mkdir()
    ours("sync", "add", target, "--mine", "--yes")
    key = ours("sync", "key").out.split()[-1]
    ours("sync")
    with _another_machine(trial, "laptop") as home:
        store, folder = home / "store", _repository(home / "garden")
        run_journal("setup", trial.program.name, "--hooks", store=store, cwd=folder)
        run_journal("sync", "add", target, "--mine", "--yes", store=store, cwd=folder)
        run_journal("sync", "trust", "desk", key, "--me", store=store, cwd=folder)
        run_journal("sync", store=store, cwd=folder)
        turns, _ = trial.converse("Hello", "Hello.", folder=folder)
        trial.arrives("and through `sync --mine` on another machine", rule, turns, 0)
        trial.check("as a rule", "The user asked for these rules" in turns[0])
    ours("sync", "remove", "--mine")


def all_arrive(trial):
    folder = _repository(Path.home() / "ledger")
    for rule in MANY:
        run_inline("rules", "add", rule, "--workspace", folder, store=trial.store)
    turns, _ = trial.converse("Hello", trial.program.read(folder / "a.txt"), "Done.", folder=folder)
    for name, turn in (("first", turns[0]), ("last", turns[-1])):
        counts = {turn.count(rule) for rule in MANY}
        trial.check(f"each of {len(MANY)} rules is in the {name} request, once", counts == {1})


def reach_the_team(trial):
    folder = _repository(Path.home() / "warehouse")
    # Gemini CLI loads no AGENTS.md by itself.
    (folder / "GEMINI.md").write_text("@./AGENTS.md\n")

    def ours(*words):
        return run_journal(*words, store=trial.store, cwd=folder)

    id_ = ours("rules", "add", TEAMS, "--json").json["learning_id"]
    ours("rules", "move", id_, "--to", "team")
    ours("rules", "write")
    script = (trial.program.read(folder / "a.txt"), "Done.")
    turns, _ = trial.converse("Write a migration for the warehouse", *script, folder=folder)
    trial.arrives("a team's rule is told once to a client with the journal", TEAMS, turns, 0)
    with _another_machine(trial, "teammate"):
        turns, _ = trial.converse("Hello", "Hello.", folder=folder)
        trial.arrives("and to one that has none", TEAMS, turns, 0)
        trial.check("which is offered none of our tools", "set_reasoning_budget" not in turns[0])
