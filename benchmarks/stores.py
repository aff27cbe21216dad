"""Large stores, written straight to the log as the events that the tools would have made."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from uuid import UUID

from msgspec.structs import replace

from benchmarks.corpus import Corpus
from journal.facts import Fact, cycle, graph, items, theories, think
from journal.line import START, Draft, encode_body, frame
from journal.store import find_store
from server.callers.workspace import as_text
from server.clients import launch

WORKSPACE = "/srv/bench"
_PLACE = as_text(WORKSPACE)
_TS = "2030-01-01T00:00:00.000000Z"
_THOUGHTS_A_SESSION = 20
Maker = Callable[[Corpus, int], Iterator[Draft]]


def _event(tool: str, facts: Sequence[Fact], ticket: str | None = None, **args: object) -> Draft:
    body = encode_body({"args": args, "project": WORKSPACE} if ticket else {"args": args})
    return Draft("0123456789abcdef", tool, "ok", body, facts, ticket)


def _id(prefix: str, number: int) -> str:
    return f"{prefix}_{1_893_456_000_000 + number}_{number * 2654435761 % 2**32:08x}"


def learnings(corpus: Corpus, count: int) -> Iterator[Draft]:
    """Each has its ticket too, which is an item of its own."""
    for _ in range(count):
        ticket = str(UUID(int=corpus.random.getrandbits(128), version=4))
        opened = cycle.TicketOpened(_PLACE.project, _PLACE.checkout, "", 1000)
        task = " ".join(corpus.words(6))
        yield _event("set_reasoning_budget", [opened], ticket, task_description=task)
        yield _event("search_learnings", [cycle.TicketResearched()], ticket, query=task)
        closed = [cycle.TicketClosed("success"), cycle.LearningRecorded()]
        yield _event("log_reasoning_reflection", closed, ticket, learning=corpus.item())


def nodes(corpus: Corpus, count: int) -> Iterator[Draft]:
    for number in range(count):
        step = number % _THOUGHTS_A_SESSION
        session, library = _id("session", number - step), graph.DEFAULT_LIBRARY
        id_ = _id("node", number)
        node = graph.ThoughtReasoned(id_, step + 1, 0.5, "medium", library=library, session=session)
        edge = graph.EdgeAdded(id_, _id("node", number - 1), "builds_on")
        facts = [node, edge] if step else [graph.SessionStarted(session, library), node]
        yield _event("advanced_reasoning", facts, thought=corpus.item())


def thoughts(corpus: Corpus, count: int) -> Iterator[Draft]:
    for number in range(count):
        fact = think.ThoughtRecorded(_id("thought", number), 1)
        yield _event("think", [fact], thought=corpus.item())


def documents(corpus: Corpus, count: int) -> Iterator[Draft]:
    for number in range(count):
        created = graph.DocumentCreated(f"document-{number}")
        yield _event("create_system_json", [created], description=corpus.item(), data={})


def knowledge(corpus: Corpus, count: int) -> Iterator[Draft]:
    for number in range(count):
        stored = theories.TheoryStored(f"theory-{number}", "hypothesis", number % 100)
        title = " ".join(corpus.words(4))
        yield _event("theories ingest", [stored], title=title, body=corpus.item())


def busy(corpus: Corpus, count: int) -> Iterator[Draft]:
    """Ten events for each learning: its cycle, and seven searches that showed earlier ones."""
    shown: list[items.Ref] = []
    seq = 0
    for draft in learnings(corpus, count):
        seq += 1
        yield draft
        if draft.tool == "log_reasoning_reflection" and draft.ticket:
            shown.append(items.Ref("learning", draft.ticket, seq))
            for _ in range(7):
                seq += 1
                fact = items.ItemsShown(corpus.random.choices(shown, k=3), seq - 1)
                yield _event("search_learnings", [fact], query="an earlier question")


def spreading(corpus: Corpus, count: int) -> Iterator[Draft]:
    """Ten events for each ticket, which is shown ten earlier learnings and thinks seven times."""
    learned: list[items.Ref] = []
    drafts = learnings(corpus, count)
    for number, (opened, searched, closed) in enumerate(zip(drafts, drafts, drafts, strict=True)):
        shown = items.ItemsShown(corpus.random.sample(learned, min(10, number)), 10 * number + 1)
        yield opened
        yield replace(searched, facts=[*searched.facts, shown])
        for step in range(7):
            fact = think.ThoughtRecorded(_id("thought", 7 * number + step), step + 1)
            yield _event("think", [fact], opened.ticket, thought=corpus.item())
        yield closed
        learned.append(items.Ref("learning", closed.ticket, 10 * number + 10))


def corrections(corpus: Corpus, count: int) -> Iterator[Draft]:
    """Each learning supersedes the one before it."""
    older: tuple[str, ...] = ()
    for draft in learnings(corpus, count):
        if draft.tool == "log_reasoning_reflection" and draft.ticket:
            facts = [draft.facts[0], cycle.LearningRecorded(supersedes=older)]
            draft, older = replace(draft, facts=facts), (draft.ticket,)
        yield draft


def write(folder: Path, maker: Maker, count: int) -> Path:
    """The log alone. One that an earlier run left in the folder is used as it is."""
    store = folder / f"{maker.__name__}-{count}"
    if not store.exists():
        log, tip = find_store(store.with_suffix(".draft")).log, START
        drafts = maker(Corpus(1), count)
        with log.locked(1):
            while batch := list(islice(drafts, 5000)):
                events, end = [], tip
                for draft in batch:
                    events += frame([draft], end, _TS)
                    end = events[-1].position
                tip = log.append(tip, events)[-1].position
        store.with_suffix(".draft").rename(store)
    return store


def build(folder: Path, maker: Maker, count: int) -> Path:
    """The log with its cache."""
    store = write(folder, maker, count)
    if not (store / "cache").exists():
        command = launch.command("replay", "--store", str(store))
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return store
