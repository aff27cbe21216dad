import pytest
from hypothesis import given
from hypothesis import strategies as st

from projections.search import asking
from projections.search.text import terms

COMMIT = "4fac613d2b7e90a1c55f0e8b3a6d94c1e2f70b88"


def teach(agent, *texts):
    return [agent.learn(text, "Job") for text in texts]


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("C++", "Link the C++ runtime last, after every other library", "C# hates C# nulls"),
        ("c#", "Nullable types are off in the old C# projects", "C++ and C"),
        ("C++", "用C++写的部分需要重新编译", "用C#写"),
        ("-e", "Install it with pip install -e, or changes are not seen", "e.g. this"),
        ("4fac613", f"The leak came with {COMMIT}", "4fac999 is fine"),
        (COMMIT, "The leak came with 4fac613", "4fac999 is fine"),
        ("4FAC613D2", "The leak came with 4fac613d2b7e", "commit 4 of 613"),
        ("12345678", "Reverted in 12345678abcd", "12345679abcd"),
        ("кэш", "Не забудьте про очистку кэша", "Кошка спит"),
        ("σύνδεση", "Κλείστε τις συνδέσεις", "Άλλο θέμα"),
    ],
)
def test_an_exact_word_finds_its_lesson_and_not_its_lookalike(agent, query, right, wrong):
    teach(agent, right, wrong)
    assert agent.found(query) == [right]


@pytest.mark.parametrize(
    ("query", "written", "lookalike"),
    [
        ("3.12.1", "3.12.1", "3.1.12"),
        ("3.12.1", "v3.12.1", "3.12.2"),
        ("3.12", "python3.12.4", "12.3"),
        ("10.0.1.2", "10.0.1.2:5432", "10.2.1.0"),
        ("src/app/db.py", "./src/app/db.py", "app/src/db.py"),
        ("src/app/db.py", "src\\app\\db.py", "src/db/app.py"),
        ("api.example.com", "https://api.example.com/v1", "example.api.com"),
        ("TS7006", "TS7006", "TS2345"),
    ],
)
def test_the_word_as_written_ranks_above_the_same_pieces_in_another_order(
    agent, query, written, lookalike
):
    right = f"After a long afternoon of bisecting the nightly build, the culprit was {written}."
    teach(agent, right, f"Avoid {lookalike}")
    assert agent.found(query)[0] == right


@pytest.mark.parametrize(
    ("query", "lesson"),
    [
        ("Verbindung", "Die Verbindungen werden nicht geschlossen"),
        ("Haus", "Die Liste der Häuser ist nicht sortiert"),
        ("migrar", "Las tablas se migraron con el script"),
        ("connecter", "Les clients ne sont pas connectées"),
        ("conexão", "As conexões não são fechadas"),
        ("tabella", "Le tabelle non sono nella cache"),
        ("bestand", "De bestanden zijn niet leesbaar"),
        ("baza", "Nie ma indeksu dla bazy"),
    ],
)
def test_an_inflection_finds_its_word_and_is_no_typo(agent, query, lesson):
    teach(agent, lesson, "An English lesson")
    answer = agent.call("search_learnings", workspace_path="/srv/app", query=query)
    assert [row["learning"] for row in answer.value] == [lesson]
    assert "corrected" not in answer.text


@pytest.mark.parametrize("query", ["CliRunner", "cli_runner", "runner.py"])
def test_a_part_of_an_identifier_is_not_corrected(agent, query):
    teach(agent, "Keep it under the limit", "The gunner is late")
    assert agent.found(query) == []


def test_a_reply_says_what_it_corrected(agent):
    teach(agent, "Close the databases", "Raise maxRetryCount")
    answer = agent.call("search_learnings", workspace_path="/srv/app", query="datbases zebra")
    assert "“databases” for “datbases”" in answer.text
    assert "zebra" not in answer.text
    assert agent.found("maxRetyCount") == ["Raise maxRetryCount"]


def test_an_id_or_its_start_finds_its_item_within_the_scope(agent):
    first, _ = teach(agent, "Otters hold hands", "Herons wait")
    for query in (first, first[:8], first.upper(), f"see ticket {first[:8]}, please"):
        assert agent.found(query)[0] == "Otters hold hands"
    assert agent.found(first, workspace_path="/srv/other") == []
    node = agent.reason("A thought")["nodeId"]
    assert agent.recall(node) == ["A thought"]
    agent.ingest({"id": "th-7"}, {"id": "th-8", "body": "Unlike th-7"})
    assert agent.ok("seed_search", query="th-8")["results"][0]["id"] == "th-8"


@given(st.text("aeCv01.-/\\_+#@ é库'", max_size=24))
def test_any_text_holds_the_terms_that_it_is_asked_for_by(text):
    held = {word.term for word in terms.words(text)}
    assert "" not in held
    assert {each.word.term for each in asking.as_task(text)} <= held
