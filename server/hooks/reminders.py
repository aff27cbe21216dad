"""Putting off the reminder of an open ticket, for a client that shows it badly at a turn's end."""

import os

from server.checkout import session_files
from server.checkout.session_files import SessionFiles
from server.hooks.input import HookInput


def put_off(files: SessionFiles, given: HookInput) -> None:
    files.write(_marker(files, given))


def due_with(files: SessionFiles, given: HookInput) -> list[HookInput]:
    """For a prompt, the input that gives the reminder which was put off, if one was."""
    if given.event != "prompt" or not os.path.exists(_marker(files, given)):
        return []
    session_files.remove(_marker(files, given))
    return [given._replace(event="stop", reminds="only", typed=None)]


def _marker(files: SessionFiles, given: HookInput) -> str:
    return files.path(given.session(), "", "reminder")
