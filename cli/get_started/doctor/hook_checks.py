"""The doctor's checks of how the hooks run: their time now, and their failures of late."""

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cli.get_started.doctor.check import Check
from journal.location import VARIABLE
from journal.store import Store
from server.callers import off_switch
from server.clients import launch
from server.clients.loose_json import Json
from server.hooks import allowance, hook_failures
from server.text.display import one_line

_SLOW = 0.75
"""Of the time that a hook is allowed."""
_PATIENCE_SECONDS = 30
_FIX = (
    "Run `journal replay`, which builds the cache and the index that hooks read. If that is not "
    "enough, see whether the machine is busy or the store is on a slow disk or link."
)


def findings(store: Store, project: Path, *, installed: bool) -> Iterator[Check]:
    failures = hook_failures.recent(store.folder)
    if installed and off_switch.is_off_everywhere():
        yield Check("hooks", "warning", f"{off_switch.VARIABLE} turns them off.", "Unset it.")
    elif installed and off_switch.is_off(str(project)):
        fix = "To turn them on: git config --unset journal.hooks"
        yield Check("hooks", "warning", "They are turned off in this repository.", fix)
    elif (installed or failures) and store.log.exists():
        yield _timing(store, project)
    if failures:
        counts = Counter(each.event for each in failures)
        listed = ", ".join(f"{count} of `{event}`" for event, count in counts.items())
        when = datetime.fromtimestamp(failures[-1].at).astimezone().strftime("%H:%M")
        detail = (
            f"Hooks failed in the last day: {listed}. The last, at {when}: {failures[-1].cause}"
        )
        fix = "Fix what the other checks find. If they pass, the cause has gone."
        yield Check("hooks", "warning", detail, fix)


def _timing(store: Store, project: Path) -> Check:
    """This installation's hooks, as dry runs: they record nothing."""
    read = {"tool_name": "Read", "tool_input": {"file_path": str(project / "README.md")}}
    trials: dict[str, Json] = {
        "session-start": {},
        "prompt": {"prompt": "Why does the build fail?"},
        "tool": read,
    }
    took = {}
    for event, fields in trials.items():
        start = time.monotonic()
        complaint = _complaint(store, event, {"cwd": str(project), **fields})
        took[event] = time.monotonic() - start
        if complaint:
            fix = _FIX if hook_failures.CUT_OFF in complaint else "Fix that, and run this again."
            return Check("hooks", "problem", f"`journal hook {event}`: {complaint}", fix)
    listed = ", ".join(f"{event} {seconds:.2f} s" for event, seconds in took.items())
    detail = f"{listed}; a prompt's hook gives up at {allowance.seconds():g} s"
    if any(seconds > _SLOW * allowance.seconds(event) for event, seconds in took.items()):
        return Check("hooks", "warning", detail, _FIX)
    return Check("hooks", "ok", detail)


def _complaint(store: Store, event: str, payload: Json) -> str:
    try:
        done = subprocess.run(
            launch.command("hook", event, "--dry-run"),
            input=json.dumps(payload).encode(),
            capture_output=True,
            # A URL may hold a password, which an argument would show to every user.
            env={**os.environ, VARIABLE: store.location},
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"{hook_failures.CUT_OFF} after {_PATIENCE_SECONDS} seconds."
    said = done.stderr.decode(errors="replace").strip().removeprefix("journal hook: ")
    return one_line(said, 500)
