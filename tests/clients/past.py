"""A real client's session that ran before set-up, from `import --sessions` to `blame`."""

from pathlib import Path

import journal
from tests.clients.programs import CodexWithItsDefaultModel
from tests.support.command import run_journal
from tests.support.repository import Repository

ASKED = "Give the queue a backoff"
BEFORE = "ATTEMPTS = 3"
EDITED = f"{BEFORE}\nBACKOFF = doubled(seconds)"
CREATED = "def wait(attempt):\n    return sleep_for(attempt)\n"


def earlier_project():
    return Path.home() / "earlier"


def work_before_set_up(trial):
    folder, program = earlier_project(), trial.program
    Repository(folder, {"queue.py": f"{BEFORE}\n"})
    if program.name == "codex":
        trial.program = CodexWithItsDefaultModel()
    trial.converse(
        ASKED,
        trial.program.read(folder / "queue.py"),
        trial.program.edit(folder / "queue.py", BEFORE, EDITED),
        trial.program.create(folder / "waiting.py", CREATED),
        "Done.",
        folder=folder,
    )
    trial.program = program
    trial.prompts.remove(ASKED)  # They are those of the trial's own project.


def import_it(trial):
    def ask(*words):
        return run_journal(*words, store=trial.store, cwd=earlier_project())

    def writers(path):
        return [line["sessions"] for line in ask("blame", path, "--json").json["lines"]]

    added = ask("import", "--sessions", "--yes", "--json").json["added"]
    trial.check("a session from before set-up is imported", added == {"sessions": 1, "edits": 2})
    listed = ask("sessions", "--json").json
    imported = [session["session"] for session in listed if session["import_id"]]
    trial.check(
        "`blame` gives it its edit, and no older line", writers("queue.py") == [[], imported]
    )
    trial.check("and its new file", writers("waiting.py") == [imported, imported])
    trial.check("and says what was asked", ASKED in ask("blame", "queue.py").out)
    stored = "".join(event.line.decode() for event in journal.read(trial.store))
    trial.check("of which nothing is stored", ASKED not in stored and "sleep_for" not in stored)


def import_what_hooks_recorded(trial):
    words = ("import", "--sessions", "--yes", "--json")
    report = run_journal(*words, store=trial.store, cwd=trial.project).json
    is_known = report["already_here"]["edits"] == 2 and not any(report["added"].values())
    trial.check("an import doubles nothing that hooks recorded", is_known)
