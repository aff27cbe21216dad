import csv
import io
import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.hostile import ACTIVE, HOSTILE


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.parametrize(
    "options",
    [(), ("--tool", "search_learnings"), ("--outcome", "failure"), ("--since", "1h", "-n", 2)],
)
def test_it_takes_the_filters_of_log(run, spread, options):
    exported = [json.loads(line) for line in run("export", *options).out.splitlines()]
    assert exported == run("log", "--json", *options).json != []


def test_json_lines_keep_text_exactly(run, hostile):
    out = run("export", "--ticket", hostile).out
    assert json.loads(out.split("\n")[0])["body"]["args"]["task_description"] == HOSTILE
    assert not set(out) & set(ACTIVE)


def test_no_cell_of_a_spreadsheet_is_a_formula(agent, run, tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " \t=1", "\n=1", "＝1"]
    for text in [*formulas, 'plain, "quoted"\ntext']:
        agent.client.name = text
        agent.think(text)
    run("export", "-o", tmp_path / "out.csv")
    read = rows((tmp_path / "out.csv").read_text(encoding="utf-8"))
    expected = [*(f"'{text}" for text in formulas), 'plain, "quoted"\ntext']
    assert [row["text"] for row in read] == [row["client"] for row in read] == expected
    assert json.loads(read[0]["body"])["args"]["thought"] == "=1+1"


def test_markdown_holds_text_as_code_alone(run, hostile):
    events = len(run("log", "--json").json)
    page = MarkdownIt("commonmark").render(run("export", "--format", "markdown").out)
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "p", "code", "pre"}
    assert page.count("<h1>") == 1
    assert page.count("<h2>") == events
    assert "&lt;/script&gt;" in page
    assert "onerror" not in re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)


def test_mermaid_tells_support_from_challenge(agent, run, spread):
    agent.revert(spread.heir)
    lines = run("export", "--format", "mermaid", "--ticket", spread.heir).out.splitlines()
    assert lines[4:7] == ["  t2 ==>|builds on| t0", "  t2 -.-x|challenges| t1", "  t1 --> t0"]
    assert lines[1] == '  t0["seq 6 #40;withdrawn#41;#58; As at checkout"]'


def test_no_text_leaves_a_mermaid_label(agent, run, hostile):
    agent.think('"]\nclick t0 call x() %%{init}%% direction TB')
    out = run("export", "--format", "mermaid").out
    shape = r'flowchart BT|  t\d\["(?:[\w ,.…]|#\d+;)*"\]|  t\d [-=.>x]+(?:\|[a-z ]+\|)? t\d'
    assert all(re.fullmatch(shape, line) for line in out.splitlines())
    assert out.count("[") == 3
    assert "direction#32;TB" in out


def test_it_will_not_write_over_the_log(run, spread, store, tmp_path):
    [segment] = (store / "log").iterdir()
    assert "in a journal's log" in run("export", "-o", segment, code=2).err
    assert "in a journal's log" in run("audit", "--html", segment, code=2).err
    assert "cannot be written" in run("export", "-o", tmp_path / "no" / "folder", code=1).err
    run("verify")


@pytest.mark.leaves_damage
def test_a_damaged_log_is_exported_up_to_the_damage(run, spread, store):
    [segment] = (store / "log").iterdir()
    segment.write_bytes(segment.read_bytes().replace(b"Or a leak", b"Or a LEAK"))
    done = run("export", "--format", "csv", code=1)
    assert len(rows(done.out)) == 6
    assert "ends before the damage" in done.err
