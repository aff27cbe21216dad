"""The signed checkpoints that this installation has fetched, and that speak of a given log."""

from journal.store import Store
from journal.verification import Checkpoint
from server.sync import installation, shares


def of(store: Store) -> dict[Checkpoint, str]:
    """Each with whose feed it is from: the store's own, or else its writer's, for a copy."""
    if own := shares.listed(store):
        return {
            (seen.seal.seq, seen.seal.hash): f"this store's feed at {share.address.label}"
            for share in own
            if (seen := share.feeds.get(share.own)) and seen.seal
        }
    first, found, writers = shares.first_hash(store), {}, set()
    names = {key: name for name, key in installation.trust().trusted.items()}
    for share in shares.listed(None):
        for feed, seen in share.feeds.items():
            if seen.seal and seen.seal.log == first:
                if feed == share.own:
                    return {}  # It is a backup of a store here, and may well be older.
                if name := names.get(seen.key):
                    writers.add(name)
                    where = f"the feed of {name} at {share.address.label}"
                    found[seen.seal.seq, seen.seal.hash] = where
    # Logs that were copied from one another start alike, and then nothing says whose this is.
    return found if len(writers) == 1 else {}
