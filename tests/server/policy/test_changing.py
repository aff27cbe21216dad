"""Each writer against each kind of learning, through the interfaces that users have."""

import json
import os
from contextlib import closing
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import get_args
from unittest.mock import patch

import pytest

from journal.facts.cycle import LearningRecorded
from journal.facts.learnings import (
    LearningForgotten,
    LearningMadePrivate,
    LearningMoved,
    LearningRemembered,
    LearningSetAside,
)
from journal.facts.rules import RuleAccepted
from projections.learnings.readings import Reading
from server.callers.identity import Identity
from server.learnings import changes
from server.learnings.learning import LEARN, Answered
from server.learnings.proposals import Proposal, Typed
from server.pipeline.call import Command, Decision
from server.policy import changing
from server.tools.revert import RESTORE_COMMAND, REVERT_COMMAND
from tests.support.agent import Agent
from tests.support.inline import run_inline
from tests.support.lessons import clone
from tests.support.repository import Repository
from tests.support.session import Session

# Y: it is withdrawn for everyone. h: only for the writer's own project. -: it stays.
TABLE = """
                      note  rule  pin  global  inherited  parents  private  teammates_rule
agent_supersedes       Y     -     -    -       h          -        -        -
agent_reflects         Y     -     -    -       h          -        -        -
agent_reverts          Y     -     -    -       h          -        -        -
agent_proposes         Y     -     -    -       h          -        -        -
shell_corrects         Y     -     -    -       h          -        -        -
shell_corrects_both    Y     -     -    -       -          -        -        -
shell_forgets          Y     -     -    -       h          -        -        -
shell_forgets_by_id    Y     -     -    -       Y          Y        -        -
shell_forgets_both     Y     -     -    -       -          -        -        -
learn_replaces         Y     Y     -    -       h          -        -        -
person_corrects        Y     Y     Y    Y       h          Y        -        Y
person_forgets         Y     Y     Y    Y       h          Y        -        Y
person_forgets_both    Y     Y     Y    Y       Y          Y        -        Y
person_reverts         Y     Y     Y    Y       h          Y        -        Y
"""
TARGETS, *ROWS = (line.split() for line in TABLE.strip().splitlines())
EXPECTED = {
    target: {row[0]: row[column] for row in ROWS} for column, target in enumerate(TARGETS, 1)
}


