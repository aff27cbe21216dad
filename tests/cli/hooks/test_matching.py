"""Which prompts, files and errors bring a learning, and which bring none."""

import pytest

from projections.search.queries import Searcher
from tests.support.repository import Repository
from tests.support.session import Session

JOB = "next_job returns None while the lease table is being vacuumed"
LONG = "The dashboard shows stale totals after midnight, and customers have complained. " * 3
MYPY = "mypy reports about 11 errors in the vendored stubs, which were there before"
TESTS = "To run the tests, use scripts/test, which starts the emulator"
LOCKED = "The database is locked when workers share one file"


@pytest.fixture
def repository(tmp_path):
    files = {"app/queue.py": "def next_job():\n    pass\n", "app/web.py": "next_job()\n"}
    return Repository(tmp_path / "shop", files)


@pytest.mark.parametrize(
    ("prompt", "brings"),
    [
        ("Add a priority argument and a timeout option to next_job, with docs and metrics", True),
        ("Rename nextJob so that the dashboard and the billing exporter read better", True),
        (f"{LONG} Start from `next_job`.", True),
        (f"{LONG} The log mentions next_job.", False),
        ("Add a priority argument and a timeout to the next job, with docs and metrics", False),
        ("Add a priority argument and a timeout to next_job_id, with docs and metrics", False),
    ],
)
def test_a_prompt_that_names_an_identifier_brings_its_learning(session, agent, prompt, brings):
    agent.remember(JOB)
    assert (JOB in session.prompt(prompt)) == brings


def test_an_identifier_that_many_learnings_name_picks_none_out(session, agent):
    for topic in ("leases", "retries", "locks", "clocks"):
        agent.remember(f"Mind the {topic} in next_job")
    assert session.prompt("Add a priority argument and a timeout to next_job, with metrics") == ""


def test_reading_the_file_that_defines_an_identifier_brings_its_learning(store, agent, repository):
    agent.remember(JOB, workspace_path=repository.path)
    session = Session(store, at=repository.path)
    assert session.read("app/web.py") == ""
    assert JOB in session.read("app/queue.py")


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("mypy is failing, fix it", [MYPY]),
        ("How do I run the tests?", [TESTS]),
        ("the emulator is failing, fix it", []),
        ("it is failing, fix it", []),
        ("tests", []),
    ],
)
def test_a_short_prompt_brings_the_learning_that_opens_with_its_subject(
    session, agent, prompt, expected
):
    others = [f"Tests of the {each} are slow" for each in ("cart", "till", "shelf", "door")]
    for text in (MYPY, TESTS, *others):
        agent.remember(text)
    said = session.prompt(prompt)
    assert [each for each in (MYPY, TESTS, *others) if each in said] == expected


def test_a_prompt_that_was_a_learnings_task_brings_it_however_common_its_words(session, agent):
    agent.learn(LOCKED, "Update the cart page")
    for n in range(60):
        agent.remember(f"Widget {n} of the page reads the cart")
    assert LOCKED in session.prompt("update the cart page.")


def test_the_files_that_its_ticket_changed_rank_a_learning_and_never_push_it(
    store, agent, repository
):
    here = {"workspace_path": repository.path}
    ticket = agent.open("Speed up", **here)
    repository.write({"app/web.py": "pass\n"})
    agent.remember(LOCKED, reasoning_ticket_id=ticket, **here)
    session = Session(store, at=repository.path)
    assert session.read("app/web.py") == ""
    assert session.prompt("Explain app/web.py") == ""
    assert agent.found("anything", files=["app/web.py"], **here) == [LOCKED]


def ran(output, project, command="pytest 2>&1 | tail"):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    common = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(project)}
    return common | call | {"tool_response": {"stdout": output, "stderr": ""}}


@pytest.mark.parametrize(
    ("lesson", "output", "brings"),
    [
        (LOCKED, "E   sqlite3.OperationalError: database is locked\n1 failed", True),
        (LOCKED, "FAILED test_workers_share_database_file - assert locked == 1", False),
        ("On `jq: command not found`, run mise install", "sh: jq: command not found", True),
        ("If the command is not found, check the path", "sh: jq: command not found", False),
        ("E501 is waived in migrations", "app/a.py:3:101: E501 Line too long", True),
        ("StaleTenantError means a cold cache", "app.StaleTenantError: 7", True),
        ("A KeyError in the cart is a lost header", "KeyError: 7", False),
        ("EXPECTED values live in fixtures", "Error: EXPECTED 3", False),
        ("The session state is kept in git", "Error: could not lock the session state file", False),
        ("A segmentation fault means an old libvips", "Segmentation fault (core dumped)", True),
        ("Address already in use: stop the mock", "listen :80: bind: address already in use", True),
        ("On `golden file differs`, use -update", "  a_test.go:9: golden file differs\nFAIL", True),
        ("数据库连接失败时先启动容器", "Error: 数据库连接失败", True),
    ],
)
def test_piped_output_brings_only_a_learning_that_quotes_its_error(
    answer, agent, project, lesson, output, brings
):
    agent.remember(lesson, workspace_path=str(project))
    assert bool(answer("tool", ran(output, project))) == brings


@pytest.mark.parametrize(
    ("test", "failed", "passed"),
    [
        ("TestResume_AfterMergingMain", "--- FAIL: {} (0.52s)", "--- PASS: {} (0.52s)"),
        ("TestResume_AfterMergingMain", "    --- FAIL: {}/squash (0.1s)", "=== RUN   {}"),
        ("test_resumes", "FAILED tests/a.py::Cart::{}[2] - assert 1", "PASSED tests/a.py::{}"),
        ("test_resumes", "tests/a.py::{}[a b] FAILED [ 50%]", "tests/a.py::{} PASSED [ 50%]"),
        ("test_resumes", "FAIL: {} (shop.Cart)", "{} (shop.Cart) ... ok"),
        ("resumes_twice", "test cart::tests::{} ... FAILED", "test cart::tests::{} ... ok"),
        ("resumesTwice", "CartTest > {}() FAILED", "CartTest > {}() PASSED"),
        ("resumesTwice", "[ERROR] a.CartTest.{} -- Time elapsed: 1 s <<< FAILURE!", "[INFO] {}"),
        ("resumesTwice", "[ERROR]   CartTest.{}:42 expected: <1>", "[INFO]   CartTest.{}:42 ok"),
        ("ResumesTwice", "  Failed Shop.CartTests.{} [12 ms]", "  Passed Shop.CartTests.{} [1 ms]"),
        ("ResumesTwice", "[  FAILED  ] Cart.{} (0 ms)", "[       OK ] Cart.{} (0 ms)"),
    ],
)
def test_a_learning_that_names_a_test_comes_when_that_test_fails(
    answer, agent, project, test, failed, passed
):
    lesson = f"{test} is flaky: run it again before you debug it"
    agent.remember(lesson, workspace_path=str(project))
    others = [passed.format(test), failed.format(f"{test}Again")]
    assert answer("tool", ran("\n".join(others), project)) is None
    assert lesson in str(answer("tool", ran(failed.format(test), project)))


def test_output_with_no_error_in_it_is_not_searched_for(answer, agent, project, monkeypatch):
    agent.remember(LOCKED, workspace_path=str(project))
    monkeypatch.delattr(Searcher, "_among_learnings")
    assert answer("tool", ran("the database is locked by design\n3 passed", project)) is None
