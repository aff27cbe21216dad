"""What the doctor reports."""

from typing import Literal

import msgspec


class Check(msgspec.Struct, frozen=True):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str | None = msgspec.field(default=None, name="mend")