class World:
    """A checkout that is an heir and a submodule, with its owner and a teammate."""

    def __init__(self, folder):
        self.store, self._numbers = folder / "store", count()
        outer = Repository(folder / "outer", {"README": "outer"})
        self.repository = inner = Repository(folder / "outer/inner", {"README": "inner"})
        inner.git("remote", "add", "origin", "https://example.com/a/former")
        outer.git("submodule", "add", "https://example.com/a/former", "inner")
        self.here, self.outer = inner.path, outer.path
        self.former = str(clone(inner, folder / "former", origin="https://example.com/a/former"))
        self.owner, self.shell, self.teammate = (Agent(self.store) for _ in range(3))
        self.shell.client.agents_shell = True
        self.teammate.client.identity = Identity("ann")
        self._inherited = [self.add(self.owner, self.former) for _ in range(len(ROWS) + 4)]
        self.owner.cycle("journal_status", workspace_path=self.here)
        inner.git("remote", "set-url", "origin", "https://example.com/a/heir")
        self.owner.cycle("journal_status", workspace_path=self.here)

    def close(self):
        for client in (self.owner, self.shell, self.teammate):
            client.close()

    def text(self):
        return f"Use {sha256(bytes(next(self._numbers))).hexdigest()[:30]} here"

    def add(self, who, folder, **marks):
        added = who.command(changes.ADD, learning=self.text(), workspace_path=folder, **marks)
        return added.value["learning_id"]

    def make(self, target):
        """Returns the learning's id, and the client and the folder that it belongs to."""
        if target == "inherited":
            return self._inherited.pop(), self.owner, self.former
        who = self.teammate if target in ("private", "teammates_rule") else self.owner
        home = self.outer if target == "parents" else self.here
        marks = {
            "rule": target.endswith("rule"),
            "pin": target == "pin",
            "everywhere": target == "global",
            "private": target == "private",
        }
        id_ = self.add(who, home, **marks)
        if target == "teammates_rule":
            who.command(changes.SHARE, id=id_)
        return id_, who, home

    def shows(self, id_, who, folder):
        return id_ in [row["learning_id"] for row in who.search(id_, workspace_path=folder)]

    def outcome(self, writer, target):
        id_, who, home = self.make(target)
        assert self.shows(id_, who, home)
        was_seen_here = self.shows(id_, self.owner, self.here)
        getattr(self, writer)(id_)
        if not self.shows(id_, who, home):
            return "Y"
        return "h" if was_seen_here and not self.shows(id_, self.owner, self.here) else "-"

    def agent_supersedes(self, id_):
        self.owner.call("remember", **self._correcting(id_))

    def agent_reflects(self, id_):
        ticket = self.owner.start(workspace_path=self.here, agent=f"a{next(self._numbers)}")
        given = self._correcting(id_) | {"reasoning_ticket_id": ticket, "outcome": "success"}
        self.owner.call("log_reasoning_reflection", **given)

    def agent_reverts(self, id_):
        given = {"workspace_path": self.here, "reasoning_ticket_id": id_}
        self.owner.call("revert_reasoning_transaction", **given)

    def agent_proposes(self, id_):
        given = self._correcting(id_)
        self.owner.call("remember", **given, rule=True, quote=given["learning"])
        Session(self.store, at=self.here).hook("stop", typed=lambda: [given["learning"]])

    def _correcting(self, id_):
        return {"workspace_path": self.here, "learning": self.text(), "supersedes": [id_]}

    def learn_replaces(self, id_):
        text = self.text()
        said = [Typed(text, "session", "2999-01-01T00:00:00Z")]
        answered = Answered(Reading(), [Proposal(text, True, said, supersedes={id_: ""})])
        given = {"workspace_path": self.here, "run": "run", "asked": "model"}
        assert not self.owner.command(LEARN, answered, **given).failed

    def shell_corrects(self, id_, both=False):
        self._correct(self.shell, id_, both)

    def shell_corrects_both(self, id_):
        self._correct(self.shell, id_, both=True)

    def person_corrects(self, id_):
        self._correct(self.owner, id_, both=False)

    def _correct(self, who, id_, both):
        who.command(
            changes.CORRECT, id=id_, learning=self.text(), workspace_path=self.here, both=both
        )

    def shell_forgets(self, id_):
        self.shell.command(changes.FORGET, id=id_, workspace_path=self.here)

    def shell_forgets_by_id(self, id_):
        self.shell.command(changes.FORGET, id=id_)

    def shell_forgets_both(self, id_):
        self.shell.command(changes.FORGET, id=id_, workspace_path=self.here, both=True)

    def person_forgets(self, id_):
        self.owner.command(changes.FORGET, id=id_, workspace_path=self.here)

    def person_forgets_both(self, id_):
        self.owner.command(changes.FORGET, id=id_, workspace_path=self.here, both=True)

    def person_reverts(self, id_):
        self.owner.command(REVERT_COMMAND, reasoning_ticket_id=id_, workspace_path=self.here)


@pytest.fixture
def world(tmp_path):
    with closing(World(tmp_path)) as made:
        yield made


@pytest.mark.parametrize("target", TARGETS)
def test_each_writer_changes_what_the_table_says(world, target):
    outcomes = {writer: world.outcome(writer, target) for writer in EXPECTED[target]}
    assert outcomes == EXPECTED[target]


def code_of(answer):
    return answer.value["code"] if answer.failed else None


@pytest.mark.parametrize("mark", ["pin", "rule", "everywhere"])
def test_only_a_person_adds_a_pin_a_rule_or_a_global_learning(world, mark):
    given = {"learning": "Use tabs", "workspace_path": world.here, mark: True}
    assert code_of(world.shell.command(changes.ADD, **given)) == "owner_only"
    assert code_of(world.owner.command(changes.ADD, **given)) is None


def test_an_agent_does_not_bring_back_what_was_forgotten(world):
    for target in ("note", "inherited"):
        id_, _, _ = world.make(target)
        world.person_forgets(id_)
        given = {"reasoning_ticket_id": id_, "workspace_path": world.here}
        assert code_of(world.shell.command(RESTORE_COMMAND, **given)) == "owner_only"
        assert code_of(world.owner.command(RESTORE_COMMAND, **given)) is None
        assert world.shows(id_, world.owner, world.here)


def test_an_agent_does_not_revert_a_persons_correction(world):
    given = {"id": world.make("note")[0], "learning": "The right text"}
    id_ = world.owner.command(changes.CORRECT, **given).value["learning_id"]
    assert code_of(world.shell.command(REVERT_COMMAND, reasoning_ticket_id=id_)) == "owner_only"
    assert code_of(world.owner.command(REVERT_COMMAND, reasoning_ticket_id=id_)) is None


