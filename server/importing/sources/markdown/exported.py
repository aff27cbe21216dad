"""The format of `journal learnings export`, both ways. One bullet is one learning, as it was."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

from server.importing.sources.markdown import blocks
from server.importing.sources.markdown.blocks import Block
from server.importing.sources.markdown.note import MarkdownNote
from server.text import display, textfile

MARK = "Written by `journal learnings export`. `journal import` takes it back."
EVERY_PROJECT = "Learnings for every project"
_PINNED, _LEARNED, _QUIET = "Pinned", "Learned", "From files that clients load"
_RULES, _PRIVATE = "My rules", "Private"
_SECTIONS = (_PINNED, _RULES, _PRIVATE, _LEARNED, _QUIET)
_TASK_WIDTH = 200
_FILES = re.compile(r"\n+-\sFiles:\s(`[^`\n]+`(?:,\s`[^`\n]+`)*)\Z")
_MARKUP = r"([\\<\[#`])"
_VERBATIM = re.compile(r"(`{3,})verbatim( json)?\n(.*)\n\1", re.DOTALL)
# What a page would hide, fetch or take for its own structure.
_NOT_TEXT = {"html_block", "html_inline", "image", "heading_open"}


def title_of(project_name: str) -> str:
    return _heading(f"Learnings of {project_name}")


def write(by_title: Mapping[str, Iterable[MarkdownNote]]) -> str:
    parts = [f"<!-- {MARK} -->"]
    for title, notes in by_title.items():
        parts += [f"# {title}", *_sections(notes)]
    return "\n\n".join(parts) + "\n"


def _sections(notes: Iterable[MarkdownNote]) -> Iterator[str]:
    by_task: dict[str, dict[str, list[MarkdownNote]]] = {section: {} for section in _SECTIONS}
    for note in notes:
        by_task[_section_of(note)].setdefault(_heading(note.context), []).append(note)
    for section, tasks in by_task.items():
        if tasks:
            yield f"## {section}"
        for task in sorted(tasks, key=bool):
            if task:
                yield f"### {task}"
            yield "\n".join(map(_bullet, tasks[task]))


def _section_of(note: MarkdownNote) -> str:
    if note.pinned and not note.private:
        return _PINNED
    if note.rule:
        return _RULES
    if note.private:
        return _PRIVATE
    return _QUIET if note.quiet else _LEARNED


def _heading(text: str) -> str:
    line = display.one_line(text, _TASK_WIDTH)
    plain = "\\" not in line and not line.endswith("#") and _shows_as_text(f"Task: {line}")
    return line if plain else re.sub(_MARKUP, r"\\\1", line)


def _shows_as_text(markdown: str) -> bool:
    return not any(token.type in _NOT_TEXT for token in blocks.tokens_of(markdown))


def _bullet(note: MarkdownNote) -> str:
    text = "\n".join(textfile.lines(note.text.strip()))
    paths = [re.sub(r"[`%]|[^ -~\w]", lambda c: quote(c[0]), path) for path in note.files]
    files = "\n- Files: " + ", ".join(f"`{path}`" for path in paths) if paths else ""
    if display.inert(text) != text:
        return _indented(_fenced(display.as_json(text), " json") + files)
    plain = _indented(text + files)
    return plain if _stays_text(plain, text) else _indented(_fenced(text) + files)


def _indented(text: str) -> str:
    return "- " + re.sub(r"\n(?!\n)", "\n  ", text)


def _fenced(text: str, more: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}verbatim{more}\n{text}\n{fence}"


def _stays_text(bullet: str, text: str) -> bool:
    read_back = [
        _content(item)[0] for each in blocks.read(bullet.split("\n")) for item in each.items
    ]
    return (
        read_back == [text]
        and _shows_as_text(bullet)
        and not any(map(blocks.is_open_fence, blocks.read(text.split("\n"))))
        and not re.search(r"^\s*\[.*\]:", text, re.MULTILINE)
    )


def read(found: list[Block]) -> Iterator[MarkdownNote]:
    """Paragraphs that someone has added since are learnings too."""
    section = task = title = ""
    for block in found:
        if block.kind == "heading" and block.level <= 2:
            section = block.text
            task = "" if block.level == 1 or section in _SECTIONS else section
            if block.level == 1 and (
                section == EVERY_PROJECT or section.startswith("Learnings of ")
            ):
                title = section
        elif block.kind == "heading":
            task = re.sub(rf"\\{_MARKUP}", r"\1", block.text)
        elif block.kind != "hr":
            for item in block.items or [block]:
                text, files = _content(item)
                yield MarkdownNote(
                    text,
                    task,
                    item.line,
                    files,
                    quiet=section == _QUIET,
                    pinned=section == _PINNED,
                    private=section == _PRIVATE,
                    rule=section == _RULES,
                    project=title,
                )


def _content(item: Block) -> tuple[str, tuple[str, ...]]:
    text, files = item.text, []
    if listed := _FILES.search(text):
        text, files = text[: listed.start()], re.findall("`([^`]+)`", listed[1])
    if fenced := _VERBATIM.fullmatch(text):
        text = _from_json(fenced[3]) if fenced[2] else fenced[3]
    return text, tuple(map(unquote, files))


def _from_json(text: str) -> str:
    try:
        return str(textfile.json_value(text))
    except ValueError:
        return text
