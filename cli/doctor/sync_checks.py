"""How the last sync of each shared project went. No target is asked."""

from collections.abc import Iterator

from cli import terminal
from cli.doctor.check import Check
from journal import JournalError
from journal.store import Store
from server.sync import shares, status


def findings(store: Store) -> Iterator[Check]:
    try:
        targets = status.of(store).targets if shares.listed(store) else []
    except JournalError as error:
        yield Check("sync", "problem", str(error))
        return
    for each in targets:
        what = f"{each.project}, through {each.target}"
        for problem in each.problems:
            yield Check("sync", "problem", f"{what}: {problem}", "Then run `journal sync`.")
        for note in each.notes:
            yield Check("sync", "warning", note)
        if each.synced and not each.problems:
            yield Check("sync", "ok", f"{what}: synced {terminal.when(each.synced)}")
        elif not each.problems:
            yield Check("sync", "warning", f"{what}: never synced", "Run `journal sync`.")
