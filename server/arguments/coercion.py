"""Taking arguments as models really send them."""

import json
import math
import re
from typing import Any, TypeVar

import msgspec

from journal import limits
from server.arguments import malformed, secrets
from server.arguments.screening import Screening
from server.arguments.shapes import Shape, shape_of
from server.refusal import Invalid, TooLarge, excerpt

A = TypeVar("A", bound=msgspec.Struct)

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_JSON_LIST = re.compile(r'\s*\[\s*[{"]')
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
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
    """One call's. `ignored` collects the arguments that the tool does not have."""

    def __init__(self, screening: Screening) -> None:
        self._screening = screening
        self._fixed: list[str] = []
        self.ignored: dict[str, Any] = {}

    def read_call(self, given: Any, arguments: type[A]) -> A:
        """As `read`, for what a model wrote: call markup that leaked into a text is taken out."""
        if isinstance(given, dict):
            shape, given = shape_of(arguments), dict(given)
            for name, text in list(given.items()):
                if isinstance(text, str) and (leak := malformed.leak_in(text, name, shape.fields)):
                    self._fix(given, name, leak)
        try:
            return self.read(given, arguments)
        except Invalid as invalid:
            invalid.args = (" ".join([str(invalid), *self._fixed]),)
            self._fixed = []
            raise

    def _fix(self, given: dict[str, Any], name: str, leak: malformed.Leak) -> None:
        given[name] = leak.text
        recovered = []
        for key, value in leak.swallowed.items():
            if given.get(key) in (None, "", []):
                given[key] = value
                recovered.append(f"`{key}`")
            else:
                self.ignored[f"{key} (in {name})"] = value
        self._fixed.append(
            f"`{excerpt(name, 30)}` ended in leaked call markup, which was cut off"
            + (f" and read as {', '.join(recovered[:8])}." if recovered else ".")
        )

    def read(self, given: Any, arguments: type[A]) -> A:
        absent = given is None or given == ""
        value = self._object({} if absent else given, shape_of(arguments), "", declared=True)
        return msgspec.convert(value, arguments)

    def notes(self) -> list[str]:
        names = [f"`{excerpt(name, 30)}`" for name in list(self.ignored)[:8]]
        more = " and others" if len(self.ignored) > len(names) else ""
        ignored = f"Ignored, as this tool has no such argument: {', '.join(names)}{more}."
        return [*self._fixed, ignored] if names else self._fixed

    def _value(self, value: Any, shape: Shape, name: str) -> Any:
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
        """The list or object that a text spells, else the value as it is."""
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
        value = self._parsed(value, "[", name)
        values = value if isinstance(value, list) else [value]
        item = shape.item or shape
        if item.fields and isinstance(value, str) and _JSON_LIST.match(value):
            raise Invalid(f"`{name}` looks like JSON, but does not parse. Send a list of objects.")
        kept = [(at, each) for at, each in enumerate(values) if not _is_absent(each, item)]
        return [self._value(each, item, f"{name}[{at}]") for at, each in kept]

    def _object(self, value: Any, shape: Shape, name: str, *, declared: bool) -> dict[str, Any]:
        value = self._parsed(value, "{", name)
        required = [key for key, each in shape.fields.items() if each.required]
        if name and isinstance(value, str) and len(required) == 1:
            value = {required[0]: value}
        if not isinstance(value, dict):
            raise _mismatch(value, shape, name or "arguments")
        return self._fields(value, shape, f"{name}." if name else "") if declared else value

    def _fields(self, value: dict[str, Any], shape: Shape, prefix: str) -> dict[str, Any]:
        given = self._by_declared_name(value, shape, prefix)
        missing = [key for key, each in shape.fields.items() if each.required and key not in given]
        if missing:
            wanted = (f"`{prefix}{key}` ({_WANTED[shape.fields[key].type]})" for key in missing)
            raise Invalid(f"Missing: {', '.join(wanted)}. Add it and try again.")
        return {
            key: self._value(each, shape.fields[key], prefix + key) for key, each in given.items()
        }

    def _by_declared_name(self, value: dict[str, Any], shape: Shape, prefix: str) -> dict[str, Any]:
        given: dict[str, Any] = {}
        # An exact name goes before another spelling of it.
        for key in sorted(value, key=lambda key: key not in shape.fields):
            declared = key if key in shape.fields else _respelled(key, shape)
            if declared is None or declared in given:
                self.ignored[prefix + key] = value[key]
                continue
            wanted = shape.fields[declared]
            if not (value[key] is None or (not wanted.required and _is_absent(value[key], wanted))):
                given[declared] = value[key]
        return given


def _respelled(key: str, shape: Shape) -> str | None:
    def bare(name: str) -> str:
        return name.strip().replace("_", "").replace("-", "").lower()

    return next((name for name in shape.fields if bare(name) == bare(key)), None)


def _is_absent(value: Any, shape: Shape) -> bool:
    free_text = shape.type == "string" and shape.role is None
    blank = isinstance(value, str) and value.strip().lower() in ("", "null")
    unset = value is False and shape.type == "string"
    # Models that must fill in every argument send these for the ones they do not want.
    nil = value == _NIL_UUID
    zero = shape.type == "integer" and (shape.low or 0) > 0 and value in (0, "0")
    return value is None or zero or ((blank or unset or nil) and not free_text)


def _mismatch(value: Any, shape: Shape, name: str) -> Invalid:
    sent = excerpt(json.dumps(value, ensure_ascii=False), 40)
    return Invalid(f"`{name}` must be {_WANTED[shape.type]}, not {sent}. Correct it and try again.")


def _text(value: Any, shape: Shape, name: str) -> str:
    if isinstance(value, dict | list) and shape.role is None and value:
        # Some clients parse a text that happens to be JSON before they send it.
        value = json.dumps(value, ensure_ascii=False)
    elif isinstance(value, int | float) and not (shape.role and isinstance(value, bool)):
        value = json.dumps(int(value) if shape.role and value == int(value) else value)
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
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise _mismatch(value, shape, name) from None
    whole = shape.type == "integer"
    if isinstance(value, bool) or not math.isfinite(number) or (whole and not number.is_integer()):
        raise _mismatch(value, shape, name)
    low = -limits.INTEGER if shape.low is None else shape.low
    high = limits.INTEGER if shape.high is None else shape.high
    if not low <= number <= high:
        bound = f"at least {low:,}" if number < low else f"at most {high:,}"
        raise Invalid(f"`{name}` must be {bound}, not {number:g}. Correct it and try again.")
    return int(number) if whole else number


def _truth(value: Any, shape: Shape, name: str) -> bool:
    if isinstance(value, int | float) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and value.strip().lower() in _TRUTHS:
        return _TRUTHS[value.strip().lower()]
    raise _mismatch(value, shape, name)
