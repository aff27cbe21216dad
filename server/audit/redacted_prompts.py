"""The prompts in this machine's transcripts that hold a redacted secret.

A redaction cannot change a transcript, and nothing may keep the secret to mask it by later. So
`journal redact` lists those prompts in the state folder, by the digests of their ids.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from journal import JournalError, disk
from journal.location import state_folder
from journal.redaction.find import Secret
from server.audit.turns import prompts_in
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Message
from server.hooks.input import digest


def key_of(prompt: Message) -> str:
    return digest(prompt.id)


def add(secret: Secret, progress: Callable[[int], None]) -> int:
    """List the prompts that hold it, and return their number. `progress` is told of transcripts."""
    keys = set()
    for transcript in reading.find_all():
        with suppress(OSError):
            for prompt in prompts_in([transcript]):
                if secret.hide(prompt.text) != prompt.text:
                    keys.add(key_of(prompt))
        progress(1)
    if new := keys - listed():
        try:
            disk.make_folder(_file().parent)
            with _file().open("a", encoding="ascii") as file:
                # Each starts with the break, so that one cut short by a full disk spoils no other.
                file.writelines(f"\n{key}" for key in new)
        except OSError as error:
            raise JournalError(
                f"{_file()} cannot be written: {error.strerror}.",
                "`blame`, `why` and `sessions` still show the secret. Fix that and redact again.",
            ) from None
    return len(keys)


def listed() -> set[str]:
    """Their keys. Raises JournalError."""
    try:
        return set(_file().read_text("ascii", "replace").split())
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except OSError as error:
        raise JournalError(
            f"{_file()} cannot be read: {error.strerror}.",
            "It lists the prompts not to show. Check its permissions.",
        ) from None


def _file() -> Path:
    return state_folder() / "redacted-prompts.txt"
