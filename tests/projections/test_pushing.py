"""What is shown unasked, and that a project's extract answers as the index does."""

import random
import subprocess
import sys
from contextlib import contextmanager

import pytest

from journal.store import find_store
from projections import catalog, items
from projections.learnings.visible import Visible
from projections.search import thresholds
from projections.search.background import warm_up
from projections.search.index import analysis, extracts
from projections.snapshot import snapshot

MIGRATIONS = "Run alembic upgrade head before the tests, or the migrations are missing"


@contextmanager
def searching(store, *, index=False):
    """A searcher as a hook has it, and what shows in the project of the first learning."""
    with snapshot(find_store(store)) as view:
        if index:
            view.searcher().index().catch_up(view.state)
        first = items.first(view.state, "WHERE kind = 'learning' ORDER BY n")
        yield view.searcher(), Visible(view.state, (first.scope,), ("",))


def pushed(store, text, index=False, threshold=thresholds.PROMPT, **more):
    with searching(store, index=index) as (searcher, visible):
        found = searcher.worth_pushing(text, visible, threshold=threshold, **more)
        return [catalog.summary(searcher.state, hit.item) for hit in found.hits]


def quoting(store, output):
    with searching(store) as (searcher, visible):
        found = searcher.quoting_error(output, visible)
        return [catalog.summary(searcher.state, hit.item) for hit in found.hits]


def words(rng, count):
    return " ".join("".join(rng.choices("blmnoru", k=3)) for _ in range(count))


def fill(agent, count, rng):
    texts = [words(rng, 12) for _ in range(count)]
    return [(agent.learn(text, words(rng, 3)), text) for text in texts]


@pytest.mark.parametrize(
    ("lesson", "prompt"),
    [
        (MIGRATIONS, "The tests fail on my laptop because migrations are missing"),
        (MIGRATIONS, "<user_query>alembic migrations</user_query>"),
        (MIGRATIONS, "<ide_selection>x = compute(y)</ide_selection> alembic migrations?"),
        ("TS2345 here means that the generated client is stale", "TS2345"),
        ("Never import src/app/globals.py at the top", "Explain src/app/globals.py"),
        ("Las migraciones de la tabla fallan sin el índice", "arregla la migración de las tablas"),
        ("データベースの接続を確認する", "データベースの接続が切れる"),
    ],
)
def test_a_first_learning_is_pushed_on_a_plainly_matching_prompt(agent, store, lesson, prompt):
    agent.learn(lesson, "Job")
    assert pushed(store, prompt) == [lesson]


@pytest.mark.parametrize(
    ("lesson", "prompt"),
    [
        (MIGRATIONS, "Add a dark theme to the settings page, and tests for it"),
        ("Please fix the code and try again", "please fix the code and try again"),
        ("src/app/main.py and src/app/db.py load in order", "Explain src/app/globals.py"),
        ("Use pip install -e, with -g for the group", "e.g. this, i.e. that"),
        (
            "error TS2345: Argument of type 'any' is not assignable to parameter",
            "error TS7006: Parameter 'x' implicitly has an 'any' type",
        ),
        ("El índice de la tabla es el de la clave", "cambia el color de la cabecera"),
        ("Die Tests sind nicht mit der Datenbank", "ändere die Farbe mit der Maus, nicht hier"),
        ("Это не так, но и не то", "и не так, но это цвет"),
        (MIGRATIONS, f"<task-notification>{MIGRATIONS}</task-notification> Read the migrations"),
        (MIGRATIONS, f"ok <system-reminder>{MIGRATIONS}</system-reminder>"),
        (MIGRATIONS, f"<local-command-stdout>{MIGRATIONS}"),
    ],
)
def test_words_shared_by_chance_push_nothing(agent, store, lesson, prompt):
    agent.learn(lesson, "Job")
    assert pushed(store, prompt) == []


@pytest.mark.parametrize(
    ("output", "lesson"),
    [
        ("Error: connect ECONNREFUSED 127.0.0.1:5432\n    at Socket.onEnd (node:net:15:6)", 0),
        ("src/api/client.ts(14,22): error TS7006: Parameter 'req' implicitly has an 'any' type", 1),
        ("FAILED tests/test_cart.py::test_pay - sqlite3.OperationalError: database is locked", 2),
        (
            "src/api/client.ts(3,1): error TS2345: Argument is not assignable in generated files",
            None,
        ),
        ("Error: the command failed with a fatal error, exit code 1", None),
    ],
)
def test_an_error_is_known_by_its_code_or_message_and_not_by_its_place(
    agent, store, output, lesson
):
    lessons = [
        "On ECONNREFUSED, start the containers first",
        "TS7006 in generated files means that codegen did not run",
        "The database is locked when workers share one file",
        "If a command fails with a fatal error, read src/api/client.ts",
    ]
    for text in lessons:
        agent.remember(text)
    expected = [] if lesson is None else [lessons[lesson]]
    assert quoting(store, output) == expected


