"""The page's rules, its filters and trails, and how it keeps a reader's place."""

import re

import pytest
from playwright.sync_api import expect

from server.hooks.input import Edit, digest
from tests.support.browser import follow
from tests.support.calls import WORKSPACE
from tests.support.lessons import clone
from tests.support.past import ClaudeCode
from tests.support.repository import Repository
from tests.support.session import Session

PHONE = {"width": 390, "height": 844}
FIRST, AGAIN = "Always add a test with a walrus fix.", "Like I said, always add a test, otter."


@pytest.fixture
def own_page(tab, run, tmp_path, monkeypatch):
    """As `opened`, for the page that is opened here, and so has its owner's private texts."""
    monkeypatch.setattr("webbrowser.open", lambda address: True)

    def open_(at):
        run("audit", "--open", "--html", tmp_path / "own.html")
        tab.goto((tmp_path / "own.html").as_uri() + at)
        return tab

    return open_


@pytest.fixture
def rule(agent, store):
    """The user has said it in two sessions."""
    wording = "Add a test with every fix."
    for name, typed in (("monday", FIRST), ("tuesday", AGAIN)):
        id_ = agent.remember(wording, rule=True, quote="always add a test")
        Session(store, name).hook("tool", learnings=(id_,), typed=lambda typed=typed: [typed])
        [made] = agent.cycle("journal_status")["rules"]
        wording = made["learning"]
    return made["learning_id"]


def test_a_rule_has_its_words_reach_and_count(rule, own_page):
    tab = own_page(f"#learning/{rule}")
    facts = tab.locator("#learning .facts")
    expect(facts).to_contain_text("Reachhere")
    expect(facts).to_contain_text("Saidin 2 sessions")
    expect(tab.locator("#learning .quotes q")).to_have_text([FIRST, AGAIN])
    tab.locator("#learning .quotes a").last.click()
    expect(tab.locator("#session")).to_contain_text(digest("tuesday"))


@pytest.mark.parametrize("flags", [[], ["--private"]])
def test_a_saved_page_has_no_words_behind_a_rule(rule, opened, run, tmp_path, monkeypatch, flags):
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    run("audit", "--open", "--html", tmp_path / "own.html")
    assert "otter" in (tmp_path / "own.html").read_text(encoding="utf-8")
    tab = opened(*flags, at=f"#learning/{rule}")
    expect(tab.locator("#learning .facts")).to_contain_text("Saidin 2 sessions")
    expect(tab.locator("#learning .quotes")).to_have_count(0)
    saved = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert "otter" not in saved
    assert "always add a test" not in saved


def test_a_pin_a_global_rule_and_a_proposal_say_what_they_are(agent, run, own_page):
    def add(text, *flags):
        return run("learnings", "add", text, "--json", *flags).json["learning_id"]

    pin = add("Never deploy on Friday", "--pin", "--workspace", WORKSPACE)
    everywhere = add("Write short messages", "--rule", "--global")
    proposal = agent.remember("Use tabs", rule=True, quote="please use tabs")
    tab = own_page(f"#learning/{pin}")
    expect(tab.locator("#learning .facts")).to_contain_text("Reachteam")
    follow(tab, f"#learning/{everywhere}")
    expect(tab.locator("#learning .facts")).to_contain_text("Reacheverywhere")
    tab.select_option("#learning-list [name=status]", "only proposed")
    expect(tab.locator("#learning h2")).to_contain_text(proposal)
    expect(tab.locator("#learning h2 .badge")).to_have_text(["only proposed", "rule"])
    expect(tab.locator("#learning .command").first).to_contain_text("learnings confirm")


def test_the_filters_find_a_forgotten_learning_and_a_reverted_failure(agent, spread, run, opened):
    run("learnings", "forget", spread.wrong)
    agent.revert(spread.failed)
    tab = opened()
    tab.select_option("[name=ending]", "failure")
    expect(tab.locator("#ticket-list li a")).to_have_text([re.compile("^Tune the workers")])
    tab.click("nav >> text=Learnings")
    tab.select_option("#learning-list [name=status]", "withdrawn")
    rows = tab.locator("#learning-list li a .clamp")
    expect(rows).to_have_text(["Invoicing hung", "Raise the timeout"])


def test_a_trail_has_every_session_and_the_files_that_it_then_changed(store, agent, home, opened):
    shop = Repository(home / "shop", {"README": "shop"})

    def edit(session, name):
        shop.write({name: "retry_the_job(50)\n"})
        session.hook("tool", edits=(Edit(str(shop.folder / name), ("+retry_the_job(50)",)),))

    lesson = agent.remember("Give every worker fifty attempts", workspace_path=shop.path)
    first, second = (Session(store, name, shop.folder) for name in ("first", "second"))
    edit(first, "before.py")
    for session in (first, second):
        session.start()
    edit(first, "worker.py")
    first.open(agent, "Something else")
    tab = opened(at=f"#learning/{lesson}")
    expect(tab.locator("#learning .facts")).to_contain_text("reaching 1 ticket and 2 sessions")
    expect(tab.locator("#learning .impact")).to_contain_text("Shown to 1 ticket and 2 sessions")
    expect(tab.locator("#learning .impact .files code")).to_have_text(["worker.py"])


