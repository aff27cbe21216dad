"""Taking one's rules out of the journal, and back in."""

from tests.support.inline import run_inline

RULES = ["Add a test with every fix.", "Never use tabs."]


def test_an_export_says_what_it_leaves_out(shop, agent):
    for text in RULES:
        shop.add(text)
    shop.add("Answer briefly.", "everywhere")
    shop.run("learnings", "add", "A note of mine", "--private")
    agent.remember("Push often", rule=True, workspace_path=shop.path)
    agent.remember("Prices are whole cents.", workspace_path=shop.path)
    done = shop.run("learnings", "export")
    assert done.out.count("\n- ") == 1
    for what in ("2 rules", "1 private learning", "1 proposal", "1 global learning"):
        assert f"Left out {what}" in done.err


def test_rules_of_all_projects_come_back_as_proposals_that_one_key_keeps(shop, blog, tmp_path):
    for text in RULES:
        shop.add(text)
    shop.add("Answer briefly.", "everywhere")
    blog.add("Spell in British English.")
    file = tmp_path / "everything.md"
    run_inline("learnings", "export", "--all-projects", "--private", "-o", file, store=shop.store)
    shop.store = blog.store = tmp_path / "new"
    assert "acme/blog” was left" in shop.run("import", file).err
    assert shop.reaches() == {}
    assert shop.briefing() == ""
    shop.run("learnings", "review", stdin="a\n")
    assert shop.reaches() == dict.fromkeys(RULES, "here")
    run_inline("import", file, "--global", store=shop.store)
    blog.run("import", file)
    blog.run("learnings", "review", stdin="a\n")
    assert blog.reaches() == {"Answer briefly.": "everywhere", "Spell in British English.": "here"}
    assert shop.run("import", file, "--json").json["added"] == {}


def test_a_private_note_comes_back_private_even_from_a_file_that_git_tracks(shop, tmp_path):
    shop.run("learnings", "add", "A note of mine", "--private")
    shop.run("learnings", "add", "Prices are whole cents.")
    shop.repository.commit({"all.md": shop.run("learnings", "export", "--private").out})
    shop.store = tmp_path / "new"
    shop.run("import", shop.folder / "all.md")
    rows = shop.run("learnings", "--json").json
    assert [row["learning"] for row in rows if row.get("private")] == ["A note of mine"]
    assert len(rows) == 2