@pytest.mark.parametrize(
    ("lesson", "prompt", "right_and_wrong"),
    [
        ("TS2345: argument type is not assignable", "{} argument type", ["ts2345", "ts7006"]),
        ("ts(2345): argument type is not assignable", "{} argument type", ["TS2345", "TS7006"]),
        ("TS2345: argument type is not assignable", "{} argument type", ["ts(2345)", "ts(7006)"]),
        ("The staging database is at 10.0.1.12", "ping {}", ["10.0.1.12", "10.0.1.13"]),
        (
            "ModuleNotFoundError: No module named 'sphinx' needs the docs group",
            "ModuleNotFoundError: No module named {}",
            ["'sphinx.ext'", "'numpy'"],
        ),
        ("KeyError: 'tenant' is a lost header", "KeyError: {} header", ["'tenant'", "'id'"]),
        ("src/lib/index.ts is generated", "Explain {}", ["lib\\index.ts", "src/app/index.ts"]),
    ],
)
def test_a_lookalike_of_a_code_address_message_or_path_pushes_nothing(
    agent, store, lesson, prompt, right_and_wrong
):
    agent.remember(lesson)
    assert [pushed(store, prompt.format(each)) for each in right_and_wrong] == [[lesson], []]


@pytest.mark.parametrize(
    ("lesson", "prompt"),
    [
        ("The pager hangs on a pipe, in src/utils.py", "pager hangs on a pipe in tests/utils.py"),
        ("The poller needs sleep(500) between retries", "poller retries with sleep(100)"),
        ("TS2345: Argument of type 'Foo' needs codegen", "TS2345: Argument of type 'Bar'"),
    ],
)
def test_a_lookalike_does_not_silence_what_matches_anyway(agent, store, lesson, prompt):
    agent.remember(lesson)
    assert pushed(store, prompt) == [lesson]


def test_a_weight_reorders_and_never_hides_and_nothing_replaces_what_is_not_allowed(agent, store):
    for number in range(5):
        agent.learn(f"{MIGRATIONS} {number}", "Job")
    prompt = "alembic upgrade of the migrations"
    best = pushed(store, prompt)
    assert [text[-1] for text in best] == ["4", "3", "2"]
    oldest_first = pushed(store, prompt, weigh=lambda item: 0.2 / item.n)
    assert [text[-1] for text in oldest_first] == ["0", "1", "2"]
    assert pushed(store, prompt, weigh=lambda item: 0.0) == best
    assert pushed(store, prompt, allowed=lambda item: item.n < 5) == []


def extract_files(store):
    return sorted(store.glob("cache/*/index-*/learnings-*"))


