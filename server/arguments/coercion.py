"""Taking arguments as models really send them."""

import json
import math
import re
from typing import Any, TypeVar

import msgspec

from journal import limits
from server.arguments import malformed
from server.arguments.screening import Screening
from server.arguments.shapes import Shape, shape_of
from server.refusal import Invalid, TooLarge, excerpt
from server.secrets import secrets

A = TypeVar("A", bound=msgspec.Struct)

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_JSON_LIST = re.compile(r'\s*\[\s*[{"]')
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST_NAMES_LISTED = 8
_NIL_UUID = "00000000-0000-0000-0000-000000000000"
_WANTED = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a JSON object",
}


class Coercion:
    """Reads one call's arguments into a struct, and keeps notes on what it had to put right.

    `ignored` collects the arguments that the tool does not have.
    """

    def __init__(self, screening: Screening) -> None:
        self._screening = screening
        self._repairs: list[str] = []
        self.ignored: dict[str, Any] = {}

    def read_call(self, sent: Any, struct: type[A]) -> A:
        """As `read`, for what a model wrote: call markup that leaked into a text is taken out."""
        if isinstance(sent, dict):
            declared = shape_of(struct).fields
            sent = dict(sent)
            for name, text in list(sent.items()):
                if isinstance(text, str) and (leak := malformed.leak_in(text, name, declared)):
                    self._repair_leak(sent, name, leak)
        try:
            return self.read(sent, struct)
        except Invalid as invalid:
            # A repair may be why the call is invalid, so it belongs in the message.
            invalid.args = (" ".join([str(invalid), *self._repairs]),)
            self._repairs = []
            raise

    def _repair_leak(self, sent: dict[str, Any], name: str, leak: malformed.Leak) -> None:
        """Cut the markup off argument `name`, and fill in the empty arguments that it held."""
        sent[name] = leak.text
        recovered = []
        for key, value in leak.swallowed.items():
            if sent.get(key) in (None, "", []):
                sent[key] = value
                recovered.append(f"`{key}`")
            else:
                self.ignored[f"{key} (in {name})"] = value
        note = f"`{excerpt(name, 30)}` ended in leaked call markup, which was cut off"
        if recovered:
            note += f" and read as {', '.join(recovered[:_MOST_NAMES_LISTED])}"
        self._repairs.append(f"{note}.")

    def read(self, sent: Any, struct: type[A]) -> A:
        """The arguments as this struct, each converted to its field's type. Raises `Invalid`."""
        if sent is None or sent == "":
            sent = {}
        return msgspec.convert(self._object(sent, shape_of(struct), "", declared=True), struct)

    def notes(self) -> list[str]:
        """What the reply should say was repaired or ignored."""
        if not self.ignored:
            return self._repairs
        names = [f"`{excerpt(name, 30)}`" for name in list(self.ignored)[:_MOST_NAMES_LISTED]]
        more = " and others" if len(self.ignored) > len(names) else ""
        ignored = f"Ignored, as this tool has no such argument: {', '.join(names)}{more}."
        return [*self._repairs, ignored]

    def _value(self, value: Any, shape: Shape, name: str) -> Any:
        """The value, converted to its shape. `name` is what a message calls it."""
        match shape.type:
            case "string":
                text = _text(value, shape, name)
                if shape.role == "name":
                    _check_name(text, shape, name, self._screening)
                return text
            case "integer" | "number":
                return _number(value, shape, name)
            case "boolean":
                return _truth(value, shape, name)
            case "array":
                return self._list(value, shape, name)
        return self._object(value, shape, name, declared=bool(shape.fields))

    def _parsed(self, value: Any, opener: str, name: str) -> Any:
        """The list or object that a text spells in JSON, if it starts with `opener`. Else the
        value.
        """
        if isinstance(value, str) and value.lstrip().startswith(opener):
            try:
                parsed = json.loads(value)
            except RecursionError:
                message = f"`{name}` is nested past the depth limit of {limits.DEPTH}. Flatten it."
                raise TooLarge(message, len(value)) from None
            except ValueError:
                return value
            return self._screening.admit_parsed(parsed, name)
        return value

    def _list(self, value: Any, shape: Shape, name: str) -> list[Any]:
        """The value as a list, without its absent items. A single value is a list of one."""
        value = self._parsed(value, "[", name)
        items = value if isinstance(value, list) else [value]
        item_shape = shape.item or shape
        if item_shape.fields and isinstance(value, str) and _JSON_LIST.match(value):
            raise Invalid(f"`{name}` looks like JSON, but does not parse. Send a list of objects.")
        return [
            self._value(item, item_shape, f"{name}[{index}]")
            for index, item in enumerate(items)
            if not _is_absent(item, item_shape)
        ]

    def _object(self, value: Any, shape: Shape, name: str, *, declared: bool) -> dict[str, Any]:
        """The value as an object. Unless its fields are `declared`, it may hold anything.

        `name` is empty for the whole call. Below that, a text stands for the one required field.
        """
        value = self._parsed(value, "{", name)
        required = [key for key, field in shape.fields.items() if field.required]
        if name and isinstance(value, str) and len(required) == 1:
            value = {required[0]: value}
        if not isinstance(value, dict):
            raise _mismatch(value, shape, name or "arguments")
        if not declared:
            return value
        return self._fields(value, shape, f"{name}." if name else "")

    def _fields(self, sent: dict[str, Any], shape: Shape, prefix: str) -> dict[str, Any]:
        """Each declared field that was sent, converted. Raises `Invalid` if one is missing."""
        present = self._by_declared_name(sent, shape, prefix)
        missing = [
            f"`{prefix}{key}` ({_WANTED[field.type]})"
            for key, field in shape.fields.items()
            if field.required and key not in present
        ]
        if missing:
            raise Invalid(f"Missing: {', '.join(missing)}. Add it and try again.")
        return {
            key: self._value(value, shape.fields[key], prefix + key)
            for key, value in present.items()
        }

    def _by_declared_name(self, sent: dict[str, Any], shape: Shape, prefix: str) -> dict[str, Any]:
        """The values under their fields' own names. Unknown and repeated ones go to `ignored`."""
        present: dict[str, Any] = {}
        # An exact name goes before another spelling of it.
        for key in sorted(sent, key=lambda key: key not in shape.fields):
            value = sent[key]
            declared = key if key in shape.fields else _field_spelled(key, shape)
            if declared is None or declared in present:
                self.ignored[prefix + key] = value
                continue
            field = shape.fields[declared]
            is_left_out = value is None if field.required else _is_absent(value, field)
            if not is_left_out:
                present[declared] = value
        return present


