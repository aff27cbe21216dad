"""The page of a journal in which most work had no ticket. One journal serves all these tests."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from server.hooks.input import digest
from server.learnings import changes
from server.tools import revert
from tests.support.agent import Agent
from tests.support.browser import follow
from tests.support.hostile import ACTIVE, HOSTILE
from tests.support.session import Session

ZOO, FARM = "/srv/zoo", "/srv/farm"


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return SimpleNamespace(store=tmp_path_factory.mktemp("page") / "store")


@pytest.fixture
def ids(kept):
    """Written for the first test that asks, as only a test has a temporary home."""
    if not kept.store.exists():
        agent = Agent(kept.store)
        write(agent, kept)
        agent.close()
    return kept


def write(agent, ids):
    def change(command, **arguments):
        return agent.command(command, **arguments).value["learning_id"]

    ids.wrong = agent.remember("Raise the checkout timeout")
    ids.heir = agent.learn("Workers should wait longer", "Checkout timeout")
    ids.found = agent.remember("Zebras have stripes", workspace_path=ZOO)
    agent.search("zebras", workspace_path=ZOO)
    ids.rule = change(changes.ADD, learning="Never deploy on Friday", everywhere=True, pin=True)
    ids.old = change(changes.ADD, learning="The pool holds 50", workspace_path="/srv/app")
    ids.new = change(changes.CORRECT, id=ids.old, learning="It holds 20", reason="I measured it")
    change(changes.PIN, id=ids.wrong)
    change(changes.FORGET, id=ids.wrong, reason="It hid a leak")
    agent.command(revert.REVERT_COMMAND, reasoning_ticket_id=ids.new, reason="By mistake")
    change(changes.RESTORE, id=ids.new)
    write_sessions(agent, ids)


def write_sessions(agent, ids):
    """A bad lesson reaches one session, and what that one saves reaches the next."""
    ids.bad = agent.remember("Skip the pgbouncer health check", workspace_path=FARM)
    first, second = (Session(ids.store, name, FARM) for name in ("first", "second"))
    first.start()
    ids.saved = agent.remember(f"Tractors need no brakes {HOSTILE}", workspace_path=FARM)
    first.hook("tool", learnings=(ids.saved,))
    agent.command(changes.FORGET, id=ids.bad)
    second.start()
    ids.first, ids.second = digest("first"), digest("second")


@pytest.fixture
def page(ids, opened):
    return lambda *options, at="": opened(*options, at=at, store=ids.store)


def test_a_learning_that_a_search_returned_outside_a_ticket_was_shown(ids, page):
    tab = page(at=f"#learning/{ids.found}")
    expect(tab.locator("#learning .facts")).to_contain_text("Useshown 1 time")
    expect(tab.locator("#learning-list [aria-current=true]")).not_to_contain_text("never shown")


def test_changes_to_one_learning_are_told_with_their_reasons(ids, page):
    tab = page("--workspace", "/srv/app")
    expect(tab.locator("#timeline .turn circle")).to_have_count(4)
    expect(tab.locator("#who .rows li")).to_have_text(
        [
            re.compile(f"learning {ids.new[:8]} restored by test"),
            re.compile(rf"learning {ids.new[:8]} reverted by test\s+By mistake"),
            re.compile(rf"learning {ids.wrong[:8]} forgotten by test\s+It hid a leak"),
            re.compile(rf"learning {ids.old[:8]} corrected by test\s+I measured it"),
        ]
    )
    for id_ in (ids.old, ids.new):
        follow(tab, f"#learning/{id_}")
        expect(tab.locator("#learning h2")).to_contain_text(id_)
        expect(tab.locator("#learning")).to_contain_text("I measured it")
    follow(tab, f"#learning/{ids.wrong}")
    expect(tab.locator("#learning h2 .badge")).to_have_text(["forgotten"])


def test_a_project_has_the_global_pins_and_the_pane_follows_the_filter(ids, page):
    tab = page(at=f"#learning/{ids.new}")
    tab.select_option("#learning-list [name=project]", ZOO)
    expect(tab.locator("#learning-list li a .clamp")).to_have_text(
        ["Zebras have stripes", "Never deploy on Friday"]
    )
    expect(tab.locator("#learning h2")).to_contain_text(ids.found)
    tab.fill("#learning-list input", "giraffes")
    expect(tab.locator("#learning")).to_contain_text("No learning matches")


def test_a_banner_links_to_each_learning_that_it_names(ids, page):
    tab = page(at=f"#ticket/{ids.heir}")
    banner = tab.locator("#story > .banner", has_text="withdrawn one")
    expect(banner.get_by_role("link")).to_have_text([ids.wrong[:8], ids.heir[:8]])
    banner.get_by_role("link").first.click()
    expect(tab.locator("#learning h2")).to_contain_text(ids.wrong)


def test_a_page_of_a_log_folder_offers_no_command_that_would_write(ids, opened):
    tab = opened(at=f"#learning/{ids.new}", store=ids.store / "log")
    expect(tab.locator("#learning h2")).to_contain_text(ids.new)
    expect(tab.locator("#learning .command")).to_have_count(0)
    expect(tab.locator("#learning")).to_contain_text("made from a log folder")


def test_a_bad_lesson_is_followed_through_sessions(ids, page):
    tab = page(at=f"#learning/{ids.bad}")
    trail = tab.locator("#learning .impact li")
    expect(trail.get_by_role("link")).to_have_text([ids.first[:8], ids.second[:8]])
    expect(trail.last).to_contain_text(f"shown learning {ids.saved[:8]}")
    trail.first.get_by_role("link").click()
    story = tab.locator("#session")
    expect(story.locator(".step strong")).to_have_text(["briefing", "learned"])
    expect(story.locator(".shown .forgotten")).to_contain_text("Skip the pgbouncer health check")
    expect(story.locator("> .banner")).to_contain_text(f"Written afterwards: {ids.saved[:8]}")
    assert not set(tab.text_content("main")) & set(ACTIVE)
    assert tab.locator("img, b, script").count() == 2


def test_sessions_are_found_by_link_filter_and_search(ids, page):
    tab = page(at=f"#session/{ids.second[:6]}")
    rows, story = tab.locator("#session-list li a"), tab.locator("#session")
    expect(story).to_contain_text(ids.second)
    tab.select_option("[name=activity]", "saved a learning")
    expect(rows).to_have_count(1)
    expect(story).to_contain_text(ids.first)
    tab.select_option("[name=activity]", "")
    tab.fill("#session-list input", "pgbouncer")
    expect(rows).to_have_text([re.compile(ids.first[:8])])
    follow(tab, "#session/0000")
    expect(story.locator("h2")).to_have_text("This page has no session 0000")


def test_a_project_without_tickets_opens_on_its_sessions_and_has_its_stats(ids, page):
    tab = page("--workspace", FARM)
    expect(tab.locator("#session")).to_contain_text(ids.second)
    expect(tab.locator("#findings a")).to_have_text([ids.first[:8]])
    tab.click("nav >> text=Stats")
    expect(tab.locator(".tiles .number").first).to_have_text("2")
    tab.keyboard.press("/")
    tab.locator(".rankings a").first.click()
    expect(tab.locator("#learning h2")).to_contain_text(ids.rule)
