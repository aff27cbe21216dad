from datetime import UTC, datetime, timedelta

import pytest

from server.commands import theories

PROPOSAL = {"title": "Idempotence", "body": "Make retries safe", "tier": "speculative"}


def ids(agent, query, **more):
    return [each["id"] for each in agent.ok("seed_search", query=query, **more)["results"]]


def test_an_exact_phrase_ranks_first_and_hits_are_bracketed(agent):
    agent.ingest(
        {"id": "loose", "body": "Point by point, fixed and fixed."},
        {"id": "exact", "body": "Somewhere in this much longer text lies a Fixed Point, at last."},
    )
    reply = agent.ok("seed_search", query="fixed point")
    first, second = reply["results"]
    assert reply["total"] == 2
    assert first["id"] == "exact"
    assert first["score"] < second["score"]
    assert "[Fixed] [Point]," in first["snippet"]


@pytest.mark.parametrize("query", ["不動点", "収束", "束"])
def test_one_or_two_cjk_characters_are_enough(agent, query):
    agent.ingest({"id": "a", "body": "反復は不動点に収束する。"}, {"id": "b", "body": "収入の観点"})
    [hit] = agent.ok("seed_search", query=query)["results"]
    assert f"[{query}]" in hit["snippet"]


def test_search_and_counts_keep_to_tier_and_steps(agent):
    agent.ingest(
        {"id": "w", "step": 0, "tier": "Proven"}, {"id": "x", "step": "2"}, {"id": "y", "step": 2},
        {"id": "z"},
    )  # fmt: skip
    assert ids(agent, "body", tier="proven") == ids(agent, "body", step_max=1) == ["w"]
    assert ids(agent, "body", step_min=1) == ["y", "x"]
    listed = agent.ok("seed_list_steps")
    assert [(each["step"], each["count"]) for each in listed["steps"]] == [
        (0, 1),
        (2, 2),
        (None, 1),
    ]
    assert listed["steps"][0]["tiers"] == {"proven": 1, "hypothesis": 0, "speculative": 0}
    assert agent.ok("seed_list_steps", step_min=1)["total_theories"] == 2


def test_get_gives_the_theory_with_its_links_and_history(agent):
    dated = {"created_at": "2020-01-02", "source": "notes", "immutable": 1}
    agent.ingest({"id": "理論 1", "links": [{"kind": "depends", "to": "b"}], **dated}, {"id": "b"})
    theory = agent.ok("seed_get", theory_id="理論 1")
    assert theory["links"] == {
        "depends": [{"id": "b", "title": "b"}], "contradicts": [], "generalizes": [], "related": [],
    }  # fmt: skip
    assert dated.items() <= theory.items()
    assert [each["tier"] for each in theory["history"]] == ["hypothesis"]
    assert "links" not in agent.ok("seed_get", theory_id="b", include_links="false")
    assert agent.ok("seed_get", theory_id="c") == {"error": "not_found", "id": "c"}


def test_a_proposal_is_invisible_until_a_person_approves_it(agent):
    id_ = agent.ok("seed_propose", **PROPOSAL)["proposal_id"]
    assert ids(agent, "retries") == []
    theory = agent.command(theories.APPROVE, proposal_id=id_).value["theory_id"]
    assert ids(agent, "retries") == [theory]
    assert agent.command(theories.REJECT, proposal_id=id_).value["code"] == "proposal_closed"


