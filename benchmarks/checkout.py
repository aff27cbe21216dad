"""What looking at a repository of 20,000 files adds to a call, and how long `blame` takes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks import stores
from benchmarks.commands import seconds_for
from benchmarks.corpus import Corpus
from benchmarks.histories import Agent, git
from benchmarks.report import heading, ms, p50, row, times
from journal.code import fingerprints
from journal.code.records import KEY, Code, FileChange
from journal.facts.cycle import TicketOpened, WorkRecorded
from journal.line import Draft, encode_body
from server.callers import workspace

_FILES, _FUNCTIONS = 20_000, 60
_ROUNDS = 15
_HOT_LINES = 2000


def _path(number: int) -> str:
    return f"package{number // 1000}/module{number // 20}/file_{number}.py"


def _large_repository(folder: Path) -> Path:
    """Files of 2.6 kB, twenty to a folder."""
    root = folder / "repository"
    if not root.exists():
        for number in range(_FILES):
            file = root / _path(number)
            file.parent.mkdir(parents=True, exist_ok=True)
            steps = (
                f"def step_{number}_{n}(value):\n    return value + {n}\n\n"
                for n in range(_FUNCTIONS)
            )
            file.write_text("".join(steps))
        time.sleep(1)  # Git reads again any file that is as new as its index.
        git(root, "init", "--quiet")
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message", "Start")
        git(root, "tag", "start")
    git(root, "reset", "--quiet", "--hard", "start")
    return root


def _round(agent: Agent, root: Path, n: int) -> Iterator[str]:
    """Yields a name after each call that is timed."""
    ticket = agent.open(f"Task {n}")
    yield "Opening a ticket"
    agent.call("search_learnings", query="sound")
    yield "A search whose learnings hold"
    agent.call("search_learnings", query="relocated")
    yield "A search that shows a renamed file"
    agent.call("search_learnings", query="vanished")
    yield "A search that shows a vanished function"
    with (root / _path(n)).open("a") as file:
        file.write(f"def added_{n}():\n    return step_{n}_1(2)\n")
    agent.close_ticket(ticket, f"It is valid to call step_{n}_1 from {_path(n)}")
    yield "Closing a ticket"
    agent.call("remember", learning=f"Mind step_{n}_2 in file_{n}.py")
    yield "`remember`, naming a function and its file"
    agent.call("remember", learning=f"Beware of step_{n + 500}_3")
    yield "`remember`, naming only a function"


def looks(folder: Path, count: int) -> None:
    root, plain = _large_repository(folder), folder / "no-repository"
    plain.mkdir(exist_ok=True)
    store = folder / f"looks-{time.time_ns()}"
    samples: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
    with closing(Agent(store, root)) as inside, closing(Agent(store, plain)) as outside:
        for agent in (inside, outside):
            agent.call("remember", learning=f"This is relocated: {_path(900)}")
            agent.call("remember", learning="This has vanished: step_901_0")
        git(root, "mv", _path(900), "moved.py")
        (root / _path(901)).write_text("pass\n")
        git(root, "commit", "--quiet", "--all", "--message", "Outdate two learnings")
        for number in range(_ROUNDS):
            for agent in (inside, outside):
                start = time.perf_counter()
                for what in _round(agent, root, number):
                    samples[what][agent.folder].append(time.perf_counter() - start)
                    start = time.perf_counter()
            git(root, "commit", "--quiet", "--all", "--message", "A task")
    columns = ("In the repository", "In a plain folder", "Added")
    heading(f"Looking at a repository of {_FILES:,} files, p50", "Call", *columns)
    for what, took in samples.items():
        row(what, ms(p50(took[root])), ms(p50(took[plain])), ms(p50(took[root]) - p50(took[plain])))


def _lines(number: int) -> list[bytes]:
    return [b"def task_%d(value):" % number, b"    return value * %d" % number]


def blames(folder: Path, count: int) -> None:
    """Each ticket changes three files. One in ten adds to the file that is asked about."""
    root, tickets = folder / "blamed", count // 10
    root.mkdir(exist_ok=True)
    hot = [line for number in range(0, tickets, 10) for line in _lines(number)][-_HOT_LINES:]
    (root / "hot.py").write_bytes(b"\n".join(hot))
    for words in (["init", "-q"], ["add", "--all"], ["commit", "-q", "--allow-empty", "-m", "All"]):
        git(root, *words)
    place = workspace.resolve(str(root))

    def working(corpus: Corpus, count: int) -> Iterator[Draft]:
        closings = 0
        for draft in stores.spreading(corpus, count):
            if draft.tool == "set_reasoning_budget":
                draft = replace(draft, facts=[TicketOpened(place.project, place.checkout)])
            elif draft.tool == "log_reasoning_reflection":
                own = fingerprints.pack(fingerprints.of_lines(_lines(closings)).values())
                more = fingerprints.pack(
                    fingerprints.of_lines(corpus.item().encode().split()).values()
                )
                first = FileChange("cold.py" if closings % 10 else "hot.py", lines=own)
                others = (FileChange(_path(closings + n), lines=more) for n in (0, 1))
                code = Code(at=1.0, changed=(first, *others))
                body = encode_body({"args": {"learning": corpus.item()}, KEY: code})
                draft = replace(draft, facts=[*draft.facts, WorkRecorded()], body=body)
                closings += 1
            yield draft

    where = ("--store", str(stores.build(folder, working, tickets)))
    asked = {
        "`journal blame FILE:LINE`": ("blame", "hot.py:3"),
        f"`journal blame FILE`, {len(hot):,} lines by {len(hot) // 2:,} tickets": (
            "blame",
            "hot.py",
        ),
        "`journal why --commit`, the same lines": (
            "why",
            "--commit",
            git(root, "rev-list", "--max-parents=0", "HEAD").strip(),
        ),
    }
    start = p50([seconds_for("--help") for _ in range(7)])
    heading(
        f"Blame at {count:,} events (`journal --help`: {ms(start)})", "What", "p50", "To `--help`"
    )
    with chdir(root):
        for what, arguments in asked.items():
            took = p50([seconds_for(*arguments, *where) for _ in range(7)])
            row(what, ms(took), times(took / start))
