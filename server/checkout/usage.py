"""Which files define or mention an identifier."""

from collections.abc import Collection
from dataclasses import dataclass, field

from server.checkout import files, names
from server.checkout.git import Git, decoded


@dataclass
class Usage:
    defined: list[str] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)


def in_files(git: Git, wanted: Collection[str], paths: Collection[str]) -> dict[str, Usage] | None:
    """None if the time ran out."""
    found = {name: Usage() for name in wanted}
    for path in paths if wanted else ():
        if not git.seconds_left:
            return None
        content = None if names.is_prose(path) else files.read(git.folder, path)
        if content is None or files.is_binary(content):
            continue
        for name, usage in found.items():
            lines = list(names.lines_with(name, content))
            if lines:
                usage.mentioned.append(path)
            if any(name in names.defined_by(line) for line in lines):
                usage.defined.append(path)
    return found


def anywhere(git: Git, wanted: Collection[str]) -> dict[str, Usage] | None:
    """In every file that git does not ignore. This is the slow step in a large checkout."""
    if not wanted:
        return {}
    options = ("--untracked", "-I", "-l", "-z", "-w", "-F", "-f", "-")
    listed = git.run("grep", *options, stdin="\n".join(wanted).encode(), ok=(0, 1))
    if listed is None:
        return None
    return in_files(git, wanted, decoded(listed).split("\0")[:-1])
