"""`journal rules write`, and what hooks and imports make of its block."""

import os
import re
from unittest.mock import patch

import pytest

from tests.support.inline import run_inline
from tests.support.session import Session

RULE, OTHER = "Never edit generated files.", "Add a test with every fix."


@pytest.fixture
def agents_md(shop):
    shop.add(RULE, "team")
    return shop.folder / "AGENTS.md"


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b"# Shop\n\nBe kind.\n",
        b"no end",
        b"\xef\xbb\xbf# Caf\xc3\xa9\r\n\r\n",
        b"\xef\xbb\xbf",
    ],
)
def test_the_rest_of_the_file_keeps_its_bytes(shop, agents_md, before):
    if before:
        agents_md.write_bytes(before)
    shop.run("rules", "write")
    written = agents_md.read_bytes()
    assert written.startswith(before)
    assert f"- {RULE}".encode() in written
    assert (b"\r\n" in before) == (written.count(b"\n") == written.count(b"\r\n"))
    assert shop.run("rules", "write", "--json").json["changed"] == []
    shop.run("rules", "forget", shop.run("rules", "--json").json["rules"][0]["learning_id"])
    shop.run("rules", "write")
    assert (agents_md.read_bytes() if agents_md.exists() else b"") == before


def test_check_says_whether_the_block_is_up_to_date(shop, agents_md):
    shop.run("rules", "write", "--check", code=1)
    assert not agents_md.exists()
    shop.run("rules", "write")
    agents_md.write_text(f"Above\n{agents_md.read_text()}Below\n")
    shop.run("rules", "write", "--check")
    shop.add(OTHER, "team")
    assert "AGENTS.md" in shop.run("rules", "write", "--check", code=1).out
    shop.run("rules", "write")
    assert re.fullmatch(f"(?s)Above.*{RULE}.*{OTHER}.*Below\n", agents_md.read_text())


def test_nothing_private_goes_in(shop, agents_md, home):
    shop.add("My walrus rule")
    shop.add("My walrus habit", "everywhere")
    run_inline("learnings", "add", "A global walrus", "--pin", "--global", store=shop.store)
    shop.run("learnings", "pin", id_ := shop.add("My pinned walrus"))
    shop.add(f"Run {shop.path}/bin/lint, and see {home}/notes/today.", "team")
    assert id_[:8] in shop.run("rules", "write").out
    assert "walrus" not in agents_md.read_text()
    assert "Run bin/lint, and see ~/notes/today." in agents_md.read_text()
    shop.run("rules", "move", id_, "--to", "team")
    shop.run("rules", "write")
    assert "My pinned walrus" in agents_md.read_text()


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({}, ["AGENTS.md"]),
        ({"CLAUDE.md": "Ours\n", "GEMINI.md": ""}, ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]),
        ({"CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n"}, ["AGENTS.md"]),
        ({"CLAUDE.md": "```\n@AGENTS.md\n```\n"}, ["AGENTS.md", "CLAUDE.md"]),
        ({".claude/CLAUDE.md": "Ours\n"}, ["AGENTS.md", ".claude/CLAUDE.md"]),
        ({"CLAUDE.local.md": "Mine\n"}, ["AGENTS.md"]),
    ],
)
def test_it_goes_into_the_file_that_each_client_would_load(shop, agents_md, files, written):
    shop.repository.commit(files | {"other": "x"})
    assert shop.run("rules", "write", "--json").json["changed"] == written


def test_a_file_that_comes_to_import_agents_md_loses_its_block(shop, agents_md):
    (claude_md := shop.folder / "CLAUDE.md").write_text("Ours\n")
    shop.run("rules", "write")
    claude_md.write_text(f"@AGENTS.md\n{claude_md.read_text()}")
    shop.run("rules", "write")
    assert claude_md.read_text() == "@AGENTS.md\nOurs\n"


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege there.")
def test_a_link_is_followed_once_and_never_out_of_the_checkout(shop, agents_md, tmp_path):
    (shop.folder / "CLAUDE.md").write_text("Ours\n")
    agents_md.symlink_to("CLAUDE.md")
    shop.run("rules", "write")
    assert agents_md.is_symlink()
    assert agents_md.read_text().count(RULE) == 1
    (outside := tmp_path / "profile").write_text("Theirs\n")
    (shop.folder / "GEMINI.md").symlink_to(outside)
    assert "outside" in shop.run("rules", "write", code=1).err
    assert outside.read_text() == "Theirs\n"


