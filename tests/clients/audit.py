"""A real client's session with no ticket, from its edits to `blame`, `why` and the audit page."""

import shlex
import tempfile
from pathlib import Path

import journal
from server.clients import launch
from tests.support.browser import new_tab
from tests.support.command import run_journal

BEFORE = "TOTAL = 0"
EDITED = f"{BEFORE}\nROUNDING = half_even(cents)"
CREATED = "def refund(invoice):\n    return reverse_entries(invoice)\n"
GENERATED = "generated_by_a_command()"
OWNERS = "typed_by_the_owner()\n"
FILES = ["billing/invoice.py", "billing/rates.py", "billing/refund.py"]
LESSON = "Refunds are booked as reversed entries"
FROM_THE_SHELL = "The rates table is generated"


def session_without_ticket(trial):
    model, folder = trial.program, trial.invoice.parent
    add = launch.command("learnings", "add", FROM_THE_SHELL, "--store", str(trial.store))
    trial.converse(
        "Add refunds",
        model.read(trial.invoice),
        model.edit(trial.invoice, BEFORE, EDITED),
        model.create(folder / "refund.py", CREATED),
        model.run(f"echo '{GENERATED}' > billing/rates.py"),
        model.call("remember", learning=LESSON, workspace_path=str(trial.project)),
        model.run(shlex.join(add)),
        "Done.",
    )
    with trial.invoice.open("a") as file:
        file.write(OWNERS)
    session = _ask(trial, "sessions", "--json").json[0]["session"]
    _blame(trial, session)
    _why(trial, session)
    _page(trial, session)
    _stored(trial)


def _ask(trial, *words):
    return run_journal(*words, store=trial.store, cwd=trial.project)


def _blame(trial, session):
    def writers(path):
        lines = _ask(trial, "blame", path, "--json").json["lines"]
        return [(each["sessions"], each["uncertain"]) for each in lines]

    nobody, certain, uncertain = ([], False), ([session], False), ([session], True)
    edited, generated, created = map(writers, FILES)
    trial.check("`blame` gives an edit to its session", edited[1] == certain)
    trial.check("and a new file", created == [certain, certain])
    trial.check("and a command's line, as uncertain", generated == [uncertain])
    trial.check("but no older line, or the owner's", edited[::2] == [nobody, nobody])
    trial.check("it prints what the session saved", LESSON in _ask(trial, "blame", FILES[0]).out)


def _why(trial, session):
    story = _ask(trial, "why", session[:8], "--json").json
    files = [each["path"] for each in story["work"]["files"]] if story["work"] else []
    trial.check("`why` tells its files, with no ticket", files == FILES and not story["tickets"])
    named = story["transcript"] and _holds(Path(story["transcript"]), b"Add refunds")
    told = named and story["transcript"] in _ask(trial, "why", session[:8]).out
    trial.check("and names its transcript", told)


def _holds(transcript, words):
    """A database's latest rows are in a file beside it."""
    return any(words in file.read_bytes() for file in transcript.parent.glob(f"{transcript.name}*"))


def _page(trial, session):
    with tempfile.TemporaryDirectory() as folder, new_tab(folder) as tab:
        errors, file = [], Path(folder) / "audit.html"
        tab.on("pageerror", lambda error: errors.append(error))
        _ask(trial, "audit", "--html", file)
        tab.goto(f"{file.as_uri()}#session/{session[:8]}")
        story, files = tab.inner_text("#session"), tab.locator("#session .work li")
        trial.check("the page opens on the session", session in story and not errors)
        trial.check("with what it saved", LESSON in story)
        trial.check("and its files", files.locator("code").all_inner_texts() == FILES)
        marked = files.filter(has_text="uncertain").locator("code").all_inner_texts()
        trial.check("of which the command's is marked", marked == ["billing/rates.py"])


def _stored(trial):
    lines = [event.line.decode() for event in journal.read(trial.store)]
    code = ("half_even", "reverse_entries", "generated_by")
    trial.check("no code is stored", not any(map("".join(lines).count, code)))
    listed = _ask(trial, "learnings", "--json").json
    authors = [each["author"] for each in listed if each["learning"] == FROM_THE_SHELL]
    own = len(authors) == 1 and authors[0].startswith(f"agent ({trial.program.name}")
    trial.check("a command from its shell is known as that client's", own)
