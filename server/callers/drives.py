r"""The ways in which clients spell a path on Windows.

Cursor writes /c:/proj, Git Bash /c/proj, and the system itself \\?\C:\proj. All are C:\proj.
"""

import re

_MARKED = re.compile(r"(?:/|[\\/]{2}[?.][\\/])([A-Za-z]):(?=[\\/]|$)")
_SHARE = re.compile(r"\\\\\?\\UNC\\", re.IGNORECASE)
_GIT_BASH = re.compile(r"/([C-Zc-z])(?=/.)")


def usual(path: str, *, git_bash: bool) -> str:
    """Git Bash's spelling is a valid path elsewhere, so the caller says whether to take it."""
    if found := _MARKED.match(path) or (git_bash and _GIT_BASH.match(path)):
        return f"{found[1].upper()}:{path[found.end() :] or '/'}".replace("/", "\\")
    if found := _SHARE.match(path):
        return rf"\\{path[found.end() :]}"
    return path
