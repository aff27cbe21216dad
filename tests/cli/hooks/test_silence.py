"""The short way to silence must never hide what the whole hook would say."""

import random
import shutil

import pytest

from journal.facts import KNOWN
from server.hooks import command, silence

FILES = ("db/pool.py", "db/deep/cursor.py", "Makefile", "src/mainWindow.tsx", "文档/说明.md", "a.c")


@pytest.mark.parametrize("seed", range(4))
def test_hooks_say_the_same_with_and_without_their_notes(
    answer, agent, run, store, project, monkeypatch, seed
):
    choose, live, whole_runs, notes = random.Random(seed), [], [], command.notes
    monkeypatch.setattr(command, "notes", lambda *given: whole_runs.append(1) or notes(*given))
    agent.search("so that the store exists")
    steps = 0
    for number in range(70):
        file, step = choose.choice(FILES), choose.random()
        if step < 0.12:
            text = choose.choice([f"Fact {number} about {file} holds", f"Fact {number} holds"])
            named = [] if file in text else [choose.choice([file, file.partition("/")[0]])]
            live.append(agent.remember(text, workspace_path=str(project), files=named))
        elif step < 0.16 and live:
            verb = choose.choice(["forget", "pin"])
            run("learnings", verb, live.pop(choose.randrange(len(live))))
        else:
            read = {"cwd": str(project), "tool_name": "Read", "tool_input": {"file_path": file}}
            said = answer("tool", read | {"session_id": "with"})
            for each in (store / "cache/sessions").glob("*.quiet"):
                shutil.move(each, each.with_suffix(".aside"))
            assert said == answer("tool", read | {"session_id": "without"})
            for each in (store / "cache/sessions").glob("*.quiet"):
                each.unlink()
            for each in (store / "cache/sessions").glob("*.aside"):
                shutil.move(each, each.with_suffix(".quiet"))
            steps += 1
    assert steps < len(whole_runs) < 1.7 * steps


@pytest.mark.parametrize("damage", [b"", b"[", b'["/", ["x", 1], [], [], 0]\n', b"null\nxx"])
def test_a_damaged_note_is_no_note(answer, agent, store, project, damage):
    agent.remember("Keep pool.py free of globals", workspace_path=str(project))
    who = {"cwd": str(project), "session_id": "s"}
    answer("prompt", who | {"prompt": "Hello"})
    [note] = (store / "cache/sessions").glob("*.quiet")
    note.write_bytes(damage)
    assert answer("tool", who | {"tool_name": "Read", "tool_input": {"file_path": "pool.py"}})


def test_the_facts_that_change_nothing_exist():
    assert {each.__struct_config__.tag for each in KNOWN} > silence.CHANGE_NOTHING
