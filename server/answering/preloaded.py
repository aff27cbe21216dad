"""The helper's process, which a server starts: see server/helper."""

from contextlib import suppress

from journal import child
from server.answering.hook import Hook
from server.helper import forking


def preload() -> None:
    """Import what hooks import as they go. A test shows when something is missing here."""
    # ruff: noqa: F401
    import concurrent.futures.thread
    import encodings.utf_8_sig
    import subprocess

    import platformdirs
    from filelock import lock_descriptor

    from projections.search import queries
    from projections.search.text import languages
    from server.checkout import changed_files, staleness
    from server.clients import catalog, daemons
    from server.clients.transcripts import reading
    from server.helper import keeping
    from server.hooks import command, payloads
    from server.learn import in_hooks
    from server.secrets import secrets
    from server.team_file import lines
    from server.tools import session_work

    for part in catalog.PARTS:
        catalog.load_all(part)
    languages.detect((), ())  # Builds the lists of filler words.
    secrets.mask("0123abcd" * 5)  # Compiles the shapes of tokens, as any commit's id would.


def _run_hook(arguments: list[str], began: float, link: forking.Link) -> None:
    Hook(began, link).run(arguments)


if __name__ == "__main__":
    child.join(detached=True)  # Finding the server's store loads the driver that it needs.
    preload()
    with suppress(OSError):  # Hooks then run by themselves.
        forking.serve(_run_hook)
