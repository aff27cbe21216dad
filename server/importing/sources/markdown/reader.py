"""From a Markdown file or a folder to staged learnings."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from projections.learnings.learnings import plain
from server.callers.workspace import as_text, digest
from server.clients.instructions import is_instruction_file
from server.importing import entries
from server.importing.sources.markdown import collection, exported, places
from server.importing.sources.markdown.collection import Collection, NotesFile
from server.importing.sources.markdown.note import MarkdownNote, joined
from server.importing.staging import Staging
from server.importing.tracked import is_tracked
from server.learnings.paths import in_checkout
from server.refusal import Invalid

SOURCE = "Markdown"
_INDEX_LINE = re.compile(r"[*_]*\[([^\]\n]+)\]\(([^)\n]+)\)(.{0,300})")


def read(staging: Staging, path: Path, workspace: str | None) -> bool:
    """Returns whether there is Markdown at `path`. The workspace "" stands for every project."""
    paths, others = places.notes_in(path) if path.is_dir() else ([path], [])
    if not paths:
        return False
    staging.source = SOURCE
    given = str(places.project_of(path)) if workspace is None else workspace
    found = collection.gather(path, paths)
    _name_what_is_left(staging, found, others)
    place = staging.place_of(given)
    if not (place and place.root and Path(os.path.realpath(place.root)) == found.bounds):
        staging.folder = digest(str(found.bounds))
    private = {each for each in found.files if not is_tracked(each, place)}
    summaries = _index_lines(found, private)
    by_text: dict[str, tuple[str, MarkdownNote]] = {}
    for file in found.files.values():
        name = _name(found, file.path)
        staging.files.append(name)
        if file.path in private:
            staging.private_files.add(name)
        for line, remark in file.document.remarks:
            staging.remark(f"{name}, line {line}", remark)
        _keep_to_one_project(staging, file, name, place.project_path if place else None)
        if file.document.for_every_project and given:
            staging.remark(name, "It says that it is for every project. That takes --global.")
        for note in _notes(file, name, summaries.get(file.path, "")):
            note = replace(note, private=note.private or file.path in private)
            first_in, first = by_text.get(plain(note.text), (name, note))
            merged = _merged(first, note)
            by_text[plain(note.text)] = (
                first_in if merged.private == first.private else name,
                merged,
            )
    for name, note in by_text.values():
        # A hook gives it to the clients that lack it. Nobody loads another folder's files here.
        note = replace(note, quiet=note.quiet or (note.loaded and not staging.folder))
        _stage(staging, note, name, given, found.bounds)
    return True


def _keep_to_one_project(staging: Staging, file: NotesFile, name: str, project: str | None) -> None:
    """Of an export of all projects, take only this one's part, or with None the global one."""
    document = file.document
    titles = dict.fromkeys(note.project for note in document.notes if note.project)
    if titles.keys() <= {exported.EVERY_PROJECT}:
        return
    own = exported.title_of(project) if project else exported.EVERY_PROJECT
    document.notes = [note for note in document.notes if note.project in (own, "")]
    document.for_every_project = False
    for title in titles.keys() - {own}:
        how = "with --global" if title == exported.EVERY_PROJECT else "in that project"
        staging.remark(name, f"Its part “{title}” was left. Import the file again {how}.")


def _merged(first: MarkdownNote, again: MarkdownNote) -> MarkdownNote:
    """A text that a tracked file holds is not private, and takes no context from a private one."""
    quiet, loaded = first.quiet or again.quiet, first.loaded or again.loaded
    if first.private != again.private:
        return replace(again if first.private else first, quiet=quiet, loaded=loaded)
    contexts = dict.fromkeys(filter(None, (*first.context.split("; "), *again.context.split("; "))))
    return replace(first, quiet=quiet, loaded=loaded, context="; ".join(contexts))


def _stage(staging: Staging, note: MarkdownNote, file: str, workspace: str, root: Path) -> None:
    where = f"{file}, line {note.line}"
    try:
        files = in_checkout(as_text(str(root)), "", note.files)
    except Invalid as cause:
        staging.skip(where, str(cause))
        return
    fields = {
        "workspace_path": workspace,
        "learning": note.text,
        "task": note.context or None,
        "files": files,
        "quiet": note.quiet,
        "private": note.private,
        "pinned": note.pinned,
        "rule": note.rule,
        "file": file,
        "heading_length": len(note.text) - len(note.bare) if note.bare else 0,
    }
    staging.take(entries.ImportedNote, "learnings", where, fields, note.date)


def _name(found: Collection, path: Path) -> str:
    path = Path(os.path.realpath(path.parent), path.name)
    return path.relative_to(found.bounds).as_posix() if found.bounds in path.parents else path.name


def _name_what_is_left(staging: Staging, found: Collection, others: list[Path]) -> None:
    for path, cause in found.unread.items():
        staging.skip(_name(found, path), cause)
    for path, cause in found.unfollowed:
        staging.remark(_name(found, path), cause)
    for path in others:
        if Path(os.path.realpath(path)) not in found.files:
            staging.remark(_name(found, path), "Not read. To import such a file, name it.")


def _index_lines(found: Collection, private: set[Path]) -> dict[Path, str]:
    """Take an index's line for a file out of the index: it is that file's context."""
    summaries: dict[Path, str] = {}
    for index in (file for file in found.files.values() if file.path.name.lower() == places.INDEX):
        facts = []
        for note in index.document.notes:
            line = _INDEX_LINE.fullmatch(note.bare)
            path = collection.linked(index.path, line[2]) if line else None
            topic = found.files.get(Path(os.path.realpath(path))) if path else None
            # A private index's words must not travel with a tracked file's learnings.
            if topic and index.path in private and topic.path not in private:
                topic = None
            if line and topic and topic is not index and topic.document.notes:
                summary = note.text.removesuffix(note.bare) + line[1] + line[3].lstrip("*_")
                summaries[topic.path] = joined(summaries.get(topic.path, ""), summary)
            else:
                facts.append(note)
        index.document.notes = facts
    return summaries


def _notes(file: NotesFile, name: str, summary: str) -> Iterator[MarkdownNote]:
    is_index = file.path.name.lower() == places.INDEX
    folder = name.rpartition("/")[0]
    # A nested AGENTS.md is about its folder.
    nested = is_instruction_file(Path("/", file.path.name)) and folder and "." not in folder
    for note in file.document.notes:
        in_index = is_index and note.line <= file.document.lines_loaded
        context = joined(f"in {folder}/" if nested else "", summary, note.context)
        yield replace(note, loaded=file.loaded or in_index, context=context)
