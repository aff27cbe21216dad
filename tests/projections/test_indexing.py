"""When the index is committed, and what an interrupted commit keeps."""

from contextlib import suppress

from projections.search.index import committer, layout, planning
from projections.search.index.layout import Span
from projections.search.index.planning import PartsPlan
from tests.support.inline import run_inline


def spans(agent):
    cache = agent.pipeline.recorder.cache
    return sorted(layout.spans_in(layout.folder_for(cache.folder, cache.state())))


def test_a_few_large_items_are_due_as_many_small_ones_are(agent):
    state = agent.pipeline.recorder.current()
    for _ in range(4):
        assert not planning.is_due(state, 0)
        agent.think("word " * 50_000)
    assert planning.is_due(state, 0)
    assert not planning.is_due(state, 1)


def test_sessions_that_each_index_a_little_end_up_with_all_of_it(agent, monkeypatch):
    monkeypatch.setattr(planning, "COMMIT_AFTER_BYTES", 5000)
    agent.ingest(*({"id": f"t{n}", "body": f"word{n}"} for n in range(150)))
    cache, sessions = agent.pipeline.recorder.cache, 0
    while layout.covered_up_to(spans(agent)) < 150:
        done, sessions = [], sessions + 1

        def killed_after_30_items(count, done=done):
            done.append(count)
            if sum(done) > 30:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            committer.commit(cache.state(), cache.folder, cache.key, progress=killed_after_30_items)
        assert sessions < 20
    assert len(spans(agent)) > 5
    committer.commit(cache.state(), cache.folder, cache.key)
    assert len(spans(agent)) <= 2
    assert agent.ok("seed_search", query="word77")["results"][0]["id"] == "t77"
    assert not list(cache.folder.glob("index-*/draft*"))


def test_small_parts_are_merged_wherever_they_lie():
    plan = PartsPlan([1000] * 120_000)
    covered = [Span(first, first + 999) for first in range(1, 120_000, 1000)]
    while merged := plan.merge(covered):
        covered = layout.cover([*covered, merged])
    assert [span.size for span in covered] == [20_000, 50_000, 50_000]


def test_replay_shares_the_index_out_between_processes(agent, new_agent, store, monkeypatch):
    monkeypatch.setattr(committer, "_WORTH_A_WORKER_BYTES", 1000)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    agent.ingest(*({"id": f"t{n}", "body": f"word{n}"} for n in range(10, 50)))
    write, written_here = committer.PartWriter.write, []
    monkeypatch.setattr(
        committer.PartWriter, "write", lambda *each: (written_here.append(each[1]), write(*each))
    )
    run_inline("replay", store=store)
    first, second = spans(agent)
    assert written_here == [first]
    assert second.last == 40
    assert new_agent().ok("seed_search", query="word47")["results"][0]["id"] == "t47"
