"""Reading another program's JSON, in which any value may be missing or of another type."""

from typing import Any

Json = dict[str, Any]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first_string(fields: Json, *keys: str) -> str:
    """The first of these fields that holds any text."""
    return next(filter(None, (string(fields.get(key)) for key in keys)), "")


def well_formed(text: str) -> str:
    """The text with `?` for each half of a character, which could be neither printed nor stored."""
    return text.encode(errors="replace").decode()


def merged(below: Json, above: Json) -> Json:
    """Settings from two files. Those above win, and objects that both have are merged in turn."""
    objects = [key for key, value in above.items() if isinstance(value, dict)]
    return below | above | {key: merged(mapping(below.get(key)), above[key]) for key in objects}
