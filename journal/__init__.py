"""Read and verify a reasoning journal from a script.

The names in ``__all__`` are the public Python API: see docs/reference/python-api.md.
Every other name, in this package and in `projections`, `server` and `cli`, is internal.

    import journal

    for event in journal.read("~/.reasoning_storage"):
        print(event.head.seq, event.head.tool, event.body.get("args"))
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from journal.api import read, verify
    from journal.errors import JournalError, LogDamaged
    from journal.line import Event, Head
    from journal.verification import Report
    from journal.version import __version__

__all__ = ["Event", "Head", "JournalError", "LogDamaged", "Report", "__version__", "read", "verify"]
_MODULES = {
    "Event": "journal.line",
    "Head": "journal.line",
    "JournalError": "journal.errors",
    "LogDamaged": "journal.errors",
    "Report": "journal.verification",
    "__version__": "journal.version",
    "read": "journal.api",
    "verify": "journal.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load a public name at its first use, so that a hook does not wait for it."""
        if name not in _MODULES:
            raise AttributeError(f"module 'journal' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
