"""The audit page, in real Chromium."""

import os
import random
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from server.audit.page import stories
from tests.support.browser import follow
from tests.support.hostile import ACTIVE
from tests.support.inline import run_inline
from tests.support.repository import Repository
from tests.support.session import Session

PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1024, "height": 700}


def test_an_investigation_by_clicks(agent, spread, opened):
    agent.revert(spread.wrong)
    tab = opened()
    story = tab.locator("#story")
    expect(tab.locator("#integrity")).to_contain_text("The log is intact")
    expect(tab.locator("#timeline .turn circle")).to_have_count(1)
    expect(tab.locator("#calibration .band")).to_have_count(1)
    tab.get_by_text("Live learnings written").first.click()
    tab.locator("#findings a").first.click()
    expect(story.locator("h2")).to_contain_text("Payments timeout")
    expect(story.locator(".reverted").first).to_contain_text("since withdrawn at seq 13")
    looks = [
        story.locator(f".{kind} path").evaluate(
            "path => [getComputedStyle(path).stroke, getComputedStyle(path).strokeDasharray]"
        )
        for kind in ("builds_on", "challenges")
    ]
    assert all(one != other for one, other in zip(*looks, strict=True))
    story.locator(".reverted a").first.click()
    expect(tab.locator("#learning .impact a")).to_have_text([spread.heir[:8], spread.failed[:8]])
    tab.go_back()
    story.locator(".shown a", has_text="node_").first.click()
    expect(story.locator("h2")).to_contain_text("thought node_")


def test_search_filters_and_theme_work_by_keyboard(spread, opened):
    tab = opened()
    rows = tab.locator("#ticket-list li a")
    for key in ("/", "ArrowDown", "ArrowDown"):
        tab.keyboard.press(key)
    expect(tab.locator("#story h2")).to_contain_text("Payments timeout")
    expect(rows.nth(1)).to_be_focused()
    tab.keyboard.press("/")
    tab.keyboard.type("LEAK or")
    expect(rows).to_contain_text(["Payments timeout"])
    expect(rows).to_have_count(1)
    tab.fill("#ticket-list input", "")
    for key in ("Tab", "f"):
        tab.keyboard.press(key)
    expect(tab.locator("#ticket-list [role=status]")).to_have_text("1 of 3 tickets")
    expect(rows).to_contain_text(["Tune the workers"])

    def background():
        return tab.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    tab.emulate_media(color_scheme="dark")
    assert background() != light
    tab.press("#theme", "Enter")
    assert background() == light


def test_an_agents_text_stays_text(hostile, opened):
    tab = opened()
    for row in tab.locator("#ticket-list li a").all():
        row.click()
        expect(row).to_have_attribute("aria-current", "true")
        assert "<script>window.ran=1</script><!--" in tab.inner_text("#story")
        assert "{{7*7}}" in tab.inner_text("#story")
        assert not set(tab.text_content("main")) & set(ACTIVE)
        assert tab.locator("img, b, script").count() == 2
    tab.click("nav >> text=Learnings")
    for row in tab.locator("#learning-list li a").all():
        row.click()
        expect(row).to_have_attribute("aria-current", "true")
        assert "<script>window.ran=1</script><!--" in tab.inner_text("#learning")
        assert not set(tab.text_content("main")) & set(ACTIVE)
        assert tab.locator("img, b, script").count() == 2
    assert tab.evaluate("window.ran") is None


def test_past_its_size_it_says_so_and_offers_the_filters(spread, opened, monkeypatch):
    monkeypatch.setattr(stories, "EVENTS", 10)
    tab = opened()
    expect(tab.locator("#partial")).to_contain_text("newest 2 of 3 tickets")
    expect(tab.locator("#partial")).to_contain_text("--since")
    assert opened("--ticket", spread.wrong).locator("#partial").count() == 0


def test_a_long_story_comes_in_parts(agent, opened):
    agent.start()
    for _ in range(110):
        agent.think()
    tab = opened()
    expect(tab.locator(".step")).to_have_count(100)
    tab.get_by_text("Show more (12 left)").click()
    expect(tab.locator(".step")).to_have_count(112)


