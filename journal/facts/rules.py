"""Facts of rules: learnings about how the user wants work done, in the user's own words."""

from journal.facts.base import Fact


class RuleProposed(Fact, frozen=True, tag="rule.proposed"):
    """An agent says that the call's `quote` is the user's, and that the learning is their rule."""

    id: str
    replaces: tuple[str, ...] = ()
    """The rules that it is to supersede, once it is accepted."""


class RuleAccepted(Fact, frozen=True, tag="rule.accepted"):
    """It is a rule of the event's user, and supersedes these learnings."""

    id: str
    replaces: tuple[str, ...] = ()


class LearningQuoted(Fact, frozen=True, tag="learning.quoted"):
    """The user typed it in that agent session.

    Their words are the `quote` of the event `proposal`, or without one this body's `quotes`.
    """

    id: str
    session: str
    proposal: int | None = None


class ConversationsRead(Fact, frozen=True, tag="conversations.read"):
    """`journal learn` asked a model about some messages. The body has their digests, no text."""

    run: str
