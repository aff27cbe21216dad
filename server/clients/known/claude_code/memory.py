"""The folder that Claude Code keeps for each project, which is named after the project's path."""

import os
import re
import string
import struct
from collections.abc import Iterator
from pathlib import Path

_NAME = re.compile(r"(?:[A-Za-z]-)?-[A-Za-z0-9-]*")
_NAME_LENGTH = 200


def is_a_projects_folder(folder: Path) -> bool:
    return folder.parent.name == "projects" and bool(_NAME.fullmatch(folder.name))


def projects_named(name: str) -> list[Path]:
    """The folders on this machine that have that name. One around the working folder wins."""
    here = Path.cwd()
    around = [folder for folder in (here, *here.parents) if project_name(folder) == name]
    top = Path("/") if name.startswith("-") else Path(f"{name[0]}:\\")
    return around or list(_spelled(top, name))


def project_name(project: Path) -> str:
    """The name of a project's folder in `projects`. A long one ends in a hash."""
    dashed = _dashed(project)
    if len(dashed) <= _NAME_LENGTH:
        return dashed
    number = 0
    for unit in _utf16_units(project):  # Java's String.hashCode.
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return f"{dashed[:_NAME_LENGTH]}-{digits or 0}"


def _utf16_units(path: Path) -> Iterator[int]:
    return (unit for (unit,) in struct.iter_unpack("<H", str(path).encode("utf-16-le", "replace")))


def _dashed(path: Path) -> str:
    return re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, _utf16_units(path))))


def _spelled(folder: Path, name: str) -> Iterator[Path]:
    """The folders below this one that have that name in Claude Code."""
    for _, folders, _ in os.walk(folder):
        for below in sorted(folder / child for child in folders):
            if project_name(below) == name:
                yield below
            elif name.startswith(f"{_dashed(below)}-"[:_NAME_LENGTH]):
                yield from _spelled(below, name)
        return