def test_two_subagents_are_told_apart_and_only_one_carries_the_trail_on(store, agent, opened):
    lesson = agent.remember("Give every worker fifty attempts")
    Session(store, "parent").start()
    aware, unaware = (Session(store, "parent", agent_id=name) for name in ("one", "two"))
    aware.start()
    for subagent, text in ((aware, "Fences need paint"), (unaware, "Zebras have stripes")):
        subagent.hook("tool", learnings=(agent.remember(text),))
    one, two = (digest(f"parent\0{name}")[:8] for name in ("one", "two"))
    tab = opened(at=f"#learning/{lesson}")
    expect(tab.locator("#learning .impact li")).to_contain_text("Then saved: Fences need paint")
    follow(tab, f"#session/{two}")
    badges = tab.locator("#session .step", has_text="learned").locator(".badge")
    expect(badges).to_have_text([f"subagent {one}", f"subagent {two}"])


def test_what_an_heir_forgot_is_withdrawn_in_its_stories_alone(store, agent, run, home, opened):
    heir = Repository(home / "heir", {"README": "shop"})
    heir.git("remote", "add", "origin", "https://example.com/acme/a")
    former = clone(heir, home / "former", origin="https://example.com/acme/a")
    lesson = agent.remember("Give every worker fifty attempts", workspace_path=heir.path)
    heir.git("remote", "set-url", "origin", "https://example.com/acme/b")
    Session(store, "heir", heir.folder).start()
    Session(store, "former", former).start()
    run("learnings", "forget", lesson, "--workspace", heir.path, "--reason", "We have no workers")
    tab = opened(at=f"#session/{digest('heir')}")
    shown = tab.locator("#session .shown li")
    expect(shown).to_contain_text(re.compile("since forgotten.*acme/b only.*We have no workers"))
    follow(tab, f"#session/{digest('former')}")
    expect(shown).to_have_class("live")
    follow(tab, f"#learning/{lesson}")
    expect(tab.locator("#learning h2 .badge")).to_have_text(["live", "set aside"])
    expect(tab.locator("#learning .impact li", has_text="withdrawn for it")).to_have_count(1)


def test_an_imported_session_is_marked_and_has_its_files(home, run, opened):
    shop = Repository(home / "shop", {"README": "shop"})
    ClaudeCode(home, "old", shop.folder).typed("Make it retry").edit("new.py", "retry_the_job()\n")
    run("import", "--sessions", "--yes", "--workspace", shop.path)
    tab = opened()
    expect(tab.locator("#session-list li a")).to_contain_text(re.compile("2026-03-02.*imported"))
    expect(tab.locator("#session > .banner")).to_contain_text("is not known")
    expect(tab.locator("#session .work code")).to_have_text(["new.py"])


def test_a_session_is_found_by_its_clients_id(store, agent, opened):
    agent.remember("Zebras have stripes")
    for name in ("3f2a9c01-client-id", "newer"):
        Session(store, name).start()
    tab = opened(at="#session/3f2a9c01-client-id")
    expect(tab.locator("#session")).to_contain_text(digest("3f2a9c01-client-id"))


def test_a_link_past_the_first_rows_is_marked_and_back_returns_to_the_place(agent, opened):
    ticket = agent.start("A long one")
    ids = [agent.remember(f"Item {n} has the code X{n * 7919}") for n in range(120)]
    tab = opened(at=f"#ticket/{ticket}")
    tab.get_by_text("Show more").first.click()
    link = tab.locator(f"#story .steps a[href='#learning/{ids[110]}']").first
    link.scroll_into_view_if_needed()
    was_at = link.bounding_box()["y"]
    link.click()
    expect(tab.locator("#learning h2")).to_contain_text(ids[110])
    tab.go_back()
    expect(link).to_be_in_viewport()
    assert link.bounding_box()["y"] == pytest.approx(was_at, abs=2)
    follow(tab, f"#learning/{ids[0]}")
    marked = tab.locator("#learning-list [aria-current=true]")
    expect(marked).to_contain_text("Item 0 has")
    expect(marked).to_be_in_viewport()


def test_on_a_phone_a_tab_shows_its_list_and_no_heading_breaks_a_word(store, spread, opened):
    Session(store).start()
    tab = opened()
    tab.set_viewport_size(PHONE)
    for name in ("Sessions", "Tickets", "Tickets"):
        tab.click(f"nav >> text={name}")
        expect(tab.locator(f"#{name[:-1].lower()}-list li a").first).to_be_in_viewport()
    tab.click("#who summary")
    broken = tab.evaluate(
        """() => [...document.querySelectorAll("h1, h2, h3, th, dt")].flatMap((heading) =>
            [...heading.childNodes].filter((node) => node instanceof Text).flatMap((node) =>
              [...node.data.matchAll(/[A-Za-z]+/g)].filter((word) => {
                const range = new Range();
                range.setStart(node, word.index);
                range.setEnd(node, word.index + word[0].length);
                return range.getClientRects().length > 1;
              }).map(([word]) => word)))"""
    )
    assert broken == []
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
