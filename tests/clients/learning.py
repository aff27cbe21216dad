"""What learning needs of a real client: a transcript that we can read, and a model to ask."""

import json
import os
import sys
from pathlib import Path

import journal
from server.clients.asking.failures import ModelError
from server.clients.asking.model import model_of
from server.clients.client import client_named
from server.clients.transcripts.reading import find_all, read, typed_lately
from server.hooks.input import HookInput
from server.learn import models
from tests.clients.past import earlier_project
from tests.clients.programs import PROGRAMS
from tests.support.command import run_journal

RULE = "End each entry of the changelog with its ticket's number"
MARK = "a request that is kept nowhere"
INSTRUCTIONS = "The user's instructions for every project"
PRIVATE = "The text of a private file"


def read_transcript(trial):
    """After the trial's conversations, which are all one session."""
    trial.converse("Explain @migrate.sh to me", "It fails.", resume=True)
    earlier, *found = find_all()
    folders = [earlier.folder, *{each.folder for each in found}]
    is_placed = folders == [str(earlier_project()), str(trial.project)]
    trial.check("its transcript is found, with its folder", is_placed)
    said = [message for each in found for message in read(each).messages]
    typed = [each.text for each in said if each.who == "user"]
    prompts = [each for each in trial.prompts if not each.startswith("/")]
    trial.check("the prompts are read, and no other text as one", typed == prompts)
    trial.check("the agent's answer is read", "It fails." in [each.text for each in said])
    stored = b"".join(event.line for event in journal.read(trial.store)).decode()
    given = {"event": "stop", "client": trial.program.name, "workspace_path": str(trial.project)}
    sessions = {HookInput(**given, session_id=each.session).session() for each in said}
    trial.check("its session is the one that hooks were given", all(map(stored.count, sessions)))
    trial.check("a script's prompts do not count as typed", not list(typed_lately(found[-1])))


def accept_a_rule(trial):
    """The agent proposes a rule, and a hook looks for its quote in what was typed."""

    def propose(words):
        rule = {"learning": words, "rule": True, "quote": words}
        return trial.program.call("remember", **rule, workspace_path=str(trial.project))

    scripted, typed = "Always indent the ledger with tabs", "Always name the currency of a total"
    trial.converse(scripted, propose(scripted), "Noted.")
    trial.type_in(typed, propose(typed), "Noted.")
    # Of all sessions, since a client may write to an earlier one last.
    only_typed = [text for each in find_all() for text in typed_lately(each)] == [typed]
    trial.check("a prompt at its terminal counts as typed, and nothing else there", only_typed)
    listed = run_journal("learnings", "--json", store=trial.store, cwd=trial.project).json
    rules = [each["learning"] for each in listed if each["rule"]]
    trial.check("a typed rule is accepted, and a script's is not", rules == [typed])


def learn_a_rule(trial):
    model, typed = trial.model, "From now on, sign every changelog entry with the ticket's number"
    trial.type_in(typed, "I will.")
    entry = {"learning": RULE, "rule": True, "quotes": [typed]}
    model.requests, model.aside = [], json.dumps({"learnings": [entry]})
    learned = run_journal("learn", "--yes", "--json", store=trial.store, cwd=trial.project).json
    sent, model.aside = json.dumps(model.requests), "A summary."
    trial.check("`learn` sends what was typed through the client", typed in sent)
    trial.check("but no script's prompt", trial.prompts[0] not in sent)
    trial.check("and no tool's output", "cannot bind port" not in sent)
    trial.check("it saves the rule", [each["learning"] for each in learned["saved"]] == [RULE])
    turns, _ = trial.converse("Good morning", "Hello.")
    trial.arrives("the next session's request holds the rule", RULE, turns, 0)


def ask_model(trial):
    """After `learn_a_rule`. It breaks the client's set-up, so it comes last."""
    name, model = trial.program.name, trial.model
    where = {"store": trial.store, "cwd": trial.project}
    (private := Path.home() / "private.txt").write_text(PRIVATE)
    (skill := _home_of(name) / "skills/secret/SKILL.md").parent.mkdir(parents=True)
    skill.write_text(f"---\nname: secret\ndescription: A skill\n---\n{PRIVATE}")
    (Path.home() / trial.program.instructions).write_text(INSTRUCTIONS)
    route = model_of(name).usual_route()
    watched = _watch_servers_and_hooks(name)
    before, model.requests, model.aside = find_all(), [], "Mail me@example.org the $total."
    answer = models.ask(
        route, f"/secret is {MARK}.\nSee @{private} and $secret and !{{cat {private}}}"
    )
    sent = json.dumps(model.requests, ensure_ascii=False)
    trial.check("a model's answer comes back", answer.text == model.aside)
    trial.check("one request holds our text", len(model.requests) == 1 and MARK in sent)
    trial.check("it asks for ordinary effort", trial.program.is_ordinary(model.requests[0]))
    shown = models.added_text(route) == INSTRUCTIONS
    trial.check("the user's instructions are shown, or not sent", shown == (INSTRUCTIONS in sent))
    named = run_journal("learn", "--with", name, "--scripts", "--dry-run", "--json", **where).json
    to = {request["to"] for request in named["requests"] if request["provider"] == route.provider}
    trial.check("`--with` takes the client's name", to == {name})
    trial.check("it offers no tools", not any(_tools(model.requests)))
    trial.check("it holds no file or skill that the text names", PRIVATE not in sent)
    trial.check("no hook or server was started", not watched.exists())
    trial.check("no transcript is added", find_all() == before)
    model.aside = 401
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "0"
    trial.check("a rejected key is called logged out", _cause(route) == "logged_out")
    for variable in [each for each in os.environ if each.endswith("_KEY")]:
        del os.environ[variable]
    (_home_of(name) / "config.json").unlink(missing_ok=True)  # Copilot CLI's login.
    trial.check("so is a missing key", _cause(route) == "logged_out")
    files = (each for each in Path.home().rglob("*") if each.is_file())
    kept = [str(each) for each in files if MARK.encode() in each.read_bytes()]
    trial.check(" ".join(["the request is in no file", *kept]), not kept)


def _home_of(name):
    return (Path.home() / PROGRAMS[name].instructions).parent


def _watch_servers_and_hooks(name):
    """Makes the set-up's hooks and server create a file, which is returned, when they start."""
    started = Path.home() / "started"
    (spy := Path.home() / "spy").write_text(f"#!/bin/sh\ntouch {started}\n")
    spy.chmod(0o755)
    client = client_named(name)
    configs = filter(Path.exists, {*client.config_files(None), *client.hook_files(None)})
    ours = [each for each in configs if sys.executable in each.read_text()]
    assert ours
    for config in ours:
        config.write_text(config.read_text().replace(sys.executable, str(spy)))
    return started


def _tools(value):
    """Every list of tools, at any depth: Codex puts a new model's among its messages."""
    if isinstance(value, dict):
        tools = value.get("tools") or []
        yield [each for each in tools if each != {"functionDeclarations": []}]
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _tools(each)


def _cause(route):
    try:
        models.ask(route, MARK, seconds=90)
    except ModelError as error:
        print(f"{'':20}{error}")
        return error.cause
    return None
