"""A hook's process, which fails open: exit status 2 would erase a prompt or block a tool.

So hooks are taken out of the command line before Typer, which exits with 2 on a bad flag, sees it.
"""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

from cli import launch

if TYPE_CHECKING:
    from journal.store import Store
    from server.clients.dialects import Dialect, Trigger
    from server.hooks.input import HookInput

Json = dict[str, Any]
SECONDS_VARIABLE = "REASONING_HOOK_SECONDS"
_SECONDS = 2.0
_BRIEFING_SECONDS = 6.0
"""A dozen subagents may start at once, and none may go without its pins."""
_GRACE_SECONDS = 3.0
"""For a hook that is writing: to end it then would record what nobody saw."""
_INPUT_BYTES = 32 * 1024 * 1024


def seconds(event: str = "") -> float:
    """How long a hook may take."""
    given = os.environ.get(SECONDS_VARIABLE, "")
    usual = _BRIEFING_SECONDS if event.endswith("-start") else _SECONDS
    return float(given) if given.replace(".", "", 1).isdecimal() else usual


def intercept(arguments: list[str]) -> None:
    """If the arguments ask for a hook, run it and end the process."""
    flags = {each for each in arguments if each.startswith("-")}
    if "hook" not in arguments or (flags and flags <= {"-h", "--help"}):
        return
    at = arguments.index("hook")
    if at == 0 or arguments[0].startswith("-"):
        run(arguments[:at] + arguments[at + 1 :])


def run(arguments: list[str]) -> NoReturn:
    gc.disable()  # The process is short, and most of it is loading modules.
    hook = Hook()
    try:
        threading.Timer(seconds(), hook.give_up).start()
        hook.end(hook.answer(arguments))
    except Exception as error:
        hook.fail(ascii(str(error))[1:-1])
    finally:
        os._exit(0)


class Hook:
    """One run. Whichever comes first ends it: its answer, a failure or the deadline."""

    def __init__(self) -> None:
        self._ending = threading.RLock()
        self._writing = threading.Event()
        self._began = time.monotonic()
        self._output: Json = {}
        """What is on record as shown, and so is given whatever happens next."""
        self._event = ""
        self._dialect: Dialect | None = None
        self._store: Store | None = None
        """Set once a failure would be the store's, and worth keeping for the doctor."""

    def answer(self, arguments: list[str]) -> Json | None:
        from cli.dialects import payloads
        from server.callers import off_switch
        from server.clients import dialects

        location, others = launch.split_store(arguments)
        client, others = launch.split_option("--client", others)
        events = [each for each in others if each != "--dry-run"]
        if events not in ([each] for each in dialects.EVENTS) or (
            client and client not in dialects.DIALECTS
        ):
            raise ValueError(
                f"Usage: journal hook {'|'.join(dialects.EVENTS)} [--store STORE] "
                f"[--client {'|'.join(dialects.DIALECTS)}]"
            )
        event, payload, dry_run = events[0], _payload(), others != events
        dialect = dialects.speaker(payload, client)
        self._event, self._dialect = event, dialect
        trigger = dialect.trigger(event, payloads.text(payload, "hook_event_name", "hookEventName"))
        if trigger is None or payloads.is_no_event(event, payload):
            return None
        if off_switch.is_off_everywhere():
            if not dry_run:
                _note_that_it_is_off(event, payloads.session_id(payload))
            return None
        given = payloads.read(event, dialect, payload, self._began + seconds(event))
        if parts := _with_work(given, location, dry_run=dry_run):
            self._answer_whole(dialect, trigger, parts, location, dry_run=dry_run)
        return self._output or None

    def _answer_whole(
        self,
        dialect: "Dialect",
        trigger: "Trigger",
        parts: "list[HookInput]",
        location: str | None,
        *,
        dry_run: bool,
    ) -> None:
        from journal import known_logs
        from journal.store import find_store
        from server.checkout.session_files import SessionFiles
        from server.hooks import checkouts

        store = find_store(location)
        own = parts[0]
        if not (parts := checkouts.switched_on(parts, SessionFiles(store.folder))):
            if not dry_run and own.event == "session-start":
                _note_that_it_is_off(own.event, own.session_id)
            return
        if own.event == "session-start" and not dry_run:
            from cli.learn import in_hooks

            in_hooks.note_provider(dialect.client, own)
        self._store = None if dry_run else store
        text, to_user = "", []
        for part in parts if store.log.exists() else ():
            from server.hooks import command, wording

            if dry_run:
                command.rehearse(store, part)
                continue
            room = wording.tokens(text + wording.naming_checkout(part.workspace_path))
            part = part._replace(tokens_said=room if part.elsewhere else 0)
            said = command.notes(store, part, self._writing.set)
            to_user.append(said.to_user)
            if said.to_agent:
                text = f"{text}\n\n{said.to_agent}".lstrip()
                self._output = dialect.answer(trigger, text)
        if dry_run:
            return
        learned = _learning(store, parts[0], can_tell=dialect.warns)
        if dialect.warns:
            lines = filter(None, [known_logs.warn_once(store), *to_user, *learned])
            self._output |= {"systemMessage": told} if (told := "\n".join(lines)) else {}

    def end(self, output: Json | None) -> NoReturn:
        # As after any crash, the system frees the log's lock, and a torn write is set aside.
        with self._ending:
            if output:
                with suppress(OSError):
                    print(json.dumps(output), flush=True)
            os._exit(0)

    def fail(self, cause: str, *, cut_off: bool = False) -> NoReturn:
        """With exit status 0, standard error reaches only a client's debug log."""
        with self._ending:
            first = False
            with suppress(Exception):
                if self._store:
                    from server.hooks import hook_failures

                    first = hook_failures.record(self._store.folder, self._event, cause, cut_off)
                print(f"journal hook: {cause}", file=sys.stderr, flush=True)
            warning = f"journal hook {self._event}: {cause} Run `journal doctor`."
            warns = cut_off and first and self._dialect and self._dialect.warns
            self.end(self._output | ({"systemMessage": warning} if warns else {}))

    def give_up(self) -> None:
        if self._dialect is None:
            self.end(None)  # No input came, so nobody is listening.
        time.sleep(seconds(self._event) - seconds())
        if self._writing.is_set():
            time.sleep(_GRACE_SECONDS)
        from server.hooks.hook_failures import CUT_OFF

        shown = "only part of its notes" if self._output else "nothing"
        cause = f"{CUT_OFF} after {seconds(self._event):g} seconds, and showed {shown}."
        self.fail(cause, cut_off=True)


