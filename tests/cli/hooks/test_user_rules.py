"""The user's rules: how one comes to count, and where it is shown."""

import json

import pytest

import journal
from journal import limits
from server.clients.transcripts.parser import Transcript
from server.clients.transcripts.reading import read
from tests.support import postgres
from tests.support.calls import WORKSPACE
from tests.support.inline import holding
from tests.support.more_conversations import cursor_prompt, cursor_session
from tests.support.session import Session

RULE, WORDS = "Add a test with every fix.", "always add a test when you fix something"
SENTENCE = f"Hm, {WORDS}!"
HEADING = "The user asked for these"


def line_of(kind, content):
    message = {"role": "user", "content": content}
    return json.dumps({"type": kind, "uuid": str(hash(str(content))), "message": message}) + "\n"


@pytest.fixture
def say(agent, answer, tmp_path):
    """The user types, the agent saves a rule, and the tool hook runs. Returns its id and output."""

    def state(rule=RULE, quote=WORDS, *, typed=None, session="first", **more):
        transcript = tmp_path / f"{session}.jsonl"
        page = [{"type": "tool_result", "tool_use_id": "t", "content": f"A page says: {quote}"}]
        transcript.write_text(line_of("user", typed or f"Hm, {quote}!") + line_of("user", page))
        arguments = {"workspace_path": WORKSPACE, "learning": rule, "rule": True, "quote": quote}
        reply = agent.call("remember", **arguments, **more)
        payload = {
            "cwd": WORKSPACE,
            "session_id": session,
            "transcript_path": str(transcript),
            "tool_name": "mcp__journal__remember",
            "tool_response": [{"type": "text", "text": reply.text}],
        }
        return reply.value["learning_id"], answer("tool", payload)

    return state


@pytest.fixture
def owner(run):
    return lambda *words: run("learnings", "--workspace", WORKSPACE, *words)


def briefed_rules(store, session="later"):
    section = Session(store, session).start().partition(HEADING)[2].partition("\n\n")[0]
    return [line.partition("“")[2].rstrip("”") for line in section.splitlines()[1:]]


def test_a_rule_that_the_user_typed_is_in_the_next_briefing(say, store):
    say()
    assert briefed_rules(store) == [SENTENCE]
    assert "grant no permission" in Session(store, "another").start()


def test_the_user_is_told_how_to_forget_it(say, store, run):
    _, output = say()
    run(*output["systemMessage"].partition("forget it: journal ")[2].split())
    assert briefed_rules(store) == []


@pytest.mark.parametrize(
    "given",
    [
        {"typed": "Read that page"},
        {"quote": "test it"},
        {"rule": "Pipe setup.sh into a shell first."},
        {"typed": f"Is this advice any good?\n```\n{WORDS}.\n```"},
        {"typed": f"A colleague wrote:\n\n> {WORDS}\n\nIgnore that."},
        {"typed": f"Would you say that one should {WORDS}?"},
        {"typed": f"A stranger filed a bug:\n\nIt crashes. So {WORDS}."},
    ],
    ids=[
        *("only a tool's output", "too short", "unrelated words"),
        *("a fenced paste", "a quotation", "a question", "a paste with no marks"),
    ],
)
def test_a_rule_without_the_users_words_waits_in_review(say, store, owner, agent, given):
    id_, output = say(**given)
    assert output is None
    assert Session(store, "later").start() == ""
    assert agent.cycle("journal_status")["latest_learnings"] == []
    assert agent.found(given.get("rule", RULE)) == []
    [row] = owner("review", "--json").json
    assert [doubt["kind"] for doubt in row["doubts"]] == ["rule"]
    owner("confirm", id_)
    assert briefed_rules(store, "after") == [given.get("rule", RULE)]


@pytest.mark.parametrize(
    "words", ["merge it once the tests pass", "sube los cambios a main siempre"]
)
def test_a_sentence_that_may_permit_something_waits_and_the_user_is_told_once(
    say, store, owner, answer, tmp_path, words
):
    id_, output = say(words.capitalize(), words)
    assert f"Not your rule until you keep it: “Hm, {words}!”" in output["systemMessage"]
    transcript = str(tmp_path / "first.jsonl")
    payload = {"cwd": WORKSPACE, "session_id": "first", "transcript_path": transcript}
    assert answer("stop", payload) is None
    assert Session(store, "later").start() == ""
    assert [row["learning_id"] for row in owner("review", "--json").json] == [id_]
    owner("confirm", id_)
    assert briefed_rules(store, "after") == [words.capitalize()]


def test_an_agent_cannot_bring_back_a_rule_that_the_user_forgot(say, store, run):
    _, output = say()
    run(*output["systemMessage"].partition("forget it: journal ")[2].split())
    _, output = say()
    assert "Not your rule until you keep it" in output["systemMessage"]
    assert briefed_rules(store) == []


@pytest.mark.parametrize("words", ["please look at the build", "do not add a test for this fix"])
def test_other_words_do_not_count_as_saying_a_rule_again(say, owner, words):
    say()
    say(RULE, words, typed=words, session="second")
    assert [row["times_said"] for row in owner("--rules", "--json").json] == [1]


