"""What the readers share: JSON files and lists of objects, with whatever is neither named."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from server.importing.staging import Staging
from server.refusal import Failure
from server.text import textfile

Record = dict[str, Any]
Placed = Iterable[tuple[str, Any]]
"""Values, each after its place in the source."""


def load(staging: Staging, path: Path, where: str) -> Any:
    """The file's value. None if it is missing, empty, or unreadable and so skipped."""
    try:
        path.lstat()
        text = textfile.read_text(path)
        if text.strip():
            return textfile.json_value(text)
        staging.remark(where, "It is empty. If it once held something, import a backup of it.")
    except FileNotFoundError:
        pass
    except OSError as error:
        staging.skip(where, f"It cannot be read: {error.strerror}.")
    except (Failure, ValueError) as error:
        staging.skip(where, str(error))
    return None


def numbered(staging: Staging, values: Any, where: str, noun: str) -> Placed:
    """Each value of a list with its place, such as "notes.json, entity 3"."""
    if not isinstance(values, list | None):
        staging.skip(where, f"This should hold a list, with an object for each {noun}.")
    listed = values if isinstance(values, list) else []
    return [(f"{where}, {noun} {number}", value) for number, value in enumerate(listed, 1)]


def objects(staging: Staging, values: Placed) -> Iterator[tuple[str, Record]]:
    """The values that are JSON objects. The others are noted as skipped."""
    for where, value in values:
        if isinstance(value, dict):
            yield where, value
        elif isinstance(value, ValueError):  # A line that did not parse.
            staging.skip(where, str(value))
        else:
            staging.skip(where, "Not a JSON object.")


def without(record: Record, *keys: str) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def as_id(value: Any) -> str:
    """The value as text. Empty for what cannot be an id."""
    return str(value).strip() if isinstance(value, str | int) else ""


def as_list(value: Any) -> list[Any]:
    """A list as it is, a single value as a list of one, and no value as an empty one."""
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]
