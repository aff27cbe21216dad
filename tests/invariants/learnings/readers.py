"""Every way to read. Each is watched for what it must not hold, and says what it must."""

from dataclasses import replace
from unittest.mock import patch

from tests.invariants.learnings.desk import FILE
from tests.invariants.learnings.model import Sight
from tests.invariants.learnings.texts import COMMON_WORD, GLOBAL, markers_in
from tests.support.calls import UUID

AGENT = Sight(for_an_agent=True)
NEW_AGENT = replace(AGENT, live_only=True)
"""One that has been shown nothing, so there is no withdrawal to tell it of."""
ROAMING_AGENT = replace(AGENT, every_project=True)
PERSON = Sight()
BY_ID = Sight(every_project=True)
AUDIT = Sight(every_project=True, audit=True)

TOOLS, TERMINAL = [], []
"""Functions of the world and a desk, which return the output and the learnings it must hold."""


def _through(readers):
    def register(reader):
        readers.append(reader)
        return reader

    return register


def compare_with_the_model(world, desk):
    """One search gives all that shows at this seat, and says which are pins and rules."""
    model, seat = world.model, desk.seat
    answer = desk.tool(AGENT, "search_learnings", query=COMMON_WORD, limit=100)
    unsettled = {each.marker for each in model.learnings if model.is_unsettled(seat, each)}
    found = {markers_in(row["learning"]).pop() for row in answer.value} - unsettled
    expected = {learning.marker for learning in model.showing(seat)} - unsettled
    for marker in sorted(found - expected if _is_cut_short(answer) else found ^ expected):
        learning = next(each for each in reversed(model.learnings) if each.marker == marker)
        verb = "is still shown" if marker in found else "is not shown"
        world.fail(f"{seat} {verb} {learning} ({model.standing(seat, learning)})")

    status = desk.tool(AGENT, "journal_status").value
    standing = markers_in(str([status.get("pinned_learnings"), status.get("rules")])) - unsettled
    expected = {learning.marker for learning in model.pins_and_rules(seat)} - unsettled
    if standing != expected:
        world.fail(f"{seat} has the pins and rules {sorted(standing)}, not {sorted(expected)}")


def _is_cut_short(answer):
    """Late in a long history, all of the rows no longer fit a reply."""
    return "the rest left out" in answer.text and len(answer.value) > 15


def _any_learning(world, desk):
    """One in this log, whoever's it is."""
    held = [learning for learning in world.model.learnings if desk.seat.log in learning.logs]
    return world.random.choice(held)


def _if_showing(world, desk, learning):
    return [learning] if learning in world.model.showing(desk.seat) else []


def _public(world, desk):
    """Imports aside, which count as private where git does not show their file as tracked."""
    return [
        learning
        for learning in world.model.showing(desk.seat)
        if desk.seat.log not in learning.private_to
        and not any(source.imported_from for source in world.model.sources(learning))
    ]


def _written_in_the_project(world, desk, learnings):
    return [learning for learning in learnings if learning.project == desk.seat.project]


@_through(TOOLS)
def opening_a_ticket(world, desk):
    task = {"task_description": f"Tidy the {COMMON_WORD}", "agent": desk.new_name("lane")}
    connection = desk.new_connection()
    opening = desk.tool(NEW_AGENT, "set_reasoning_budget", connection=connection, **task).text
    ending = {"reasoning_ticket_id": UUID.search(opening)[0], "outcome": "abandoned"}
    desk.tool(AGENT, "log_reasoning_reflection", connection=connection, **ending)
    return opening, world.model.pins_and_rules(desk.seat)


@_through(TOOLS)
def searching_every_project(world, desk):
    given = {"query": COMMON_WORD, "scope": "all", "limit": 100}
    found = desk.tool(ROAMING_AGENT, "search_learnings", connection=desk.new_connection(), **given)
    showing = [] if _is_cut_short(found) else world.model.showing(desk.seat)
    return found.text, _written_in_the_project(world, desk, showing)


@_through(TOOLS)
def searching_with_typos(world, desk):
    """A reply names the word that it took a typo for."""
    learnings = [_any_learning(world, desk) for _ in range(3)]
    query = " ".join(learning.marker[:4] + learning.marker[5:] for learning in learnings)
    found = desk.tool(AGENT, "search_learnings", query=query, limit=100)
    return found.text, _if_showing(world, desk, learnings[0])


@_through(TOOLS)
def getting_by_id(world, desk):
    learning = _any_learning(world, desk)
    answers = [
        desk.tool(BY_ID, "journal_get", connection=desk.new_connection(), id=id_)
        for id_ in filter(None, [learning.id, learning.ticket])
    ]
    return answers[0].text, _if_showing(world, desk, learning)


@_through(TERMINAL)
def briefing(world, desk):
    said = desk.hook(NEW_AGENT, "session-start", desk.new_session())
    return said, world.model.pins_and_rules(desk.seat)


@_through(TERMINAL)
def briefing_a_subagent(world, desk):
    said = desk.hook(AGENT, "subagent-start", desk.session, agent_id=desk.new_name("helper"))
    return said, world.model.pins_and_rules(desk.seat)


@_through(TERMINAL)
def prompting(world, desk):
    """A prompt is never stored, so it can repeat a text that the user may not see."""
    learning = _any_learning(world, desk)
    said = desk.hook(NEW_AGENT, "prompt", desk.new_session(), prompt=learning.text)
    corrects_a_pin = any(older.guarded for older in world.model.all_corrected_by(learning))
    is_held_back = learning.echo_of or corrects_a_pin
    return said, [] if is_held_back else _if_showing(world, desk, learning)


