"""What an import did or would do, as text for a terminal."""

import os
import shlex
from typing import Any

from cli.common import terminal
from journal.line import short_id
from journal.store import Store
from projections.projects import is_path
from server.text.display import one_line

_SINGULAR = {"libraries": "library", "entities": "entity", "theories": "theory"}
_FILES_NAMED = 10
_MARKS = {"quiet": "search only", "private": "private", "replaces": "replaces an earlier wording"}
_QUIET = "of them, since clients load their files or they are no longer in force"
_PRIVATE = (
    "from files that git does not track in the project. "
    "Sync leaves each here until `journal learnings share ID`"
)


def tell(report: dict[str, Any], store: Store, *, dry_run: bool, store_named: bool) -> None:
    learnings, files = report.get("learnings", []), report.get("files", [])
    for each in learnings if dry_run else ():
        marks = [word for name, word in _MARKS.items() if each[name]]
        place = ", ".join([each["from"], *marks])
        terminal.say(one_line(place, 200), bold=True)
        terminal.say(f"  {one_line(each['learning'], 300)}\n")
    quiet, more = sum(each["quiet"] for each in learnings), len(files) - _FILES_NAMED
    private, replaced = report["private"], sum(len(each["replaces"]) for each in learnings)
    undo = ["journal", "learnings", "undo-import", short_id(report.get("import_id") or "")]
    undo += ["--store", store.label] if store_named else []
    terminal.fields(
        {
            "from": report["source"],
            "files": "\n".join(files[:_FILES_NAMED] + [f"and {more:,} more"] * (more > 0)),
            "into": store.label,
            "would add" if dry_run else "added": _counts(report["added"]) or "nothing",
            "search only": f"{quiet:,} {_QUIET}" if quiet else "",
            "private": f"{private:,} {_PRIVATE}" if private else "",
            "replacing": _counts({"learnings": replaced}) if replaced else "",
            "already here": _counts(report["already_here"]),
            "projects": "\n".join(_project(each, store) for each in report["projects"]),
            "libraries": ", ".join(report["libraries"]),
            "to withdraw": shlex.join(undo) if report.get("import_id") else "",
        }
    )
    for note in report["notes"]:
        terminal.note(f"note: {note}")
    for each in report["skipped"]:
        terminal.note(f"not imported: {each['where']}: {each['why']}")
    if report["skipped"]:
        terminal.note("Fix those in the source and import again: nothing is added twice.")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{count:,} {noun if count != 1 else _SINGULAR.get(noun, noun[:-1])}"
        for noun, count in counts.items()
    )


def _project(name: str, store: Store) -> str:
    missing = is_path(name) and not os.path.isdir(name) and not store.shared
    return f"{name}  (not on this machine)" if missing else name
