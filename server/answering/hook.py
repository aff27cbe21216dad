"""One run of a hook: from its arguments and input to its output, within its time.

It always ends with status 0. It runs in the process that the client started, or in a fork of a
server's helper. Whatever a silent hook does not need is imported where it is used.
"""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from server.clients import launch
from server.hooks import allowance

if TYPE_CHECKING:
    from journal.store import Store
    from server.clients.dialect import Dialect, Trigger
    from server.helper.forking import Link
    from server.hooks.input import HookInput

Json = dict[str, Any]
_SHOWN_TO_THE_USER = ("session-start", "prompt", "tool", "stop")
"""The events at which a client shows a warning, if it ever does."""
_SHORTEST_WAIT_FOR_INPUT = 1.0
_INTERRUPTED = "The process that ran the hook was killed."


class _Options(NamedTuple):
    event: str
    location: str | None
    client: str | None
    dry_run: bool


class _Moment(NamedTuple):
    """An event that is ours to answer, and how its client takes an answer."""

    dialect: "Dialect"
    trigger: "Trigger"
    given: "HookInput"

    @property
    def can_warn(self) -> bool:
        """Whether the user would see a `systemMessage`. A subagent's go unseen."""
        shown = self.given.event in _SHOWN_TO_THE_USER and not self.given.agent_id
        return self.dialect.warns and shown