@_through(TERMINAL)
def reading_a_file(world, desk):
    read = {"tool_name": "Read", "tool_input": {"file_path": str(desk.checkout / FILE)}}
    return desk.hook(AGENT, "tool", desk.session, **read), []


@_through(TERMINAL)
def listing(world, desk):
    listed = desk.command(replace(PERSON, live_only=True), "learnings", "--json")
    desk.command(PERSON, "learnings", "--all", "--search", COMMON_WORD, "--limit", 0)
    return listed.out, world.model.showing(desk.seat)


@_through(TERMINAL)
def listing_every_project(world, desk):
    listed = desk.command(BY_ID, "learnings", "--all-projects", "--all", "--json")
    return listed.out, world.model.showing(desk.seat)


@_through(TERMINAL)
def listing_the_past(world, desk):
    listed = desk.command(PERSON, "learnings", "--all", "--json", "--at", "2999-01-01")
    return listed.out, world.model.showing(desk.seat)


@_through(TERMINAL)
def listing_rules(world, desk):
    listed = desk.command(PERSON, "rules", "--json")
    return listed.out, world.model.pins_and_rules(desk.seat)


@_through(TERMINAL)
def writing_the_teams_rules(world, desk):
    """The file is deleted again, or briefings would leave out what it holds."""
    desk.command(PERSON, "rules", "write", code=None)
    file = desk.checkout / "AGENTS.md"
    written = file.read_text("utf-8") if file.exists() else ""
    file.unlink(missing_ok=True)
    world.watch(desk.seat, Sight(for_others=True, live_only=True), written, "AGENTS.md")
    pins = [each for each in _public(world, desk) if world.model.is_pinned(desk.seat, each)]
    return written, _written_in_the_project(world, desk, pins)


@_through(TERMINAL)
def reviewing(world, desk):
    model = world.model
    waiting = [each for each in model.learnings if each.waits and model.shows(desk.seat, each)]
    return desk.command(PERSON, "learnings", "review", "--json").out, waiting


@_through(TERMINAL)
def searching_at_the_terminal(world, desk):
    search = ("search", COMMON_WORD, "--limit", 500, "--json")
    desk.command(BY_ID, *search, "--all")
    found = desk.command(PERSON, *search, "--workspace", ".", "--kind", "learning")
    return found.out, _written_in_the_project(world, desk, world.model.showing(desk.seat))


@_through(TERMINAL)
def exporting_learnings(world, desk):
    desk.command(Sight(live_only=True), "learnings", "export", "--private")
    desk.command(
        Sight(every_project=True, for_others=True), "learnings", "export", "--all-projects"
    )
    exported = desk.command(Sight(for_others=True, live_only=True), "learnings", "export")
    return exported.out, [each for each in _public(world, desk) if each.project != GLOBAL]


@_through(TERMINAL)
def asking_a_model(world, desk):
    transcript = desk.type(".claude/projects/any", f"Is the {COMMON_WORD} in order, would you say?")
    request = desk.command(PERSON, "learn", "--dry-run", "--json", "--with", "a-model")
    transcript.unlink()
    return request.out, world.model.pins_and_rules(desk.seat)


@_through(TERMINAL)
def showing_one(world, desk):
    learning = _any_learning(world, desk)
    shown = desk.command(AUDIT, "show", learning.id, "--json", code=None)
    return shown.out, _if_showing(world, desk, learning)


@_through(TERMINAL)
def asking_why(world, desk):
    learning = _any_learning(world, desk)
    stories = [desk.command(AUDIT, "why", learning.ticket or learning.id, "--json", code=None)]
    sessions = desk.command(AUDIT, "sessions", "--json").out
    for session in [other.session for other in world.desks] if sessions else []:
        stories.append(desk.command(AUDIT, "why", session, "--json", code=None))
    return "".join(story.out for story in stories), []


@_through(TERMINAL)
def tracing_an_impact(world, desk):
    learning = _any_learning(world, desk)
    impact = desk.command(AUDIT, "impact", learning.id, "--json", code=None)
    return impact.out, _if_showing(world, desk, learning)


@_through(TERMINAL)
def counting(world, desk):
    return desk.command(AUDIT, "stats", "--all-projects", "--json").out, []


@_through(TERMINAL)
def listing_events(world, desk):
    desk.command(AUDIT, "log", "--limit", 0)
    return desk.command(AUDIT, "log", "--json").out, world.model.showing(desk.seat)


@_through(TERMINAL)
def exporting_events(world, desk):
    format_ = world.random.choice(["jsonl", "csv", "markdown"])
    return desk.command(AUDIT, "export", "--format", format_).out, world.model.showing(desk.seat)


@_through(TERMINAL)
def comparing_two_points(world, desk):
    return desk.command(AUDIT, "diff", 1, "--json").out, []


def _page(world, desk, sight, *flags):
    page = desk.home / "page.html"
    desk.command(AUDIT, "audit", "--html", page, *flags)
    html = page.read_text("utf-8")
    world.watch(desk.seat, sight, html, f"the page of journal audit {' '.join(flags)}")
    return html


@_through(TERMINAL)
def saving_the_page(world, desk):
    return _page(world, desk, Sight(every_project=True, for_others=True)), _public(world, desk)


@_through(TERMINAL)
def saving_a_projects_page(world, desk):
    html = _page(world, desk, Sight(for_others=True), "--workspace", ".")
    return html, _written_in_the_project(world, desk, _public(world, desk))


@_through(TERMINAL)
def saving_the_page_for_oneself(world, desk):
    return _page(world, desk, BY_ID, "--private"), world.model.showing(desk.seat)


@_through(TERMINAL)
def opening_the_page(world, desk):
    with patch("webbrowser.open"):
        return _page(world, desk, AUDIT, "--open"), world.model.showing(desk.seat)