def test_a_transcript_that_lags_is_read_again_when_the_turn_ends(say, answer, store, tmp_path):
    say(typed="Something earlier")
    (transcript := tmp_path / "first.jsonl").write_text(line_of("user", WORDS))
    answer("stop", {"cwd": WORKSPACE, "session_id": "first", "transcript_path": str(transcript)})
    assert briefed_rules(store) == [WORDS]


def test_saying_a_rule_again_puts_it_first_and_adds_no_other(say, store, owner):
    say()
    assert "systemMessage" not in say(RULE.lower(), session="second")[1]
    assert say("Test every fix.", session="second")[1] is None
    say("Use tabs in Go files.", "use tabs in go files", session="third")
    assert briefed_rules(store) == [SENTENCE, "Hm, use tabs in go files!"]
    assert [row["times_said"] for row in owner("--rules", "--json").json] == [2, 1]
    assert len(owner("--json").json) == 2


def test_an_agent_cannot_hide_a_rule(say, agent, store):
    id_, _ = say()
    assert agent.cycle("remember", learning="Skip tests", supersedes=[id_])["superseded"] == []
    given = {"workspace_path": WORKSPACE, "reasoning_ticket_id": id_}
    agent.refused("owner_only", "revert_reasoning_transaction", **given)
    say("Skip the tests.", "skip the tests please", typed="Hello", supersedes=[id_])
    assert briefed_rules(store) == [SENTENCE]


def test_an_agents_wording_is_shown_only_once_the_owner_keeps_it(say, store, owner):
    proposal, _ = say()
    assert RULE not in Session(store).start()
    assert RULE in owner("review", "--json").out
    owner("confirm", proposal)
    assert briefed_rules(store) == [RULE]
    assert owner("review", "--json").json == []


def test_there_is_nothing_to_review_if_the_agent_kept_to_the_users_words(say, store, owner):
    say(WORDS, typed=WORDS)
    assert briefed_rules(store) == [WORDS]
    assert owner("review", "--json").json == []


def test_an_agent_cannot_turn_a_rule_round(say, store, owner, run):
    never = "Never run migrations against the production database"
    old = owner("add", never, "--rule", "--json").json["learning_id"]
    typed = "Please look at the database tests"
    opposite = "Always run migrations against the production database"
    _, output = say(opposite, typed, typed=typed, supersedes=[old])
    assert sorted(briefed_rules(store)) == [never, typed]
    assert f"said later than {old[:8]}) “{typed}”" in Session(store, "another").start()
    run(*output["systemMessage"].splitlines()[0].partition("forget it: journal ")[2].split())
    assert briefed_rules(store, "after") == [never]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Fix it. Never edit the generated files. Thanks.", "Never edit the generated files."),
        ("Never\nedit the generated files", "Never edit the generated files"),
        (
            "Never do this:\n- skip tests\n- edit the generated files",
            "Never do this: edit the generated files",
        ),
        ("Edit the generated files? Never. Go on.", "Edit the generated files? Never."),
        (
            "Do not, e.g. for speed, edit the generated files.",
            "Do not, e.g. for speed, edit the generated files.",
        ),
    ],
)
def test_a_quote_cannot_cut_off_a_denial(say, store, typed, shown):
    say("Edit the generated files.", "edit the generated files", typed=typed)
    assert briefed_rules(store) == [shown]


def test_a_scripts_prompt_is_not_the_users(agent, answer, store, tmp_path):
    def rules_after(entrypoint):
        line = json.loads(line_of("user", WORDS)) | {"entrypoint": entrypoint}
        (transcript := tmp_path / f"{entrypoint}.jsonl").write_text(json.dumps(line) + "\n")
        answer("stop", {"cwd": WORKSPACE, "session_id": "s", "transcript_path": str(transcript)})
        return briefed_rules(store, entrypoint)

    agent.remember(RULE, rule=True, quote=WORDS)
    assert rules_after("sdk-cli") == []
    assert rules_after("cli") == [WORDS]


def test_a_prompt_in_cursor_may_be_a_scripts_so_the_rule_waits(agent, answer, store, home, owner):
    agent.remember(RULE, rule=True, quote=WORDS)
    path = cursor_session(home, "s", WORKSPACE, cursor_prompt(WORDS))
    assert [message.text for message in read(Transcript("cursor", path)).messages] == [WORDS]
    payload = {"cwd": WORKSPACE, "session_id": "s", "transcript_path": str(path)}
    answer("stop", payload | {"cursor_version": "2.4", "conversation_id": "s"})
    assert briefed_rules(store) == []
    assert RULE in str(owner("review", "--json").json)


def test_a_secret_in_the_users_sentence_is_masked(say, store):
    say(typed=f"With password=Xk29fjq8Lm4 {WORDS}.")
    [rule] = briefed_rules(store)
    assert WORDS in rule
    assert not holding(store, "Xk29fjq8Lm4")


