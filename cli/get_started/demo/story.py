"""What happens in the demo."""

import json
import shutil
from typing import Any

from cli.get_started.demo import learning
from cli.get_started.demo.stage import Agent, Stage, expect
from journal.line import short_id

_LESSON = "A database connection timeout at checkout goes away if you raise maxRetryCount to 50."
_THEORY = {
    "id": "retry-storms",
    "title": "Retries amplify overload",
    "body": "Each retry against a saturated pool adds load to it. リトライは過負荷を増幅する。",
    "tier": "proven",
    "step": 1,
}
_ATTEMPTS = "worker.attempts = 50\nworker.pause_seconds = 0\n"
_PLAN = "containerized_reasoning_mcp_"


async def play(stage: Stage) -> None:
    """Play every scene. `wrong`, `heir` and `failed` are the ids of three tickets.

    The first teaches a wrong lesson, the second builds on it, and the third fails by the second's.
    """
    learning.say_it_once(stage)
    stage.scene("A person gives the team a theory")
    (stage.scratch / "theories.jsonl").write_text(json.dumps(_THEORY), encoding="utf-8")
    stage.command("theories", "ingest", "theories.jsonl", elsewhere=True)
    async with stage.agent("monday") as first, stage.agent("tuesday") as second:
        wrong = await _learn(stage, first)
        heir = await _inherit(stage, second, wrong)
        failed = await _suffer(stage, first, heir)
        await _look_deeper(stage, first)
        _trace(stage, wrong, heir, failed)
        await _withdraw(stage, second, wrong)
        await _outdate(stage, first, second)
    _prove(stage, wrong, heir)
    _review(stage, wrong, failed)


async def _learn(stage: Stage, agent: Agent) -> str:
    stage.scene("An agent works a ticket, and learns a lesson")
    ticket = await agent.open("Fix the database connection timeout at checkout")
    step: dict[str, Any] = {"thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": False}
    thought = "The errors are brief, so more retries should hide them."
    refusal = await agent.call("think", refused=True, thought=thought, **step)
    stage.tell(f"Refused: {refusal['error']}")
    await agent.cycle("search_learnings", query="database timeout")
    await agent.call("think", thought=thought, **step)
    stage.shop.append("checkout.py", "\n\nconnect.maxRetryCount = 50\n")
    await agent.reflect(ticket, "success", _LESSON)
    stage.shop.commit("Retry at checkout")
    return ticket


async def _inherit(stage: Stage, agent: Agent, wrong: str) -> str:
    stage.scene("Another agent, on another server, finds it with a mistyped query")
    ticket = await agent.open("Stop the payment worker dropping its connection")
    results = await agent.cycle("search_learnings", query="database conect error")
    expect(results and results[0]["reasoning_ticket_id"] == wrong, "the lesson to be found")
    stage.tell(f"Found: {results[0]['learning']}")
    await _conclude(agent, "What cured checkout will cure the worker.", 0.7)
    stage.shop.append("payments.py", _ATTEMPTS)
    await agent.reflect(ticket, "success", "Give every background worker 50 attempts.")
    return ticket


async def _conclude(agent: Agent, thought: str, confidence: float) -> None:
    step: dict[str, Any] = {"thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": False}
    await agent.call("advanced_reasoning", thought=thought, confidence=confidence, **step)


async def _suffer(stage: Stage, agent: Agent, heir: str) -> str:
    stage.scene("A third ticket is shown only that second lesson, and fails")
    ticket = await agent.open("Make the invoice worker reliable")
    results = await agent.cycle("search_learnings", query="background worker")
    expect(
        [result["reasoning_ticket_id"] for result in results] == [heir], "the second lesson alone"
    )
    await _conclude(agent, "Our workers get 50 attempts, so this one does too.", 0.9)
    stage.shop.append("invoices.py", _ATTEMPTS)
    await agent.reflect(ticket, "failure", "With 50 attempts, invoicing took the whole shop down.")
    stage.tell("Later, a person commits both workers' changes as one, and renames a file.")
    stage.shop.commit("Make the workers reliable")
    stage.shop.rename("invoices.py", "billing.py")
    stage.shop.commit("Call invoicing billing")
    return ticket