def _field_spelled(key: str, shape: Shape) -> str | None:
    """The field that has this name, if letter case, `_` and `-` are disregarded."""

    def bare(name: str) -> str:
        return name.strip().replace("_", "").replace("-", "").lower()

    return next((name for name in shape.fields if bare(name) == bare(key)), None)


def _is_absent(value: Any, shape: Shape) -> bool:
    """Whether the value is what a model sends for an argument that it does not want.

    Some models must fill in every argument. Free text is always taken as it is.
    """
    if value is None:
        return True
    if shape.type == "string" and shape.role is None:
        return False
    if isinstance(value, str) and (value.strip().lower() in ("", "null") or value == _NIL_UUID):
        return True
    if shape.type == "string":
        return value is False
    must_be_positive = shape.type == "integer" and (shape.low or 0) > 0
    return must_be_positive and value in (0, "0")


def _mismatch(value: Any, shape: Shape, name: str) -> Invalid:
    """The error for a value of the wrong type."""
    sent = excerpt(json.dumps(value, ensure_ascii=False), 40)
    return Invalid(f"`{name}` must be {_WANTED[shape.type]}, not {sent}. Correct it and try again.")


def _text(value: Any, shape: Shape, name: str) -> str:
    """The value as a text within its shape's bounds. An id or a name loses the space around it."""
    if isinstance(value, dict | list) and shape.role is None and value:
        # Some clients parse a text that happens to be JSON before they send it.
        value = json.dumps(value, ensure_ascii=False)
    elif isinstance(value, int | float) and shape.role is None:
        value = json.dumps(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        value = json.dumps(int(value) if value == int(value) else value)  # The id 3.0 is "3".
    if not isinstance(value, str):
        raise _mismatch(value, shape, name)
    text = value.strip() if shape.role else value
    if shape.choices:
        if text.lower() not in shape.choices:
            raise Invalid(
                f"`{name}` must be one of {', '.join(shape.choices)}, not “{excerpt(text, 40)}”."
            )
        return text.lower()
    if shape.low and not text.strip():
        raise Invalid(f"`{name}` is empty. Give it some text and try again.")
    if shape.high and len(text) > shape.high:
        raise Invalid(
            f"`{name}` has {len(text):,} characters; the limit is {shape.high:,}. Shorten it."
        )
    return text


def _check_name(text: str, shape: Shape, name: str, screening: Screening) -> None:
    """Raise `Invalid` unless the text may be written into an event's head as a name."""
    if secrets.looks_secret(text) and not screening.is_stored_name(text):
        raise Invalid(
            f"`{name}` looks like a secret, and a name can never be masked. Choose another."
        )
    if shape.pattern and not re.fullmatch(shape.pattern, text):
        raise Invalid(
            f"`{name}` may hold only the letters A-Z and a-z, digits, _ and -. Rename it."
        )
    if _CONTROL.search(text):
        raise Invalid(f"`{name}` holds a line break or another control character. Remove it.")


def _number(value: Any, shape: Shape, name: str) -> float:
    """The value as a number within its shape's bounds. A text that spells one will do."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise _mismatch(value, shape, name) from None
    must_be_whole = shape.type == "integer"
    if isinstance(value, bool) or not math.isfinite(number):
        raise _mismatch(value, shape, name)
    if must_be_whole and not number.is_integer():
        raise _mismatch(value, shape, name)
    low = -limits.INTEGER if shape.low is None else shape.low
    high = limits.INTEGER if shape.high is None else shape.high
    if not low <= number <= high:
        bound = f"at least {low:,}" if number < low else f"at most {high:,}"
        raise Invalid(f"`{name}` must be {bound}, not {number:g}. Correct it and try again.")
    return int(number) if must_be_whole else number


def _truth(value: Any, shape: Shape, name: str) -> bool:
    """The value as true or false. 0, 1, yes and no will do."""
    if isinstance(value, int | float) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and value.strip().lower() in _TRUTHS:
        return _TRUTHS[value.strip().lower()]
    raise _mismatch(value, shape, name)
