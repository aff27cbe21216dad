"""Whether a hook's process is under the same limits as the helper.

If it is not, the helper would let it out of its sandbox, or would run it with too few rights.
"""

import os
import socket
import struct
import sys
from pathlib import Path

_NAMESPACES = ("mnt", "net", "pid", "user")
_RIGHTS = (b"Uid:", b"Gid:", b"Groups:", b"CapEff:", b"NoNewPrivs:", b"Seccomp")
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2


def is_like_ours(connection: socket.socket) -> bool:
    """Of the process at the other end. False, or an `OSError`, wherever that cannot be told."""
    if sys.platform == "linux":
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        pid, _, _ = struct.unpack("3i", peer)
        return _limits_on_linux(pid) == _limits_on_linux(os.getpid())
    if sys.platform == "darwin":
        import ctypes

        sandbox_check = ctypes.CDLL(None).sandbox_check
        pids = (os.getpid(), connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID))
        return not any(sandbox_check(pid, None, 0) for pid in pids)
    return False


def _limits_on_linux(pid: int) -> list[str | bytes]:
    """Landlock and seccomp show in its rights, and containers and bubblewrap in its namespaces."""
    namespaces = [os.readlink(f"/proc/{pid}/ns/{name}") for name in _NAMESPACES]
    status = Path(f"/proc/{pid}/status").read_bytes().splitlines()
    return [*namespaces, *(line for line in status if line.startswith(_RIGHTS))]
