"""How long an investigation waits, on a journal in which the first lesson reaches most tickets."""

import json
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import stores
from benchmarks.commands import seconds_for
from benchmarks.report import heading, ms, p50, row, times
from journal import reader
from journal.store import find_store
from server.clients import launch

_RUNS = 7
_CHAINS = (1500, 6000)


def investigations(folder: Path, count: int) -> None:
    store = stores.build(folder, stores.spreading, count // 10)
    log, where = find_store(store).log, ("--store", str(store))
    first, last = next(reader.events(log)).head.ticket, next(reader.newest_first(log)).head.ticket
    traced = subprocess.check_output(launch.command("impact", first, "--json", *where))
    reached = json.loads(traced)["total"]
    asked = {
        f"`journal why`, {count:,} events": ("why", last),
        f"`journal impact`, {count:,} events, {reached:,} tickets reached": ("impact", first),
    }
    start = p50([seconds_for("--help") for _ in range(_RUNS)])
    heading(f"Investigating (`journal --help`: {ms(start)})", "What", "p50", "To `--help`")
    for what, arguments in asked.items():
        took = p50([seconds_for(*arguments, *where) for _ in range(_RUNS)])
        row(what, ms(took), times(took / start))
    page = folder / "audit.html"
    small = stores.build(folder, stores.spreading, count // 100)
    seconds_for("audit", "--html", str(page), "--store", str(small))
    took = _opening_seconds(page)
    row(
        f"Opening the audit page in Chromium, {count // 10:,} events", ms(took), times(took / start)
    )
    _chains(folder)


def _chains(folder: Path) -> None:
    """Four times the chain should take four times as long at most."""
    took: dict[str, list[float]] = defaultdict(list)
    for length in _CHAINS:
        chain = stores.build(folder, stores.corrections, length)
        with tempfile.TemporaryDirectory() as scratch:
            where = ("--store", str(chain))
            seconds_for("sync", "add", scratch, "--workspace", stores.WORKSPACE, "--yes", *where)
            asked = {
                "Building the page": ("audit", "--html", f"{scratch}/audit.html"),
                "`sync --dry-run`": ("sync", "--dry-run"),
            }
            for what, arguments in asked.items():
                took[what].append(p50([seconds_for(*arguments, *where) for _ in range(3)]))
            seconds_for("sync", "remove", "--workspace", stores.WORKSPACE, *where)
    heading("A chain of corrections", "What", *(f"{length:,}" for length in _CHAINS), "Ratio")
    for what, (short, long) in took.items():
        row(what, ms(short), ms(long), times(long / short))


def _opening_seconds(page: Path) -> float:
    """Until the first ticket is listed."""
    took = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(_RUNS):
            with browser.new_page(offline=True) as tab:
                start = time.perf_counter()
                tab.goto(page.as_uri())
                tab.locator("#ticket-list li a").first.wait_for()
                took.append(time.perf_counter() - start)
    return p50(took)