def test_an_extract_answers_as_the_index_does_whatever_befalls_it(agent, store):
    rng = random.Random(3)
    learned = fill(agent, 40, rng)
    prompts = [" ".join(rng.sample(text.split(), rng.randint(2, 6))) for _, text in learned[:12]]

    def check():
        answers = [pushed(store, prompt) for prompt in prompts]
        assert answers == [pushed(store, prompt, index=True) for prompt in prompts]
        assert sum(map(bool, answers)) > 5
        return answers

    agent.revert(learned[11][0])
    before = check()
    (file,) = extract_files(store)
    agent.restore(learned[11][0])
    agent.revert(learned[0][0])
    agent.learn(learned[1][1], "Again")
    after = check()
    assert after != before
    stored = bytearray(file.read_bytes())
    stored[len(stored) // 2] ^= 1
    file.write_bytes(stored)
    assert check() == after
    assert file.read_bytes() != stored


def test_a_hook_analyses_only_its_projects_learnings_and_those_once(agent, store, monkeypatch):
    rng = random.Random(4)
    fill(agent, 20, rng)
    agent.learn(words(rng, 10_000))
    agent.learn("elsewhere", workspace_path="/srv/other")
    agent.think(words(rng, 1000))
    analysed, analyse = [], analysis.analyse_item
    monkeypatch.setattr(analysis, "analyse_item", lambda *a: analysed.append(a[1]) or analyse(*a))
    for _ in range(2):
        pushed(store, "alembic migrations")
        assert [item.kind for item in analysed] == ["learning"] * 21
    agent.learn(words(rng, 10_000))
    analysed.clear()
    for _ in range(2):
        pushed(store, "alembic migrations")
        assert len(analysed) == 1


def test_a_hook_that_is_cut_off_keeps_its_progress(agent, store, monkeypatch):
    fill(agent, 30, random.Random(5))
    analysed, analyse = [], analysis.analyse_item

    def until_cut_off(state, item):
        if len(analysed) == 10:
            analysed.append(None)
            raise KeyboardInterrupt
        analysed.append(item)
        return analyse(state, item)

    clock = iter(range(10_000))
    monkeypatch.setattr(extracts, "monotonic", lambda: next(clock))
    monkeypatch.setattr(analysis, "analyse_item", until_cut_off)
    with pytest.raises(KeyboardInterrupt):
        pushed(store, "alembic migrations")
    pushed(store, "alembic migrations")
    assert len(analysed) == 31
    assert len(extract_files(store)) == 1


@pytest.mark.parametrize("meanwhile", [False, True])
def test_no_extract_keeps_a_masked_secret(agent, store, cli, monkeypatch, meanwhile):
    agent.learn("The staging password, swordfishwharf, is weak")
    fill(agent, 20, random.Random(6))
    analyse = analysis.analyse_item

    def redact():
        monkeypatch.setattr(analysis, "analyse_item", analyse)
        cli("redact", "--yes", stdin="swordfishwharf\n")

    if meanwhile:
        monkeypatch.setattr(analysis, "analyse_item", lambda *a: (analyse(*a), redact())[0])
    pushed(store, "staging password")
    if not meanwhile:
        assert b"swordfishwharf" in extract_files(store)[0].read_bytes()
        redact()
    assert "***" in pushed(store, "staging password")[0]
    files = [path for path in store.rglob("*") if path.is_file()]
    assert not [path for path in files if b"swordfish" in path.read_bytes()]


@pytest.mark.parametrize("command", [("replay",), ("redact", "--yes")])
def test_a_rebuild_leaves_the_extract_ready_for_the_next_hook(agent, store, cli, command):
    agent.learn("The staging password, swordfishwharf, is weak")
    fill(agent, 20, random.Random(6))
    cli(*command, stdin="swordfishwharf\n")
    (file,) = extract_files(store)
    assert b"password" in file.read_bytes()


def test_pushing_loads_neither_numpy_nor_whooshs_index(agent, store):
    agent.learn(MIGRATIONS)
    script = """
import sys
from journal.store import find_store
from projections.learnings.visible import Visible
from projections.snapshot import snapshot
with snapshot(find_store(sys.argv[1])) as view:
    visible = Visible(view.state, tuple(view.state.column("SELECT scope FROM items")), ("",))
    print(len(view.searcher().worth_pushing("alembic migrations", visible, threshold=1.5).hits))
print(*{"numpy", "rapidfuzz", "whoosh.index"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, store]).split() == [b"1"]


def test_warming_up_readies_an_existing_index_and_builds_nothing(agent, new_agent, store):
    list(warm_up(agent.pipeline.index))
    assert not store.exists()
    agent.learn(MIGRATIONS)
    later = new_agent()
    steps = warm_up(later.pipeline.index)
    next(steps)
    agent.learn("Otters hold hands")
    list(steps)
    assert later.pipeline.index.is_ready
    assert later.found("oters") == ["Otters hold hands"]


@pytest.mark.parametrize(
    ("lesson", "path", "matches"),
    [
        ("修改src/price.py之前先跑测试", "src/price.py", True),
        ("price.pyを変更する前にテスト", "src/price.py", True),
        ("先读文档/说明.md再改", "文档/说明.md", True),
        ("修改lib/price.py之前先跑测试", "src/price.py", False),
        ("修改旧版/price.py之前先跑测试", "src/price.py", False),
    ],
)
def test_a_file_is_matched_in_text_without_spaces(agent, store, lesson, path, matches):
    agent.remember(lesson)
    with searching(store) as (searcher, visible):
        assert bool(searcher.naming_file(path, visible).hits) == matches
    assert agent.found(path) == [lesson]


def test_a_prompt_without_spaces_tells_files_and_error_codes_apart(agent, store):
    own, other = "修改src/index.ts之前先跑测试", "报错TS2345时重新生成客户端代码"
    agent.remember(own)
    agent.remember(other)
    assert pushed(store, "请修改src/index.ts 之前先跑测试") == [own]
    assert pushed(store, "报错TS7006时重新生成客户端代码") == []
    assert quoting(store, "文件a.ts:3报错TS2345时重新生成客户端代码") == [other]


def test_newer_learnings_on_other_files_of_its_name_do_not_hide_a_files_own(agent, store):
    own = agent.remember("Keep app/index.ts free of side effects")
    for n in range(31):
        agent.remember(f"Widget {n} lives in w{n}/index.ts")
    with searching(store) as (searcher, visible):
        assert [hit.item.id for hit in searcher.naming_file("app/index.ts", visible).hits] == [own]
