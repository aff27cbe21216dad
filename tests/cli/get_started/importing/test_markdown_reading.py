"""How one Markdown text is cut into learnings, and how an export holds them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.importing.sources.markdown import blocks, document, exported
from server.importing.sources.markdown.note import MarkdownNote
from tests.support.inline import SAMPLES

LESSONS = (SAMPLES / "markdown/lessons.md").read_text(encoding="utf-8")
LONG_POINT = "flush it while the shop is open"


def texts(markdown):
    return [note.text for note in document.read(markdown).notes]


def test_a_bullet_keeps_its_lines_its_code_and_its_heading():
    assert texts(LESSONS) == [
        "The payment sandbox resets at midnight UTC, so a refund test must make\nits own charge.",
        "Seed the database before the browser tests:\n\n```sh\n# once for each run\nmake seed\n```",
        "Invoices were rounded twice: **Mistake:** Each line was rounded, and then the total.\n\n"
        "**Rule:** Keep cents as integers, and round once.",
        "Never: Mock the clock in `billing/`.",
        "Never: Retry a declined card.",
    ]
    first = document.read(LESSONS).notes[0]
    assert (first.context, first.line, first.date) == ("Lessons > 2026-03-04", 5, "2026-03-04")


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## CI\nIt is slow.\n\nUse the cache.", ["CI: It is slow.\n\nUse the cache."]),
        ("# Notes\nIt is slow.\n\nTabs are used.", ["It is slow.", "Tabs are used."]),
        ("## Release\n1. Tag\n2. Push", ["Release:\n\n1. Tag\n2. Push"]),
        ("# Lessons\n1. Tag first\n2. Pin Node", ["Tag first", "Pin Node"]),
        ("We support:\n- Linux\n- macOS", ["We support:\n\n- Linux\n- macOS"]),
        (
            "Do not:\n- log a card's number in any form\n- retry",
            ["Do not: log a card's number in any form", "Do not: retry"],
        ),
        (
            "- Build it\n```sh\n# all\nmake\n```\n- Ship",
            ["Build it\n\n```sh\n# all\nmake\n```", "Ship"],
        ),
        ("* Pin Node\n\t* also in CI\n+ Ship", ["Pin Node\n* also in CI", "Ship"]),
        (
            "- Problem: a\n- Fix: b\n- Problem: c\n- Fix: d",
            ["Problem: a\n\nFix: b", "Problem: c\n\nFix: d"],
        ),
        ("#\u00a0CI\n-\u00a0slow\n-\u00a0flaky", ["CI: slow", "CI: flaky"]),
        ("Pin Node.\n---\nShip daily.", ["Pin Node.", "Ship daily."]),
        (
            "## Never keep money in floats\n## CI\n- slow",
            ["Never keep money in floats", "CI: slow"],
        ),
        ("<rules>\n- Pin Node\n- Ship\n\n</rules>", ["Pin Node", "Ship"]),
        ("[wiki]: https://example.com/a", ["[wiki]: https://example.com/a"]),
        ("---\nPin Node first.\n\n---\n- Ship", ["Pin Node first.", "Ship"]),
        ("<!-- BEGIN x -->\n- Pin Node", ["Pin Node"]),
        ("<!-- MANUAL ADDITIONS START -->\n- Ship\n<!-- MANUAL ADDITIONS END -->", ["Ship"]),
        (
            "```\n<!-- a:start -->\nx\n<!-- a:end -->\n```",
            ["```\n<!-- a:start -->\nx\n<!-- a:end -->\n```"],
        ),
    ],
)
def test_what_belongs_together_is_one_learning(markdown, expected):
    assert texts(markdown) == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Never do these\n### Database\n- Drop it", "Never do these > Database: Drop it"),
        ("# Forbidden\n## Rules\n### SQL\nDrop it.", "Forbidden > SQL: Drop it."),
        ("## Never\n### Drop a table by hand", "Never: Drop a table by hand"),
        ("## SQL\n### ❌\n- Drop it", "SQL > ❌: Drop it"),
        ("Never do any of the following.\n\n- Drop it", "Never do any of the following. Drop it"),
        (f"{'Data matters. ' * 20}Do not:\n- {LONG_POINT}", f"Do not: {LONG_POINT}"),
        ("**Never**\n\nSQL:\n- a\n\nCache:\n- " + LONG_POINT, f"**Never**: Cache: {LONG_POINT}"),
        (f"Never:\n- {LONG_POINT}\n```\nx\n```\n- Drop it", "Never: Drop it"),
        ("---\ntitle: Never\n---\n## SQL <!-- optional -->\n- Drop it", "Never > SQL: Drop it"),
        ("<never>\n- Drop it\n\n</never>", "<never>: Drop it"),
        ("=== never do ===\n- Drop it", "never do: Drop it"),
        ("**Guide**: docs/g.md\n- Read it first", "**Guide**: docs/g.md: Read it first"),
    ],
)
def test_a_learning_starts_with_all_that_its_meaning_depends_on(markdown, expected):
    assert texts(markdown)[-1] == expected


def test_each_piece_of_a_long_table_keeps_its_introduction():
    rows = [f"| command{n} | {'x' * 60} |" for n in range(50)]
    pieces = texts("\n".join(["Never run:", "", "| Name | Why |", "|---|---|", *rows]))
    assert [piece.startswith("Never run:") for piece in pieces] == [True] * 4


def test_an_entry_with_a_heading_for_each_part_is_one_learning():
    entry = "## Refunds\n### Summary\nThey fail.\n### Details\nAt night.\n### Metadata\n- a\n- b"
    assert texts(f"{entry}\n## CI\n### Linux\n- fast\n### Windows\n- slow") == [
        "Refunds: Summary:\nThey fail.\n\nDetails:\nAt night.\n\nMetadata:\n- a\n- b",
        "CI > Linux: fast",
        "CI > Windows: slow",
    ]


@pytest.mark.parametrize(
    ("start", "status", "quiet"),
    [
        ("---\nstatus: superseded\n---\n# Queue", "Superseded > ", True),
        ("# Queue\n* Status: superseded by [ADR-9](9.md)", "Superseded by ADR-9 > ", True),
        ("# Queue\n**Status:** Deprecated", "Deprecated > ", True),
        ("# Queue\n## Status\nAccepted\n\nSuperceded by 9", "Superceded by 9 > ", True),
        ("---\nstatus: proposed\n---\n# Queue", "Proposed > ", False),
        ("# Queue\n## Status\nAccepted\n\nSupersedes 3", "", False),
        ("# Cache\nStatus: rejected\n# Queue\nStatus: accepted", "", False),
    ],
)
def test_a_decision_that_is_not_in_force_says_so(start, status, quiet):
    note = document.read(f"{start}\n## Decision\nUse Redis.").notes[-1]
    assert note.text == f"{status}Queue > Decision: Use Redis."
    assert note.quiet == quiet


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Rejected\n### Kafka\n- Fast", "Rejected > Kafka: Fast"),
        ("## Kafka (rejected)\n### Pros\n- Fast", "Kafka (rejected) > Pros: Fast"),
        ("## Option 2\n- Fast\n\nRejected: too costly.", "Option 2 (rejected): Fast"),
        ("## Queue\nKafka was rejected.\n- Fast", "Queue: Kafka was rejected. Fast"),
        ("**Kafka** (rejected)\n- Fast", "**Kafka** (rejected): Fast"),
        (
            "## Considered Options\n### Kafka\n- Fast\n## Outcome\nChosen option: Redis, because",
            "Considered Options (the one chosen: Redis) > Kafka: Fast",
        ),
        ("## Decision\n- Fast\n\nRejected: Kafka.", "Decision: Fast"),
    ],
)
def test_the_bullets_of_an_option_say_whether_it_was_rejected(markdown, expected):
    assert expected in texts(markdown)


def test_a_banner_is_a_heading_and_no_learning():
    markdown = "=== php rules ===\n\n# Types\n- Declare them\n=== test rules ===\n## Pest\n- Run it"
    assert texts(markdown) == ["php rules > Types: Declare them", "test rules > Pest: Run it"]


def test_long_steps_keep_the_numbers_that_a_page_shows():
    step = "Wait. " * 100
    found = texts("## Release\n" + "".join(f"1. {step}\n" for _ in range(3)))
    assert found == [f"Release:\n\n{n}. {step.strip()}" for n in (1, 2, 3)]


def test_deeply_nested_bullets_are_not_parsed_again_at_every_level(monkeypatch):
    parsed, read = [], blocks.read
    monkeypatch.setattr(blocks, "read", lambda *given: parsed.append(1) or read(*given))
    found = texts("".join(f"{'  ' * n}- b{n}\n" for n in range(200)))
    assert re.findall(r"b(\d+)", " ".join(found)) == [str(n) for n in range(200)]
    assert len(parsed) <= 5


def test_a_long_table_or_nested_list_is_cut_and_each_piece_says_what_it_is():
    rows = [f"| service{n} | {'x' * 60} |" for n in range(50)]
    pieces = texts("\n".join(["| Name | Port |", "|---|---|", *rows]))
    assert len(pieces) == 4
    assert all(piece.startswith("| Name | Port |") for piece in pieces)
    assert [row for piece in pieces for row in piece.split("\n")[2:]] == rows
    points = [f"point {n} {'x' * 60}" for n in range(30)]
    assert texts("\n  - ".join(["- Backend:", *points])) == [f"Backend: {each}" for each in points]


def test_two_blocks_of_front_matter_that_is_not_yaml_become_the_context():
    markdown = (
        "---\ndescription:\nglobs: *.ts,*.tsx\n---\n\n---\ndescription: >\n  Money: in cents\n"
        'paths:\n  - "src/**"\nowner: billing\n---\n- Round once\n'
    )
    read = document.read(markdown)
    [note] = read.notes
    assert (note.text, note.line) == ("Round once", 13)
    assert note.context == "Money: in cents > for *.ts,*.tsx, src/**"
    assert read.remarks == [(1, "Left out of the front matter: `owner`.")]


@pytest.mark.parametrize(
    ("start", "end"),
    [("BEGIN docs v2", "END docs"), ("tool:auto:start", "tool:auto:end"), ("x START", "/x")],
)
def test_a_generated_block_is_left_out_and_named(start, end):
    read = document.read(f"- Mine\n<!-- {start} -->\n## Theirs\n- a\n<!-- {end} -->\n- Mine too")
    assert [note.text for note in read.notes] == ["Mine", "Mine too"]
    [(line, remark)] = read.remarks
    assert line == 2
    assert "generated block" in remark


STARTS = ["", "", "- ", "  - ", "1. ", "# ", "### ", "> ", "    ", "\t", "| ", "**Why:** ", "[a]: "]
BARE = ["", "", "```", "---", "===", "|---|---|", "-", "<a>", "=== b ===", "## Fix", "## Why"]


@settings(max_examples=80)
@given(
    st.lists(
        st.tuples(st.sampled_from(STARTS), st.sampled_from(["", ":", " |"]))
        | st.sampled_from(BARE),
        max_size=14,
    )
)
def test_every_word_is_in_a_learning_or_on_a_line_that_is_named(shapes):
    lines = [s if isinstance(s, str) else f"{s[0]}w{n}w{s[1]}" for n, s in enumerate(shapes)]
    read = document.read("\n".join(["Opening words.", "", *lines]))
    kept = " ".join(f"{note.text} {note.context}" for note in read.notes)
    lost = set(re.findall(r"w(\d+)w", " ".join(lines))) - set(re.findall(r"w(\d+)w", kept))
    assert {int(number) + 3 for number in lost} <= {line for line, _ in read.remarks}


PIECES = [
    "a",
    " ",
    "\n",
    "\n\n",
    "- ",
    "# ",
    "```",
    "```verbatim\n",
    "<!--",
    "-->",
    "<b>",
    "--",
    "\t",
]
PIECES += [
    "\n- Files: `x`",
    "![a](b)",
    "\x1b[2J",
    "    ",
    "1. ",
    "\\",
    "é",
    f"<!-- {exported.MARK} -->",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=7).map("".join).map(str.strip)


@settings(max_examples=80)
@given(awkward.filter(bool), awkward, st.sampled_from([(), ("a b.py", "100%`\n.md")]))
def test_any_text_comes_back_from_an_export_and_is_only_text_in_a_page(text, task, files):
    written = exported.write(
        {"Shop": [MarkdownNote(text, task, files=files), MarkdownNote("Next", task)]}
    )
    read = document.read(written)
    assert [(note.text, note.files) for note in read.notes] == [(text, files), ("Next", ())]
    assert exported.write({"Shop": read.notes}) == written
    shown = [token.type for token in blocks.tokens_of(written)]
    assert shown.count("html_block") == 1
    assert not {"html_inline", "image"} & set(shown)
    assert "\x1b" not in written
