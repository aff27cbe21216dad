"""Facts of rules: learnings about how the user wants work done, in the user's own words."""

from journal.facts.base import Fact


class RuleProposed(Fact, frozen=True, tag="rule.proposed"):
    """An agent says that the call's `quote` is the user's, and that the learning is their rule."""

    id: str
    replaces: tuple[str, ...] = ()
    """The learnings that it is to supersede, once it is accepted."""


class RuleAccepted(Fact, frozen=True, tag="rule.accepted"):
    """It is a rule of the event's user, and supersedes these learnings."""

    id: str
    replaces: tuple[str, ...] = ()


class RuleEnded(Fact, frozen=True, tag="rule.ended"):
    """It is an ordinary learning again."""

    id: str


class RuleHeard(Fact, frozen=True, tag="rule.heard"):
    """This rule is a sentence that the user typed, which a hook found for an agent's proposal."""

    id: str
    proposal: str
    """The learning with the agent's wording."""
    after: tuple[str, ...] = ()
    """The rules that the agent says it replaces. They stay until the owner confirms it."""


class LearningQuoted(Fact, frozen=True, tag="learning.quoted"):
    """The user typed it in that agent session.

    Their words are this body's `quotes`, or without any the `quote` of the event `proposal`.
    """

    id: str
    session: str
    proposal: int | None = None


class ConversationsRead(Fact, frozen=True, tag="conversations.read"):
    """`journal learn` asked a model about some messages. The body has their digests, no text."""

    run: str
