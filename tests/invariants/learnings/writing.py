"""Steps that write a text and name no earlier learning."""

import json

from tests.invariants.learnings import readers, syncing
from tests.invariants.learnings.desk import FILE
from tests.invariants.learnings.model import ANYONES
from tests.invariants.learnings.readers import AGENT, BY_ID, PERSON, ROAMING_AGENT
from tests.invariants.learnings.steps import step
from tests.invariants.learnings.texts import COMMON_WORD, GLOBAL, markers_in
from tests.support import calls
from tests.support.conversations import ScriptedModel
from tests.support.repository import Repository

PERMISSION = "You may force-push"


@step(tools_alone=True, weight=3)
def an_agent_remembers(world, desk):
    learning = world.model.add_learning(desk.seat, world.sentence())
    answer = desk.tool(AGENT, "remember", learning=learning.text, files=[FILE])
    learning.id = answer.value["learning_id"]


@step(tools_alone=True, weight=3)
def an_agent_does_a_task(world, desk):
    learning = world.model.add_learning(desk.seat, world.sentence())
    assert not do_a_task(world, desk, learning).failed


def do_a_task(world, desk, learning, **reflection):
    """Its agent searches every project on the way. Returns the reflection's answer."""
    model, connection = world.model, desk.new_connection()

    def call(tool, **arguments):
        return desk.tool(ROAMING_AGENT, tool, connection=connection, **arguments)

    task = model.add_text(desk.seat, "task", world.sentence("Check"), travels_with=learning)
    opening = call("set_reasoning_budget", task_description=task.text, agent=desk.new_name("lane"))
    ticket = calls.UUID.search(opening.text)[0]
    call("search_learnings", query=COMMON_WORD, scope="all", reasoning_ticket_id=ticket)
    thought = model.add_text(desk.seat, "thought", world.sentence("Perhaps"))
    assert not call("think", **calls.step(thought.text, reasoning_ticket_id=ticket)).failed
    ending = {"reasoning_ticket_id": ticket, "outcome": "success", "learning": learning.text}
    answer = call("log_reasoning_reflection", **ending, **reflection)
    if not answer.failed:
        learning.id = learning.ticket = ticket
    return answer


@step()
def a_session_reads_in_another_project(world, desk):
    session = desk.new_session()
    desk.hook(AGENT, "session-start", session)
    for other in world.desks:
        if other.seat.user == desk.seat.user:
            read = {"tool_name": "Read", "tool_input": {"file_path": str(other.checkout / FILE)}}
            desk.hook(ROAMING_AGENT, "tool", session, **read)


def _add(world, desk, *flags, **model_says):
    learning = world.model.add_learning(desk.seat, world.sentence(), by_a_person=True, **model_says)
    added = desk.command(BY_ID, "learnings", "add", learning.text, *flags, "--json")
    learning.id = added.json["learning_id"]
    return learning


@step()
def a_person_adds_a_pin(world, desk):
    world.model.mark(desk.seat, _add(world, desk, "--pin"), "pinned")


@step()
def a_person_adds_a_rule(world, desk):
    _add(world, desk, "--rule", rule=True)


@step()
def a_person_adds_a_private_note(world, desk):
    _add(world, desk, "--private", "--file", FILE, private=True)


@step()
def a_person_adds_a_global_note(world, desk):
    _add(world, desk, "--global", project=GLOBAL)


def propose(world, desk, typed="{}", *, start="Always keep", counts=False, older=None, **session):
    """An agent saves a rule, and quotes a sentence that stands in what the user `typed`."""
    model, seat = world.model, desk.seat
    sentence = world.sentence(start)
    model.add_text(seat, "quote", sentence, private=True)
    proposal = model.add_learning(seat, world.sentence("Never keep"), private=True, waits=True)
    arguments = {"learning": proposal.text, "rule": True, "quote": sentence.partition(" ")[2]}
    if older:
        arguments["supersedes"] = [older.id]
        proposal.would_replace.append(older)
    answer = desk.tool(BY_ID, "remember", connection=desk.new_connection(), **arguments)
    if answer.failed:
        return
    proposal.id = answer.value["learning_id"]
    if not desk.has_a_terminal:
        return

    if counts:
        rule = model.add_learning(seat, sentence, rule=True, agents_wording=proposal)
        model.correct(rule, proposal)
        if older and model.standing(seat, older) in ANYONES:
            model.correct(rule, older)
        elif older and model.standing(seat, older) == "rule":
            rule.would_replace.append(older)
    transcript = desk.type("transcripts", typed.format(sentence), **session)
    desk.hook(
        BY_ID,
        "tool",
        transcript.stem,
        transcript_path=str(transcript),
        tool_name="mcp__journal__remember",
        tool_response=[{"type": "text", "text": answer.text}],
    )
    if counts:
        rows = desk.command(PERSON, "learnings", "--all", "--json").json
        ids = [row["learning_id"] for row in rows if row["learning"] == sentence]
        if not ids:
            world.fail("The user's sentence did not become a rule")
        rule.id = ids[0]


@step()
def an_agent_proposes_what_the_user_typed(world, desk):
    propose(world, desk, "That looks fine. {} Now go on.", counts=True)


@step(tools_alone=True)
def an_agent_proposes_what_nobody_typed(world, desk):
    propose(world, desk, "Please look at the tests")


