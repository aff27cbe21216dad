"""A call of every tool, each held to the reply fields that clients depend on."""

from tests.support.calls import PLAN, UUID, WORKSPACE, step

LIBRARY = "libraryName success message currentLibrary memoryStats"
REASONED = (
    "thoughtNumber totalThoughts nextThoughtNeeded confidence reasoning_quality meta_assessment "
    "hypothesis branches thoughtHistoryLength nodeId edges memoryStats relatedMemories "
    "suggested_connections consistency_note"
)


def tour(agent):
    """Needs a theory "t" with a step. Returns the tools called, in order."""
    called = []

    def call(tool, fields="", /, **arguments):
        called.append(tool)
        return has(agent.ok(tool, **arguments), fields)

    here = {"workspace_path": WORKSPACE}
    opened = call("set_reasoning_budget", task_description="Tour", token_budget=900, **here)
    of_ticket = here | {"reasoning_ticket_id": UUID.search(opened)[0]}
    call("search_learnings", query="tour", **here)
    call("remember", "learning_id similar related", learning="Touring", **here)
    call("think", **step())
    call("verify", concern="A doubt")
    _graph(call)
    _plans(call)
    _theories(call)
    call("journal_status", "store open_tickets unfinished_plans latest_learnings", **here)
    call("journal_get", "kind id task", id=of_ticket["reasoning_ticket_id"])
    call("log_reasoning_reflection", outcome="success", learning="Toured", **of_ticket)
    call("revert_reasoning_transaction", **of_ticket)
    call("restore_reasoning_transaction", **of_ticket)
    return called


def has(reply, fields):
    assert not [field for field in fields.split() if field not in reply], reply
    return reply


def _graph(call):
    call("create_memory_library", LIBRARY, library_name="tour")
    call("switch_memory_library", LIBRARY, library_name="tour")
    started = call("create_reasoning_session", "sessionId goal currentLibrary message", goal="See")
    session = started["session_id"]
    call("advanced_reasoning", REASONED, **step("A sight", session_id=session))
    fields = "query sessionContext relatedMemories memoryStats"
    found = call("query_reasoning_memory", fields, query="sight", session_id=session)
    has(
        found["sessionContext"],
        "sessionId goal currentFocus confidence reasoning_quality meta_assessment "
        "active_hypotheses",
    )
    has(found["relatedMemories"][0], "id content type confidence connections")
    listed = call("list_memory_libraries", "currentLibrary libraries totalLibraries")
    has(listed["libraries"][0], "name size lastModified")
    call("get_current_library_info", "currentLibrary memoryStats status")
    document = {"name": "map", "domain": "d", "description": "A map", "data": {"x": 1}}
    call("create_system_json", "name domain description tags success message created", **document)
    fetched = call("get_system_json", "name success message data", name="map")
    has(fetched["data"], "name domain description data tags created modified")
    found = call("search_system_json", "query results totalResults", query="map")
    has(found["results"][0], "name score domain description tags")
    has(call("list_system_json", "totalFiles status")["files"][0], "name domain description")


def _plans(call):
    kept, dropped = (
        call(f"{PLAN}start", "status nextSteps", problem="Route", steps=["Walk"])["sessionId"]
        for _ in range(2)
    )
    call(f"{PLAN}submit_step", "status nextSteps priorSummaries", sessionId=kept, summary="Walked")
    fields = "problem summaries finalAnswer verification status"
    call(f"{PLAN}finalize", fields, sessionId=kept, finalAnswer="North")
    state = call(f"{PLAN}get_state", "problem steps status", sessionId=dropped)
    has(state["nextSteps"][0], "id title description")
    call(f"{PLAN}discard", "status", sessionId=dropped)


def _theories(call):
    has(
        call("seed_search", "total", query="body")["results"][0], "id title tier step snippet score"
    )
    fields = "id title body tier step created_at updated_at source immutable links history"
    call("seed_get", fields, theory_id="t")
    has(call("seed_list_steps", "total_theories")["steps"][0], "step count tiers")
    call("seed_propose", "proposal_id status", title="New", body="Idea", tier="speculative")
