"""Edits that are not in the log yet. Each waits in a file until some hook has recorded it.

A file holds what the event will: paths and fingerprints, screened, and no line of text. It lies
in the store's cache, which a redaction clears.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from journal.code.records import Code
from projections.state import State
from projections.systems import work
from server.checkout import session_files
from server.checkout.files import path_in
from server.checkout.git import Git, program
from server.checkout.session_files import SessionFiles
from server.hooks import checkouts
from server.hooks.input import HookInput
from server.pipeline.stale import screened
from server.secrets import secrets

_KIND = "edit"
_CLOCK_SLACK_SECONDS = 1.0


class KeptEdit(msgspec.Struct, frozen=True):
    client: str
    session: str
    """The one that made it, which may be a subagent."""
    parent: str
    root: bytes
    """The checkout's folder."""
    code: Code
    """Its `at` is when its hook began, which tells it from the session's other edits."""

    @property
    def owner(self) -> str:
        """The session whose work it is."""
        return self.parent or self.session


def keep(files: SessionFiles, given: HookInput) -> HookInput:
    """Put the hook's edits in a file. Returns its input, with them as `kept_edit`. Runs git."""
    if not (given.edits and given.session_id) or given.kept_edit:
        return given
    root = checkouts.root_of(given)
    if not (root and os.path.lexists(os.path.join(root, ".git")) and program()):
        return given
    code = _fingerprinted(given, root)
    edit = KeptEdit(given.client, given.session(), given.parent(), os.fsencode(root), code)
    if code.changed:
        files.write(_path(files, edit), msgspec.json.encode(edit))
    return given._replace(kept_edit=edit)


def _fingerprinted(given: HookInput, root: str) -> Code:
    from server.checkout import changed_files, patches

    changes = []
    for edit in given.edits:
        if path := path_in(root, os.path.realpath(edit.path)):
            was = path_in(root, edit.was) if edit.was else None
            hunks = [patches.reported(hunk) for hunk in edit.hunks]
            changes.append(patches.Patch(path, was, edit.deleted, hunks))
    git = Git(root, given.seconds_for_git())
    code = changed_files.edited(git, changes, secrets.looks_secret)
    code = msgspec.structs.replace(code, at=given.began or time.time())
    return msgspec.convert(screened(code), Code)


def waiting(files: SessionFiles, root: str) -> Iterator[KeptEdit]:
    """Those of any session in a checkout, oldest first."""
    ending = os.path.basename(files.path("", root, _KIND))
    for path in reversed(files.all(ending)):
        with suppress(msgspec.DecodeError):
            edit = msgspec.json.decode(session_files.read(path), type=KeptEdit)
            if os.fsdecode(edit.root) == root:
                yield edit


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
    return files.path(f"{edit.session}-{edit.code.at}", os.fsdecode(edit.root), _KIND)
