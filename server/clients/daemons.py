"""Variables that may be another session's.

A client can run all its sessions in one daemon. Its servers, hooks and commands then get the
variables of whichever shell started that daemon.
"""

import os
from contextlib import suppress

from server.callers import off_switch

_FOR_ONE_SHELL = ("REASONING_PROJECT", off_switch.VARIABLE)
"""The others name the user or their store, which all of a daemon's sessions have in common."""


def drop_variables(pid: int | None = None) -> list[str]:
    """Unset those of ours that came from a shared daemon, and return their names.

    `pid` is the process that was given them, if not this one. A value that the daemon lacks was
    set on the way, as by a config's entry, and stays.
    """
    ours = {name: os.environ[name] for name in _FOR_ONE_SHELL if os.environ.get(name)}
    daemons = _variables_of_the_daemon(pid) if ours else {}
    dropped = [name for name, value in ours.items() if daemons.get(name) == value]
    for name in dropped:
        del os.environ[name]
    return dropped


def _variables_of_the_daemon(pid: int | None) -> dict[str, str]:
    """Empty unless the process runs below one."""
    import psutil

    from server.clients.client import all_clients

    flags = {client.daemon_flag for client in all_clients() if client.daemon_flag}
    with suppress(psutil.Error):  # Another user's process, and all above it, is not the client's.
        for ancestor in psutil.Process(pid).parents():
            if flags.intersection(ancestor.cmdline()):
                return ancestor.environ()
    return {}
