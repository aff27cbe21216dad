"""What should show, worked out in the plainest way: keep everything, filter on each question."""

from dataclasses import dataclass, field


@dataclass
class Ticket:
    lane: str
    task: str
    researched: bool = False
    closed: bool = False
    reverted: bool = False

    @property
    def is_open(self):
        return not (self.closed or self.reverted)


@dataclass
class Lesson:
    text: str
    ticket: str | None = None
    supersedes: tuple = ()
    everywhere: bool = False
    pinned: bool = False
    forgotten: bool = False
    corrects: bool = False
    """A person's correction, which an agent may not revert."""
    reverted: bool = False

    @property
    def is_owners(self):
        return self.pinned or self.everywhere


@dataclass
class Made:
    """Anything made under a ticket, or under none."""

    ticket: str | None
    name: str
    value: object = None
    displaced: bool = False


@dataclass
class Model:
    tickets: dict = field(default_factory=dict)
    lessons: dict = field(default_factory=dict)
    votes: dict = field(default_factory=dict)
    """By the lesson's text, whether it is global, and the ticket that voted."""
    thoughts: list = field(default_factory=list)
    sessions: dict = field(default_factory=dict)
    nodes: list = field(default_factory=list)
    edges: list = field(default_factory=list)
    documents: list = field(default_factory=list)
    plans: list = field(default_factory=list)
    proposals: list = field(default_factory=list)
    theories: dict = field(default_factory=dict)

    def live(self, things):
        return [
            each
            for each in things
            if not each.displaced and not (each.ticket and self.tickets[each.ticket].reverted)
        ]

    def holder(self, lane):
        return next((i for i, t in self.tickets.items() if t.lane == lane and t.is_open), None)

    def below(self, id_):
        direct = self.lessons[id_].supersedes
        return set(direct).union(*(self.below(each) for each in direct))

    def learnings(self):
        """The lessons that show, by id."""
        standing = {
            id_: each
            for id_, each in self.lessons.items()
            if not (each.reverted or (each.ticket and self.tickets[each.ticket].reverted))
        }
        hidden = set().union(*(self.below(id_) for id_ in standing))
        return {i: each for i, each in standing.items() if not (i in hidden or each.forgotten)}

    def pins(self):
        return {id_ for id_, each in self.learnings().items() if each.pinned}

    def hides_a_pin(self, ids):
        """Whether these lessons would, if they stood."""
        return any(self.below(id_) & self.pins() for id_ in ids)

    def brings_back_a_pin(self, reverted_ticket):
        before = self.pins()
        self.tickets[reverted_ticket].reverted = False
        after = self.pins()
        self.tickets[reverted_ticket].reverted = True
        return bool(after - before)

    def record(self, id_):
        lesson = self.lessons[id_]
        cast = [
            vote
            for (text, everywhere, voter), vote in self.votes.items()
            if (text, everywhere) == (lesson.text, lesson.everywhere)
            and not self.tickets[voter].reverted
        ]
        return cast.count("helped"), cast.count("misled")

    def stats(self):
        nodes = {each.name for each in self.live(self.nodes)}
        sessions = {each.name for each in self.live(self.sessions.values())}
        sessions |= {each.value for each in self.live(self.nodes)}
        return {
            "nodes": len(nodes),
            "sessions": len(sessions),
            "connections": sum(set(edge) <= nodes for edge in self.edges),
            "totalDocuments": len(nodes),
        }

    def restore(self, id_):
        taken = {each.name for each in self.live(self.documents)}
        for each in self.documents:
            each.displaced |= each.ticket == id_ and each.name in taken
        self.tickets[id_].reverted = False