def test_amendment_and_promotion_leave_a_history_that_the_old_file_does_not_undo(agent):
    row = {"id": "t", "body": "Old wording", "step": 4}
    agent.ingest(row)
    id_ = agent.ok("seed_propose", **PROPOSAL, theory_id="t")["proposal_id"]
    agent.command(theories.APPROVE, proposal_id=id_)
    agent.command(theories.PROMOTE, theory_id="t", tier="proven")
    assert agent.ingest(row).value == {"added": 0, "updated": 0, "unchanged": 1}
    assert ids(agent, "wording") == []
    assert ids(agent, "retries", tier="proven") == ["t"]
    history = agent.ok("seed_get", theory_id="t")["history"]
    assert [(each["tier"], each["via"]) for each in history] == [
        ("hypothesis", "ingest"), ("speculative", "proposal"), ("proven", "promotion"),
    ]  # fmt: skip
    [counts] = agent.ok("seed_list_steps")["steps"]
    assert (counts["step"], counts["count"], counts["tiers"]["proven"]) == (4, 1, 1)


def test_an_immutable_theory_never_changes_and_a_bad_row_stops_them_all(agent):
    agent.ingest({"id": "law", "immutable": True})
    before = agent.digest()
    agent.refused("immutable", "seed_propose", **PROPOSAL, theory_id="law")
    assert agent.command(theories.PROMOTE, theory_id="law", tier="proven").failed
    error = agent.ingest({"id": "fine"}, {"id": "law", "body": "New"}, {"id": "x", "tier": None})
    assert "line 2: Theory law is immutable" in error.value["error"]
    assert "line 3: Missing: `tier`" in error.value["error"]
    assert agent.digest() == before


def test_a_revert_withdraws_pending_proposals_and_leaves_approved_ones(agent):
    ticket = agent.start()
    approved, pending = (agent.ok("seed_propose", **PROPOSAL)["proposal_id"] for _ in range(2))
    agent.command(theories.APPROVE, proposal_id=approved)
    agent.revert(ticket)
    assert len(ids(agent, "retries")) == 1
    assert agent.command(theories.APPROVE, proposal_id=pending).value["code"] == "not_found"


def test_among_equals_the_seldom_and_long_unfetched_sink(new_agent):
    now = [datetime(2030, 1, 1, tzinfo=UTC)]
    agent = new_agent(clock=lambda: now[0])
    names = ["law", "fresh", "stale", "never"]
    agent.ingest(*({"id": name, "title": "Same", "immutable": name == "law"} for name in names))
    for _ in range(3):
        agent.ok("seed_get", theory_id="stale")
    now[0] += timedelta(days=400)
    agent.ok("seed_get", theory_id="fresh")
    assert ids(agent, "same") == names
    assert ids(agent, "same", limit=1) == ["law"]


def test_a_long_phrase_ranks_first_too_but_not_one_across_title_and_body(agent):
    phrase = "観測者が系に介入すると状態は必ず変化するという原理"
    reordered = "。".join(phrase[at : at + 6] for at in range(20, -1, -5))
    agent.ingest(
        {"id": "exact", "body": f"{'前置き。' * 60}{phrase}"}, {"id": "loose", "body": reordered}
    )
    assert ids(agent, phrase) == ["exact", "loose"]
    agent.ingest(
        {"id": "whole", "body": "Of the many things that can go wrong, retry storms are one"},
        {"id": "split", "title": "Retry", "body": "storms"},
    )
    assert ids(agent, "retry storms") == ["whole", "split"]


@pytest.mark.parametrize(
    ("body", "query"),
    [("ﾊﾞｯｸｱｯﾌﾟの接続", "接続"), ("सर्वर बंद है", "सर्वर"), ("เชื่อมต่อฐานข้อมูลไม่ได้", "ฐานข้อมูล")],
)
def test_the_brackets_stand_around_the_hit_in_any_script(agent, body, query):
    agent.ingest({"id": "a", "body": body})
    assert f"[{query}]" in agent.ok("seed_search", query=query)["results"][0]["snippet"]


def test_a_row_whose_date_alone_has_changed_is_stored(agent):
    agent.ingest({"id": "t", "updated_at": "2020-01-01"})
    agent.ingest({"id": "t", "updated_at": "2021-01-01"})
    assert agent.ok("seed_get", theory_id="t")["updated_at"] == "2021-01-01"
