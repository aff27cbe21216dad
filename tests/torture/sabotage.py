"""The trials must be able to fail: each safeguard is taken out in turn, and one must go red."""

from contextlib import nullcontext
from unittest.mock import patch

from journal import disk
from journal.files.lock import FairLock
from projections.search.index import part
from tests.torture.caches import caches
from tests.torture.crowd import crowd
from tests.torture.power import power
from tests.torture.workload import Broken


def _goes_red(trial, removal):
    def run(folder, random, full):
        with removal:
            try:
                trial(folder, random, full=False)
            except Broken as error:
                return f"`{trial.__name__}` went red: {error!s:.170}"
        raise Broken(f"`{trial.__name__}` passed without the safeguard")

    return run


without_sync = _goes_red(power, patch.object(disk, "sync", lambda descriptor: None))
without_folder_sync = _goes_red(power, patch.object(disk, "sync_folder", lambda folder: None))
without_lock = _goes_red(
    crowd, patch.object(FairLock, "taken", lambda self, seconds: nullcontext())
)
without_seal = _goes_red(caches, patch.object(part, "is_sealed", lambda *_: True))
