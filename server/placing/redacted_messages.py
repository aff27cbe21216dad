"""The messages in this machine's transcripts that hold a redacted secret.

A redaction cannot change a transcript, and nothing may keep the secret to mask it by later. So
`journal redact` lists those messages in the state folder, by the digests of their ids. The audit
does not show them, and `journal learn` does not send them.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from journal import JournalError, disk
from journal.location import state_folder
from journal.redaction.find import Secret
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Message
from server.clients.transcripts.past_edits import every_message
from server.hooks.input import digest


def key_of(message: Message) -> str:
    return digest(message.id)


def add(secret: Secret, progress: Callable[[int], None]) -> int:
    """List those that hold it, and count the prompts. `progress` is told of transcripts."""
    holding = {}
    for transcript in reading.find_all():
        with suppress(OSError):
            for message in every_message(transcript):
                if secret.hide(message.text) != message.text:
                    holding[key_of(message)] = message.who
        progress(1)
    if new := holding.keys() - listed():
        try:
            disk.make_folder(_file().parent)
            with _file().open("a", encoding="ascii") as file:
                # Each starts with the break, so that one cut short by a full disk spoils no other.
                file.writelines(f"\n{key}" for key in new)
        except OSError as error:
            raise JournalError(
                f"{_file()} cannot be written: {error.strerror}.",
                "The audit and `learn` can still read the secret. Fix that and redact again.",
            ) from None
    return list(holding.values()).count("user")


def listed() -> set[str]:
    """Their keys. Raises JournalError."""
    try:
        return set(_file().read_text("ascii", "replace").split())
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except OSError as error:
        raise JournalError(
            f"{_file()} cannot be read: {error.strerror}.",
            "It lists the messages not to show. Check its permissions.",
        ) from None


def _file() -> Path:
    return state_folder() / "redacted-messages.txt"
