"""Random calls, restarts, reverts and restores across all five systems, against a simple model."""

import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import journal
from server.commands import theories
from tests.support.agent import Agent
from tests.support.calls import PLAN, UUID, WORKSPACE, step
from tests.support.model import Made, Model, Ticket

pick = st.integers(0, 30)
words = st.sampled_from(["cache", "retry", "lock"])
REACHED = Counter()


def one_of(things, number):
    things = list(things)
    return things[-1 - number % len(things)]


class Journal(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.store = Path(tempfile.mkdtemp(dir=parent))
        self.model = Model()
        self.writer, self.reader = self.connect(), self.connect()

    def connect(self):
        return Agent(self.store, clock=lambda: datetime(2030, 1, 1, tzinfo=UTC))

    def teardown(self):
        self.writer.close()
        self.reader.close()

    def attempt(self, allowed, tool, /, **arguments):
        """Calls the tool, which must succeed exactly when the model allows it."""
        before = self.writer.digest()
        answer = self.writer.call(tool, **arguments)
        assert answer.failed != bool(allowed), answer.text
        assert allowed or self.writer.digest() == before
        REACHED[tool, bool(allowed)] += 1
        return answer.value if allowed else None

    def under(self, number, *, thinking=True):
        """A ticket, mostly an open one; its argument; and whether work under it is allowed."""
        tickets = self.model.tickets
        usable = [i for i in tickets if tickets[i].is_open and tickets[i].researched]
        id_ = one_of(usable if usable and number % 3 else tickets, number // 3)
        allowed = tickets[id_].is_open and (tickets[id_].researched or not thinking)
        return id_, {"reasoning_ticket_id": id_}, allowed

    @initialize()
    def begin(self):
        self.open("a", "cache", True)
        self.open("b", "cache", True)

    @rule(lane=st.sampled_from("abc"), task=words, research=st.booleans())
    def open(self, lane, task, research):
        holder = self.model.holder(lane)
        allowed = holder is None or self.model.tickets[holder].task == task
        given = {"workspace_path": WORKSPACE, "task_description": task, "agent": lane}
        if reply := self.attempt(allowed, "set_reasoning_budget", token_budget=50, **given):
            id_ = UUID.search(reply)[0]
            assert holder in (None, id_)
            ticket = self.model.tickets.setdefault(id_, Ticket(lane, task))
            if research:
                self.writer.search(task, reasoning_ticket_id=id_)
                ticket.researched = True

    @rule(number=pick, word=words, success=st.booleans(), older=st.lists(pick, max_size=2))
    def reflect(self, number, word, success, older):
        id_, named, allowed = self.under(number, thinking=success)
        ticket = self.model.tickets[id_]
        learned = [i for i, each in self.model.tickets.items() if each.learning]
        older = tuple(one_of(learned, each) for each in older if learned)
        text = "changed my mind" if ticket.learning else f"lesson {word}"
        given = {
            "outcome": "success" if success else "failure",
            "learning": text,
            "supersedes": list(older),
        }
        if self.attempt(
            allowed, "log_reasoning_reflection", workspace_path=WORKSPACE, **named, **given
        ):
            ticket.learning, ticket.supersedes = text, older
            self.open(ticket.lane, word, True)

    @rule(number=pick)
    def think(self, number):
        id_, named, allowed = self.under(number)
        if self.attempt(allowed, "think", **step(**named)):
            self.model.thoughts.append(Made(id_, "thought"))

    @rule(number=pick, session=st.sampled_from("xy"), word=words, doubted=st.sets(pick, max_size=2))
    def reason(self, number, session, word, doubted):
        model = self.model
        id_, named, allowed = self.under(number)
        ids = {one_of(model.nodes, each).name for each in doubted if model.nodes}
        given = step(f"idea {word}", session_id=session, challenges=sorted(ids), **named)
        if reply := self.attempt(allowed, "advanced_reasoning", **given):
            model.edges += [
                (reply["nodeId"], n.name) for n in model.live(model.nodes) if n.name in ids
            ]
            model.nodes.append(Made(id_, reply["nodeId"], session))
            model.sessions.setdefault(session, Made(id_, session))
            assert reply["memoryStats"] == model.stats()

    @rule(number=pick, name=words)
    def document(self, number, name):
        id_, named, allowed = self.under(number, thinking=False)
        free = all(each.name != name for each in self.model.live(self.model.documents))
        given = {"name": name, "domain": "", "description": id_, "data": {}}
        if self.attempt(allowed and free, "create_system_json", **given, **named):
            self.model.documents.append(Made(id_, name))

    @rule(number=pick)
    def plan(self, number):
        id_, named, allowed = self.under(number)
        if reply := self.attempt(allowed, f"{PLAN}start", problem="p", steps=["1", "2"], **named):
            self.model.plans.append(Made(id_, reply["sessionId"], 0))

    @precondition(lambda self: self.model.plans)
    @rule(number=pick, which=pick)
    def submit(self, number, which):
        _, named, allowed = self.under(number)
        plan = one_of(self.model.plans, which)
        allowed = allowed and self.model.live([plan]) and plan.value < 2
        if self.attempt(allowed, f"{PLAN}submit_step", sessionId=plan.name, summary="s", **named):
            plan.value += 1

    @rule(number=pick, tier=st.sampled_from(["proven", "speculative"]))
    def propose(self, number, tier):
        id_, named, allowed = self.under(number, thinking=False)
        if reply := self.attempt(
            allowed, "seed_propose", title="t", body="claim", tier=tier, **named
        ):
            self.model.proposals.append(Made(id_, reply["proposal_id"], tier))

    @precondition(lambda self: self.model.proposals)
    @rule(which=pick)
    def approve(self, which):
        proposal = one_of(self.model.proposals, which)
        answer = self.writer.command(theories.APPROVE, proposal_id=proposal.name)
        assert answer.failed != bool(self.model.live([proposal]))
        if not answer.failed:
            self.model.proposals.remove(proposal)
            self.model.theories[answer.value["theory_id"]] = proposal.value

    @rule(number=pick, lane_reused=st.booleans())
    def revert(self, number, lane_reused):
        id_ = one_of(self.model.tickets, number)
        self.writer.revert(id_)
        self.model.tickets[id_].reverted = True
        if lane_reused:
            self.open(self.model.tickets[id_].lane, "retry", True)

    @precondition(lambda self: any(each.reverted for each in self.model.tickets.values()))
    @rule(number=pick)
    def restore(self, number):
        id_ = one_of([i for i, each in self.model.tickets.items() if each.reverted], number)
        ticket = self.model.tickets[id_]
        allowed = ticket.learning or not self.model.holder(ticket.lane)
        given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": id_}
        if self.attempt(allowed, "restore_reasoning_transaction", **given):
            self.model.restore(id_)

    @rule(number=pick)
    def revert_then_restore_changes_no_answer(self, number):
        id_ = one_of(self.model.tickets, number)
        if not self.model.tickets[id_].reverted:
            before = self.answers(), self.writer.digest()
            self.writer.revert(id_)
            self.writer.restore(id_)
            assert (self.answers(), self.writer.digest()) == before

    @rule(cache_deleted=st.booleans())
    def restart_changes_no_answer(self, cache_deleted):
        before = self.answers(), self.writer.digest()
        self.teardown()
        if cache_deleted:
            shutil.rmtree(self.store / "cache")
        self.writer, self.reader = self.connect(), self.connect()
        assert (self.answers(), self.writer.digest()) == before
        assert journal.verify(self.store).ok

    def answers(self):
        """From a client with no ticket, in a checkout with none, so that asking changes nothing."""
        ask = self.reader.ok
        elsewhere = {"workspace_path": "/srv/elsewhere", "scope": "all", "limit": 99}
        return {
            "learnings": ask("search_learnings", query="lesosn cache", **elsewhere),
            "status": ask("journal_status", workspace_path=WORKSPACE),
            "memory": ask("query_reasoning_memory", query="idea lock", session_id="x", limit=99),
            "libraries": ask("list_memory_libraries"),
            "documents": ask("list_system_json"),
            "theories": ask("seed_search", query="claim", limit=99),
            "plans": [
                self.reader.call(f"{PLAN}get_state", sessionId=p.name).value
                for p in self.model.plans
            ],
        }

    @invariant()
    def the_answers_are_the_models(self):
        model, said = self.model, self.answers()
        assert {e["learning"]: e["times"] for e in said["learnings"]} == Counter(model.learnings())
        open_ids = {each["reasoning_ticket_id"] for each in said["status"]["open_tickets"]}
        assert open_ids == {id_ for id_, each in model.tickets.items() if each.is_open}
        nodes = {each.name for each in model.live(model.nodes)}
        assert said["memory"]["memoryStats"] == model.stats()
        assert {m["id"]: set(m["challenged_by"]) for m in said["memory"]["relatedMemories"]} == {
            node: {a for a, b in model.edges if b == node and a in nodes} for node in nodes
        }
        documents = {each.name: each.ticket for each in model.live(model.documents)}
        assert {e["name"]: e["description"] for e in said["documents"]["files"]} == documents
        assert said["documents"]["totalFiles"] == len(documents)
        assert {e["id"]: e["tier"] for e in said["theories"]["results"]} == model.theories
        for plan, reply in zip(model.plans, said["plans"], strict=True):
            done = (
                [each["status"] for each in reply["steps"]].count("done")
                if "steps" in reply
                else None
            )
            assert done == (plan.value if model.live([plan]) else None)
        assert self.reader.counts().get("thought", 0) == len(model.live(model.thoughts))


def test_the_journal_agrees_with_the_model(tmp_path):
    chosen = settings(max_examples=20, stateful_step_count=50)
    run_state_machine_as_test(lambda: Journal(tmp_path), settings=chosen)
    # A run in which the calls never got through, or never met a rule, would prove nothing.
    assert len({tool for tool, allowed in REACHED if allowed}) == 9
    assert any(not allowed for _, allowed in REACHED)
