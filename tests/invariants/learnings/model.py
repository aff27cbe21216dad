"""Who may see and change which learning, in the plainest way: keep all, and filter each time."""

from dataclasses import dataclass

from tests.invariants.learnings.texts import FORK, GLOBAL, SHOP, Learning, Mark, Text

# What `Model.standing` can say.
NOT_THEIRS = ("another user's", "another project's")
THE_OWNERS = ("pin", "rule", "teammate's rule", "global")
ANYONES = ("inherited", "private", "teammate's", "ordinary")


@dataclass(frozen=True)
class Sight:
    """How far one kind of output may see. The default is the reader's project, as they see it."""

    every_project: bool = False
    for_an_agent: bool = False
    """It holds nothing that waits for its owner."""
    for_others: bool = False
    """It holds nothing private, not even the reader's own."""
    audit: bool = False
    """On a store in files, it may hold what is private to another user."""
    live_only: bool = False
    """It holds no withdrawn learning."""


class Model:
    def __init__(self, *, shared_log):
        self.shared_log = shared_log
        self.texts = []
        self.inherited = set()
        """The shop's texts that the fork had when the two parted."""

    @property
    def learnings(self):
        return [text for text in self.texts if isinstance(text, Learning) and text.id]

    # What a reader sees.

    def may_read(self, seat, sight, text):
        if seat.log not in text.logs:
            return False
        was_here = not text.also_of.isdisjoint([seat.project, GLOBAL])
        if not (sight.every_project or was_here or self.is_in_the_project(seat, text)):
            return False
        if text.always_private and sight.for_others:
            return False
        reads_the_files = sight.audit and not self.shared_log
        if text.always_private and text.writer.user != seat.user and not reads_the_files:
            return False
        if not isinstance(text, Learning):
            return True
        if sight.for_an_agent and text.waits:
            return False
        if not sight.live_only or self.shows(seat, text) or self.is_unsettled(seat, text):
            return True
        # A project's export has no global rule, so it keeps what one has taken the place of.
        return any(newer.project == GLOBAL != text.project for newer in text.corrected_by)

    def is_in_the_project(self, seat, text):
        return text.project in (seat.project, GLOBAL) or self.is_inherited(seat, text)

    def is_inherited(self, seat, text):
        if (seat.project, text.project) != (FORK, SHOP):
            return False
        if getattr(text, "was_moved", False):
            return False
        if text.travels_with:
            return text in self.inherited or self.is_inherited(seat, text.travels_with)
        for rule in self.learnings:
            if rule.agents_wording is text and self.inherited & set(self.all_corrected_by(rule)):
                return True
        return not self.inherited.isdisjoint([text, *self.all_corrected_by(text, seat.log)])

    def sees(self, seat, learning):
        """Whether or not it is withdrawn."""
        is_anothers = learning.private_to.get(seat.log, seat.user) != seat.user
        in_the_project = self.is_in_the_project(seat, learning)
        return seat.log in learning.logs and in_the_project and not is_anothers

    def shows(self, seat, learning):
        """To a person. An agent is not shown one that waits."""
        is_withdrawn = self.marks(seat, learning, "forgotten", "reverted")
        is_corrected = self.is_corrected(seat, learning)
        return (
            bool(learning.id) and self.sees(seat, learning) and not (is_withdrawn or is_corrected)
        )

    def showing(self, seat):
        """The learnings that the agents of this seat must be shown."""
        return [
            learning
            for learning in self.learnings
            if self.shows(seat, learning)
            and not learning.waits
            and not self.is_unsettled(seat, learning)
        ]

    def pins_and_rules(self, seat):
        return [
            learning
            for learning in self.showing(seat)
            if self.is_pinned(seat, learning) or self.is_rule(seat, learning)
        ]

    def is_pinned(self, seat, learning):
        return bool(self.marks(seat, learning, "pinned"))

    def is_rule(self, seat, learning):
        """Of this user."""
        return learning.rule_of.get(seat.log) == seat.user

    def marks(self, seat, learning, *kinds):
        """Those that hold for this seat."""
        return [
            mark
            for mark in learning.marks
            if mark.kind in kinds
            and seat.log in mark.logs - mark.lifted_in
            and mark.only_in in (None, seat.project)
        ]

    def is_corrected(self, seat, learning):
        standing = [
            newer
            for newer in self.corrections(seat, learning)
            if not self.marks(seat, newer, "reverted")
        ]
        if learning.guarded and self.is_pinned(seat, learning):
            return any(
                learning in newer.sets_aside or (newer.by_a_person and not newer.sets_aside)
                for newer in standing
            )
        return bool(standing)

    def corrections(self, seat, older, *, directly=True):
        """Those that count for this seat. One that only sets aside counts only directly."""
        found = []
        for newer in older.corrected_by:
            is_for_all = older not in newer.sets_aside
            counts = is_for_all or (directly and self.sees(seat, newer))
            is_here = seat.log in newer.logs and (seat.log, older) not in newer.spares
            if newer.id and is_here and counts:
                found += [newer, *self.corrections(seat, newer, directly=False)]
        return found

    def all_corrected_by(self, newer, log=None):
        """With `log`, less the rules that it spared there."""
        direct = [old for old in getattr(newer, "corrects", []) if (log, old) not in newer.spares]
        indirect = [first for old in direct for first in self.all_corrected_by(old, log)]
        return [*direct, *(first for first in indirect if (log, first) not in newer.spares)]

    def sources(self, learning):
        """Itself, and all that it corrects or echoes."""
        direct = [*learning.corrects, *filter(None, [learning.echo_of])]
        return [learning, *(source for older in direct for source in self.sources(older))]

    def is_unsettled(self, seat, learning):
        """Whether the docs leave it open if this shows.

        That is so when an heir has put a learning away, and its former project then corrects it.
        """
        if not (self.is_inherited(seat, learning) and self.sees(seat, learning)):
            return False
        line = self.all_corrected_by(learning)
        for older in line:
            marks = self.marks(seat, older, "forgotten", "reverted")
            own_changes = [mark.at for mark in marks if mark.only_in]
            own_changes += [
                self.texts.index(newer)
                for newer in self.corrections(seat, older)
                if older in newer.sets_aside and newer is not learning and newer not in line
            ]
            arrived = learning.arrived.get(seat.log, self.texts.index(learning))
            if any(at <= arrived for at in own_changes):
                return True
        return False

    # What a learning is to someone who would change it.

    def standing(self, seat, learning):
        """The first thing about it that bears on whether, and for whom, they change it."""
        if learning.private_to.get(seat.log, seat.user) != seat.user:
            return "another user's"
        if not self.is_in_the_project(seat, learning):
            return "another project's"
        if self.is_pinned(seat, learning):
            return "pin"
        if seat.log in learning.rule_of:
            return "rule" if self.is_rule(seat, learning) else "teammate's rule"
        if learning.project == GLOBAL:
            return "global"
        if self.is_inherited(seat, learning):
            return "inherited"
        if seat.log in learning.private_to:
            return "private"
        return "ordinary" if learning.writer.user == seat.user else "teammate's"

    def is_a_teammates(self, seat, learning):
        """Whether another user of this same log wrote it."""
        return learning.writer.log == seat.log and learning.writer.user != seat.user

    # What changes it.

    def add_text(self, seat, kind, words, *, private=False, travels_with=None):
        text = Text(kind, words, seat, seat.project, {seat.log}, private, travels_with)
        self.texts.append(text)
        return text

    def add_learning(self, seat, words, *, project=None, private=False, rule=False, **more):
        learning = Learning("learning", words, seat, project or seat.project, {seat.log}, **more)
        self.texts.append(learning)
        if private or rule:
            learning.always_private = True
            learning.private_to[seat.log] = seat.user
        if rule:
            learning.rule_of[seat.log] = seat.user
        return learning

    def derive(self, newer, older):
        """What corrects or echoes a private learning is private, until that one is shared."""
        log = newer.writer.log
        if log in older.private_to and not newer.private_to:
            newer.always_private, newer.private_through = True, older
            newer.private_to[log] = newer.writer.user

    def correct(self, newer, older):
        log = newer.writer.log
        self.derive(newer, older)
        newer.also_of |= older.also_of  # Whoever was shown that one is told of this.
        newer.corrects.append(older)
        older.corrected_by.append(newer)
        has_other_users = self.shared_log or self.is_a_teammates(newer.writer, older)
        is_the_teams = has_other_users and log not in older.private_to
        if newer.project != older.project or (is_the_teams and log in newer.private_to):
            newer.sets_aside.append(older)

    def mark(self, seat, learning, kind, *, by_an_agent=False, for_both=False):
        only_in = FORK if self.is_inherited(seat, learning) and not for_both else None
        mark = Mark(kind, {seat.log}, by_an_agent, only_in, len(self.texts))
        has_its_ticket = learning.ticket and learning.writer.log == seat.log and not learning.spared
        mark.with_its_ticket = bool(kind == "reverted" and has_its_ticket)
        learning.marks.append(mark)

    def lift(self, seat, learning, *kinds):
        for mark in self.marks(seat, learning, *kinds):
            mark.lifted_in.add(seat.log)

    def share(self, log, learning):
        learning.private_to.pop(log, None)
        learning.always_private = False
        for text in self.texts:
            if text.travels_with is learning and text.kind != "quote":
                text.always_private = False
            elif getattr(text, "private_through", None) is learning:
                self.share(log, text)

    def move(self, learning, project):
        """The words behind it go with it. A former project's heir does not follow it there."""
        for text in self.texts:
            is_its_own = text.travels_with is learning or text.text == learning.text
            if is_its_own or text is learning.agents_wording:
                text.also_of |= {text.project, project}
        learning.project = project
        learning.was_moved = True

    def split(self, log):
        self.inherited = {text for text in self.texts if text.project == SHOP and log in text.logs}
        for learning in self.learnings:
            learning.was_moved = False
