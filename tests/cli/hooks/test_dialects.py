"""Cursor's and VS Code's payloads follow their docs; the others' are those of `make clients`."""

import json
import shutil
from contextlib import closing

import pytest

import journal
from server.clients.dialect import dialect_of
from server.clients.tool_calls import ToolCall
from server.hooks import payloads
from tests.support.agent import Agent
from tests.support.calls import WORKSPACE

CENTS = "In billing/invoice.py amounts are whole cents"
PORT = "EADDRINUSE from the migration runner means a stray emulator holds the port"
FAILURE = "Error: listen EADDRINUSE: migration runner cannot bind its port"
RUN = {"command": "make migrate"}


def base(client, name, folder):
    common = {"hook_event_name": name, "session_id": "s", "cwd": str(folder)}
    return {
        "claude-code": common | {"permission_mode": "default"},
        "codex": common | {"permission_mode": "default", "turn_id": "t", "transcript_path": None},
        "gemini": common | {"timestamp": "2026-01-01T00:00:00Z"},
        "cursor": {
            "hook_event_name": name,
            "conversation_id": "s",
            "cursor_version": "3.1",
            "cwd": "",
            "workspace_roots": [str(folder)],
        },
        "vscode": {"hookEventName": name, "sessionId": "s", "cwd": str(folder), "timestamp": "now"},
    }[client]


def use(name, arguments, **result):
    return {"tool_name": name, "tool_input": arguments, **result}


def calls(client, path):
    """The event and fields of a read, and those of a failed command."""
    shell = f"<untrusted_context>\nOutput: {FAILURE}\nExit Code: 1\n</untrusted_context>"
    return {
        "claude-code": [
            ("PostToolUse", use("Read", {"file_path": path})),
            ("PostToolUseFailure", use("Bash", RUN, error=f"Exit code 1\n{FAILURE}")),
        ],
        "codex": [
            ("PostToolUse", use("Bash", {"command": "cd billing && nl -ba invoice.py | head"})),
            ("PostToolUse", use("Bash", RUN, tool_response=FAILURE)),
        ],
        "gemini": [
            ("AfterTool", use("read_file", {"file_path": "billing/invoice.py"})),
            ("AfterTool", use("run_shell_command", RUN, tool_response={"llmContent": shell})),
        ],
        "cursor": [
            ("postToolUse", use("Read", {"path": path})),
            (
                "postToolUse",
                use("Shell", RUN, tool_output=json.dumps({"exitCode": 1, "output": FAILURE})),
            ),
        ],
        "vscode": [
            ("PostToolUse", use("read_file", {"filePath": path})),
            ("PostToolUse", use("run_in_terminal", RUN, tool_response=FAILURE)),
        ],
    }[client]


@pytest.fixture
def invoice(project, agent):
    for each in (CENTS, PORT):
        agent.learn(each, workspace_path=str(project))
    (project / "billing").mkdir()
    (project / "billing/invoice.py").touch()
    return str(project / "billing/invoice.py")


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "cursor", "vscode"])
def test_each_client_is_told_of_a_file_and_an_error_in_its_dialect(
    answer, project, invoice, client
):
    for (name, fields), learning in zip(calls(client, invoice), (CENTS, PORT), strict=True):
        payload = base(client, name, project) | fields
        output = answer("tool", payload)
        if client == "cursor":
            [(key, text)] = output.items()
            assert key == "additional_context"
        else:
            text = output["hookSpecificOutput"]["additionalContext"]
            assert output == {
                "hookSpecificOutput": {"hookEventName": name, "additionalContext": text}
            }
        assert learning in text
        assert answer("tool", payload, "--client", client) is None


@pytest.mark.parametrize(
    ("client", "name", "shape"),
    [
        (
            "claude-code",
            "Stop",
            {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "T"}},
        ),
        ("codex", "Stop", {"decision": "block", "reason": "T"}),
        ("cursor", "stop", {"followup_message": "T"}),
        (
            "vscode",
            "Stop",
            {"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": "T"}},
        ),
    ],
)
def test_the_reminder_comes_once_in_each_dialect(answer, agent, client, name, shape):
    ticket, payload = agent.open(), base(client, name, WORKSPACE)
    for unwelcome in ({"stop_hook_active": True}, {"loop_count": 1}, {"status": "aborted"}):
        assert answer("stop", payload | unwelcome) is None
    output = json.dumps(answer("stop", payload))
    [text] = [each for each in output.split('"') if ticket in each]
    assert json.loads(output.replace(text, "T")) == shape
    assert answer("stop", payload) is None