class Hook:
    """Whichever comes first ends it: its answer, a failure or the deadline."""

    def __init__(
        self, began: float | None = None, link: "Link | None" = None, *, interrupted: bool = False
    ) -> None:
        """`began` is when the client started it. In a helper's fork, `link` leads back there.

        An `interrupted` hook was lost by the helper part of the way, and writes nothing more.
        """
        self._began = began or time.time()
        self._began_monotonic = time.monotonic() - max(0, time.time() - self._began)
        self._link = link
        self._interrupted = interrupted
        self._ending = threading.RLock()
        self._input_came = threading.Event()
        self._edits_are_safe = threading.Event()
        self._is_writing = False
        self._event = ""
        self._moment: _Moment | None = None
        self._store: Store | None = None
        """Set once a failure would be the store's, and worth keeping for the doctor."""
        self._text = ""
        """For the agent. It is on record as shown, and so is given whatever happens next."""
        self._for_the_user: list[str] = []

    def run(self, arguments: list[str]) -> NoReturn:
        """Print the answer, and end the process."""
        gc.disable()  # The process is short, and most of it is loading modules.
        try:
            threading.Thread(target=self._keep_time, daemon=True).start()
            self.end(self.answer(arguments))
        except Exception as error:
            self.fail(ascii(str(error))[1:-1], code=getattr(error, "code", None))
        finally:
            os._exit(0)

    def answer(self, arguments: list[str]) -> Json | None:
        """The output for the payload on standard input. None if there is nothing to say."""
        options, payload = _options(arguments), _payload()
        self._event = options.event
        self._input_came.set()
        moment = self._read(options, payload)
        if moment and options.dry_run:
            _rehearse(moment.given, options.location)
        elif moment:
            self._moment = moment
            if not moment.given.edits:
                self._edits_are_safe.set()
            parts = _parts_with_work(moment.given, options.location)
            if parts or self._interrupted:
                self._answer_whole(moment, parts, options.location)
        return self._output()

    def _read(self, options: _Options, payload: Json) -> _Moment | None:
        """None if the client would drop an answer, or hooks are off."""
        from server.callers import off_switch
        from server.clients import catalog
        from server.clients.dialect import dialect_of
        from server.hooks import payloads

        event, dialect = options.event, dialect_of(catalog.speaker(payload, options.client))
        if dialect is None:
            raise ValueError(_usage())
        trigger = dialect.trigger(event, payload)
        if trigger is None:
            return None
        if dialect.without_its_daemon and not options.dry_run:
            self._drop_the_daemons_variables(dialect, event, payload)
        if off_switch.is_off_everywhere():
            if event in ("session-start", "prompt") and not options.dry_run:
                _note_that_it_is_off(dialect.session_id(payload))
            return None
        deadline = self._began_monotonic + allowance.seconds(event)
        given = payloads.read(event, dialect, payload, deadline)._replace(began=self._began)
        return _Moment(dialect, trigger, given)

    def _drop_the_daemons_variables(self, dialect: "Dialect", event: str, payload: Json) -> None:
        """Ignore those that may be another session's, and say so as the session starts."""
        from server.callers import off_switch
        from server.clients import daemons

        was_off = off_switch.is_off_everywhere()
        dropped = daemons.drop_variables(self._link.pid if self._link else None)
        if dropped and event == "session-start":
            self._for_the_user.append(
                f"journal: {' and '.join(dropped)} may be another session's, as {dialect.title} "
                "runs them all in one daemon, and so is ignored. Use `git config journal.project "
                f"NAME` or `git config journal.hooks false`, or run `{dialect.without_its_daemon}`."
            )
            if was_off:  # It may be this session's after all, so nothing of it is sent to a model.
                _note_that_it_is_off(dialect.session_id(payload))

    def _answer_whole(
        self, moment: _Moment, parts: "list[HookInput]", location: str | None
    ) -> None:
        """`parts` is the hook's input for each checkout that it concerns."""
        from journal import JournalError
        from journal.store import find_store
        from server.checkout.session_files import SessionFiles
        from server.helper import keeping
        from server.hooks import checkouts

        store = self._store = find_store(location)
        if self._interrupted:
            self._brief_without_a_record(store, moment.given)
            raise JournalError(_INTERRUPTED)
        own = parts[0]
        if not (parts := checkouts.switched_on(parts, SessionFiles(store.folder))):
            if own.event == "session-start":
                _note_that_it_is_off(own.session_id)
            return
        keeping.ask_for_one()
        if own.event == "session-start":
            from server.learn import in_hooks

            in_hooks.note_provider(own)
        if store.log.exists():
            self._gather_notes(store, parts)
        self._warn_of_a_lost_log(moment, store)
        self._for_the_user += _learning(store, own, can_tell=moment.dialect.warns)

    def _warn_of_a_lost_log(self, moment: _Moment, store: "Store") -> None:
        """Once at any hook that can, and then as each session starts without what it held."""
        from journal import known_logs

        if moment.can_warn and (warning := known_logs.warn_once(store)):
            self._for_the_user.insert(0, warning)
        elif moment.given.event == "session-start" and (loss := known_logs.loss(store)):
            self._tell_the_user(moment, str(loss))

    def _gather_notes(self, store: "Store", parts: "list[HookInput]") -> None:
        from journal import JournalError
        from server.checkout.session_files import SessionFiles
        from server.hooks import command, kept_edits, reminders, wording

        files = SessionFiles(store.folder)
        parts = [kept_edits.keep(store, part) for part in parts]
        self._edits_are_safe.set()
        for part in [*reminders.due_with(files, parts[0]), *parts]:
            heading = wording.naming_checkout(part.workspace_path) if part.elsewhere else ""
            part = part._replace(tokens_said=wording.tokens(self._text + heading))
            try:
                said = command.notes(store, part, self._before_writing)
            except JournalError:
                self._brief_without_a_record(store, part)
                raise
            self._add_text(said.to_agent)
            self._for_the_user.append(said.to_user)

    def _brief_without_a_record(self, store: "Store", given: "HookInput") -> None:
        """For a briefing that has failed, add the pins and rules that can still be read."""
        from server.hooks import command, wording

        if given.event in wording.BRIEFINGS and not given.elsewhere:
            with suppress(Exception):  # The first failure is the one to report.
                self._add_text(command.unrecorded_briefing(store, given))

    def _before_writing(self) -> None:
        if self._link:
            self._link.before_writing()
        self._is_writing = True

    def _add_text(self, text: str) -> None:
        self._text = "\n\n".join(filter(None, (self._text, text)))

    def _output(self) -> Json | None:
        if self._moment is None:
            return None
        dialect, trigger, _ = self._moment
        output = dialect.answer(trigger, self._text) if self._text else {}
        if dialect.warns and any(self._for_the_user):
            output["systemMessage"] = "\n".join(filter(None, self._for_the_user))
        return output or None

    def end(self, output: Json | None) -> NoReturn:
        # As after any crash, the system frees the log's lock, and a torn write is set aside.
        with self._ending:
            if output:
                with suppress(OSError):
                    print(json.dumps(output), flush=True)
            if self._link:
                self._link.exit()
            os._exit(0)

    def fail(self, cause: str, *, code: str | None = None, cut_off: bool = False) -> NoReturn:
        """End with what has been said so far, and with a warning if the user should have one."""
        with self._ending:
            # With exit status 0, this reaches only a client's debug log.
            with suppress(Exception):
                print(f"journal hook: {cause}", file=sys.stderr, flush=True)
            with suppress(Exception):
                self._report(cause, code, cut_off)
            self.end(self._output())

    def _report(self, cause: str, code: str | None, cut_off: bool) -> None:
        """Keep the failure for the doctor, and add the warning that is due, if any is."""
        if self._moment is None:
            return
        from server.hooks import hook_failures

        moment, folder = self._moment, self._store.folder if self._store else None
        event = moment.given.event
        is_first_today = hook_failures.record(folder, event, cause, cut_off)
        if event == "session-start":
            hook_failures.warn_session(folder, moment.given)
            self._warn_of_the_briefing(moment, cause)
        elif moment.can_warn:
            lasts = code in hook_failures.LASTING
            if (cut_off and is_first_today) or (
                lasts and hook_failures.warn_session(folder, moment.given)
            ):
                self._for_the_user.append(f"journal hook {event}: {_with_a_fix(cause)}")

    def _warn_of_the_briefing(self, moment: _Moment, cause: str) -> None:
        if self._text:
            effect = "This session may lack some of your pins and rules"
        else:
            effect = "This session starts without your pins and rules"
        self._tell_the_user(moment, f"journal: {effect}. {_with_a_fix(cause)}")

    def _tell_the_user(self, moment: _Moment, warning: str) -> None:
        if moment.can_warn:
            self._for_the_user.append(warning)
        else:
            self._add_text(f"Tell the user this, which their client does not show: {warning}")

    def _keep_time(self) -> None:
        # From now, since the deadline may have gone by in waiting for a helper.
        if not self._input_came.wait(max(allowance.seconds(), _SHORTEST_WAIT_FOR_INPUT)):
            self.end(None)  # No input came, so nobody is listening.
        self._sleep_until(allowance.seconds(self._event))
        self._edits_are_safe.wait(allowance.GRACE_SECONDS)
        if self._is_writing:
            self._sleep_until(allowance.seconds(self._event) + allowance.GRACE_SECONDS)
        self.give_up()

    def _sleep_until(self, seconds_after_the_start: float) -> None:
        time.sleep(max(0, self._began_monotonic + seconds_after_the_start - time.monotonic()))

    def give_up(self) -> NoReturn:
        from server.hooks.hook_failures import CUT_OFF

        shown = "only part of its notes" if self._text else "nothing"
        cause = f"{CUT_OFF} after {allowance.seconds(self._event):g} seconds, and showed {shown}."
        self.fail(cause, cut_off=True)


