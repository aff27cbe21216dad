import re
from pathlib import Path

import pytest
import typer

from cli.main import app
from docs import generate

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", generate.PAGES)
def test_reference_pages_match_the_code(page):
    written = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert written == generate.PAGES[page](), "Run `make docs`."


def test_every_command_has_an_example_and_takes_a_store():
    for name, command in generate.commands(typer.main.get_command(app)).items():
        assert name in command.help.partition("Example")[2], name
        assert any("--store" in each.opts for each in command.params), name


def _files(*suffixes):
    """Without git, which the tests on Windows lack."""
    folders = ("benchmarks", "cli", "docs", "journal", "projections", "server")
    found = [*ROOT.glob("*"), *(path for each in folders for path in (ROOT / each).rglob("*"))]
    return [each for each in found if each.suffix in suffixes]


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in _files(".md"):
        for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in _anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_code_names_no_page_that_has_gone():
    users_own = {"docs/g.md", "docs/learnings.md"}
    texts = (each.read_text(encoding="utf-8") for each in _files(".py", ".js", ".html"))
    named = {page for text in texts for page in re.findall(r"docs/[\w/-]+\.md", text)}
    assert "docs/reference/format.md" in named
    assert [each for each in named - users_own if not (ROOT / each).exists()] == []