def _with_work(given: "HookInput", location: str | None, *, dry_run: bool) -> "list[HookInput]":
    """Its input for each checkout, or none if all are known to have nothing to say or record."""
    from journal.location import chosen
    from server.checkout.session_files import SessionFiles
    from server.hooks import checkouts, silence

    if "://" in (folder := chosen(location)):
        from journal.store import find_store

        folder = str(find_store(folder).folder)
    files = SessionFiles(os.path.expanduser(folder))
    parts, has_work = checkouts.split(given, files), dry_run
    for part in parts if not dry_run else ():
        checkouts.mark_turn(part, files)
        note = silence.read(files.path(part.session(), checkouts.root_of(part), "quiet"))
        has_work = has_work or checkouts.begins_a_turn(part, files) or not note.answers(part)
    return parts if has_work else []


def _note_that_it_is_off(event: str, session_id: str) -> None:
    """So that `journal learn` does not read the session later, when the switch is on again."""
    if event in ("session-start", "prompt"):
        from cli.transcripts import session_notes

        session_notes.add(session_id, session_notes.OFF)


def _learning(store: "Store", given: "HookInput", *, can_tell: bool) -> list[str]:
    """Start it in the background, if the user asked for that, and give what it has saved."""
    # A session's end may never be reported, so the next one's start counts too.
    if given.event not in ("session-start", "session-end") or given.reset:
        return []
    from cli.learn import in_hooks

    return in_hooks.tell_and_start(store, given, can_tell=can_tell)


def _payload() -> Json:
    data = sys.stdin.buffer.read(_INPUT_BYTES + 1)
    if len(data) > _INPUT_BYTES:
        raise ValueError(f"The hook's input is over {_INPUT_BYTES >> 20} MiB.")
    with suppress(ValueError, RecursionError):
        if isinstance(payload := json.loads(data), dict):
            return payload
    raise ValueError("Give the hook's input, a JSON object, on standard input.")
