"""What a learning names of its writer's checkout, for the event's body."""

from collections.abc import Sequence

from msgspec.structs import replace

from journal import limits
from journal.code.records import KEY, Code
from server.checkout.git import Git
from server.pipeline.call import Look
from server.pipeline.stale import in_checkout, screened

_UNCITED = (
    "Git could not search this checkout in time for the code that this learning names, so the "
    "learning may not be flagged when that code changes. Naming the file in `files` avoids that."
)


def git_of(look: Look, seconds: float) -> Git | None:
    """None over HTTP, and outside a git checkout."""
    return Git(look.place.root, seconds) if in_checkout(look.place) else None


def cite(look: Look, text: str, files: Sequence[str], done: Code | None = None) -> Code | None:
    """Adds what a learning names that exists now to `done`, or to the commit and branch."""
    if (git := git_of(look, limits.CITE_SECONDS)) is None:
        return None
    from server.checkout import citations, status

    code = done or status.head(git)
    if code is None:
        return None if git.seconds_left else Code(uncited=True)
    changed = [file.path for file in code.changed if not file.deleted]
    cited = citations.cite(git, text, files, changed)
    return replace(code, cites=cited.found, uncited=not cited.complete)


def notes(code: Code | None) -> list[str]:
    """For the reply to the call that wrote a learning."""
    return [_UNCITED] if code and code.uncited else []


def body(code: Code | None) -> dict[str, object]:
    return {KEY: screened(code)} if code else {}
