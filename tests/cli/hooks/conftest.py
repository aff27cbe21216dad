import io
import json

import pytest

from server.answering import hook
from tests.support.project import project, run  # noqa: F401 - fixtures
from tests.support.session import Session


@pytest.fixture
def session(store):
    return Session(store)


@pytest.fixture
def answer(store, monkeypatch):
    """A hook's output for a payload, in this process."""

    def ask(event, payload, *flags, at=store):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return hook.Hook().answer([event, "--store", str(at), *flags])

    return ask
