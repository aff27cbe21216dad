"""The demo's first scene: a rule goes from the user's conversations to the next session."""

import json
import os
import shlex
import subprocess
import sys

from cli.get_started.demo.stage import Stage, expect

_RULE = "Add a regression test with every bug fix."
_TYPED = (
    "Fix the rounding of discounts. And add a test that fails without the fix.",
    "You fixed the tax bug but forgot the regression test again.",
)
_ANSWER = {"learnings": [{"learning": _RULE, "rule": True, "quotes": list(_TYPED)}]}


def say_it_once(stage: Stage) -> None:
    stage.scene("A user asks for the same thing in two sessions")
    for day, typed in enumerate(_TYPED, 2):
        stage.tell(f"“{typed}”")
        _write_transcript(stage, day, typed)
    stage.tell("The demo calls no model. The answer below is scripted, and the rest is real.")
    printed = stage.command("learn", "--yes", unshown=["--with", _scripted_model(stage)])
    expect("Saved 1 rule" in printed, "the rule to be saved")
    stage.tell("The next session starts, and its client's hook hands the agent this:")
    # As after /clear: a plain start would also take the news that waits for the user's own session.
    start = {"hook_event_name": "SessionStart", "source": "clear", "session_id": "next"}
    start["cwd"] = str(stage.shop.folder)
    hook = ("hook", "session-start", "--client", "claude-code")
    answer = json.loads(stage.command(*hook, stdin=json.dumps(start), quiet=True) or "{}")
    briefing = answer.get("hookSpecificOutput", {}).get("additionalContext", "")
    expect(_RULE in briefing, "the next session to be told the rule")
    for line in briefing.splitlines():
        stage.tell(f"| {line}")


def _write_transcript(stage: Stage, day: int, typed: str) -> None:
    """Save a session with this one message, as Claude Code would."""
    line = {
        "type": "user",
        "uuid": f"message-{day}",
        "sessionId": f"session-{day}",
        "cwd": str(stage.shop.folder),
        "timestamp": f"2026-03-{day:02}T09:00:00.000Z",
        "message": {"role": "user", "content": typed},
    }
    path = stage.scratch / "projects" / "shop" / f"session-{day}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(line) + "\n", encoding="utf-8")


def _scripted_model(stage: Stage) -> str:
    """A command that stands in for a model, and always gives `_ANSWER`."""
    script = stage.scratch / "model.py"
    script.write_text(f"import sys\nsys.stdin.buffer.read()\nprint({json.dumps(_ANSWER)!r})\n")
    words = [sys.executable, "-I", str(script)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
