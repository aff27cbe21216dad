"""Which words of a message are the user's own, and how much of them a quote brings along."""

import pytest

from server.learnings import sentences

QUOTE = "use mocks in tests"


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Can you fix the build?\n\nAlso, use mocks in tests.", "Also, use mocks in tests."),
        ("A new rule:\n\nUse mocks in tests.", "Use mocks in tests."),
        ("It says:\n```\nfailed\n```\nSo use mocks in tests.", "So use mocks in tests."),
        ('Print "done", and use mocks in tests.', 'Print "done", and use mocks in tests.'),
        ("Never do these:\n- sleep\n\nUse mocks in tests.", "Use mocks in tests."),
        ("## Don't\n\n- use mocks in tests", "Don't: use mocks in tests"),
        ("## Style\n\nUse mocks in tests.", "Use mocks in tests."),
        (
            "Never do any of the following.\n- sleep\n- use mocks in tests",
            "Never do any of the following: use mocks in tests",
        ),
        ("- Never:\n  - use mocks in tests\n- Always:\n  - lint", "Never: use mocks in tests"),
        ("- Never:\n  - sleep\n- Always:\n  - use mocks in tests", "Always: use mocks in tests"),
    ],
)
def test_a_sentence_comes_with_what_leads_into_it(message, shown):
    assert sentences.around(QUOTE, message) == shown


@pytest.mark.parametrize(
    "message",
    [
        "Never do these:\n\nSleep.\n\nUse mocks in tests.",
        "## Don't\n\nUse mocks in tests.",
        "Is this advice any good?\n\nUse mocks in tests.",
        'Is it true? "Use mocks in tests. They are quick."',
        "My old boss said this. Use mocks in tests. I disagree.",
        "The ticket says: it is slow. Use mocks in tests.",
        "Here is the bug:\nIt is slow. Use mocks in tests.",
    ],
)
def test_words_that_may_be_another_persons_or_are_denied_elsewhere_are_not_found(message):
    assert sentences.holds(message, QUOTE)
    assert sentences.around(QUOTE, message) is None


@pytest.mark.parametrize(
    ("sentence", "can"),
    [
        ("Use mocks in tests", True),
        ("Do not use mocks in tests", True),
        ("Use mocks in tests?", False),
        ("should we use mocks in tests", False),
        ("Use mocks in tests for now.", False),
    ],
)
def test_a_question_or_a_wish_for_the_moment_is_no_rule(sentence, can):
    assert sentences.can_be_a_rule(sentence) == can