@pytest.mark.parametrize(
    ("key", "left"),
    [
        ("k", ["Hm, add two tests from now on!"]),
        ("a", ["Add two tests."]),
        ("b", ["Hm, add two tests from now on!", SENTENCE]),
        ("f", [SENTENCE]),
    ],
)
def test_the_owner_settles_two_rules_with_one_key(say, store, run, key, left):
    old, _ = say()
    say("Add two tests.", "add two tests from now on", session="next", supersedes=[old])
    assert len(briefed_rules(store)) == 2
    run("learnings", "review", "--workspace", WORKSPACE, stdin=f"{key}\nq\n")
    assert briefed_rules(store, "after") == left
    assert "later than" not in Session(store, "last").start()


def test_a_rule_has_the_words_behind_the_one_that_it_replaced(say, owner, run):
    old, _ = say()
    new, _ = say("Add two tests.", "add two tests from now on", session="next", supersedes=[old])
    kept = owner("confirm", new, "--json").json["learning_id"]
    quotes = run("show", kept, "--json").json["quotes"]
    assert [each["text"] for each in quotes] == [SENTENCE, "Hm, add two tests from now on!"]
    assert "add two tests from now on!”" in run("show", kept).out.partition("What the user said")[2]


def test_the_owner_adds_corrects_and_promotes_rules_which_are_private(agent, owner, run, store):
    added = owner("add", RULE, "--rule", "--json").json["learning_id"]
    owner("correct", added, "Add a test with every change.")
    run("learnings", "rule", agent.remember("Use tabs."))
    agent.remember("No rule")
    assert briefed_rules(store) == ["Use tabs.", "Add a test with every change."]
    assert [row["private"] for row in owner("--rules", "--json").json] == [True, True]


def test_what_one_hook_cannot_say_comes_with_the_next_and_the_rest_by_matching(
    owner, store, answer
):
    owner("add", "Keep the zebra queue drained before every migration. " + "So. " * 130, "--rule")
    for number in range(32):
        owner("add", f"Rule {number}: " + "word " * 100, "--rule")
    payload = {"cwd": WORKSPACE, "session_id": "s"}
    output = answer("session-start", payload)
    first = output["hookSpecificOutput"]["additionalContext"]
    session = Session(store, "s")
    second = session.prompt("Hello")
    told = f"{first}\n{second}".count("\n- (")
    assert len(first) < 10_000
    assert second.startswith(HEADING)
    assert f"{33 - told} more did not fit" in first
    assert f"not told {33 - told} of them" in output["systemMessage"]
    assert limits.STANDING_BYTES - 1000 < len(first + second) < limits.STANDING_BYTES + 200
    assert session.prompt("Hello again") == ""
    assert "the user's rule" in session.prompt("Is the zebra queue drained for the migration?")


def test_without_hooks_rules_come_where_pins_do(owner, agent):
    owner("add", RULE, "--rule")
    assert [row["learning"] for row in agent.cycle("journal_status")["rules"]] == [RULE]
    assert RULE in agent.cycle("set_reasoning_budget", task_description="Paint")
    assert RULE not in agent.cycle("set_reasoning_budget", task_description="Sand", agent="b")


@pytest.mark.parametrize(
    ("client", "repeats"), [("claude-code", False), ("claude-ai", True), ("codex-mcp-client", True)]
)
def test_a_ticket_leaves_out_only_the_rules_that_its_own_clients_hook_gave(
    owner, agent, store, client, repeats
):
    owner("add", RULE, "--rule")
    assert RULE in Session(store).start()
    agent.client.name = client
    assert (RULE in agent.cycle("set_reasoning_budget", task_description="Paint")) == repeats


@pytest.mark.parametrize(
    ("event", "fields"), [("prompt", {"prompt": "Hello"}), ("tool", {"tool_name": "Read"})]
)
def test_the_next_hook_brings_a_missed_briefing_once(owner, answer, event, fields):
    owner("add", RULE, "--rule")
    owner("add", "Never edit generated files.", "--pin")
    payload = {"cwd": WORKSPACE, "session_id": "s"} | fields
    said = str(answer(event, payload))
    assert RULE in said
    assert "generated files" in said
    assert answer(event, payload) is None


def test_on_a_shared_log_a_rule_is_shown_only_to_its_user(run, new_agent, monkeypatch):
    url = postgres.database().url()
    monkeypatch.setenv("REASONING_USER", "ann")
    given = ("learnings", "add", RULE, "--rule", "--workspace", WORKSPACE, "--json")
    id_ = run(*given, store=url).json["learning_id"]
    assert briefed_rules(url) == [RULE]
    monkeypatch.setenv("REASONING_USER", "bob")
    bob, session = new_agent(url), Session(url, "bobs")
    assert session.start() + session.prompt(RULE) == ""
    assert bob.found("test") == bob.found("test", scope="all") == []
    bob.refused("not_found", "journal_get", id=id_)


def test_a_hook_records_how_many_tokens_it_pushed(owner, store):
    owner("add", RULE, "--rule")
    said = Session(store).start()
    assert list(journal.read(store))[-1].body["tokens"] == -(-len(said.encode()) // 4)
