"""The score of `search_learnings`."""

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
