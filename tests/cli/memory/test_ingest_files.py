"""`journal theories ingest` on files as people save them."""

import json

import pytest

from server.text import textfile
from tests.support.inline import run_inline

ROWS = [
    {"id": "T-1", "title": "Café", "body": "接続\u2028one line", "tier": "proven", "step": 3},
    {"id": "T-2", "title": "Second", "body": "More", "tier": "speculative"},
]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
TEXT = "\n".join(LINES) + "\n"
SAVED = {
    "plain": TEXT.encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "two files joined": "".join(f"\ufeff{line}\n" for line in LINES).encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "UTF-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": TEXT.encode("utf-16-be"),
    "blank lines": f"\n{LINES[0]}\n \t\n\n{LINES[1]}\n\n".encode(),
    "no final newline": TEXT.rstrip().encode(),
    "tier in capitals": TEXT.replace("proven", "Proven").encode(),
    "step as text": TEXT.replace('"step": 3', '"step": "3"').encode(),
    "a row twice": (TEXT + LINES[0]).encode(),
}


@pytest.fixture
def ingest(store, tmp_path):
    def run(data, code=0):
        (tmp_path / "rows.jsonl").write_bytes(data)
        return run_inline("theories", "ingest", tmp_path / "rows.jsonl", store=store, code=code)

    return run


@pytest.mark.parametrize("form", SAVED)
def test_each_form_gives_the_same_theories(ingest, agent, form):
    assert ingest(SAVED[form]).out == "2 added, 0 updated, 0 unchanged.\n"
    for row in ROWS:
        assert row.items() <= agent.ok("seed_get", theory_id=row["id"]).items()
    assert ingest(SAVED["plain"]).out == "0 added, 0 updated, 2 unchanged.\n"


def test_every_bad_line_is_named_and_nothing_is_taken(ingest, agent):
    changes = [
        {"tier": "certain"},
        {"body": " "},
        {"step": "three"},
        {"id": "x" * 129},
        {"body_sha256": "0" * 64},
        {"title": "Other"},
    ]
    bad = ["{torn", "[]", "[" * 100_000, *(json.dumps(ROWS[0] | each) for each in changes)]
    error = ingest("\r\n".join([LINES[0], "", *bad, LINES[1]]).encode(), code=1).err
    named = [line.partition(":")[0] for line in error.splitlines()[1:]]
    assert named == [f"line {number}" for number in range(3, 12)]
    assert agent.ok("seed_list_steps")["total_theories"] == 0


def test_a_legacy_encoding_is_refused_with_its_line(ingest):
    data = (LINES[1] + '\n{"title": "Café"}').encode("cp1252")
    assert "line 2, is not UTF-8" in ingest(data, code=1).err


def test_a_file_with_no_rows_is_refused(ingest):
    assert "no theories" in ingest(b"\n\n", code=1).err


def test_an_array_is_refused_as_that_and_not_line_by_line(ingest):
    assert "starts a JSON array" in ingest(json.dumps(ROWS, indent=2).encode(), code=1).err


def test_a_file_past_the_limit_is_refused(ingest, monkeypatch):
    monkeypatch.setattr(textfile, "FILE_BYTES", 10)
    assert "over the limit" in ingest(SAVED["plain"], code=1).err
