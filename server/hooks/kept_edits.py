"""Edits that are not in the log yet. Each waits in a file until some hook has recorded it.

A file holds what the event will: paths and fingerprints, screened, and no line of text. It lies
in the store's cache, which a redaction clears. A full disk still takes an empty file, which
stands for an edit whose content is lost.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from journal import limits
from journal.code.records import Code
from journal.store import Store
from projections.state import State
from projections.systems import work
from server.callers import folders, identity
from server.callers.identity import Identity
from server.checkout import session_files
from server.checkout.files import path_in
from server.checkout.git import Git, program
from server.checkout.session_files import SessionFiles
from server.hooks.input import HookInput, digest
from server.pipeline.stale import screened
from server.secrets import secrets

_KIND = "edit"
_CLOCK_SLACK_SECONDS = 1.0


class KeptEdit(msgspec.Struct, frozen=True):
    client: str
    session: str
    """The one that made it, which may be a subagent."""
    parent: str
    caller: Identity
    """That of its own hook. The one that records it may have other variables."""
    root: bytes
    """The checkout's folder."""
    main: bytes
    """The main checkout's, which outlasts a worktree."""
    code: Code
    """Its `at` is when its hook began, which tells it from the session's other edits."""
    is_lost: bool = False
    """Only its empty file is left."""

    @property
    def owner(self) -> str:
        """The session whose work it is."""
        return self.parent or self.session

    def workspace_path(self) -> str | None:
        """The folder to record it under. None while its repository is out of reach."""
        paths = map(os.fsdecode, (self.root, self.main))
        return next(filter(os.path.isdir, paths), None)


def keep(store: Store, given: HookInput) -> HookInput:
    """Put the hook's edits in a file. Returns its input, with them as `kept_edit`. Runs git."""
    if not (given.edits and given.session_id) or given.kept_edit:
        return given
    folder = folders.find(given.workspace_path)
    if not (folder and folder.git and program()):
        return given
    code = _fingerprinted(given, folder.checkout)
    root, main = os.fsencode(folder.checkout), os.fsencode(folder.main)
    edit = KeptEdit(
        given.client, given.session(), given.parent(), identity.on(store), root, main, code
    )
    files = SessionFiles(store.folder)
    if code.changed and not files.write(_path(files, edit), msgspec.json.encode(edit)):
        files.write(_path(files, edit))
    return given._replace(kept_edit=edit)


def _fingerprinted(given: HookInput, root: str) -> Code:
    from server.checkout import changed_files, patches

    changes = []
    for edit in given.edits:
        if path := path_in(root, os.path.realpath(edit.path)):
            was = path_in(root, edit.was) if edit.was else None
            hunks = [patches.reported(hunk) for hunk in edit.hunks]
            changes.append(patches.Patch(path, was, edit.deleted, hunks))
    git = Git(root, limits.RECORD_SECONDS)  # Even past the deadline, which waits for this.
    code = changed_files.edited(git, changes, secrets.looks_secret)
    code = msgspec.structs.replace(code, at=given.began or time.time())
    return msgspec.convert(screened(code), Code)


def waiting(files: SessionFiles, root: str | None = None) -> Iterator[KeptEdit]:
    """Those of any session, oldest first: in one checkout, or else in all."""
    ending = _KIND if root is None else _ending(files, root)
    for path in reversed(files.all(ending)):
        with suppress(msgspec.DecodeError):
            edit = msgspec.json.decode(session_files.read(path), type=KeptEdit)
            if root in (None, os.fsdecode(edit.root)) and edit.workspace_path():
                yield edit


def lost(store: Store, given: HookInput, root: str) -> Iterator[KeptEdit]:
    """The session's edits in this checkout that left an empty file."""
    files, owner = SessionFiles(store.folder), digest(given.session_id)
    ending, folder = _ending(files, root), os.fsencode(root)
    for path in reversed(files.all(ending, owner)):
        with suppress(OSError, ValueError):
            if not os.path.getsize(path):
                _, session, at = os.path.basename(path).removesuffix(ending).split("-")
                parent, code = "" if session == owner else owner, Code(at=float(at))
                caller = identity.on(store)
                yield KeptEdit(
                    given.client, session, parent, caller, folder, folder, code, is_lost=True
                )


def is_recorded(state: State, edit: KeptEdit) -> bool:
    """Whether the log has it, from a hook that was quicker or died before it could discard it."""
    began = edit.code.at or 0.0
    for record in reversed(work.records_of(state, edit.owner)):
        appended = datetime.fromisoformat(state.event(record.seq).head.ts).timestamp()
        if appended < began - _CLOCK_SLACK_SECONDS:
            break
        if record.is_certain and work.code_of(state, record) == edit.code:
            return True
    return False


def discard(files: SessionFiles, edit: KeptEdit) -> None:
    session_files.remove(_path(files, edit))


def _path(files: SessionFiles, edit: KeptEdit) -> str:
    name = f"{edit.owner}-{edit.session}-{edit.code.at}"
    return files.path(name, os.fsdecode(edit.root), _KIND)


def _ending(files: SessionFiles, root: str) -> str:
    """What the names of a checkout's files end with."""
    return os.path.basename(files.path("", root, _KIND))
