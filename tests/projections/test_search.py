import random
import shutil
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from whoosh import index as whoosh_index

from projections.search import choosing
from projections.search.index import analysis, committer, layout, planning, storage
from projections.search.index.inversion import Inversion
from projections.search.index.layout import Span
from projections.search.index.lexicon import Lexicon
from projections.search.results import Hit
from projections.search.text import scripts, terms
from projections.search.text.snippet import snippet

LESSONS = [
    "database connection timeout",
    "データベースの接続がタイムアウトした",
    "数据库连不上",
    "raise maxRetryCount",
    "set pool_size_limit",
    "le café est fermé",
    "to be or to do",
    "सर्वर बंद है",
]


@pytest.mark.parametrize(
    ("query", "lesson"),
    [
        ("database conect error", 0),
        ("conect", 0),
        ("tiemout", 0),
        ("onnection", 0),
        ("datbse", 0),
        ("CONNECTED", 0),
        ("ｔｉｍｅｏｕｔ", 0),
        ('timeout AND NOT (database* OR "', 0),
        ("接続", 1),
        ("ﾀｲﾑｱｳﾄ", 1),
        ("库", 2),
        ("retry", 3),
        ("max_retry_count", 3),
        ("poolSizeLimit", 4),
        ("cafe", 5),
        ("to be", 6),
        ("सर्वर", 7),
    ],
)
def test_a_query_finds_its_lesson_and_no_other(agent, query, lesson):
    for text in LESSONS:
        agent.learn(text, "Job")
    assert agent.found(query) == [LESSONS[lesson]]


def test_a_thought_brings_its_neighbours_within_two_steps(agent):
    for text in ("one", "two", "three", "the kumquat", "five", "six", "seven"):
        agent.reason(text)
    agent.reason("elsewhere", "another")
    best, *near = agent.recall("kumquat")
    assert best == "the kumquat"
    assert sorted(near) == ["five", "six", "three", "two"]


def test_a_narrow_scope_is_not_starved_by_what_lies_outside_it(agent):
    agent.learn("the deploy failed on a long and rambling afternoon")
    before = [agent.search(query) for query in ("deploy", "deplot")]
    assert all(before)
    for number in range(120):
        agent.learn(f"deploy deploy deplot deplox deploz deplou {number}", workspace_path="/srv/x")
    assert [agent.search(query) for query in ("deploy", "deplot")] == before


def words(rng, count):
    return " ".join("".join(rng.choices("aelmnorst", k=rng.randint(3, 6))) for _ in range(count))


def commit(agent):
    cache = agent.pipeline.recorder.cache
    committer.commit(cache.state(), cache.folder, cache.key)
    return layout.folder_for(cache.folder, cache.state())


def test_the_ranking_is_the_same_from_the_tail_the_parts_and_a_rebuild(
    agent, new_agent, store, cli
):
    rng = random.Random(1)
    queries = [words(rng, count) for count in (1, 2, 3, 5, 8, 50) * 4]

    def answers(of):
        return [(of.recall(query), of.search(query)) for query in queries]

    def grow(count):
        for _ in range(count):
            agent.reason(words(rng, 12), rng.choice("abc"))
            agent.learn(words(rng, 12))

    grow(90)
    tail_only = answers(agent)
    assert sum(bool(thoughts and learnings) for thoughts, learnings in tail_only) > 15
    folder = commit(agent)
    assert answers(agent) == tail_only
    assert agent.pipeline.index.tail_size == 0
    grow(10)
    commit(agent)
    grow(5)
    mixed = answers(agent)
    first, _ = layout.cover(layout.spans_in(folder))
    assert whoosh_index.open_dir(folder / first.name).doc_count() == first.size
    shutil.rmtree(store / "cache")
    assert answers(new_agent()) == mixed
    cli("replay")
    assert answers(agent) == answers(new_agent()) == mixed


def test_a_part_that_was_tampered_with_is_never_opened(agent, new_agent, tmp_path):
    agent.learn("a lesson about otters")
    planted = f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode()
    for toc in commit(agent).glob("*/*.toc"):
        stored = toc.read_bytes()
        at = stored.index(b"\x80\x02")
        toc.write_bytes(stored[:at] + planted + stored[at + len(planted) :])
    reader = new_agent()
    assert reader.found("otter") == ["a lesson about otters"]
    assert reader.pipeline.index.tail_size == 2
    assert not (tmp_path / "ran").exists()
    commit(agent)
    assert reader.found("otter") == ["a lesson about otters"]
    assert reader.pipeline.index.tail_size == 0


