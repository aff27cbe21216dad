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
_QUIET = "of them, which clients load by themselves, or which are no longer in force"
_PRIVATE = (
    "from files that git does not track in the project. "
    "Sync leaves each here until `journal learnings share ID`"
)


def tell(report: dict[str, Any], store: Store, *, dry_run: bool, store_named: bool) -> None:
    """Print the report that `--json` gives. A dry run also shows each learning."""
    learnings = report.get("learnings", [])
    if dry_run:
        for learning in learnings:
            _preview(learning)
    quiet = sum(learning["quiet"] for learning in learnings)
    replaced = sum(len(learning["replaces"]) for learning in learnings)
    private = report["private"]
    terminal.fields(
        {
            "from": report["source"],
            "files": _first_files(report.get("files", [])),
            "into": store.label,
            "would add" if dry_run else "added": _counts(report["added"]) or "nothing",
            "search only": f"{quiet:,} {_QUIET}" if quiet else "",
            "private": f"{private:,} {_PRIVATE}" if private else "",
            "replacing": _counts({"learnings": replaced}) if replaced else "",
            "already here": _counts(report["already_here"]),
            "projects": "\n".join(_project(name, store) for name in report["projects"]),
            "libraries": ", ".join(report["libraries"]),
            "to withdraw": _undo_command(report.get("import_id"), store, store_named=store_named),
        }
    )
    for note in report["notes"]:
        terminal.note(f"note: {note}")
    for skipped in report["skipped"]:
        terminal.note(f"not imported: {skipped['where']}: {skipped['why']}")
    if report["skipped"]:
        terminal.note("Fix those in the source and import again: nothing is added twice.")


def _preview(learning: dict[str, Any]) -> None:
    marks = [words for field, words in _MARKS.items() if learning[field]]
    place = ", ".join([learning["from"], *marks])
    terminal.say(one_line(place, 200), bold=True)
    terminal.say(f"  {one_line(learning['learning'], 300)}\n")


def _first_files(files: list[str]) -> str:
    lines = files[:_FILES_NAMED]
    if len(files) > len(lines):
        lines.append(f"and {len(files) - len(lines):,} more")
    return "\n".join(lines)


def _undo_command(import_id: str | None, store: Store, *, store_named: bool) -> str:
    if not import_id:
        return ""
    words = ["journal", "learnings", "undo-import", short_id(import_id)]
    if store_named:
        words += ["--store", store.label]
    return shlex.join(words)


def _counts(counts: dict[str, int]) -> str:
    """Such as "1 library, 12 thoughts", from counts by plural noun."""
    phrases = []
    for plural, count in counts.items():
        noun = _SINGULAR.get(plural, plural.removesuffix("s")) if count == 1 else plural
        phrases.append(f"{count:,} {noun}")
    return ", ".join(phrases)


def _project(name: str, store: Store) -> str:
    missing = is_path(name) and not os.path.isdir(name) and not store.shared
    return f"{name}  (not on this machine)" if missing else name
