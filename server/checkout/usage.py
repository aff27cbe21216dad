"""Which files define or mention an identifier."""

from collections.abc import Collection
from dataclasses import dataclass, field

from server.checkout import files, names
from server.checkout.git import decoded
from server.checkout.tree import Tree


@dataclass
class Usage:
    defined: list[str] = field(default_factory=list)
    mentioned: list[str] = field(default_factory=list)


def in_files(
    tree: Tree, wanted: Collection[str], paths: Collection[str]
) -> dict[str, Usage] | None:
    """Which of these files define or mention each name. None if the time ran out."""
    found = {name: Usage() for name in wanted}
    for path in paths if wanted else ():
        if not tree.git.seconds_left:
            return None
        content = None if names.is_prose(path) else tree.read(path)
        if content is None or files.is_binary(content):
            continue
        for name, usage in found.items():
            lines = list(names.lines_with(name, content))
            if lines:
                usage.mentioned.append(path)
            if any(name in names.defined_by(line) for line in lines):
                usage.defined.append(path)
    return found


def anywhere(tree: Tree, wanted: Collection[str]) -> dict[str, Usage] | None:
    """As `in_files`, of all that git does not ignore: the slow step in a large checkout."""
    if not wanted:
        return {}
    paths: dict[str, None] = {}
    # What a sparse checkout leaves out is only in the index.
    for where in ["--untracked", "--cached"] if tree.is_sparse else ["--untracked"]:
        options = (where, "-I", "-l", "-z", "-w", "-F", "-f", "-")
        listed = tree.git.run("grep", *options, stdin="\n".join(wanted).encode(), ok=(0, 1))
        if listed is None:
            return None
        paths |= dict.fromkeys(decoded(listed).split("\0")[:-1])
    return in_files(tree, wanted, paths)