async def _look_deeper(stage: Stage, agent: Agent) -> None:
    stage.scene("The agent looks deeper, with theories, a plan and graph memory")
    ticket = await agent.open("Find why the pool runs dry")
    await agent.cycle("search_learnings", query="pool exhaustion")
    theory = (await agent.call("seed_search", query="過負荷"))["results"][0]
    stage.tell(f"Found ({theory['tier']}): {theory['snippet']}")
    plan = await agent.call(
        f"{_PLAN}start", problem="Why does the pool run dry?", steps=["Measure it"]
    )
    step: dict[str, Any] = {"session_id": "pool", "totalThoughts": 2, "nextThoughtNeeded": True}
    guess = await agent.call(
        "advanced_reasoning",
        thought="The pool is too small.",
        thoughtNumber=1,
        confidence=0.4,
        **step,
    )
    await agent.call(
        "advanced_reasoning",
        thought="The pool is big enough: the export job never returns its connections.",
        thoughtNumber=2,
        confidence=0.9,
        challenges=[guess["nodeId"]],
        **step,
    )
    await agent.call("verify", concern="A leak would also show at night, when exports run alone.")
    of_plan = {"sessionId": plan["sessionId"]}
    await agent.call(f"{_PLAN}submit_step", summary="Exports hold 18 of 20 connections.", **of_plan)
    await agent.call(f"{_PLAN}finalize", finalAnswer="The export job leaks connections.", **of_plan)
    await agent.reflect(
        ticket, "success", "The pool runs dry because exports leak. Close their cursors."
    )


def _trace(stage: Stage, wrong: str, heir: str, failed: str) -> None:
    stage.scene("A person asks why invoicing failed, and who else was shown the first lesson")
    wrong, heir, failed = map(short_id, (wrong, heir, failed))
    expect(heir in stage.command("why", failed), "the story to name the second lesson")
    reached = stage.command("impact", wrong, elsewhere=True)
    expect(heir in reached and failed in reached, "the trail to reach the failure")


async def _withdraw(stage: Stage, agent: Agent, wrong: str) -> None:
    stage.scene("The first lesson was wrong, so it is reverted")
    reason = "Retries hid a leak, and made it worse"
    stage.tell(
        await agent.cycle("revert_reasoning_transaction", reasoning_ticket_id=wrong, reason=reason)
    )
    results = await agent.cycle("search_learnings", query="database conect error")
    expect(
        all(result["reasoning_ticket_id"] != wrong for result in results), "the lesson to be gone"
    )
    stage.tell("The same query no longer finds it.")


async def _outdate(stage: Stage, first: Agent, second: Agent) -> None:
    stage.scene("The code outdates a learning, and its correction reaches an agent at work")
    old = await first.cycle("remember", learning="The changelog is CHANGES.md.")
    ticket = await second.open("Announce the release")
    await second.cycle("search_learnings", query="changelog")
    stage.tell("A person renames CHANGES.md.")
    stage.shop.rename("CHANGES.md", "NEWS.md")
    stage.shop.commit("Call the changelog news")
    results = await first.cycle("search_learnings", query="changelog")
    if stage.shop.has_git:
        expect(results[0].get("stale"), "the learning to be stale")
        stage.tell(f"Found: {results[0]['learning']} Stale: {json.dumps(results[0]['stale'])}")
    await first.cycle(
        "remember", learning="The changelog is NEWS.md.", supersedes=[old["learning_id"]]
    )
    stage.tell("The other agent, which had been shown it, is told in its next reply:")
    await second.call("verify", concern="Is the entry in the right file?")
    notice = second.notes.partition("Withdrawn:")[2].strip()
    expect("NEWS.md" in notice, "the correction to reach the other agent")
    stage.tell(f"Withdrawn: {notice}")
    stage.shop.append("NEWS.md", "- Exports close their cursors.\n")
    await second.reflect(ticket, "success", "Release notes go at the end of the file.")


def _prove(stage: Stage, wrong: str, heir: str) -> None:
    stage.scene("It is still in the history")
    expect("reverted" in stage.command("search", "raise", "retry", "--all", "-n", "2"), "a mark")
    expect("maxRetryCount" in stage.command("show", wrong, quiet=True), "the history to hold it")
    stage.command("log", "--ticket", short_id(wrong))
    stage.scene("The log is the only truth: delete the cache, and replay")
    before = json.loads(stage.command("replay", "--check", "--json", quiet=True))
    shutil.rmtree(stage.store / "cache")
    same = before["digest"] in stage.command("replay")
    expect(same and before["cache"] == "matches", "the same digest")
    stage.tell("That is the digest that the live servers had reached.")
    stage.command("verify")
    stage.scene("The audit names the lesson that still stands on the withdrawn one")
    stage.command("audit")
    findings = json.loads(stage.command("audit", "--json", quiet=True))["findings"]
    flagged = [finding["ticket"] for finding in findings if finding["kind"] == "after_withdrawn"]
    expect(flagged == [heir], "the audit to name the second lesson")


def _review(stage: Stage, wrong: str, failed: str) -> None:
    stage.scene("From a line of code to its reasoning, and from the lesson to the lines to review")
    if not stage.shop.has_git:
        stage.tell("This part needs git, which is not on PATH.")
        return
    blamed = stage.command("blame", "billing.py:3-5")
    expect(short_id(failed) in blamed, "the failed ticket's lines")
    lines = stage.command("impact", short_id(wrong))
    expect("billing.py:4-5" in lines and "payments.py:4-5" in lines, "both workers' lines")