def test_an_empty_journal_has_a_page(store, opened):
    (store / "log").mkdir(parents=True)
    expect(opened().locator("#story")).to_contain_text("no ticket")


def test_a_link_lands_on_what_it_names_or_says_that_it_is_absent(agent, spread, opened):
    reader = agent.start()
    agent.recall("leak")
    agent.reflect(reader)
    tab = opened(at=f"#ticket/{spread.wrong[:8].upper()}")
    heading = tab.locator("#story h2")
    for size in (PHONE, LAPTOP):
        tab.set_viewport_size(size)
        tab.goto(tab.url.replace("#", f"?{size['width']}#"))
        expect(heading).to_contain_text("Checkout stalls")
        expect(heading).to_be_in_viewport(ratio=1)
    for fragment in ("#ticket/0123abcd", "#ticket/", "#item/0", "#ticket/%zz"):
        follow(tab, fragment)
        expect(heading).to_have_text(f"This page has no {fragment[1:].replace('/', ' ')}")
        expect(tab.locator(".list [aria-current=true]")).to_have_count(0)
    follow(tab, "#Ticket-0123abcd")
    expect(heading).to_have_text("This page has nothing at #Ticket-0123abcd")
    follow(tab, "#thought/node_")
    expect(heading).to_contain_text("Several thoughts")
    tab.locator("#story li a").first.click()
    expect(heading).to_contain_text("thought node_")
    kept, told = tab.evaluate("location.hash"), tab.inner_text("#story .text")
    agent.learn("Another", "Tune the workers, as invoicing hung")
    opened(at=f"?again{kept}")
    assert tab.inner_text("#story .text") == told


def test_back_returns_to_the_story_and_the_filters_that_were_left(spread, opened):
    tab = opened(at=f"#ticket/{spread.wrong}")
    heading, count = tab.locator("#story h2"), tab.locator("#ticket-list [role=status]")
    for key in ("/", "ArrowDown", "ArrowDown"):
        tab.keyboard.press(key)
    expect(heading).to_contain_text("Payments timeout")
    tab.select_option("[name=ending]", "failure")
    tab.go_back()
    expect(heading).to_contain_text("Checkout stalls")
    expect(tab.locator("[name=ending]")).to_have_value("")
    expect(count).to_have_text("3 of 3 tickets")
    tab.go_forward()
    tab.goto("about:blank")
    tab.go_back()
    expect(tab.locator("[name=ending]")).to_have_value("failure")
    expect(count).to_have_text("1 of 3 tickets")


def test_on_a_phone_the_focus_and_a_long_task_stay_on_the_screen(agent, spread, opened):
    agent.open("Fix it. " * 150 + "The end.")
    tab = opened()
    tab.set_viewport_size(PHONE)
    for key in ("/", "ArrowDown", "End", "Home", "Enter", "Tab", "Enter", "ArrowDown", "ArrowUp"):
        tab.keyboard.press(key)
        expect(tab.locator(":focus")).to_be_in_viewport()
    expect(tab.locator("#ticket-list li a").first).to_be_focused()
    assert tab.locator("#story h2").bounding_box()["height"] < 140
    expect(tab.locator(".step").first).to_contain_text("The end.")
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_agents_and_what_was_shown_are_found_and_counts_agree(agent, spread, opened):
    agent.open("Named work", agent="reviewer")
    agent.revert(spread.wrong)
    tab = opened()
    rows = tab.locator("#ticket-list li a")
    tab.select_option("[name=agent]", "reviewer")
    expect(rows).to_have_text([re.compile("^Named work")])
    tab.select_option("[name=agent]", "")
    tab.fill("#ticket-list input", "raise")
    expect(rows).to_have_text([re.compile("^Payments timeout"), re.compile("^Checkout stalls")])
    tab.fill("#ticket-list input", "")
    for name in ("success", "failure", "open", "reverted"):
        tab.select_option("[name=ending]", name)
        expect(rows).to_have_count(1)
        figure = tab.locator(".figures div", has_text=re.compile(f"^{name}"))
        expect(figure.locator("dd")).to_have_text("1")
    expect(rows).to_contain_text("was success")
    expect(figure).to_contain_text("had been: 1 success")


