"""Two stand-ins, for the usual provider and one project's: nothing reaches the wrong one."""

import json
import os
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from journal.store import find_store
from server.learn import background
from server.learn import settings as learn_settings
from tests.clients.stand_in import StandIn
from tests.support.command import run_journal
from tests.support.repository import Repository


def keep_apart(trial):
    """After `put_on_path`, which has made `trial.model` the user's usual provider."""
    folder = Repository(Path.home() / "confidential", {"README": "Confidential"}).folder
    usual, store = trial.model, trial.store

    def type_at_the_gateway(words):
        trial.type_in(words, "I see.", folder=folder, model=gateway, flags=flags)
        usual.requests, gateway.requests = [], []

    def reached(words):
        stand_ins = {"usual": usual, "gateway": gateway}
        return [name for name, model in stand_ins.items() if words in json.dumps(model.requests)]

    with closing(StandIn()) as gateway, patch.object(background, "ENOUGH_SESSIONS", 1):
        usual.aside = gateway.aside = '{"learnings": []}'
        settings, flags = trial.program.use_in_one_project(folder, gateway.url)

        trial.type_in("Typed at the usual provider", "I see.")
        type_at_the_gateway(words := "First typed at the gateway")
        told = run_journal("learn", "--yes", store=store, cwd=folder).err
        trial.check("a project's own provider gets its conversation", reached(words) == ["gateway"])
        trial.check("and is named first", gateway.url.removeprefix("http://") in told)
        run_journal("learn", "--yes", store=store, cwd=trial.project)
        trial.check(
            "another project's goes to the usual", reached("Typed at the usual") == ["usual"]
        )

        type_at_the_gateway(words := "Then typed at the gateway")
        background.learn(find_store(store), str(folder), learn_settings.Consent())
        trial.check("the background keeps them apart too", reached(words) == ["gateway"])

        type_at_the_gateway(words := "Last typed at the gateway")
        settings.unlink()
        background.learn(find_store(store), str(folder), learn_settings.Consent())
        told = run_journal("learn", "--yes", store=store, cwd=folder).out
        trial.check("without the project's settings it goes nowhere", not reached(words))
        trial.check("and that is said", "Not sent: 1 session" in told)
    usual.aside = "A summary."


def stay_unless_named(trial):
    """Copilot CLI records no address for a provider of the user's own, and tells hooks of none."""
    usual, words = trial.model, "Typed at the gateway"

    def learn(*flags):
        usual.requests, gateway.requests = [], []
        told = run_journal("learn", "--yes", *flags, store=trial.store, cwd=trial.project).out
        stand_ins = {"usual": usual, "gateway": gateway}
        sent = {name: json.dumps(model.requests) for name, model in stand_ins.items()}
        return [name for name in sent if words in sent[name]], told

    with closing(StandIn()) as gateway:
        usual.aside = gateway.aside = '{"learnings": []}'
        at_the_gateway = trial.program.with_own_provider(gateway.url)
        with patch.dict(os.environ, at_the_gateway):
            trial.type_in(words, "I see.", model=gateway)
        reached, told = learn()
        trial.check("a conversation with the user's own provider goes nowhere", not reached)
        trial.check("and that is said", "Not sent: 1 session" in told)
        with patch.dict(os.environ, at_the_gateway):
            trial.check("even in a shell that names one", not learn()[0])
            trial.check("until the user names it", learn("--with", "copilot")[0] == ["gateway"])
    usual.aside = "A summary."
