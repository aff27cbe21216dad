"""Real server processes, with the SDK's client and with raw lines."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters

import journal
from server.clients import launch
from server.tools.toolsets import TOOLS
from tests.support.calls import UUID, WORKSPACE
from tests.support.tour import tour


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_client_works_the_cycle_in_both_protocol_modes(store, mode):
    program, *arguments = launch.command("serve", "--store", str(store))
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))

    async def work():
        async with Client(server, mode=mode) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, {"workspace_path": WORKSPACE} | given)
                assert result.structured_content is None
                return result.is_error, result.content[0].text

            assert len((await client.list_tools()).tools) == 30
            prompts = [each.name for each in (await client.list_prompts()).prompts]
            assert prompts == ["steelmind", "reasoning_mandate"]
            assert "verify" in (await client.get_prompt("steelmind")).messages[0].content.text
            _, text = await call("set_reasoning_budget", task_description="Task", token_budget=99)
            lesson = {"reasoning_ticket_id": UUID.search(text)[0], "learning": "A lesson"}
            assert (await call("log_reasoning_reflection", outcome="success", **lesson))[0]
            await call("search_learnings", query="lesson")
            assert not (await call("log_reasoning_reflection", outcome="success", **lesson))[0]
            _, found = await call("search_learnings", query="lesosn")
            return client.protocol_version, json.loads(found)

    version, found = asyncio.run(work())
    assert (version >= "2026-07-28") == (mode == "auto")
    assert [each["learning"] for each in found] == ["A lesson"]
    assert [event.body["client"] for event in journal.read(store)] == ["mcp"] * 5


def plain(schema):
    assert isinstance(schema["type"], str)
    assert schema["type"] != "null"
    assert not {"$ref", "anyOf", "oneOf", "allOf", "$defs"} & schema.keys()
    if schema["type"] == "array":
        plain(schema["items"])
    if schema["type"] == "object":
        assert set(schema.get("required", [])) <= schema["properties"].keys()
        for each in schema["properties"].values():
            plain(each)


def test_the_listing_is_small_and_plain_and_the_instructions_teach_the_cycle_first(new_server):
    server = new_server()
    hello, listing = server.hello(), server.request("tools/list")
    assert len(json.dumps(listing).encode()) <= 18_000
    for tool in listing["result"]["tools"]:
        plain(tool["inputSchema"])
    assert hello["serverInfo"]["name"] == "journal"
    assert len(hello["instructions"]) < 2000
    for tool in ("set_reasoning_budget", "search_learnings", "log_reasoning_reflection"):
        assert tool in hello["instructions"][:512]


def test_every_tool_answers_with_its_fields_and_one_event(new_server, agent, store):
    agent.ingest({"id": "t", "step": 1})
    called = tour(new_server())
    assert set(called) == set(TOOLS)
    assert [event.head.tool for event in journal.read(store)][2:] == called


def test_tool_sets_and_read_only_narrow_the_offer_and_calls_are_still_journalled(new_server, store):
    thinking, reading = new_server("--tools", "think, theories"), new_server("--read-only")
    names = [each["name"] for each in thinking.request("tools/list")["result"]["tools"]]
    assert names == [
        "think",
        "verify",
        "seed_search",
        "seed_get",
        "seed_list_steps",
        "seed_propose",
    ]
    offered = reading.request("tools/list")["result"]["tools"]
    assert len(offered) == 13
    assert all(each["annotations"]["readOnlyHint"] for each in offered)
    assert "read-only" in reading.think().value["error"]
    assert reading.search() == []
    assert [event.head.outcome for event in journal.read(store)] == ["invalid", "ok"]


def test_four_servers_lose_nothing_see_each_other_and_one_wins_a_lane(new_server, store, cli):
    servers = [new_server() for _ in range(4)]

    def work(number):
        for each in range(10):
            servers[number].learn(f"lesson {number} {each}", workspace_path=f"/srv/{number}")

    def race(number, lap):
        given = {"workspace_path": f"/race/{lap}", "task_description": f"Task {number}"}
        return servers[number].call("set_reasoning_budget", token_budget=9, **given)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        for lap in range(10):
            answers = list(pool.map(race, range(4), [lap] * 4))
            assert sorted(each.failed for each in answers) == [False, True, True, True]
    report = journal.verify(store)
    assert report.ok is True
    assert report.events == 4 * 10 * 3 + 40
    for server in servers:
        for number in range(4):
            assert len(server.found("lesson", workspace_path=f"/srv/{number}", limit=20)) == 10
    assert cli("replay", "--check", "--json").json["cache"] == "matches"
