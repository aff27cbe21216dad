"""The doctor's checks of a store. None of them appends an event or makes a store."""

import os
import shlex
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from cli.common import terminal
from cli.get_started.doctor import cache_checks
from cli.get_started.doctor.check import Check
from journal import known_logs
from journal.errors import JournalError, LockBusy
from journal.store import Store
from journal.verification import count_verified
from projections.cache.check import compare
from projections.cache.key import key_path
from projections.snapshot import answer
from projections.state import CACHE_FAULTS
from projections.systems import cycle
from server.importing.sources import old_store
from server.sync import shares, status
from server.text import display
from server.text.display import counted

_LOCK_SECONDS = 3.0


def findings(store: Store) -> Iterator[Check]:
    """Raises `JournalError` if the store cannot be reached at all."""
    exists = store.log.exists()
    state = "" if exists else " has no journal yet; the server makes one when it first starts"
    if lost := known_logs.loss(store):
        yield from_error("store", lost)
    else:
        yield Check("store", "ok", store.label + state)
    if advice := _old_files(store):
        yield Check("old files", "warning", advice.problem, advice.fix)
    yield from _permissions(store)
    checks: dict[str, Callable[[Store], Check]] = {
        "integrity": _integrity,
        "cache": _cache,
        "lock": _lock,
        "writing": _writing,
    }
    for name, check in checks.items() if exists else ():
        try:
            yield check(store)
        except JournalError as error:
            yield from_error(name, error)
        except CACHE_FAULTS as error:
            detail = f"The log cannot be replayed into a temporary file: {error}"
            yield Check(name, "problem", detail, "Free some space in the temporary folder.")
    yield from cache_checks.findings(store)


def from_error(check: str, error: JournalError) -> Check:
    return Check(check, "problem", error.problem, error.fix or "Run `journal verify`.")


def _permissions(store: Store) -> Iterator[Check]:
    folder = store.folder
    quoted = shlex.quote(str(folder))
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    written = (nearest, folder / "log", folder / "lock", *sorted(folder.glob("log/*.jsonl"))[-1:])
    denied = [p for p in written if os.path.exists(p) and not os.access(p, os.R_OK | os.W_OK)]
    if not nearest.is_dir():
        fix = "Name another folder with --store."
        yield Check("permissions", "problem", f"{nearest} is a file, not a folder", fix)
    elif denied:
        fix = f"Make it yours, and run `chmod -R u+rwX {quoted}`; or name another with --store."
        yield Check("permissions", "problem", f"You cannot write to {denied[0]}", fix)
    elif nearest == folder and _open_to_others(folder):
        fix = f"Run `chmod 700 {quoted}`."
        yield Check("permissions", "warning", f"Other users can enter {folder}", fix)
    else:
        what = "the local cache folder" if store.shared else "the store"
        yield Check("permissions", "ok", f"you can write to {what}")


def _open_to_others(folder: Path) -> bool:
    return sys.platform != "win32" and bool(folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))


def _integrity(store: Store) -> Check:
    events = counted(count_verified(store.log), "event")
    return Check("integrity", "ok", f"{events}, and every hash holds")


def _cache(store: Store) -> Check:
    with terminal.progress("Replaying") as progress:
        problem, verdict = compare(store, lambda state, problem: problem, progress)
    if problem and problem.code == "upgrade_needed":
        return from_error("cache", problem)
    if verdict == "differs":
        fix = "Run `journal replay`, once the log is valid." if problem else "Run `journal replay`."
        return Check("cache", "problem", "It is unreadable, or differs from the log", fix)
    if verdict == "unchecked":
        detail = "It cannot be checked while its disk or the temporary folder is full or read-only"
        return Check("cache", "warning", detail, "Free some space, and run this again.")
    if verdict == "matches":
        return Check("cache", "ok", "matches a fresh replay")
    key = key_path()
    if not os.access(next(each for each in key.parents if os.path.exists(each)), os.W_OK):
        detail = "None can be kept, so every start replays the log"
        return Check("cache", "warning", detail, f"Make {key.parent} writable.")
    return Check("cache", "ok", "none yet; the next call builds it")


def _writing(store: Store) -> Check:
    store.log.check_append()
    return Check("writing", "ok", "the log has room, and takes writes")


def _lock(store: Store) -> Check:
    try:
        with store.log.locked(_LOCK_SECONDS):
            return Check("lock", "ok", "free")
    except LockBusy:
        holder = (
            "`pg_locks` names its session"
            if store.shared
            else f"`fuser {shlex.quote(str(store.folder / 'lock'))}` names it"
        )
        return Check(
            "lock",
            "problem",
            f"Another process has held it for {_LOCK_SECONDS:g} seconds",
            f"Let an import or a repair finish. If it lasts, end that process: {holder}.",
        )


def _old_files(store: Store) -> old_store.Advice | None:
    """The advice on a predecessor's files in the store's folder, until they are imported."""
    if not (advice := old_store.advice(store.folder)):
        return None
    try:
        return answer(
            store,
            lambda view: old_store.advice(store.folder, lambda id_: cycle.ticket(view.state, id_)),
        )
    except JournalError:
        return advice


def sync_findings(store: Store) -> Iterator[Check]:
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
            yield Check("sync", "ok", f"{what}: synced {display.when(each.synced)}")
        elif not each.problems:
            yield Check("sync", "warning", f"{what}: never synced", "Run `journal sync`.")
