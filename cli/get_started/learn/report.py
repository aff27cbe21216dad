"""What `journal learn` says of its plan, its proposals and its results."""

from collections.abc import Callable, Collection
from pathlib import PurePath

import msgspec

from cli.common import terminal
from journal.line import short_id
from server.clients.asking.model import names_with_a_model
from server.learn import models
from server.learn.planning import Plan
from server.learn.run import Run, size_of
from server.learnings.proposals import WHY_IT_WAITS
from server.text.display import counted, one_line

_FOLDERS_NAMED = 10


def size(run: Run, plan: Plan, say: Callable[[str], None]) -> None:
    """Say how much would be sent, from where, and to whom."""
    routes = list(dict.fromkeys(batch.route for batch in plan.batches))
    tokens = sum(size_of(batch.route, run.request(batch)) for batch in plan.batches)
    say(
        f"{counted(plan.sessions, 'session')} to read: about {tokens:,} tokens in "
        f"{counted(len(plan.batches), 'request')}, to "
        f"{' and '.join(dict.fromkeys(map(str, routes)))}."
    )
    for provider, count in plan.assumed.items():
        say(f"For {count} of them, only today's settings say that they went to {provider}.")
    for file in dict.fromkeys(filter(None, map(models.added_file, routes))):
        say(f"Its client adds {file} to each request.")
    if plan.by_evidence:
        say("To judge by their sessions, these folders were this project's:")
        for folder, count in plan.by_evidence.items():
            say(_folder_line(folder, count))


def requests(run: Run, plan: Plan, as_json: bool) -> None:
    """Print all that would be sent."""
    planned = [(batch.route, run.request(batch)) for batch in plan.batches]
    if as_json:
        listed = [
            {
                "to": route.to,
                "provider": route.provider or None,
                "model": route.model or None,
                "tokens": size_of(route, text),
                "text": text,
                "added_by_client": models.added_text(route) or None,
            }
            for route, text in planned
        ]
        terminal.say_json(_plan_as_json(plan) | {"requests": listed})
        return
    for number, (route, text) in enumerate(planned, 1):
        terminal.say(f"=== Request {number} of {len(planned)}, to {route} ===", bold=True)
        terminal.say(text)
        if file := models.added_file(route):
            terminal.say(f"=== {route.name} adds {file} ===", bold=True)
            terminal.say(models.added_text(route))
    if planned:
        size(run, plan, terminal.say)
        terminal.say("Nothing was sent.")
    if len(planned) > 1:
        terminal.say("A later request would also list what you keep from the earlier ones.")
    what_is_left(run, plan)


def results(run: Run, plan: Plan, moved: Collection[str], as_json: bool) -> None:
    """`moved` has the texts of the rules to which the user has given another reach."""
    if as_json:
        done = {"run_id": run.id if run.requests else None, "saved": msgspec.to_builtins(run.saved)}
        counts = {"requests": run.requests, "tokens": run.tokens, "dropped": run.dropped}
        problems = {"problems": [*plan.problems, *run.failures]}
        terminal.say_json(done | counts | _plan_as_json(plan) | problems)
        return
    if run.requests:
        _saved(run, moved)
    what_is_left(run, plan)


def what_is_left(run: Run, plan: Plan) -> None:
    if plan.left:
        left = counted(plan.left, "more session")
        terminal.say(f"{left} did not fit. Run this again, or raise --max-tokens.")
    elif not (plan.batches or plan.problems or plan.staying):
        terminal.say("Nothing new in this project's transcripts.")
    for reason, count in plan.staying.items():
        terminal.say(f"Not sent: {counted(count, 'session')}, as {reason}.")
    if plan.staying:
        terminal.say("To name one model for all that is unread, these too:")
        terminal.say("  journal learn --with CLIENT, or --with COMMAND")
        terminal.say(f"CLIENT is one of {', '.join(names_with_a_model())}.")
    if plan.scripts:
        sessions = counted(plan.scripts, "session")
        terminal.say(f"Left out: a script's prompts in {sessions}. --scripts reads them.")
    if plan.unplaced:
        _unplaced(plan, PurePath(run.folder).name)


def _saved(run: Run, moved: Collection[str]) -> None:
    new = [saved for saved in run.saved if not saved.again]
    rules = sum(saved.rule for saved in new)
    terminal.say()
    terminal.paragraph(
        f"Saved {counted(rules, 'rule')} and "
        f"{counted(len(new) - rules, 'learning')}; {len(run.saved) - len(new)} said "
        f"again, {run.skipped} skipped. It took about {run.tokens:,} tokens."
    )
    if waiting := sum(saved.waiting for saved in new):
        terminal.paragraph(f"{waiting} of them {WHY_IT_WAITS}.")
        terminal.say("No agent is shown those until you keep them: journal learnings review")
    habits = [saved for saved in new if saved.may_hold_everywhere and saved.learning not in moved]
    if ids := " ".join(short_id(saved.learning_id) for saved in habits if not saved.waiting):
        terminal.say("Some may hold in every project. If you agree:")
        terminal.say(f"  journal rules move {ids} --to everywhere")
    for saved in new:
        if saved.demoted:
            terminal.paragraph(
                f"{short_id(saved.learning_id)} was proposed as a rule, and saved as a plain "
                "learning: it has no word in common with what you typed."
            )
    for why, count in run.dropped.items():
        terminal.say(f"Dropped {count} {why}.")
    if new:
        terminal.say(f"To undo it: journal learn --undo {short_id(run.id)}")


def _unplaced(plan: Plan, checkout_name: str) -> None:
    """Name the likeliest: those with the checkout's name in their path, then the most used."""

    def likelihood(folder: str) -> tuple[bool, int]:
        return checkout_name in folder, plan.unplaced[folder]

    folders = sorted(plan.unplaced, key=likelihood, reverse=True)
    terminal.say("These folders have gone or been replaced, and may have been any project's:")
    for folder in folders[:_FOLDERS_NAMED]:
        terminal.say(_folder_line(folder, plan.unplaced[folder]))
    if len(folders) > _FOLDERS_NAMED:
        terminal.say(f"  and {len(folders) - _FOLDERS_NAMED} more, which --dry-run --json lists")
    terminal.say("To read one as this project's: journal learn --from FOLDER")


def _folder_line(folder: str, sessions: int) -> str:
    return f"  {one_line(folder, 300)} ({counted(sessions, 'session')})"


def _plan_as_json(plan: Plan) -> dict[str, object]:
    return {
        "sessions": plan.sessions,
        "sessions_left": plan.left,
        "sessions_not_sent": plan.staying,
        "sessions_of_scripts": plan.scripts,
        "folders_by_evidence": plan.by_evidence,
        "folders_not_placed": plan.unplaced,
        "problems": plan.problems,
    }