@pytest.mark.parametrize("step", ["revert its ticket", "restore", "restore a ticket", "supersede"])
def test_an_agent_does_not_hide_a_pin_by_a_roundabout_way(world, step):
    agent, here = world.owner, {"workspace_path": world.here}
    ticket = agent.start(**here)
    pin = agent.remember("Use tabs", **here)
    agent.reflect(ticket, None, **here)
    if step == "revert its ticket":
        other = ticket
    else:
        write = agent.learn if step == "restore a ticket" else agent.remember
        agent.revert(other := write("Use spaces", supersedes=[pin], **here), **here)
    agent.command(changes.PIN, id=pin)
    if step == "supersede":
        world.agent_supersedes(other)
    else:
        verb = step.split()[0]
        agent.refused(
            "owner_only", f"{verb}_reasoning_transaction", reasoning_ticket_id=other, **here
        )
    assert world.shows(pin, agent, world.here)


def test_an_agent_does_not_bring_back_a_pin_by_restoring_its_ticket(world):
    here = {"workspace_path": world.here}
    ticket = world.owner.start(**here)
    pin = world.owner.remember("Use tabs", **here)
    world.owner.reflect(ticket, None, **here)
    world.owner.command(changes.PIN, id=pin)
    given = here | {"reasoning_ticket_id": ticket}
    assert code_of(world.owner.command(REVERT_COMMAND, **given)) is None
    assert code_of(world.shell.command(RESTORE_COMMAND, **given)) == "owner_only"
    assert code_of(world.owner.command(RESTORE_COMMAND, **given)) is None
    assert world.shows(pin, world.owner, world.here)


@pytest.mark.parametrize("target", ["note", "rule", "pin", "inherited"])
def test_a_file_that_is_imported_again_changes_only_its_own_notes(world, target):
    def imported(folder, limit):
        path = Path(folder, "lessons.md")
        path.write_text(
            f"# Lessons\n\n- The zebra queue is retried {limit} times before it stops.\n"
        )
        return run_inline("import", path, "--workspace", folder, "--json", store=world.store).json

    def texts(folder):
        return world.owner.found("zebra", workspace_path=folder)

    home = world.former if target == "inherited" else world.here
    imported(home, 5)
    if target == "inherited":
        world.repository.git("remote", "set-url", "origin", "https://example.com/a/former")
        texts(world.here)
        world.repository.git("remote", "set-url", "origin", "https://example.com/a/second-heir")
    [row] = world.owner.search("zebra", workspace_path=world.here)
    if target in ("rule", "pin"):
        run_inline("learnings", target, row["learning_id"], store=world.store)
    with patch.dict(os.environ, {"CODEX_THREAD_ID": "1"}):
        report = imported(world.here, 7)
    assert ["7 times" in text for text in texts(world.here)] == [target in ("note", "inherited")]
    assert ["7 times" in text for text in texts(home)] == [target == "note"]
    assert ("a file cannot change" in json.dumps(report)) == (target in ("rule", "pin"))


FORBIDDEN = {
    "forget": lambda id_: LearningForgotten(id_),
    "reflect": lambda id_: LearningRecorded(supersedes=(id_,)),
    "accept a rule": lambda id_: RuleAccepted("new", (id_,)),
    "set aside": lambda id_: LearningSetAside(id_, project="any"),
    "make private": lambda id_: LearningMadePrivate(id_),
    "move": lambda id_: LearningMoved(id_, "global"),
}


def carelessly(world, role, fact):
    """Runs a command that asks the policy nothing. Returns the code of its refusal."""
    command = Command("careless", changes.Named, lambda *_: Decision([fact]), role=role)
    return code_of(world.owner.command(command, id="any"))


@pytest.mark.parametrize("change", FORBIDDEN)
def test_a_command_that_asks_nothing_is_held_to_the_policy_all_the_same(world, change):
    theirs = world.make("private")[0]
    assert carelessly(world, "person", FORBIDDEN[change](theirs)) == "not_yours"
    for role in set(get_args(changing.Role)) - {"sync"}:
        assert carelessly(world, role, FORBIDDEN[change](theirs)) is not None
    assert carelessly(world, "agent", LearningForgotten(world.make("note")[0])) is None


def test_nor_can_it_hide_a_pin_by_superseding_a_reverted_correction(world):
    pin = world.make("note")[0]
    correction = world.owner.remember("Wrong", supersedes=[pin], workspace_path=world.here)
    world.owner.revert(correction, workspace_path=world.here)
    world.owner.command(changes.PIN, id=pin)
    superseding = LearningRemembered("new", "any", supersedes=(correction,))
    assert carelessly(world, "agent", superseding) == "owner_only"