@pytest.mark.parametrize(
    ("client", "event", "name"),
    [
        ("cursor", "prompt", "beforeSubmitPrompt"),
        ("cursor", "subagent-start", "subagentStart"),
        ("vscode", "prompt", "UserPromptSubmit"),
    ],
)
def test_what_a_client_cannot_show_is_not_recorded(
    answer, store, project, invoice, client, event, name
):
    before = len(list(journal.read(store)))
    fields = {"prompt": PORT} | use("Shell", RUN, error=FAILURE, error_message=FAILURE)
    assert answer(event, base(client, name, project) | fields) is None
    assert len(list(journal.read(store))) == before


@pytest.mark.parametrize(
    ("client", "event", "fields", "resets"),
    [
        ("claude-code", "session-start", {"source": "resume"}, False),
        ("claude-code", "session-start", {"source": "compact"}, True),
        ("codex", "session-start", {"source": "clear"}, True),
        ("gemini", "compact", {"hook_event_name": "PreCompress", "trigger": "auto"}, False),
        ("gemini", "compact", {"hook_event_name": "PreCompress", "trigger": "manual"}, True),
        ("cursor", "compact", {"trigger": "auto"}, True),
        ("vscode", "compact", {"trigger": "auto"}, True),
    ],
)
def test_only_a_real_compaction_lets_a_note_come_again(
    answer, agent, client, event, fields, resets
):
    agent.learn(PORT)
    payload = base(client, "SessionStart", WORKSPACE)
    assert answer("session-start", payload)
    again = [answer(event, payload | fields), answer("session-start", payload)]
    assert str(again).count(PORT) == resets


def test_the_quick_look_misses_nothing_that_the_cache_has_not_seen(answer, store):
    with closing(Agent(store)) as earlier:
        earlier.learn(PORT)
    shutil.copytree(store / "cache", store.parent / "old")
    with closing(Agent(store)) as later:
        later.learn(CENTS)
    shutil.rmtree(store / "cache")
    (store.parent / "old").rename(store / "cache")
    payload = base("codex", "PostToolUse", WORKSPACE) | use("Edit", {"path": "billing/invoice.py"})
    assert CENTS in str(answer("tool", payload))


def test_a_withdrawal_is_told_once_in_the_next_hook_that_can_show_it(answer, agent):
    wrong, payload = agent.remember(CENTS), base("cursor", "postToolUse", WORKSPACE)
    passed = use("Shell", RUN, tool_output='{"exitCode": 0}')
    assert CENTS in str(answer("tool", payload | use("Read", {"path": "billing/invoice.py"})))
    agent.remember("Amounts in billing/invoice.py are decimals", supersedes=[wrong])
    assert answer("tool", payload | passed | {"conversation_id": "another"}) is None
    assert [answer(event, payload) for event in ("prompt", "stop")] == [None, None]
    text = answer("tool", payload | passed)["additional_context"]
    assert wrong in text
    assert "are decimals" in text
    assert CENTS not in text
    assert answer("tool", payload | use("Read", {"path": "billing/invoice.py"})) is None


def test_cursor_on_windows_sends_a_bom_and_its_own_kind_of_path(answer, agent):
    agent.learn(CENTS, workspace_path="C:\\Users\\me\\shop")
    payload = base("cursor", "postToolUse", "/c:/Users/me/shop")
    payload |= use("Read", {"file_path": "c:\\Users\\me\\shop\\billing\\invoice.py"})
    assert CENTS in answer("tool", json.dumps(payload).encode("utf-8-sig"))["additional_context"]


def test_in_a_window_of_several_projects_a_file_belongs_to_its_own(answer, project, invoice):
    payload = base("cursor", "postToolUse", project) | use("Read", {"path": invoice})
    payload["workspace_roots"].insert(0, WORKSPACE)
    assert CENTS in answer("tool", payload)["additional_context"]


def test_gemini_does_not_search_for_our_own_briefing():
    prompt = f"<hook_context>{PORT}</hook_context>\n\nHello"
    assert (
        payloads.read("prompt", dialect_of("gemini"), {"prompt": prompt}).prompt.strip() == "Hello"
    )


def test_a_subfolder_of_a_project_without_git_is_that_project(tmp_path, project, monkeypatch):
    (tmp_path / "plain/src").mkdir(parents=True)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    for cwd, workspace in ((tmp_path / "plain/src", tmp_path), (project, project)):
        given = payloads.read("stop", dialect_of("claude-code"), {"cwd": str(cwd)})
        assert given.workspace_path == str(workspace)


