"""The audit page in real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import unavailable


@contextmanager
def new_tab(home):
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or unavailable("needs Chromium")
    variables = os.environ | {"HOME": str(home)}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, env=variables)
        yield browser.new_page(offline=True)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """One for all the tests, as each new one starts a process."""
    with new_tab(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def opened(tab, run, store, tmp_path):
    """Audits the store and opens its page, which may make no request and raise no error."""
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")
    file, problems = tmp_path / "audit.html", []
    listeners = {
        "request": lambda asked: asked.url.startswith(file.as_uri()) or problems.append(asked.url),
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_(*options, at="", code=0, store=store):
        run("audit", "--html", file, *options, code=code, at=store)
        tab.goto(file.as_uri() + at)
        return tab

    yield open_
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


def follow(tab, fragment):
    tab.evaluate("fragment => { location.hash = fragment }", fragment)
