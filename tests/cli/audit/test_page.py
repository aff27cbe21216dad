"""The audit page, in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cli.audit.page import stories
from tests.support.hostile import ACTIVE
from tests.support.needs import unavailable


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or unavailable("needs Chromium")
    home = {"HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, env=os.environ | home)


@pytest.fixture
def opened(browser, run, tmp_path):
    """Audits the store and opens its page, which may make no request and raise no error."""
    tab = browser.new_page(offline=True)
    file, health_problem = tmp_path / "audit.html", []
    tab.on(
        "request",
        lambda asked: asked.url.startswith(file.as_uri()) or health_problem.append(asked.url),
    )
    tab.on("pageerror", health_problem.append)
    tab.on("console", lambda message: health_problem.append(message.text))

    def open_(*options):
        run("audit", "--html", file, *options)
        tab.goto(file.as_uri())
        return tab

    yield open_
    tab.close()
    assert health_problem == []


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
    expect(story.locator(".impact a")).to_have_text([spread.heir[:8], spread.failed[:8]])
    tab.go_back()
    story.locator(".shown a", has_text="node_").first.click()
    expect(story.locator("h2")).to_contain_text("thought node_")


def test_search_filters_and_theme_work_by_keyboard(spread, opened):
    tab = opened()
    rows = tab.locator("#list a")
    for key in ("/", "ArrowDown", "ArrowDown"):
        tab.keyboard.press(key)
    expect(tab.locator("#story h2")).to_contain_text("Payments timeout")
    expect(rows.nth(1)).to_be_focused()
    tab.keyboard.press("/")
    tab.keyboard.type("LEAK or")
    expect(rows).to_contain_text(["Payments timeout"])
    expect(rows).to_have_count(1)
    tab.fill("#search", "")
    for key in ("Tab", "f"):
        tab.keyboard.press(key)
    expect(tab.locator("#matches")).to_have_text("1 of 3 tickets")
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
    for row in tab.locator("#list a").all():
        row.click()
        expect(row).to_have_attribute("aria-current", "true")
        assert "<script>window.ran=1</script><!--" in tab.inner_text("#story")
        assert "{{7*7}}" in tab.inner_text("#story")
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
