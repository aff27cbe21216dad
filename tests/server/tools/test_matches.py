"""The score of `search_learnings`, and the related learnings of `remember`."""

import pytest

from server.learnings import changes

QUERY = "pgbouncer drops prepared statements during failover"


def test_the_score_says_how_much_of_the_query_matched(agent):
    for text in (QUERY, "pgbouncer drops prepared meals", "Rehearse each failover on a Monday"):
        agent.remember(text)
    whole, half, one_word = (row["score"] for row in agent.search(QUERY))
    assert 0 <= whole < 0.25
    assert 0.3 < half < 0.65
    assert 0.7 < one_word < 1


def test_the_tasks_files_do_not_count_as_unmatched_words(agent):
    agent.remember(QUERY)
    files = [f"src/module{n}/part{n}.py" for n in range(20)]
    assert agent.search(QUERY, files=files)[0]["score"] == agent.search(QUERY)[0]["score"]


def related(agent, text, **more):
    return [row["learning"] for row in agent.cycle("remember", learning=text, **more)["related"]]


@pytest.mark.parametrize(
    ("old", "files", "new", "is_related"),
    [
        ("Every pull request adds a line to CHANGES.rst", [], "Do not edit CHANGES.rst", True),
        ("Every pull request adds a line", ["CHANGES.rst"], "Do not edit CHANGES.rst", True),
        ("Wrap next_job in a transaction", [], "`next_job()` commits by itself", True),
        ("Amounts are whole cents", ["billing/"], "billing/tax.py rounds down", False),
        ("Keep changes small, e.g. one fix", [], "Do not edit CHANGES.rst, e.g. by hand", False),
    ],
)
def test_remember_returns_learnings_on_the_same_file_or_identifier(
    agent, old, files, new, is_related
):
    agent.remember(old, files=files)
    assert related(agent, new) == ([old] if is_related else [])


def test_of_many_related_learnings_a_pin_comes_first_and_three_come(agent):
    pin = "Every pull request adds a line to CHANGES.rst"
    agent.command(changes.PIN, id=agent.remember(pin))
    for topic in ("dates are ISO", "links need a title", "the newest entry is on top"):
        agent.remember(f"In CHANGES.rst {topic}")
    found = related(agent, "Leave it to the release script", files=["CHANGES.rst"])
    assert found[0] == pin
    assert len(found) == 3


def test_neither_a_similar_nor_a_superseded_learning_is_also_related(agent):
    agent.remember("Do not edit CHANGES.rst")
    old = agent.remember("Every pull request adds a line to CHANGES.rst")
    assert related(agent, "Do not edit CHANGES.rst!", supersedes=[old]) == []
