"""Random calls, restarts, reverts and restores across all five systems, against a simple model."""

import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from random import Random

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
from projections.learnings import evidence
from server.commands import theories
from server.learnings import changes as owner
from server.tools.toolsets import TOOLS
from tests.support.agent import Agent
from tests.support.calls import PLAN, UUID, WORKSPACE, step
from tests.support.model import Lesson, Made, Model, Ticket

pick = st.integers(0, 30)
WORDS, VOTES = ["cache", "retry", "lock"], ["helped", "misled"]
VERBS = ["correct", "forget", "restore", "pin", "unpin"]
words = st.sampled_from(WORDS)
HERE = {"workspace_path": WORKSPACE}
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
        # Or few runs would get as far as a plan's steps.
        self.plan(1)
        self.submit(1, 0)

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

    def chosen(self, numbers):
        """Some lessons, and those of them that an agent may supersede."""
        lessons = self.model.lessons
        ids = [one_of(lessons, each) for each in numbers if lessons]
        kept = {each for each in ids if lessons[each].is_owners or self.model.hides_a_pin([each])}
        return ids, tuple(each for each in ids if each not in kept)

    @rule(
        number=pick,
        word=words | st.none(),
        outcome=st.sampled_from(["success", "failure", "abandoned"]),
        older=st.lists(pick, max_size=2),
        vote=st.sampled_from(VOTES),
    )
    def reflect(self, number, word, outcome, older, vote):
        model = self.model
        id_, named, allowed = self.under(number, thinking=outcome == "success")
        ticket = model.tickets[id_]
        asked, older = self.chosen(older if word else [])
        text = "changed my mind" if ticket.closed else word and f"lesson {word}"
        remembered = any(each.ticket == id_ for each in model.lessons.values())
        allowed = allowed and bool(text or remembered or outcome == "abandoned")
        seen = self.writer.search("lesson", **named)[:1] if allowed and ticket.researched else []
        voted = [row["learning_id"] for row in seen]
        given = {"outcome": outcome, "learning": text, "supersedes": asked, vote: voted}
        if self.attempt(allowed, "log_reasoning_reflection", **HERE, **named, **given):
            ticket.closed = True
            for lesson in map(model.lessons.get, voted):
                if lesson.ticket != id_:
                    model.votes[lesson.text, lesson.everywhere, id_] = vote
            if text:
                model.lessons[id_] = Lesson(text, id_, older)
            self.open(ticket.lane, word or "lock", True)

    @rule(number=pick | st.none(), word=words, older=st.lists(pick, max_size=2))
    def remember(self, number, word, older):
        asked, older = self.chosen(older)
        given = HERE | {"learning": f"lesson {word}", "supersedes": asked}
        if number is None:
            id_, reply = None, self.reader.ok("remember", **given)
        else:
            id_, named, allowed = self.under(number, thinking=False)
            reply = self.attempt(allowed, "remember", **given, **named)
        if reply:
            self.model.lessons[reply["learning_id"]] = Lesson(given["learning"], id_, older)

    @rule(word=words, pin=st.booleans(), everywhere=st.booleans())
    def add(self, word, pin, everywhere):
        given = {"learning": f"lesson {word}", "pin": pin, "everywhere": everywhere}
        id_ = self.writer.command(owner.ADD, **HERE, **given).value["learning_id"]
        # Words that are pinned again replace their earlier pin.
        said_before = tuple(
            older_id
            for older_id, older in self.model.learnings().items()
            if pin and older.pinned
            if (older.text, older.everywhere) == (given["learning"], everywhere)
        )
        self.model.lessons[id_] = Lesson(given["learning"], None, said_before, everywhere, pin)

    @precondition(lambda self: self.model.lessons)
    @rule(which=pick, verb=st.sampled_from(VERBS))
    def manage(self, which, verb):
        model = self.model
        id_ = one_of(model.lessons, which)
        lesson, live = model.lessons[id_], id_ in model.learnings()
        text = f"{lesson.text} fixed"
        given = {"learning": text} if verb == "correct" else {}
        answer = self.writer.command(getattr(owner, verb.upper()), id=id_, **given)
        marked = lesson.forgotten or lesson.reverted
        allowed = live or verb in ("forget", "unpin") or (verb == "restore" and marked)
        assert answer.failed != allowed, answer.text
        REACHED[verb, allowed] += 1
        if allowed and verb == "correct":
            newer = Lesson(text, None, (id_,), lesson.everywhere, lesson.pinned, corrects=True)
            model.lessons[answer.value["learning_id"]] = newer
        elif allowed and verb in ("pin", "unpin"):
            lesson.pinned = verb == "pin"
        elif allowed:
            lesson.forgotten = verb == "forget"
            lesson.reverted &= verb == "forget"

    @precondition(lambda self: self.model.lessons.keys() - self.model.tickets.keys())
    @rule(which=pick, back=st.booleans())
    def revert_one_learning(self, which, back):
        id_ = one_of([i for i in self.model.lessons if i not in self.model.tickets], which)
        lesson = self.model.lessons[id_]
        tool = f"{'restore' if back else 'revert'}_reasoning_transaction"
        allowed = not (lesson.is_owners or lesson.forgotten)
        allowed &= back or lesson.reverted or not lesson.corrects
        allowed &= not (back and lesson.reverted and self.model.hides_a_pin([id_]))
        # A call that would change nothing is not refused.
        allowed |= not (lesson.reverted or lesson.forgotten) if back else lesson.reverted
        if self.attempt(allowed, tool, **HERE, reasoning_ticket_id=id_):
            lesson.reverted = not back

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

    def holds_a_pin(self, ticket):
        return any(self.model.lessons[id_].ticket == ticket for id_ in self.model.pins())

    @rule(number=pick, lane_reused=st.booleans())
    def revert(self, number, lane_reused):
        id_ = one_of(self.model.tickets, number)
        given = HERE | {"reasoning_ticket_id": id_}
        if not self.attempt(not self.holds_a_pin(id_), "revert_reasoning_transaction", **given):
            return
        self.model.tickets[id_].reverted = True
        if lane_reused:
            self.open(self.model.tickets[id_].lane, "retry", True)

    @precondition(lambda self: any(each.reverted for each in self.model.tickets.values()))
    @rule(number=pick)
    def restore(self, number):
        id_ = one_of([i for i, each in self.model.tickets.items() if each.reverted], number)
        ticket = self.model.tickets[id_]
        allowed = ticket.closed or not self.model.holder(ticket.lane)
        back = [i for i, e in self.model.lessons.items() if e.ticket == id_ and not e.reverted]
        allowed = allowed and not self.model.hides_a_pin(back)
        allowed = allowed and not self.model.brings_back_a_pin(id_)
        given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": id_}
        if self.attempt(allowed, "restore_reasoning_transaction", **given):
            self.model.restore(id_)

    @rule(number=pick)
    def revert_then_restore_changes_no_answer(self, number):
        id_ = one_of(self.model.tickets, number)
        model = self.model
        # The revert could uncover a pin, which an agent may not hide again.
        pinned_below = any(e.pinned for i, e in model.lessons.items() if i not in model.pins())
        if not (model.tickets[id_].reverted or self.holds_a_pin(id_) or pinned_below):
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

        def ask(tool, **given):
            self.reader.client.first_seq = None  # Or its next reply would tell of a withdrawal.
            return self.reader.ok(tool, **given)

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
        live = model.learnings()
        written = Counter(each.text for each in live.values())
        assert {row["learning"] for row in said["learnings"]} == written.keys()
        assert self.reader.counts().get("learning", 0) == len(live)
        echoes = {each.id for each in evidence.live_echoes(self.reader.pipeline.recorder.current())}
        sources = {(e.text, e.ticket or id_) for id_, e in live.items() if id_ not in echoes}
        firsts = Counter(text for text, _ in sources)
        for row in said["learnings"]:
            assert row["times"] == max(1, firsts[row["learning"]])
            assert (row["helped"], row["misled"]) == model.record(row["learning_id"])
        pins = [row["learning_id"] for row in said["status"]["pinned_learnings"]]
        assert set(pins) <= model.pins()
        # Pins with one text are told once.
        assert sorted(live[id_].text for id_ in pins) == sorted(
            {live[i].text for i in model.pins()}
        )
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
    succeeded = {tool for tool, allowed in REACHED if allowed} & TOOLS.keys()
    assert len(succeeded) == 11, sorted(succeeded)
    assert any(not allowed for _, allowed in REACHED)