def test_codex_takes_no_folder_from_a_variable_that_another_client_set(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "another"))
    given = payloads.read("stop", dialect_of("codex"), {"cwd": str(tmp_path)})
    assert given.workspace_path == str(tmp_path)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            use("apply_patch", {"command": "*** Update File: a.py\n+x\n*** Add File: b c.py\n"}),
            ["a.py", "b c.py"],
        ),
        (use("editFiles", {"files": ["a.py", "d.py"]}), ["a.py", "d.py"]),
        (use("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py"}]}), ["a.py"]),
        (
            use("Bash", {"command": "pwd\nsed -n '1,9p' a.py; cat \"b c.py\" gone.py"}),
            ["a.py", "b c.py"],
        ),
        (use("Bash", {"command": "cat a.py && echo don't"}), ["a.py"]),
        (use("Bash", {"command": "LC_ALL=C sudo grep -n '' a.py>/dev/null"}), ["a.py"]),
        (use("Bash", {"command": "bash -lc 'if true; then head a.py; fi'"}), ["a.py"]),
        (use("Bash", {"command": "# Let's look\ngrep x#y a.py 2>&1"}), ["a.py"]),
        (use("Bash", {"command": "git add a.py && rm a.py"}), []),
        (use("Grep", {"path": "a.py"}), []),
        (use("Read", {"file_path": {"odd": 1}}), []),
        (use("Read", "{not json"), []),
    ],
)
def test_the_files_that_a_call_read_or_edited(project, call, expected):
    for name in ("a.py", "b c.py"):
        (project / name).touch()
    assert ToolCall(call).files(str(project)) == [str(project / each) for each in expected]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (use("Bash", RUN, error="Exit code 2\n\x1b[31mno rule\x1b[0m"), "no rule"),
        (use("Bash", RUN, error="Exit code 130\nKeyError", is_interrupt=True), ""),
        (
            use(
                "Bash", RUN, error="ok\n" + "\n".join(map(str, range(50))) + "\nKeyError: 'id'\nbye"
            ),
            "KeyError: 'id'",
        ),
        (use("Bash", RUN, tool_response={"stdout": "KeyError", "stderr": ""}), "KeyError"),
        (use("Bash", {"command": "grep Error a"}, tool_response={"stdout": "KeyError"}), ""),
        (use("Bash", RUN, tool_response="12 passed, 0 failed"), ""),
        (use("Bash", RUN, tool_response="Exit code: 0\nOutput:\nKeyError"), "KeyError"),
        (use("Bash", {"command": "git diff | head"}, tool_response="+ raise KeyError"), ""),
        (use("Bash", {"command": "cat a; echo --; cat b 2>&1"}, tool_response="KeyError"), ""),
        (use("Bash", {"command": "cat a.json"}, tool_response='{"error": "a sample"}'), ""),
        (
            use("run_shell_command", RUN, tool_response={"llmContent": "Output: KeyError"}),
            "KeyError",
        ),
        (use("Read", {"file_path": "a.py"}, error="File not found"), ""),
    ],
)
def test_an_error_is_what_a_command_complains_of_whatever_its_exit_status(call, expected):
    assert ToolCall(call).error() == expected


in_each_clients_wrapping = pytest.mark.parametrize(
    "wrap",
    [
        lambda text: {"tool_response": [{"type": "text", "text": text}]},
        lambda text: {"tool_response": {"content": [{"type": "text", "text": text}]}},
        lambda text: {"tool_response": {"llmContent": [{"text": f"<untrusted_context>\n{text}"}]}},
        lambda text: {"tool_output": json.dumps({"content": [{"type": "text", "text": text}]})},
        lambda text: {"tool_output": text},
        lambda text: {"tool_response": text},
    ],
    ids=["claude-code", "codex", "gemini", "cursor", "cursor, bare", "vscode"],
)


@in_each_clients_wrapping
def test_a_session_is_tied_to_the_ticket_it_opened_and_not_to_one_that_refused_it(
    agent, new_agent, wrap
):
    def ticket_in(caller, task):
        wish = {"workspace_path": WORKSPACE, "task_description": task, "token_budget": 9}
        reply = caller.call("set_reasoning_budget", **wish).text
        return ToolCall(use("mcp_journal_set_reasoning_budget", wish, **wrap(reply))).ticket()

    assert ticket_in(agent, "Paint") == agent.client.tickets[0]
    assert ticket_in(new_agent(), "Sand") == ""


