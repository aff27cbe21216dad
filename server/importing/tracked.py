"""Whether a source is part of a project's repository. What comes from any other is private."""

import os
from pathlib import Path

from server.callers.workspace import Workspace
from server.checkout.git import Git
from server.pipeline.stale import in_checkout

_SECONDS = 10.0


def is_tracked(path: Path, place: Workspace | None) -> bool:
    """False wherever git cannot say. For a link, it is the target that counts."""
    if place is None or not in_checkout(place):
        return False
    root, real = os.path.realpath(place.root), Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        return False
    name = real.relative_to(root).as_posix()
    return bool(Git(root, _SECONDS).run("ls-files", "-z", "--cached", paths=[name]))
