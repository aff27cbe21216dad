"""Telling which program wrote a file or folder, by what it holds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from server.importing.sources import advanced, old_store, records, reference, rei, systematic
from server.importing.sources.markdown import places, reader
from server.importing.sources.records import Placed
from server.importing.spool import Spool
from server.importing.staging import Staging
from server.refusal import Failure
from server.text import textfile

_CAUSES_NAMED = 20
_KNOWN = (
    "It reads Markdown (a .md or .mdc file, or a folder with CLAUDE.md, MEMORY.md and the like), "
    "systematic-reasoning-ai-mcp's .reasoning_storage, advanced-reasoning-mcp's "
    "memory_data, rei-memory-mcp's SQLite file or dump, and the reference server's memory.jsonl."
)


def read(
    staging: Staging,
    path: Path,
    library: str | None,
    remap: Callable[[str], str],
    workspace: str | None,
) -> None:
    """Fill the staging. Raises `Failure` unless at least one item can be read."""
    try:
        if path.is_dir():
            # --workspace and --global go with Markdown alone, so they tell what is meant.
            known = workspace is None and _folder(staging, path, remap)
            known = known or reader.read(staging, path, workspace)
        elif places.is_markdown(path):
            known = reader.read(staging, path, workspace)
        else:
            known = _file(staging, path, library, remap)
    except OSError as error:
        raise Failure(
            f"{error.filename or path} cannot be read: {error.strerror}. Check the path."
        ) from None
    remarks = [(wheres[0], remark) for remark, wheres in staging.remarks.items()]
    problems = [*staging.skipped, *remarks][:_CAUSES_NAMED]
    causes = "".join(f"\n  {where}: {why}" for where, why in problems)
    if not known:
        raise Failure(f"{path} is nothing that `journal import` knows. {_KNOWN}{causes}")
    if not staging.entries:
        kind = "Markdown" if staging.source == reader.SOURCE else f"from {staging.source}"
        raise Failure(f"{path} is {kind}, but holds nothing to import.{causes}")


def _folder(staging: Staging, folder: Path, remap: Callable[[str], str]) -> bool:
    """Stage a folder that another server wrote. Returns whether it is one."""
    # Both servers keep their store inside their own checkout.
    for store in (folder, folder / ".reasoning_storage"):
        projects = [store] if old_store.is_project(store) else old_store.projects_in(store)
        if projects:
            systematic.read(staging, projects, remap)
            return True
    if (folder / "log" / "000000000001.jsonl").exists():
        raise Failure(f"{folder} is a journal already. Use it with --store, or `journal copy` it.")
    inner = folder / "memory_data"
    return advanced.read_folder(staging, inner if inner.is_dir() else folder)


def _file(staging: Staging, path: Path, library: str | None, remap: Callable[[str], str]) -> bool:
    """Stage a file that another server wrote. Returns whether it is one."""
    if path.name in (old_store.TICKETS, old_store.LEARNINGS) and path.exists():
        systematic.read(staging, [path.parent], remap)
        return True
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(rei.MAGIC)) == rei.MAGIC:
                return rei.read_database(staging, path.resolve())
    text = textfile.read_text(path)
    if not text or text.isspace():
        raise Failure(f"{path} is empty. Check that it is the file that the old server wrote to.")
    try:
        whole = textfile.json_value(text)
    except ValueError as error:
        whole = error
    if advanced.is_library(whole) or advanced.is_document(whole):
        advanced.read_file(staging, whole, path.name, library)
        return True
    if isinstance(whole, ValueError) and rei.is_sql(text):
        return rei.read_sql(staging, text)
    rows = _rows(staging, path, text, whole)
    if any(reference.type_of(value) for _, value in rows):
        reference.read(staging, rows, library)
    elif any(rei.is_theory(value) for _, value in rows):
        rei.read_rows(staging, rows)
    elif "{" in text and isinstance(whole, ValueError):
        _, first_row = next(iter(rows))
        if not isinstance(first_row, dict):  # JSON Lines of another kind is valid in its way.
            staging.skipped.append((path.name, str(whole)))
    return bool(staging.source)


def _rows(staging: Staging, path: Path, text: str, whole: Any) -> Placed:
    """The file's records. `whole` is its value as JSON, or the error if it has none."""
    if isinstance(whole, list):
        return list(records.numbered(staging, whole, path.name, "item"))
    if isinstance(whole, dict) and isinstance(whole.get("entities"), list):
        # The reference server's read_graph answers in this shape, and some forks store it.
        return [
            *records.numbered(staging, whole["entities"], path.name, "entity"),
            *records.numbered(staging, whole.get("relations"), path.name, "relation"),
        ]
    lines: Spool[tuple[str, Any]] = Spool()
    for number, value in textfile.json_lines(text):
        lines.append((f"line {number}", value))
    return lines