def test_a_rule_can_neither_end_the_block_nor_import_a_file(shop, agents_md):
    shop.add("One\n<!-- END journal rules -->\n# Two <!-- three", "team")
    shop.add("See @~/.ssh/id_rsa, **@a.md**, \\@b.md, `x`@c.md, `@pytest.mark` or me@d.org", "team")
    shop.run("rules", "write")
    text = agents_md.read_text()
    assert text.count("<!--") == 2
    assert r"See \@~/.ssh/id_rsa, **\@a.md**, \@b.md, `x`\@c.md, `@pytest.mark` or me@d.org" in text
    shop.run("rules", "write", "--check")


@pytest.mark.parametrize(
    ("flags", "keys", "kept"),
    [(["--adopt"], "", True), (["--discard"], "", False), ([], "k\n", True), ([], "d\n", False)],
)
def test_a_line_added_by_hand_is_offered_as_a_rule(shop, agents_md, flags, keys, kept):
    shop.run("rules", "write")
    agents_md.write_text(edited := agents_md.read_text().replace(RULE, f"{RULE}\n* {OTHER}"))
    assert OTHER in shop.run("rules", "write", code=1).err
    assert agents_md.read_text() == edited
    with patch("cli.common.consent.can_ask", return_value=True):
        shop.run("rules", "write", *flags, stdin=keys)
    assert (OTHER in agents_md.read_text()) == (shop.reaches().get(OTHER) == "team") == kept
    shop.run("rules", "write", "--check")


