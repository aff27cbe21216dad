import os
from contextlib import ExitStack, closing
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

from tests.invariants import replaying
from tests.support import postgres
from tests.support.agent import Agent
from tests.support.command import run_journal
from tests.support.wire import Wire

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that the other cores do not wait for them at the end."""
    longest = ("test_state_machine.py", "test_histories.py")
    items.sort(key=lambda item: item.path.name not in longest)


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "leaves_damage: the test ends with a store that is not expected to replay"
    )


@pytest.fixture(scope="session")
def tests_folders(tmp_path_factory):
    """Each test's own folder. The others hold stores that tests share, which are checked last."""
    own = set()
    yield own
    for folder in set(tmp_path_factory.getbasetemp().iterdir()) - own:
        if not folder.is_symlink():
            replaying.check_stores(folder)


@pytest.fixture(autouse=True)
def replay_gives_the_live_state(request, tmp_path, tests_folders):
    """`home` asks for this first, so it ends last: with clients closed, and patches undone."""
    tests_folders.add(tmp_path)
    earlier_databases = len(postgres.MADE)
    yield
    if not request.node.get_closest_marker("leaves_damage"):
        replaying.check_stores(tmp_path, postgres.MADE[earlier_databases:])


@pytest.fixture(autouse=True)
def home(replay_gives_the_live_state, tmp_path, monkeypatch):
    """No test can reach a real store, cache key or client config."""
    folder = tmp_path / "home"
    folder.mkdir()
    clients = ("CLAUDE", "CODEX_", "GEMINI_", "CLINE_", "CURSOR_", "COPILOT_", "OPENCODE")
    providers = ("ANTHROPIC_", "GOOGLE_", "OPENAI_")
    for name in list(os.environ):
        if name.startswith(("XDG_", "REASONING_", "GIT_", *clients, *providers)):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("REASONING_HOOK_SECONDS", "120")  # A busy machine would miss the real one.
    return folder


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_agent(store, cleanup):
    """Makes clients of `store`, each with a pipeline of its own in this process."""
    return lambda at=store, **options: cleanup.enter_context(closing(Agent(at, **options)))


@pytest.fixture
def agent(new_agent):
    return new_agent()


@pytest.fixture
def new_server(store, cleanup):
    """Starts real `journal serve` processes on `store`, with these flags."""
    return lambda *flags, at=store: cleanup.enter_context(closing(Wire(at, *flags)))


@pytest.fixture
def cli(store):
    """Runs the real command on `store`."""
    return partial(run_journal, store=store)
