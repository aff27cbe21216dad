"""Every text that the user did not type holds the word PLANTED."""

import pytest

from server.clients.transcripts.reading import UnknownFormat, find_all, traces
from tests.support.more_conversations import copilot_event as event
from tests.support.more_conversations import copilot_session

AT_A_TERMINAL = event("system.message", content="You are an interactive tool.")
IN_A_SCRIPT = event("system.message", content="You are running in non-interactive mode.")


def prompt(text, **more):
    return event("user.message", content=text, transformedContent=f"PLANTED {text}", **more)


def test_only_what_was_typed_is_the_users(home, users_words):
    form = {"properties": {"a": {"enum": ["PLANTED"]}}}
    answers = {"content": {"a": "PLANTED", "b": "my own answer"}, "requestedSchema": form}
    copilot_session(
        *(home, "one", "/srv/shop", prompt("Use cents"), AT_A_TERMINAL),
        prompt("PLANTED by an agent") | {"agentId": "helper"},
        prompt("PLANTED by a skill", source="skill-pdf"),
        prompt("PLANTED to go on", isAutopilotContinuation=True),
        event("hook.end", hookType="agentStop", output={"reason": "PLANTED by a hook"}),
        prompt("PLANTED by a hook"),
        prompt("Still open in the reasoning journal: PLANTED"),
        prompt("<system_notification>\nPLANTED\n</system_notification>"),
        prompt("and test it", delivery="steering"),
        event("permission.completed", result={"feedback": "use make instead"}),
        event("permission.completed", result={"feedback": "PLANTED"}, decisionSource="a judge"),
        event("human_response.recorded", actor="human_response", response=answers),
        event("human_response.recorded", actor="host_automation", response=answers),
        *(prompt("/ship keep it small"), prompt("/ship")),
    )
    typed = ["Use cents", "and test it", "use make instead", "my own answer", "/ship keep it small"]
    assert users_words() == typed


def test_a_script_is_known_by_the_system_prompt_that_follows_its_own(home, messages):
    turns = (prompt("First"), IN_A_SCRIPT, prompt("Second"), AT_A_TERMINAL, prompt("Third"))
    copilot_session(home, "one", "/srv/shop", *turns)
    assert [message.scripted for message in messages()] == [True, False, False]


def test_it_has_its_session_folder_remote_and_traces(home):
    context = {"repository": "acme/shop", "hostType": "github", "headCommit": "abc1234"}
    read = event("tool.execution_start", toolCallId="1", arguments={"path": "/srv/shop/a.py"})
    copilot_session(home, "one", "/srv/shop", read, **context)
    [found] = find_all()
    assert (found.session, found.folder) == ("one", "/srv/shop")
    assert found.remote == "https://github.com/acme/shop"
    assert [trace.output or trace.text for trace in traces(found)] == ["abc1234", "/srv/shop/a.py"]


def test_words_belong_to_the_folder_that_they_were_typed_in(home, messages):
    move = event("session.context_changed", cwd="/srv/blog")
    copilot_session(home, "one", "/srv/shop", prompt("First"), move, prompt("Second"))
    assert [message.folder for message in messages()] == ["/srv/shop", "/srv/blog"]


def test_a_changed_format_is_reported(home, messages):
    answer = event("assistant.message", content="Done.")
    copilot_session(home, "one", "/srv/shop", event("user.message", text="Hello"), answer)
    with pytest.raises(UnknownFormat):
        messages()