def _with_a_fix(cause: str) -> str:
    return cause if "`journal " in cause else f"{cause} Run `journal doctor`."


def _options(arguments: list[str]) -> _Options:
    from server.clients import catalog
    from server.clients.dialect import EVENTS

    location, others = launch.split_store(arguments)
    client, others = launch.split_option("--client", others)
    events = [word for word in others if word != "--dry-run"]
    if len(events) != 1 or events[0] not in EVENTS or (client and client not in catalog.NAMES):
        raise ValueError(_usage())
    return _Options(events[0], location, client, dry_run="--dry-run" in others)


def _usage() -> str:
    from server.clients.dialect import EVENTS, names_with_hooks

    clients = "|".join(names_with_hooks())
    return f"Usage: journal hook {'|'.join(EVENTS)} [--store STORE] [--client {clients}]"


def _payload() -> Json:
    data = sys.stdin.buffer.read(allowance.INPUT_BYTES + 1)
    if len(data) > allowance.INPUT_BYTES:
        raise ValueError(f"The hook's input is over {allowance.INPUT_BYTES >> 20} MiB.")
    with suppress(ValueError, RecursionError):
        if isinstance(payload := json.loads(data), dict):
            return payload
    raise ValueError("Give the hook's input, a JSON object, on standard input.")


def _parts_with_work(given: "HookInput", location: str | None) -> "list[HookInput]":
    """Its input for each checkout, or none if all are known to have nothing to say or record."""
    from journal.location import chosen
    from server.checkout.session_files import SessionFiles
    from server.hooks import checkouts, silence

    if "://" in (folder := chosen(location)):
        from journal.store import find_store

        folder = str(find_store(folder).folder)
    files = SessionFiles(os.path.expanduser(folder))
    parts = checkouts.split(given, files)
    for part in parts:
        checkouts.mark_turn(part, files)
    for part in parts:
        mark = silence.read(files, part.session(), checkouts.root_of(part))
        if checkouts.begins_a_turn(part, files) or not mark.answers(part):
            return parts
    return []


def _rehearse(given: "HookInput", location: str | None) -> None:
    """Choose what to show in each checkout, and show and record nothing."""
    from journal.store import find_store
    from server.checkout.session_files import SessionFiles
    from server.hooks import checkouts, command

    store = find_store(location)
    files = SessionFiles(store.folder)
    if store.log.exists():
        for part in checkouts.switched_on(checkouts.split(given, files), files):
            command.rehearse(store, part)


def _note_that_it_is_off(session_id: str) -> None:
    """So that `journal learn` does not read the session later, when the switch is on again."""
    from server.placing import session_notes

    session_notes.add(session_id, session_notes.OFF)


def _learning(store: "Store", given: "HookInput", *, can_tell: bool) -> list[str]:
    """Start `journal learn` in the background if the user asked for that, and return its news."""
    # A session's end may never be reported, so the next one's start counts too.
    if given.event not in ("session-start", "session-end") or given.reset:
        return []
    from server.learn import in_hooks

    return in_hooks.tell_and_start(store, given, can_tell=can_tell)
