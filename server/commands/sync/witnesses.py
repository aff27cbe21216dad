"""The signed checkpoints that this installation has fetched, and that speak of a given log."""

from contextlib import suppress

from journal import reader
from journal.errors import JournalError
from journal.store import Store
from journal.verification import Checkpoint
from server.commands.sync import installation, shares


def of(store: Store) -> dict[Checkpoint, str]:
    """Each with whose feed it is from: the store's own, or else its writer's, for a copy."""
    if own := shares.listed(store):
        return {
            (seen.seal.seq, seen.seal.hash): f"this store's feed at {share.address.label}"
            for share in own
            if (seen := share.feeds.get(share.own)) and seen.seal
        }
    first = None
    with suppress(JournalError):
        first = next(reader.events(store.log), None)
    names = {key: name for name, key in installation.trust().trusted.items()}
    found = [
        (seen.seal, names[seen.key], share.address.label)
        for share in shares.listed(None)
        for name, seen in share.feeds.items()
        if first and seen.seal and seen.seal.log == first.hash and seen.key in names
    ]
    # Logs that were copied from one another start alike, and then nothing says whose this is.
    ours = any(
        first and seen.seal and seen.seal.log == first.hash
        for share in shares.listed(None)
        if (seen := share.feeds.get(share.own))
    )
    if ours or len({name for _, name, _ in found}) > 1:
        return {}
    return {(seal.seq, seal.hash): f"the feed of {name} at {label}" for seal, name, label in found}
