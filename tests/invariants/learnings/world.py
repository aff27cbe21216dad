"""Two users, a token and three projects, on real stores, beside the model of what they hold."""

from collections import defaultdict
from itertools import permutations

from tests.invariants.learnings.desk import FILE, Desk, TokenDesk
from tests.invariants.learnings.model import Model, Sight
from tests.invariants.learnings.texts import (
    BLOG,
    FORK,
    SHOP,
    TOKEN,
    Seat,
    markers_in,
    new_sentence,
)
from tests.support.repository import Repository

HOST = "example.com/acme"
USERS = ("ann", "bob")


class World:
    """With `url`, everyone writes to that log. Without, each user has a store, and they sync.

    Ann then also has a laptop, which must answer as her first machine does after each sync.
    """

    def __init__(self, folder, random, url=None):
        self.folder, self.random, self.url = folder, random, url
        self.model = Model(shared_log=bool(url))
        self.desks = []
        self.laptop = []
        """Its desks, the shop's first. Each has the seat of one on Ann's first machine."""
        self.feeds = folder / "feeds"
        self.own_feeds = folder / "own-feeds"

    def start(self):
        ann, bob = (self.seat(user, SHOP) for user in USERS)
        self.seat("ann", BLOG)
        token = Seat(TOKEN, SHOP, ann.seat.log)
        self.desks.append(TokenDesk(token, ann, f"{HOST}/{SHOP}", self.watch))
        if not self.url:
            self.laptop = [self._desk("laptop", "ann", project) for project in (SHOP, BLOG)]
            self._share(ann, self.laptop[0], bob)

    def _share(self, first, laptop, bob):
        """All three share the shop, and Ann's two machines share all that is hers."""
        self.feeds.mkdir()
        self.own_feeds.mkdir()
        for desk, other in permutations((first, laptop, bob), 2):
            key = other.command(Sight(), "sync", "key").out.split()[0]
            is_me = ["--me"] if desk.seat == other.seat else []
            desk.command(Sight(), "sync", "trust", other.home.parent.name, key, *is_me)
        for desk in (first, laptop, bob):
            desk.command(Sight(), "sync", "add", self.feeds, "--yes")
        for desk in (first, laptop):
            desk.command(Sight(), "sync", "add", self.own_feeds, "--mine", "--yes")

    def close(self):
        for desk in (*self.desks, *self.laptop):
            desk.close()

    def seat(self, user, project, *, remote=None):
        """Gives the user a checkout of the project."""
        self.desks.append(self._desk(user, user, project, remote))
        return self.desks[-1]

    def _desk(self, machine, user, project, remote=None):
        home = self.folder / machine / "home"
        home.mkdir(parents=True, exist_ok=True)
        files = {FILE: "total = 0\n", "README": remote or project}
        checkout = Repository(self.folder / machine / project, files)
        checkout.git("remote", "add", "origin", f"https://{HOST}/{remote or project}")
        seat = Seat(user, project, "shared" if self.url else user)
        store = self.url or self.folder / machine / "store"
        return Desk(seat, home, store, checkout.folder, self.watch)

    def split(self):
        """Ann gives a second clone of the shop another remote. On a shared log, Bob clones that."""
        heir = self.seat("ann", FORK, remote=SHOP)
        self.model.split(heir.seat.log)
        heir.tool(Sight(for_an_agent=True), "journal_status")
        Repository(heir.checkout).git("remote", "set-url", "origin", f"https://{HOST}/{FORK}")
        heir.tool(Sight(for_an_agent=True), "journal_status")
        if self.url:
            self.seat("bob", FORK)

    def clone_the_fork_on_the_laptop(self):
        self.laptop.append(self._desk("laptop", "ann", FORK))

    def syncing_desks(self):
        return [desk for desk in self.desks if desk.seat.project == SHOP and desk.has_a_terminal]

    def published(self, target):
        """The text of every feed in that folder."""
        return "".join(path.read_text("utf-8") for path in target.glob("*.jsonl"))

    def sentence(self, start="Keep"):
        return new_sentence(self.random, start)

    def watch(self, seat, sight, output, source):
        """The invariant: no output holds a text that its reader may not see."""
        by_marker = defaultdict(list)
        for text in self.model.texts:
            by_marker[text.marker].append(text)
        for marker in sorted(markers_in(output) & by_marker.keys()):
            texts = by_marker[marker]
            if not any(self.model.may_read(seat, sight, text) for text in texts):
                at = output.index(marker)
                around = output[max(0, at - 400) : at + 200]
                self.fail(f"{source} gave {seat} {texts[0]}", around)

    def fail(self, fault, detail=""):
        raise AssertionError(f"{fault}\n{detail}")