def test_stock_whoosh_reads_the_postings_that_we_do(tmp_path):
    counts = {0: 300, 200: 1, 400: 2}
    texts = ("heron " + "otter " * counts.get(at, 0) for at in range(401))
    folder = tmp_path / "part"
    folder.mkdir()
    inversion = Inversion()
    for n, text in enumerate(texts):
        inversion.add(n, analysis.analyse(text))
    storage.write(folder, inversion)
    with closing(storage.Reader(folder, 0)) as ours:
        assert dict(zip(*ours.postings("otter"), strict=True)) == counts
    with whoosh_index.open_dir(folder).reader() as reader:
        reader.deleted_docs_set = frozenset()  # Whoosh's lazy way to this warns from Python 3.14.
        matcher, found = reader.postings("terms", "otter"), {}
        while matcher.is_active():
            found[matcher.id()] = matcher.weight()
            matcher.next()
    assert found == counts


@given(
    st.lists(st.text("abs", min_size=2, max_size=7), max_size=60),
    st.text("abs", min_size=4, max_size=6),
)
def test_every_word_one_edit_away_is_a_candidate(known, typed):
    lexicon, word = Lexicon(), terms.Word(typed, typed)
    lexicon.add(known)
    near = {
        terms.stem(each)
        for each in known
        if min(OSA.distance(typed, each), OSA.distance(typed, terms.stem(each))) <= 1
    }
    assert set.union(*lexicon.one_edit(word)) == near - {typed}


@pytest.mark.parametrize("ending", ["", " café"])
def test_a_snippet_marks_words_and_parts_of_identifiers(ending):
    text = "no maxRetry, max_retry, Retries, v2retry or retrying, but entry"
    marked = "no [maxRetry], [max_retry], [Retries], [v2retry] or [retrying], but entry"
    assert snippet(text + ending, frozenset({"retri"})) == marked + ending


def test_parts_stay_few_as_items_arrive():
    covered = []
    for total in range(1000, 200_001, 1000):
        plan = planning.PartsPlan([1000] * total)
        covered += plan.growing(layout.covered_up_to(covered))
        while merged := plan.merge(covered):
            covered = layout.cover([*covered, merged])
        assert layout.covered_up_to(covered) == total
        assert len(covered) <= 4 + total // 25_000
    assert max(span.size for span in covered) <= 50_000
    assert layout.cover([Span(1, 5), Span(1, 9), Span(6, 9), Span(11, 12)]) == [Span(1, 9)]


def test_a_server_commits_the_index_by_itself(agent, new_server):
    agent.ingest(*({"id": f"t{number}"} for number in range(planning.COMMIT_AFTER_ITEMS)))
    cache = agent.pipeline.recorder.cache
    folder = layout.folder_for(cache.folder, cache.state())
    server = new_server()
    deadline = time.monotonic() + 120
    while not layout.spans_in(folder) and time.monotonic() < deadline:
        assert server.ok("seed_search", query="body", limit=1)["total"] == 1000
        time.sleep(0.2)
    assert layout.spans_in(folder) == [Span(1, 1000)]


def test_a_long_query_keeps_its_end_and_ranks_by_its_scope_alone(agent):
    rng = random.Random(2)
    asked = words(rng, 40).split()
    for word in asked:
        agent.learn(word, "Job")
    query = " ".join([*(f"unknown{'x' * (n % 20)}{chr(97 + n // 20)}" for n in range(420)), *asked])
    before = agent.search(query, limit=50)
    assert len(before) > 20
    agent.learn(" ".join(each["learning"] for each in before[:8]), workspace_path="/srv/other")
    assert agent.search(query, limit=50) == before


def test_a_pile_of_combining_marks_is_cut_before_it_is_sorted():
    assert len(scripts.normalise("ж" + "\u0301\u0316" * 60_000 + " word")) <= 36


@pytest.mark.parametrize("word", ["dying", "skies", "lying", "generously", "happily", "hoping"])
def test_a_snippet_marks_a_word_however_far_it_is_from_its_stem(word):
    assert snippet(f"so {word}", frozenset({terms.stem(word)})) == f"so [{word}]"


@given(st.lists(st.tuples(st.integers(1, 20), st.sampled_from([0.25, 0.9, 1, 1.2])), max_size=12))
def test_weighing_stops_early_without_changing_the_best(pairs):
    pairs.sort(key=lambda pair: -pair[0])
    hits = [Hit(n, score) for n, (score, _) in enumerate(pairs)]
    every = choosing.weighed(hits, lambda n: pairs[n][1])
    assert choosing.best_weighed(hits, lambda n: pairs[n][1], 3, 1.2) == every[:3]