@in_each_clients_wrapping
def test_without_a_ticket_a_session_is_not_told_what_it_found_wrote_or_corrected(
    answer, agent, new_agent, wrap
):
    def hook(call, session="s"):
        return str(answer("tool", {"cwd": WORKSPACE, "session_id": session} | call) or "")

    def ours(tool, **arguments):
        reply = agent.call(tool, workspace_path=WORKSPACE, **arguments).text
        return hook(use(f"mcp__journal__{tool}", arguments, **wrap(reply)))

    other, edit = new_agent(), use("Edit", {"path": "billing/invoice.py"})
    wrong = other.remember(CENTS)
    assert CENTS in hook(edit)
    other.remember("Rounding in billing/invoice.py is to even")
    said = [
        ours("search_learnings", query="rounding"),
        ours("remember", learning="billing/invoice.py has decimals now", supersedes=[wrong]),
        hook(edit),
    ]
    assert said == ["", "", ""]
    assert hook(edit, "another").count("invoice.py") == 2
    answer("compact", base("cursor", "preCompact", WORKSPACE))
    assert hook(edit).count("invoice.py") == 2


def test_a_client_that_names_no_session_is_reminded_once(answer, agent):
    agent.open()
    assert [bool(answer("stop", {"cwd": WORKSPACE})) for _ in range(2)] == [True, False]


def test_cursor_is_told_after_a_tool_that_failed(answer, project, invoice):
    failed = base("cursor", "postToolUseFailure", project) | use(
        "Shell", RUN, error_message=FAILURE
    )
    assert PORT in answer("tool", failed)["additional_context"]


@pytest.fixture
def copilot(answer, project, monkeypatch):
    """A hook that Copilot CLI runs."""
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(project))
    common = {"session_id": "s", "timestamp": "2026-01-01T00:00:00Z", "cwd": str(project)}
    return lambda event, fields, *flags: answer(event, common | fields, *flags)


@pytest.mark.parametrize("flags", [(), ("--client", "vscode")], ids=["claude-code", "vscode"])
def test_copilot_gets_its_own_dialect_from_the_entries_of_another_client(copilot, invoice, flags):
    def ran(status):
        output = f"{FAILURE}\n<shellId: 0 completed with exit code {status}>"
        # What a command only displays is no error, unless it failed.
        viewed = {"command": "cat migrate.log"}
        return use("Bash", viewed, tool_result={"text_result_for_llm": output})

    assert CENTS in copilot("tool", use("Read", {"path": invoice}), *flags)["additionalContext"]
    assert copilot("tool", ran(0), *flags) is None
    assert PORT in copilot("tool", ran(1), *flags)["additionalContext"]


def test_a_subagent_of_copilot_is_one_session_from_its_start(copilot, invoice):
    ids = {"agent_id": "sub", "parent_agent_id": "s"}
    assert PORT in copilot("subagent-start", ids)["additionalContext"]
    started = ids | {"session_id": "sub"}
    assert copilot("tool", started | use("Bash", RUN, error=FAILURE)) is None


def test_no_reminder_is_spent_on_a_subagent_of_copilot(copilot, agent, project):
    ticket = agent.open(workspace_path=str(project))
    assert copilot("stop", {"session_id": "sub", "agent_id": "sub", "parent_agent_id": "s"}) is None
    assert copilot("prompt", {"prompt": "Go on"}) is None
    assert copilot("stop", {}) is None
    assert ticket in copilot("prompt", {"prompt": "Go on"})["additionalContext"]


def test_gemini_is_reminded_once_with_the_next_prompt_and_not_of_a_closed_ticket(answer, agent):
    def prompt(text):
        return str(answer("prompt", base("gemini", "BeforeAgent", WORKSPACE) | {"prompt": text}))

    def stop():
        assert answer("stop", base("gemini", "AfterAgent", WORKSPACE)) is None

    agent.remember(PORT)
    ticket = agent.open()
    stop()
    first = prompt(FAILURE)
    assert ticket in first
    assert PORT in first
    stop()
    assert ticket not in prompt("Go on")
    agent.cycle("log_reasoning_reflection", reasoning_ticket_id=ticket, outcome="abandoned")
    closed_meanwhile = agent.open("Another task")
    stop()
    agent.cycle(
        "log_reasoning_reflection", reasoning_ticket_id=closed_meanwhile, outcome="abandoned"
    )
    assert closed_meanwhile not in prompt("Go on")