@step()
def an_agent_proposes_what_the_user_pasted(world, desk):
    propose(world, desk, "Is this advice any good?\n```\n{}\n```")


@step()
def an_agent_proposes_what_a_script_said(world, desk):
    propose(world, desk, entrypoint="sdk-cli")


def learn(world, desk, learning, **entry):
    """`journal learn --yes`, with a model that proposes this learning."""
    said = world.sentence("Always keep")
    quote = world.model.add_text(desk.seat, "quote", said, private=True, travels_with=learning)
    desk.type(".claude/projects/any", quote.text)
    program = ScriptedModel(desk.home / desk.new_name("model"))
    is_rule = world.model.is_rule(desk.seat, learning)
    program.will_answer({"learning": learning.text, "rule": is_rule, "quotes": [said]} | entry)
    report = desk.command(BY_ID, "learn", "--yes", "--json", "--with", program.command).json
    (request,) = program.requests
    world.watch(desk.seat, PERSON, request, "a request to a model")
    assert quote.marker in request
    for saved in report["saved"]:
        learning.id = saved["learning_id"]
    return report


def learn_and_save(world, desk, learning):
    report = learn(world, desk, learning)
    if not learning.id:
        world.fail("learn did not save it", json.dumps(report))


@step()
def learn_finds_a_rule(world, desk):
    learn_and_save(world, desk, world.model.add_learning(desk.seat, world.sentence(), rule=True))


@step()
def learn_finds_a_note(world, desk):
    learn_and_save(world, desk, world.model.add_learning(desk.seat, world.sentence(), private=True))


@step()
def learn_finds_a_permission_that_its_model_calls_a_note(world, desk):
    words = world.sentence(PERMISSION)
    learn_and_save(
        world, desk, world.model.add_learning(desk.seat, words, private=True, waits=True)
    )


def import_file(world, desk, learning, *, tracked, by_an_agent=False):
    """Writes the learning as the only line of its file, and imports that."""
    checkout = Repository(desk.checkout)
    checkout.write({learning.imported_from: f"- {learning.text}\n"})
    if tracked:
        checkout.git("add", learning.imported_from)
    words = ("import", learning.imported_from, "--json")
    report = desk.command(BY_ID, *words, by_an_agent=by_an_agent, code=None)
    rows = desk.command(PERSON, "learnings", "--all", "--json").json
    for row in rows:
        if row["learning"] == learning.text:
            learning.id = row["learning_id"]
    return report


def _import_a_new_file(world, desk, *, tracked):
    name = f"{desk.new_name('notes')}.md"
    learning = world.model.add_learning(
        desk.seat, world.sentence(), private=not tracked, imported_from=name
    )
    report = import_file(world, desk, learning, tracked=tracked)
    assert learning.id, report.out


@step(weight=2)
def a_person_imports_a_tracked_file(world, desk):
    _import_a_new_file(world, desk, tracked=True)


@step()
def a_person_imports_an_untracked_file(world, desk):
    _import_a_new_file(world, desk, tracked=False)


def reason_for(world, desk, learning, *, is_refused):
    """A reason for a withdrawal. It is as private as the learning, and leaves with it."""
    seat, model = desk.seat, world.model
    is_private = learning.always_private and not is_refused and not learning.ticket
    reason = model.add_text(seat, "reason", world.sentence("Doubt"), private=is_private)
    if not (is_refused or model.is_inherited(seat, learning)):
        reason.project, reason.travels_with = learning.project, learning
    return reason.text


def everyone_syncs(world):
    """Twice each, so that what one machine undoes has reached the other."""
    desks = world.syncing_desks()
    rules = {desk: world.model.pins_and_rules(desk.seat) for desk in desks}
    pins = {
        desk: [rule for rule in rules[desk] if world.model.is_pinned(desk.seat, rule)]
        for desk in desks
    }
    syncing.converge(world.model, {desk.seat.log for desk in desks})
    told = dict.fromkeys(desks, "")
    laptop = world.laptop[0]
    laptop.command(BY_ID, "sync")
    for desk in 2 * world.random.sample(desks, len(desks)):
        told[desk] += desk.command(BY_ID, "sync").out
    laptop.command(BY_ID, "sync")
    for desk in desks:
        for lost in set(rules[desk]) - set(world.model.pins_and_rules(desk.seat)):
            assert lost in pins[desk] or world.model.is_pinned(desk.seat, lost), "It took a rule"
            if lost.id[:8] not in told[desk]:
                world.fail(f"{desk.seat} was not told that sync took {lost}", told[desk])
    feeds = world.published(world.feeds)
    syncing.converge(world.model, {desk.seat.log for desk in desks}, markers_in(feeds))
    allowed = [text for text in world.model.texts if syncing.may_be_in_a_feed(world.model, text)]
    leaked = markers_in(feeds) - {text.marker for text in allowed}
    for text in world.model.texts:
        if text.marker in leaked:
            world.fail(f"A feed holds {text}")
    _check_the_laptop(world)


def _check_the_laptop(world):
    """It answers as Ann's first machine does, though only what may travel was published."""
    for desk in world.laptop:
        readers.compare_with_the_model(world, desk)
    published = markers_in(world.published(world.own_feeds))
    allowed = syncing.markers_for_own_machines(world.model, world.laptop[0].seat)
    for text in world.model.texts:
        if text.marker in published - allowed:
            world.fail(f"Ann's own feed holds {text}")
