"""What `journal rules write` would change, and changing it."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from journal import disk
from journal.line import short_id
from projections.items import Item
from projections.learnings.visible import Visible
from projections.systems import sync
from server.policy.changing import Actor
from server.policy.leaving import Privacy
from server.refusal import Failure
from server.team_file import block, files
from server.team_file.lines import line_for

_FILE_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Rewrite:
    name: str
    path: Path
    """Where a link leads."""
    old: str
    new: str
    unknown: list[str]
    """The rules in its block that this store has never had."""
    was_edited: bool


@dataclass(frozen=True)
class Intended:
    rules: list[str]
    rewrites: list[Rewrite]
    """One for each file that should have the block, or has one, changed or not."""
    notes: list[str]
    has_had_pins: bool
    """Whether this store has ever had one here. A build server's has not."""


def intended(actor: Actor) -> Intended:
    """Raises `Failure`. The actor's place is a checkout."""
    visible, root = actor.visible, actor.place.root
    pins, notes = _the_teams(actor, _lines_in_blocks(Path(root)))
    # In an order that is the same on every machine.
    pins.sort(key=lambda pin: (pin.ts, pin.id))
    rules = list(dict.fromkeys(line_for(visible, pin, root) for pin in pins))
    known = {block.as_line(rule) for rule in rules}
    known |= {line_for(visible, pin, root) for pin in visible.ever_pinned()}
    rewrites: dict[Path, Rewrite] = {}
    wanted = files.to_keep(Path(root))
    for name in dict.fromkeys([*wanted, *files.every(Path(root))]):
        path = _real_path(Path(root), name)
        if path not in rewrites:
            rewrite = _rewrite(name, path, rules if name in wanted else [], known)
            if name in wanted or rewrite.new != rewrite.old:
                rewrites[path] = rewrite
    if rules:
        notes += files.notes(Path(root))
    for rewrite in rewrites.values():
        notes += files.cut_off(Path(root), rewrite.name, rewrite.new)
    return Intended(rules, list(rewrites.values()), notes, has_had_pins=bool(known))


def withdrawn_lines(visible: Visible, root: str) -> list[str]:
    """The lines in the checkout's blocks whose pins were forgotten, corrected or unpinned."""
    try:
        committed = _lines_in_blocks(Path(root))
    except Failure:
        return []  # `journal rules write` says what is wrong with the file.
    if not committed:
        return []
    former = {line_for(visible, pin, root) for pin in visible.ever_pinned()}
    current = {line_for(visible, pin, root) for pin in visible.pins()}
    return sorted(committed & (former - current))


def _lines_in_blocks(root: Path) -> set[str]:
    blocks = (block.find(_read(name, root / name), name) for name in files.every(root))
    return {line for found in blocks if found for line in found.rules}


def _the_teams(actor: Actor, committed: set[str]) -> tuple[list[Item], list[str]]:
    """The pins that may be committed to this project, and a note on those that may not.

    An inherited pin stays if the checkout has its line already, as after the remote was renamed.
    """
    root, own, others = actor.place.root, list[Item](), list[Item]()
    privacy, projects = Privacy(actor.state, root), sync.scopes(actor.state, actor.place.project)
    for pin in actor.visible.in_projects(actor.place.linked).pins():
        is_ours = pin.scope in projects and not actor.is_inherited(pin)
        belongs = is_ours or line_for(actor.visible, pin, root) in committed
        (own if belongs and privacy.may_leave(pin) else others).append(pin)
    if not others:
        return own, []
    listed = " ".join(short_id(pin.id) for pin in others)
    return own, [
        "Pins that are private, or come from another project, are left out. To make them this "
        f"team's: journal rules move {listed} --to team"
    ]


def _real_path(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    is_in_git = ".git" in (part.lower() for part in path.parts[len(root.parts) :])
    if not path.is_relative_to(os.path.realpath(root)) or is_in_git:
        raise Failure(
            f"{name} is a link to {path}, outside the checkout's files, so nothing was written. "
            "Make it a file of the repository."
        )
    return path


def _rewrite(name: str, path: Path, rules: list[str], known: set[str]) -> Rewrite:
    old = _read(name, path)
    found = block.find(old, name)
    lines = found.rules if found else []
    unknown = [block.as_rule(line) for line in lines if not _is_among(block.as_line(line), known)]
    was_edited = bool(found and not found.is_as_written)
    return Rewrite(name, path, old, block.with_rules(old, found, rules), unknown, was_edited)


def _is_among(line: str, known: set[str]) -> bool:
    """A line that has since been redacted counts, so that its secret is not offered as a rule."""
    masked = (re.split(r"\*{4,}", text) for text in known if "****" in text)
    return line in known or any(
        re.fullmatch(".+".join(map(re.escape, parts)), line) for parts in masked if len(parts) < 6
    )


def _read(name: str, path: Path) -> str:
    try:
        if not os.path.lexists(path):
            return ""
        if not path.is_file() or path.stat().st_size > _FILE_BYTES:
            raise Failure(f"{name} is no file of at most 8 MiB. Move it out of the way.")
        text = path.read_bytes().decode()
    except OSError as error:
        raise Failure(f"{name} cannot be read: {error.strerror}. Fix that.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Failure(f"{name} is not UTF-8 text, so nothing was written. Save it as UTF-8.")
    return text


def write(rewrite: Rewrite) -> None:
    """A kill leaves the file as it was, or as it is to be. One that had only the block goes."""
    path = rewrite.path
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        if not rewrite.new and path.name == "AGENTS.md":
            path.unlink()
            return
        with draft.open("xb") as file:
            file.write(rewrite.new.encode())
            file.flush()
            disk.sync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        disk.patiently(lambda: draft.replace(path))
    except OSError as error:
        raise Failure(f"{rewrite.name} cannot be written: {error.strerror}. Fix that.") from None
    finally:
        draft.unlink(missing_ok=True)
