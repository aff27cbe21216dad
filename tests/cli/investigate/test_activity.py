"""Who did what, by project."""

from datetime import UTC, datetime

from server.learnings import changes


def test_a_project_has_its_calls_outside_tickets_and_no_others(new_agent, run):
    here, there, owner = new_agent(), new_agent(), new_agent()
    here.client.name, there.client.name, owner.client.name = "here", "there", "owner"
    wrong = here.remember("Raise the timeout")
    other = there.remember("Zebras have stripes", workspace_path="/srv/zoo")
    for agent in (here, there):
        agent.think("It names no project, so it belongs where its client works.")
    for id_ in (wrong, other):
        owner.command(changes.FORGET, id=id_)
    owner.command(changes.RESTORE, id=other)
    report = run("audit", "--workspace", "/srv/app", "--json").json
    events = {each["client"]: each["events"] for each in report["participants"]}
    assert events == {"here": 2, "owner": 1}
    [turn] = report["interventions"]
    assert (turn["kind"], turn["learnings"]) == ("learning_forgotten", [wrong])


def test_a_project_has_a_late_revert_of_a_ticket_that_the_filters_leave_out(new_agent, run):
    early = new_agent(clock=lambda: datetime(2026, 1, 1, tzinfo=UTC))
    tickets = {path: early.open(workspace_path=path) for path in ("/srv/app", "/srv/zoo")}
    for ticket in tickets.values():
        run("revert", ticket)
    report = run("audit", "--workspace", "/srv/zoo", "--since", "2026-01-02", "--json").json
    assert report["tickets"]["total"] == 0
    assert [each["ticket"] for each in report["interventions"]] == [tickets["/srv/zoo"]]


def test_a_project_has_its_own_findings_outside_tickets(new_agent, run):
    for name in ("app", "zoo"):
        agent = new_agent()
        agent.client.name = name
        agent.search(workspace_path=f"/srv/{name}")
        agent.think("It is settled.", nextThoughtNeeded=False)
    found = run("audit", "--workspace", "/srv/zoo", "--json").json["findings"]
    assert [(each["kind"], each["by"]) for each in found] == [("unverified", "zoo")]
