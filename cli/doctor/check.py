"""What the doctor reports."""

from typing import Literal

import msgspec


class Check(msgspec.Struct, frozen=True):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    mend: str | None = None
