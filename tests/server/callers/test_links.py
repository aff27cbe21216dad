"""`journal projects`, and the commands that take `--workspace`."""

import pytest

import journal
from tests.support.inline import SAMPLES, run_inline
from tests.support.lessons import as_released, known, teach

APP = "example.com/acme/app"


@pytest.fixture
def shop(new_repository, monkeypatch):
    made = new_repository("shop", f"https://{APP}")
    monkeypatch.chdir(made.folder)
    return made


@pytest.mark.parametrize("where", ["store", "url"])
def test_a_link_joins_both_ways_until_it_is_undone(where, request, shop, new_agent):
    store = request.getfixturevalue(where)
    agent = new_agent(store)
    teach(agent, "/gone/shop", "old")
    assert run_inline("projects", "link", "/gone/shop", ".", "--json", store=store).json["changed"]
    assert "already" in run_inline("projects", "link", APP, "/gone/shop/", store=store).out
    teach(agent, shop, "new")
    assert known(agent, shop) == known(agent, "/gone/shop") == {"old", "new"}
    old, new = run_inline("projects", "--json", store=store).json
    assert (old["name"], old["known_by"], old["sees"]) == ("/gone/shop", "path", [new["id"]])
    assert new["name"] == APP
    assert new["learnings"] == 1
    assert new["current"] is True
    run_inline("projects", "--store", store, "unlink", old["id"][:8], f"https://{APP}.git")
    assert known(agent, shop) == {"new"}
    assert known(agent, "/gone/shop") == {"old"}
    assert "Nothing changed" in run_inline("projects", "unlink", ".", store=store).out


def test_an_inheritance_is_listed_before_any_call_and_stays_undone(shop, store, agent, run):
    as_released(store, lambda released: teach(released, shop, "old"))
    old, new = run("projects").out.splitlines()[1:]
    assert new.split() == [new[:8] + "*", "0", "remote", old[:8], APP]
    run("projects", "unlink", ".", old[:8])
    assert known(agent, shop) == set()


def test_a_slip_is_named_and_changes_nothing(shop, agent, run, store):
    for name in "abc":
        teach(agent, f"/{name}", name)
    run("projects", "link", "/a", "/b")
    run("projects", "link", "/b", "/c")
    before = agent.digest()
    assert "'typo'" in run("projects", "link", "typo", "/a", code=1).err
    assert "'typo'" in run("tickets", "--workspace", "typo", code=1).err
    assert "Both are" in run("projects", "link", ".", APP, code=1).err
    assert "only through" in run("projects", "unlink", "/a", "/c", code=1).err
    assert agent.digest() == before
    run("projects", "link", "/a", "/c")
    assert "still joined" in run("projects", "unlink", "/a", "/c").out
    assert journal.verify(store).ok


def test_every_command_with_a_workspace_covers_its_former_projects(shop, store, agent, run):
    as_released(store, lambda released: teach(released, shop, "old"))
    as_released(store, lambda released: known(released, shop))
    teach(agent, shop, "new")
    teach(agent, "/elsewhere", "other")
    for place in (".", APP):
        here = ("--workspace", place)
        assert len(run("tickets", "--json", *here).json) == 2
        assert len(run("search", "lesson", "--json", *here).json) == 2
        assert len(run("log", *here).out.splitlines()) == 7
        assert len(run("export", "--format", "jsonl", *here).out.splitlines()) == 7
        assert run("audit", "--json", *here).json["tickets"]["total"] == 2


def test_an_import_goes_to_the_repository_and_follows_it(shop, agent, run, tmp_path, monkeypatch):
    given = ("import", SAMPLES / "reasoning_storage", "--remap", f"/srv/app={shop.path}")
    assert f"{APP}\n" in run(*given).out
    assert "stays there" not in run(*given).err
    monkeypatch.chdir(tmp_path)
    moved = shop.folder.rename(tmp_path / "moved")
    assert agent.ok("journal_status", workspace_path=str(moved))["latest_learnings"]
