"""Declaring a tool's arguments, and the plain JSON Schema that is advertised for them."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec
from msgspec import Meta, inspect

from journal import limits


class Arguments(msgspec.Struct, kw_only=True, omit_defaults=True, frozen=True):
    """The base of every tool's arguments. A plain `str` field is free text, kept as sent."""


Text = Annotated[str, Meta(min_length=1)]
"""Free text that may not be blank."""
Id = Annotated[str, Meta(min_length=1, max_length=4096, extra={"role": "id"})]
"""Something to look up. Space around it is dropped."""
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARACTERS, extra={"role": "name"})]
"""Chosen by the caller and written into a head, where it can never be masked."""
Slug = Annotated[Name, Meta(pattern=r"^[A-Za-z0-9_-]+$")]
Count = Annotated[int, Meta(ge=1)]


def about(description: str) -> Meta:
    """A field's description, which the tool's schema shows to the model."""
    return Meta(description=description)


@dataclass(frozen=True)
class Shape:
    """What one value must be. `type` is its JSON Schema type."""

    type: str
    required: bool = True
    description: str | None = None
    role: str | None = None
    """For a text: "id" or "name", or None if it is free text."""
    choices: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    """Bounds on a number, or on the length of a text."""
    pattern: str | None = None
    item: "Shape | None" = None
    fields: dict[str, "Shape"] = field(default_factory=dict)


_shapes: dict[type, Shape] = {}


def shape_of(arguments: type[msgspec.Struct]) -> Shape:
    """The shape of a struct of arguments. It is worked out once."""
    if arguments not in _shapes:
        _shapes[arguments] = _shape(inspect.type_info(arguments))
    return _shapes[arguments]


def _shape(info: inspect.Type) -> Shape:
    match info:
        case inspect.Metadata(type=inner, extra_json_schema=schema, extra=extra):
            shape = _shape(inner)
            description = (schema or {}).get("description", shape.description)
            return replace(
                shape, description=description, role=(extra or {}).get("role", shape.role)
            )
        case inspect.UnionType(types=types):
            not_none = (option for option in types if not isinstance(option, inspect.NoneType))
            return _shape(next(not_none))
        case inspect.StrType():
            return Shape("string", low=info.min_length, high=info.max_length, pattern=info.pattern)
        case inspect.LiteralType(values=values):
            return Shape("string", role="id", choices=tuple(map(str, values)))
        case inspect.IntType():
            return Shape("integer", low=info.ge, high=info.le)
        case inspect.FloatType():
            return Shape("number", low=info.ge, high=info.le)
        case inspect.BoolType():
            return Shape("boolean")
        case inspect.ListType() | inspect.VarTupleType():
            return Shape("array", item=_shape(info.item_type))
        case inspect.DictType():
            return Shape("object")
        case inspect.StructType(fields=fields):
            shapes = {
                member.encode_name: replace(_shape(member.type), required=member.required)
                for member in fields
            }
            return Shape("object", fields=shapes)
    raise TypeError(f"No argument can be a {info}")


def schema(shape: Shape, *, without: str | None = None) -> dict[str, Any]:
    """The shape as JSON Schema, leaving out the field `without`.

    It uses only what every client takes: one plain type a property, and no $ref, anyOf or null.
    """
    json_schema: dict[str, Any] = {"type": shape.type}
    if shape.description:
        json_schema["description"] = shape.description
    if shape.choices:
        json_schema["enum"] = list(shape.choices)
    if shape.type in ("integer", "number"):
        bounds = {"minimum": shape.low, "maximum": shape.high}
        json_schema |= {key: bound for key, bound in bounds.items() if bound is not None}
    if shape.item:
        json_schema["items"] = schema(shape.item)
    if shape.type == "object":
        fields = {name: member for name, member in shape.fields.items() if name != without}
        json_schema["properties"] = {name: schema(member) for name, member in fields.items()}
        if required := [name for name, member in fields.items() if member.required]:
            json_schema["required"] = required
    return json_schema