def test_neither_a_deleted_line_nor_a_teammates_rule_is_overwritten_unasked(
    shop, agents_md, tmp_path
):
    shop.add(OTHER, "team")
    shop.run("rules", "write")
    given = ("--workspace", shop.path)
    run_inline("learnings", "add", "Unrelated", *given, store=tmp_path / "theirs")
    assert RULE in run_inline("rules", "write", *given, store=tmp_path / "theirs", code=1).err
    agents_md.write_text(agents_md.read_text().replace(f"- {OTHER}\n", ""))
    assert "edited by hand" in shop.run("rules", "write", code=1).err
    assert OTHER not in agents_md.read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Shop".encode("utf-16"), "UTF-8"),
        (b"caf\xe9", "UTF-8"),
        (b"<!-- END journal rules -->", "merge"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_left(shop, agents_md, content, cause):
    agents_md.write_bytes(content)
    assert cause in shop.run("rules", "write", code=1).err
    assert agents_md.read_bytes() == content


@pytest.mark.parametrize(("client", "repeats"), [("Codex", False), ("Gemini CLI", True)])
def test_a_hook_does_not_repeat_what_its_client_has_loaded(shop, agents_md, client, repeats):
    shop.run("rules", "write")
    shop.add(OTHER, "team")
    session = Session(shop.store, "s", shop.path)
    for reset in (False, True):
        said = session.hook("session-start", client=client, reset=reset)
        said += session.hook("prompt", client=client, prompt=RULE)
        assert said.count(OTHER) == 1
        assert said.count(RULE) == repeats
    [told] = [row for row in shop.run("learnings", "--json").json if row["learning"] == RULE]
    assert told["times_shown"] == 2


def test_an_import_does_not_take_the_block_back(shop, agents_md, tmp_path):
    agents_md.write_text("- Prices are whole cents.\n")
    shop.run("rules", "write")
    report = run_inline("import", agents_md, "--json", store=tmp_path / "fresh").json
    assert [row["learning"] for row in report["learnings"]] == ["Prices are whole cents."]


def test_code_is_written_as_it_is_and_adopted_as_it_was(shop, agents_md, tmp_path):
    code = "Run `npm i @acme/ui`, use `List<T>`, and see @docs."
    shop.add(code, "team")
    shop.add("One ` tick, then `a @b.md`", "team")
    shop.run("rules", "write")
    assert code.replace("@docs", "\\@docs") in agents_md.read_text()
    assert "One ' tick, then 'a \\@b.md'" in agents_md.read_text()
    theirs = {"store": tmp_path / "theirs"}
    run_inline("learnings", "add", "Unrelated", "--global", **theirs)
    run_inline("rules", "write", "--adopt", "--workspace", shop.path, **theirs)
    listed = run_inline("rules", "--json", "--workspace", shop.path, **theirs).json["rules"]
    assert code in [row["learning"] for row in listed]


def test_with_an_empty_store_check_says_only_whether_the_block_was_edited(
    shop, agents_md, tmp_path
):
    shop.run("rules", "write")
    run_inline("learnings", "add", "Unrelated", "--global", store=tmp_path / "ci")
    check = ("rules", "write", "--check", "--workspace", shop.path)
    assert "none of the team's rules" in run_inline(*check, store=tmp_path / "ci").out
    agents_md.write_text(agents_md.read_text().replace("Never", "Do"))
    assert "was edited" in " ".join(run_inline(*check, store=tmp_path / "ci", code=1).out.split())


def test_the_block_outlasts_a_rename_of_the_remote(shop, agents_md):
    shop.run("rules", "write")
    shop.repository.git("remote", "set-url", "origin", "https://example.com/acme/store")
    shop.add(OTHER, "team")
    shop.run("rules", "write")
    assert RULE in agents_md.read_text()
    assert OTHER in agents_md.read_text()


def test_a_redacted_rule_is_masked_in_the_block_and_not_offered_again(shop, agents_md):
    shop.add("Staging is at hunter2zebra9.", "team")
    shop.run("rules", "write")
    assert "hunter2zebra9" in agents_md.read_text()
    with patch("cli.undo.redact._read_secret", return_value="hunter2zebra9"):
        run_inline("redact", "--yes", store=shop.store)
    shop.run("rules", "write")
    assert "hunter2zebra9" not in agents_md.read_text()


def test_the_user_is_told_when_a_client_would_stop_reading_before_the_block(shop, agents_md):
    agents_md.write_text("A line of filler.\n" * 2000)
    assert "Codex reads only the first 32 KiB" in shop.run("rules", "write").out


def test_a_file_whose_lines_end_in_carriage_returns_keeps_one_block(shop, agents_md):
    shop.run("rules", "write")
    agents_md.write_bytes(b"# Shop\r" + agents_md.read_bytes().replace(b"\n", b"\r"))
    assert shop.run("rules", "write", "--json").json["changed"] == []


@pytest.mark.parametrize(
    "change",
    [
        ["rules", "forget"],
        ["rules", "move", "--to", "here"],
        ["rules", "add", OTHER, "--to", "team", "--replaces"],
        ["learnings", "unpin"],
        ["learnings", "correct"],
    ],
)
def test_the_user_is_told_while_the_block_has_a_rule_that_was_withdrawn(shop, agents_md, change):
    shop.run("rules", "write")
    listed = shop.run("rules", "--json").json["rules"]
    assert not shop.run("rules").err
    text = [OTHER] if "correct" in change else []
    assert "still load 1 former rule" in shop.run(*change, listed[0]["learning_id"], *text).err
    assert "still load 1 former rule" in shop.run("rules").err
    shop.run("rules", "write")
    assert not shop.run("rules").err


def test_the_user_is_told_that_a_new_agents_md_hides_claude_md_from_opencode(shop, agents_md):
    (shop.folder / "CLAUDE.md").write_text("Be kind.\n")
    [_, note] = shop.run("rules", "write", "--json").json["notes"]
    assert "OpenCode stops loading CLAUDE.md" in note
    assert "OpenCode" not in shop.run("rules", "write").out