def test_a_page_of_later_tickets_says_who_withdrew_a_learning_and_why(new_agent, opened):
    now = [datetime(2026, 1, 1, tzinfo=UTC)]
    agent = new_agent(clock=lambda: now[0])
    wrong = agent.learn("Raise the timeout", "Checkout stalls")
    now[0] += timedelta(days=30)
    agent.start("Payments timeout")
    agent.client.name = "carol"
    agent.revert(wrong, reason="It hid a leak")
    tab = opened("--since", "2026-01-15")
    expect(tab.locator("#ticket-list li a")).to_have_count(1)
    for place in ("#story .shown .reverted", "#who .rows"):
        expect(tab.locator(place).first).to_contain_text(re.compile(r"by carol[^@]*It hid a leak"))


@pytest.mark.leaves_damage
def test_damage_is_told_once(spread, store, opened):
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().replace(b"Or a leak", b"Or a LEAK"))
    banners = opened(code=1).locator("main > .banner")
    expect(banners).to_have_text([re.compile("damaged.*covers the events up to seq 6")])


@pytest.mark.skipif(os.name != "posix", reason="The stand-in browser is run by sh.")
def test_open_hands_a_private_page_to_the_browser(spread, cli, home, tmp_path, monkeypatch):
    browser, asked = tmp_path / "browser", tmp_path / "asked"
    browser.write_text(f'#!/bin/sh\necho "$1" > {asked}\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    cli("audit", "--open")
    [page] = home.rglob("audit.html")
    assert asked.read_text().strip() == page.as_uri()
    assert "Raise the timeout" in page.read_text(encoding="utf-8")
    assert page.stat().st_mode & 0o777 == 0o600


def test_learnings_are_listed_by_project_with_commands_that_work(agent, spread, run, opened):
    agent.remember("Zebras have stripes", workspace_path="/srv/zoo", files=["stripes.py"])
    run("learnings", "add", "Never deploy on Friday", "--global", "--pin")
    run("learnings", "forget", spread.failed, "--reason", "Too vague")
    agent.revert(spread.heir)
    tab = opened(at="#learnings")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    rows, pane = tab.locator("#learning-list li a"), tab.locator("#learning")
    expect(tab.locator(".project")).to_have_text(["/srv/app", "/srv/zoo", "Every project"])
    expect(rows).to_have_text(
        [
            re.compile(
                r"^Raise the timeoutlive.*agent \(test\) · no votes · shown 2 times.*1 ticket$"
            ),
            re.compile("^Invoicing hungforgotten"),
            re.compile("^Workers should wait longerwithdrawn"),
            re.compile("^Zebras have stripeslive.*never shown$"),
            re.compile("^Never deploy on Fridaylivepinned.*person"),
        ]
    )

    def copy_and_run(text, verb):
        rows.filter(has_text=text).click()
        expect(pane).to_contain_text(text)
        pane.locator(".command", has_text=verb).get_by_role("button").click()
        expect(pane).to_contain_text("Copied")
        run_inline(*shlex.split(tab.evaluate("navigator.clipboard.readText()"))[1:])

    copy_and_run("Raise the timeout", "learnings forget")
    copy_and_run("Workers should", "journal restore")
    copy_and_run("Invoicing", "learnings restore")
    expect(pane).to_contain_text("Too vague")
    live = run("learnings", "--workspace", "/srv/app", "--json").json
    assert {row["learning_id"] for row in live if not row.get("pinned")} == {
        spread.heir,
        spread.failed,
    }
    tab.fill("#learning-list input", "stripes.py")
    expect(rows).to_have_count(1)
    assert opened("--workspace", "/srv/zoo").locator("#learning-list li a").count() == 2


def test_the_trail_is_that_of_journal_impact(new_agent, store, run, opened):
    dice, words = random.Random(3), ["apples", "bridges", "comets", "drums", "engines", "ferries"]
    agents = [new_agent() for _ in range(3)]
    tickets, working, ticketless = [], {}, new_agent()
    sessions = [Session(store, f"session {number}") for number in range(8)]
    for turn in range(90):
        name, agent = dice.choice(list(zip("abc", agents, strict=True)))
        word, roll = dice.choice(words), dice.random()
        if name not in working:
            tickets.append(agent.open("Work", agent=name))
            agent.search("nothing", reasoning_ticket_id=tickets[-1])
            working[name] = tickets[-1]
        elif roll < 0.35:
            agent.search(word, limit=1, reasoning_ticket_id=working[name])
        elif roll < 0.7:
            agent.remember(f"Mind the {word}", reasoning_ticket_id=working[name])
        else:
            agent.reflect(working.pop(name), f"Count the {word}")
        if turn % 4 == 0:
            session, word = sessions[turn // 12], words[turn // 4 % 6]
            found = ticketless.search(word, limit=1)
            saved = ticketless.remember(f"Polish the {words[turn // 8 % 6]}, turn {turn}")
            held = (*(each["learning_id"] for each in found), saved)
            session.hook("tool", learnings=held, ticket=working.get(name, "") * (turn % 5 == 0))
    trails = opened().evaluate(
        """() => Object.fromEntries(DATA.tickets.map(({ ticket }) => [ticket,
            [...spread(placesWhere((item) => item.ticket === ticket), [ticket]).values()].map(
              (e) => [e.ticket?.ticket ?? e.session.session, e.depth, e.seq, e.late ?? null])]))"""
    )
    for ticket in tickets:
        impact = run("impact", ticket, "--json").json
        rows = impact["tickets"]
        told = [[row[key] for key in ("ticket", "depth", "seq", "after_learning")] for row in rows]
        told += [[row["session"], row["depth"], row["seq"], None] for row in impact["sessions"]]
        assert sorted(trails[ticket]) == sorted(told)
    kinds = {(depth > 1, late) for trail in trails.values() for _, depth, _, late in trail}
    assert kinds >= {(False, False), (True, False), (False, True), (False, None), (True, None)}


def test_a_story_has_its_files_and_commits_and_is_found_by_them(agent, home, opened):
    shop = Repository(home / "shop", {"CHANGES.md": "# Changes\n"})
    ticket = agent.start("Fix the pool", shop.path)
    shop.commit({"pool.py": "size = connections_for(workers)\n"})
    agent.reflect(ticket, "The changelog is CHANGES.md", workspace_path=shop.path)
    commit = shop.git("rev-parse", "HEAD")
    shop.git("mv", "CHANGES.md", "HISTORY.md")
    shop.commit()
    later = agent.start("Add to the changelog", shop.path)
    agent.cycle(
        "log_reasoning_reflection",
        workspace_path=shop.path,
        reasoning_ticket_id=later,
        outcome="abandoned",
    )
    tab = opened()
    expect(tab.locator("#story h2 .badge:not(.bad)")).to_have_text("abandoned")
    expect(tab.locator(".step .banner").first).to_contain_text(re.compile("Warned.*HISTORY.md"))
    for word in ("pool.py", commit[:7]):
        tab.fill("#ticket-list input", word)
        tab.get_by_role("link", name="Fix the pool").click()
        expect(tab.locator(".work")).to_contain_text(word)


def test_votes_echoes_and_notices_are_on_the_page(agent, run, opened):
    lesson = "Raise the checkout timeout to ninety seconds"
    wrong = agent.remember(lesson)
    for _ in range(2):
        agent.learn("Zebras", "Checkout timeout", misled=[wrong])
    agent.start("Checkout timeout")
    agent.remember(f"{lesson}, always")
    run("learnings", "forget", wrong)
    agent.search()
    tab = opened()
    tab.locator(".banner", has_text="Told of the withdrawal").get_by_role("link").click()
    expect(tab.locator("#learning h2 .badge")).to_have_text(["forgotten", "disputed"])
    expect(tab.locator("#learning")).to_contain_text("helped 0, misled 2")
    tab.select_option("[name=mark]", "echo")
    tab.fill("#learning-list input", "always")
    tab.locator("#learning-list li a").click()
    expect(tab.locator("#learning .facts")).to_contain_text(f"Echo of{wrong[:8]} since forgotten")
    expect(tab.locator("#learning .banner")).to_contain_text("after a withdrawn one")
