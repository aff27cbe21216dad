"""The keys of `learn`'s review, and how far a rule reaches."""

from datetime import UTC, datetime

import pytest

TYPED = "use tabs; sort the imports; name the ticket; delete the plan when it is done"
TABS, IMPORTS, TICKET = "Use tabs.", "Sort the imports.", "Name the ticket."


def entry(text, **more):
    return {"learning": text, "rule": True, "quotes": [TYPED]} | more


def reaches(run, *flags):
    return {row["learning"]: row["reach"] for row in run("rules", "--json", *flags).json["rules"]}


@pytest.fixture
def review(said, model, run):
    def with_keys(keys, *entries):
        said.add("monday", TYPED)
        model.will_answer(*entries)
        return run("learn", "--with", model.command, stdin="\n".join(["y", *keys, ""])).out

    return with_keys


def test_a_key_gives_a_rule_its_reach_and_the_review_fits_80_columns(review, run):
    long = f"{TICKET} " + "And more words. " * 20
    shown = review("wtk", entry(TABS), entry(IMPORTS), entry(long.strip()))
    assert reaches(run) == {TABS: "everywhere", IMPORTS: "team", long.strip(): "here"}
    assert "2 of 3" in shown
    from_the_first = shown[shown.index("1 of 3") :].replace("[q]uit? ", "[q]uit?\n")
    assert max(map(len, from_the_first.splitlines())) <= 80


def test_keeping_the_rest_does_not_count_as_reading_them(review, run):
    review("sr", entry(TABS), entry(IMPORTS), entry(TICKET), entry("Delete the plan."))
    assert reaches(run) == {IMPORTS: "here", TICKET: "here"}
    assert [row["learning"] for row in run("learnings", "review", "--json").json] == [
        "Delete the plan."
    ]


def test_the_model_and_a_second_project_only_suggest_everywhere(review, run, tmp_path):
    (tmp_path / "blog").mkdir()
    run("rules", "add", IMPORTS, "--workspace", tmp_path / "blog")
    shown = review("kkk", entry(TABS, everywhere=True), entry(IMPORTS), entry(TICKET))
    assert shown.count("it may hold everywhere") == 2
    assert set(reaches(run).values()) == {"here"}
    run(*shown.partition("If you agree:")[2].splitlines()[1].split()[1:])
    assert reaches(run) == {TABS: "everywhere", IMPORTS: "everywhere", TICKET: "here"}


def test_what_replaces_a_rule_for_everywhere_does_so_in_its_own_project_alone(
    said, learn, run, tmp_path
):
    (blog := tmp_path / "blog").mkdir()
    old = run("rules", "add", "Use spaces.", "--to", "everywhere", "--json").json["learning_id"]
    run("learnings", "add", "A note", "--workspace", blog)
    said.add("monday", TYPED, timestamp=datetime.now(UTC).isoformat())
    learn(entry(TABS, supersedes=[old]))
    assert reaches(run) == {TABS: "here"}
    assert reaches(run, "--workspace", blog) == {"Use spaces.": "everywhere"}
