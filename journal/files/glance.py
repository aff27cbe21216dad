"""What a log in files has gained, told without checking it. This loads next to nothing.

It is for a hook that only wants to know whether it may stay silent. In any doubt, it says None.
"""

import os
import re
from contextlib import suppress

End = tuple[str, int]
"""The last segment's path and size."""
_MOST_BYTES = 512 * 1024
_TAG = rb'\{"type":"([^"]+)"'


def end_of(store_folder: "os.PathLike[str] | str") -> End | None:
    """Where the log ends now. None unless it is in files."""
    folder = os.path.join(store_folder, "log")
    with suppress(OSError, ValueError):
        last = max(name for name in os.listdir(folder) if re.fullmatch(r"\d+\.jsonl", name))
        path = os.path.join(folder, last)
        return path, os.path.getsize(path)
    return None


def facts_after(earlier: End) -> set[str] | None:
    """The tags of the facts appended since. None unless the log has grown by a few whole lines."""
    path, size = earlier
    path_now, size_now = end_of(os.path.dirname(os.path.dirname(path))) or ("", 0)
    if path_now != path or not size <= size_now <= size + _MOST_BYTES:
        return None
    try:
        with open(path, "rb") as file:
            file.seek(size)
            lines = file.read(size_now - size).splitlines()
    except OSError:
        return None
    tags: set[str] = set()
    for line in lines:
        head, has_body, _ = line.partition(b',"body":')
        if not (has_body and head.startswith(b'{"hash":"')):
            return None
        tags.update(tag.decode(errors="replace") for tag in re.findall(_TAG, head))
    return tags