def test_learnings_agree_with_the_model_through_one_long_history(tmp_path):
    """The run above seldom piles these up, as it has five systems to choose from."""
    draw, machine = Random(1), Journal(tmp_path)

    def some():
        return draw.sample(range(6), draw.randrange(3))

    def number():
        return draw.randrange(12)

    acts = [
        lambda: machine.remember(draw.choice([None, number()]), draw.choice(WORDS), some()),
        lambda: machine.reflect(1, draw.choice(WORDS), "success", some(), draw.choice(VOTES)),
        lambda: machine.add(draw.choice(WORDS), draw.random() < 0.2, draw.random() < 0.2),
        *[lambda: machine.manage(number(), draw.choice(VERBS))] * 2,
        lambda: machine.revert_one_learning(number(), draw.random() < 0.4),
        lambda: machine.revert(number(), True),
        lambda: machine.revert_then_restore_changes_no_answer(number()),
    ]
    try:
        machine.begin()
        machine.add("lock", False, False)
        for _ in range(120):
            draw.choice(acts)()
            machine.the_answers_are_the_models()
        machine.restart_changes_no_answer(True)
    finally:
        machine.teardown()
    assert all(REACHED[verb, True] for verb in (*VERBS, "remember"))
    assert set(machine.model.votes.values()) == set(VOTES)
