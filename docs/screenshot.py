"""Makes the two pictures in docs/guide/: the audit page of an invented shop's repository.

python -m docs.screenshot [STORE]     # needs Chromium on the PATH; STORE keeps the journal
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from journal.location import VARIABLE
from server.clients import launch
from server.learnings.changes import ADD
from tests.support.agent import Agent
from tests.support.repository import Repository

_CHORES = {
    "Speed up the {} page": "The {} page ran one query a row. Batch them.",
    "Fix the flaky {} test": "The {} test depended on the time zone. Freeze the clock.",
    "Add an index for {} lookups": "Build the {} index concurrently, or writes block.",
    "Migrate {} to the new API": "The new API pages {} results by cursor, not offset.",
    "Translate {} emails": "Plural forms in {} emails need the locale's own rules.",
}
_AREAS = ("cart", "refund", "catalogue", "shipping", "coupon", "review", "wishlist", "stock")


class _InShop(Agent):
    def __init__(self, store, shop, clock):
        super().__init__(store, clock=clock)
        self.shop = shop

    def cycle(self, tool, /, **arguments):
        return self.ok(tool, **arguments | {"workspace_path": self.shop.path})


class _Weeks:
    def __init__(self, store, folder):
        self.shop = Repository(folder, {"README.md": "# Shop\n"})
        self.shop.git("remote", "add", "origin", "git@example.com:acme/shop.git")
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.dice = random.Random(4)
        self.agents = [_InShop(store, self.shop, self._tick) for _ in range(2)]
        for agent, name in zip(self.agents, ("editor", "terminal"), strict=True):
            agent.client.name = name
        self.chores = [(*chore, area) for chore in _CHORES.items() for area in _AREAS]
        self.dice.shuffle(self.chores)

    def _tick(self):
        self.now += timedelta(seconds=self.dice.randint(5, 50))
        return self.now

    def pass_by(self, count):
        for task, learning, area in (self.chores.pop() for _ in range(count)):
            self.now += timedelta(hours=self.dice.choice([1, 1, 2, 3, 14, 20, 40]))
            agent, confidence = self.dice.choice(self.agents), self.dice.randint(5, 19) / 20
            ticket = agent.open(task.format(area))
            if self.dice.random() < 0.2:
                agent.think("This looks simple.")
            agent.search(area)
            agent.reason(f"Start with the {area} module.", ticket, confidence=confidence)
            if self.dice.random() < 0.9:
                agent.ok("verify", concern="The staging data may be too small to show it.")
            held = self.dice.random() < confidence
            agent.reflect(ticket, learning.format(area), "success" if held else "failure")

    def mislead(self):
        """Returns the ticket to show."""
        first, second = self.agents
        self.pass_by(18)
        lesson = "Checkout's connection timeouts go away if you raise maxRetryCount to 50."
        wrong = first.learn(lesson, "Stop the connection timeouts at checkout")
        self.pass_by(16)
        heir = second.start("Stop payments dropping their connection")
        same = second.reason("These are the timeouts that checkout had.", confidence=0.7)["nodeId"]
        doubt = second.reason("The pool is at 20 of 20, so it may be a leak.", confidence=0.4)
        links = {"builds_on": [same], "challenges": [doubt["nodeId"]]}
        second.reason("Retrying cured checkout. Do that here.", confidence=0.9, **links)
        retries = "MAX_ATTEMPTS = 50\nretry = Retry(total=MAX_ATTEMPTS)\n"
        self.shop.commit({"workers/payments.py": retries, "config/workers.yml": "attempts: 50\n"})
        second.reflect(heir, "Give every background worker 50 attempts.", helped=[wrong])
        self.pass_by(2)
        task = "Stabilise the invoice worker"
        first.learn("Invoicing saturated the pool.", task, outcome="failure", misled=[heir])
        self.pass_by(1)
        second.learn("Exports leak cursors. Close them.", "Find why the pool was saturated")
        second.revert(wrong, reason="Retries hid a leak")
        self.pass_by(2)
        rule = "Run migrations with make migrate, never by hand."
        first.command(ADD, workspace_path=self.shop.path, learning=rule, pin=True)
        first.start("Close the cursors in exports")
        return heir


def main():
    with tempfile.TemporaryDirectory() as scratch:
        store, page = Path(scratch, "store"), Path(scratch, "audit.html")
        store = Path(sys.argv[1]) if sys.argv[1:] else store
        weeks = _Weeks(store, Path(scratch, "shop"))
        ticket = weeks.mislead()
        for agent in weeks.agents:
            agent.close()
        command = launch.command("audit", "--html", str(page))
        subprocess.run(
            command, check=True, capture_output=True, env=os.environ | {VARIABLE: str(store)}
        )
        text = page.read_text(encoding="utf-8")
        page.write_text(text.replace(os.path.realpath(store), "~/.reasoning_storage"), "utf-8")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            tab = browser.new_page(viewport={"width": 1400, "height": 1290})
            tab.goto(f"{page.as_uri()}#ticket/{ticket}")
            tab.screenshot(path=Path(__file__).parent / "guide/audit.png")
            tab.set_viewport_size({"width": 1400, "height": 900})
            tab.goto(f"{page.as_uri()}#learning/{ticket}")
            tab.screenshot(path=Path(__file__).parent / "guide/audit-learnings.png")


if __name__ == "__main__":
    main()
