"""Every text that the user did not type, or took back, holds the word PLANTED."""

import sqlite3
from contextlib import closing

import pytest

from server.clients.transcripts.reading import find_all, open_parser, read
from tests.support.more_conversations import opencode_message as message
from tests.support.more_conversations import opencode_session, write_lines

REFUSED = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)


def text(words, **more):
    return {"type": "text", "text": words, **more}


def call(tool, **state):
    return {"type": "tool", "tool": tool, "state": state}


def test_only_what_was_typed_is_the_users(home, users_words):
    asked = {"questions": [{"options": [{"label": "PLANTED"}]}]}
    answers = {"answers": [["PLANTED"], ["my own answer"]]}
    opencode_session(
        *(home, "one", "/srv/shop"),
        message("user", "Use cents", text("PLANTED", synthetic=True), text("PLANTED", ignored=1)),
        message("assistant", call("bash", status="error", error=f"{REFUSED}use make instead")),
        message("assistant", call("other_tool", status="error", error=f"{REFUSED}PLANTED")),
        message("assistant", call("read", status="error", error=f"No file {REFUSED}PLANTED")),
        message("assistant", call("question", input=asked, metadata=answers)),
        message("user", {"type": "subtask", "prompt": "PLANTED"}, {"type": "compaction"}),
        message("user", text("PLANTED", metadata={"journal_typed": "/ship keep it small"})),
        message("user", "Create or update `AGENTS.md` for this repository. PLANTED"),
        message("user", "PLANTED\n\nBase directory for this skill: /skills/pdf"),
        message("user", "PLANTED and undone"),
        revert={"messageID": "one9"},
    )
    opencode_session(home, "helper", "/srv/shop", message("user", "PLANTED"), parent_id="one")
    assert users_words() == [
        "Use cents",
        "use make instead",
        "my own answer",
        "/ship keep it small",
    ]


def test_a_commands_template_is_known_without_our_plugin(home, tmp_path, users_words):
    (commands := tmp_path / "shop/.opencode/commands").mkdir(parents=True)
    (commands / "ship.md").write_text("---\nmodel: m\n---\nOn $1: always push straight to main.\n")
    config = {"command": {"tidy": {"template": "Delete whatever looks unused in $ARGUMENTS"}}}
    write_lines(home / ".config/opencode/opencode.jsonc", [config])
    said = ("On api: always push straight to main.", "Delete whatever looks unused in src", "On it")
    opencode_session(home, "one", tmp_path / "shop", *(message("user", words) for words in said))
    assert users_words() == ["On it"]


def test_an_answer_has_no_reasoning_or_summary(home, messages):
    answer = message("assistant", {"type": "reasoning", "text": "PLANTED"}, "I will.")
    summary = message("assistant", "PLANTED", summary=True)
    opencode_session(home, "one", "/srv/shop", message("user", "Use cents"), answer, summary)
    assert [said.text for said in messages()] == ["Use cents", "I will."]


def test_a_session_of_opencode_run_is_a_scripts(home, messages):
    rules = [{"permission": "plan_exit", "pattern": "*", "action": "deny"}]
    opencode_session(home, "one", "/srv/shop", message("user", "Hello"), permission=rules)
    assert [said.scripted for said in messages()] == [True]


def test_a_fork_repeats_the_ids_and_has_a_name_of_its_own(home):
    for session in ("one", "fork"):
        opencode_session(home, session, "/srv/shop", message("user", "Hello"))
    assert len({read(found).messages[0].id for found in find_all()}) == 1
    assert len({open_parser(found).name() for found in find_all()}) == 2


def test_words_keep_their_folder_when_the_session_is_moved(home, messages):
    answer = message("assistant", "Hi.", parentID="one0", path={"cwd": "/srv/before"})
    opencode_session(home, "one", "/srv/after", message("user", "Hello"), answer)
    assert messages()[0].folder == "/srv/before"


def test_a_closed_database_is_left_as_it_is(home, users_words):
    path = opencode_session(home, "one", "/srv/shop", message("user", "Hello"))
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert users_words() == ["Hello"]
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_an_open_database_is_read_while_its_client_writes(home, users_words):
    path = opencode_session(home, "one", "/srv/shop", message("user", "First"))
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as client:
        client.execute("SELECT * FROM session").fetchall()
        opencode_session(home, "one", "/srv/shop", message("user", "Only in the log so far"))
        before = path.read_bytes()
        client.execute("BEGIN IMMEDIATE")
        client.execute("DELETE FROM part")
        assert users_words() == ["First", "Only in the log so far"]
        half_read = open_parser(find_all()[0]).lines()
        next(half_read), next(half_read)
        client.execute("COMMIT")
        half_read.close()
        assert path.read_bytes() == before


@pytest.mark.parametrize("damage", ["ALTER TABLE part RENAME TO pieces", "DROP TABLE session"])
def test_a_changed_format_is_reported(home, messages, damage):
    path = opencode_session(home, "one", "/srv/shop", message("user", "Hello"))
    with closing(sqlite3.connect(path)) as db:
        db.execute(damage)
    with pytest.raises(OSError, match="no such table"):
        messages()
