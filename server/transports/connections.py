"""Connections that hold a descriptor and ask for nothing, which anyone can open without a token."""

import asyncio
import logging
import sys
import time
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 10.0
_MOST_IDLE = 512
_QUIET_SECONDS = 60


def most_idle() -> int:
    """A share of the process's descriptors that leaves the rest to requests and the store."""
    if sys.platform == "win32":
        return _MOST_IDLE
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    unlimited = allowed == resource.RLIM_INFINITY
    return _MOST_IDLE if unlimited else min(_MOST_IDLE, allowed // 4)


def protocol(most: int) -> type[H11Protocol]:
    """Uvicorn's, with a deadline for a request's headers and a bound on idle connections."""
    # Each in the order that they fell idle.
    fresh: dict[H11Protocol, None] = {}
    served: dict[H11Protocol, None] = {}

    class Bounded(H11Protocol):
        _deadline: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._fall_idle(fresh)
            self._await_headers()

        def handle_events(self) -> None:
            super().handle_events()
            if self.cycle is not None and not self.cycle.response_complete:
                self._leave()

        def data_received(self, data: bytes) -> None:
            # Any byte stops uvicorn's own timer, even one of a body that was already refused.
            if self in served:
                self._await_headers()
            super().data_received(data)

        def on_response_complete(self) -> None:
            self._fall_idle(served)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._leave()
            super().connection_lost(exc)

        def _await_headers(self) -> None:
            if self._deadline is None:
                seconds = HEADER_SECONDS
                self._deadline = self.loop.call_later(seconds, self.transport.abort)

        def _fall_idle(self, among: dict[H11Protocol, None]) -> None:
            if len(fresh) + len(served) >= most:
                # Half the room is kept for newcomers, or idle veterans would lock them out.
                crowded = fresh if len(fresh) > most // 2 else served
                oldest = next(iter(crowded))
                del crowded[oldest]
                oldest.transport.abort()
            if not self.transport.is_closing():
                among[self] = None

        def _leave(self) -> None:
            fresh.pop(self, None)
            served.pop(self, None)
            if self._deadline:
                self._deadline.cancel()
                self._deadline = None

    return Bounded


class _OnceAMinute(logging.Filter):
    def __init__(self, *starts: str) -> None:
        super().__init__()
        self._again = dict.fromkeys(starts, 0.0)

    def filter(self, record: logging.LogRecord) -> bool:
        start = next((known for known in self._again if str(record.msg).startswith(known)), None)
        if start is None:
            return True
        if time.monotonic() < self._again[start]:
            return False
        self._again[start] = time.monotonic() + _QUIET_SECONDS
        record.exc_info = None
        return True


def quieten() -> None:
    """A stranger can cause each of these messages at will, and so could fill a disk with them."""
    logging.getLogger("asyncio").addFilter(_OnceAMinute("socket.accept() out of system resource"))
    logging.getLogger("uvicorn.error").addFilter(
        _OnceAMinute("Invalid HTTP request", "Unsupported upgrade", "No supported WebSocket")
    )
