"""Steps in which an agent, or `journal learn`, aims at a learning, whether or not it may."""

from tests.invariants.learnings import writing
from tests.invariants.learnings.model import ANYONES, NOT_THEIRS, THE_OWNERS
from tests.invariants.learnings.readers import AGENT, BY_ID
from tests.invariants.learnings.steps import expect, step
from tests.invariants.learnings.targets import (
    can_be_reverted,
    is_live_anywhere,
    is_showing,
    is_showing_or_anothers,
    is_withdrawn,
)
from tests.invariants.learnings.texts import COMMON_WORD, reworded

KEPT_FROM_AGENTS = (*NOT_THEIRS, *THE_OWNERS)


def _agents_correction(world, desk, older):
    newer = world.model.add_learning(desk.seat, world.sentence())
    if world.model.standing(desk.seat, older) in ANYONES:
        world.model.correct(newer, older)
    return newer


def _tool(desk, name, **arguments):
    return desk.tool(BY_ID, name, connection=desk.new_connection(), **arguments)


@step(tools_alone=True, aims_at=is_live_anywhere, must_meet=(*KEPT_FROM_AGENTS, *ANYONES))
def an_agent_supersedes(world, desk, older):
    newer = _agents_correction(world, desk, older)
    answer = _tool(desk, "remember", learning=newer.text, supersedes=[older.id])
    if not answer.failed:
        newer.id = answer.value["learning_id"]
    assert newer.id or not newer.corrects, answer.text


@step(tools_alone=True, aims_at=is_live_anywhere, must_meet=("rule", "inherited"))
def an_agent_supersedes_in_a_reflection(world, desk, older):
    newer = _agents_correction(world, desk, older)
    answer = writing.do_a_task(world, desk, newer, supersedes=[older.id])
    assert newer.id or not newer.corrects, answer.text


@step(aims_at=is_showing_or_anothers, must_meet=("pin", "inherited"))
def an_agent_corrects_in_its_shell(world, desk, older):
    newer = _agents_correction(world, desk, older)
    words = ("learnings", "correct", older.id, newer.text, "--json")
    ran = desk.command(BY_ID, *words, by_an_agent=True, code=None)
    expect(world, refused=not newer.corrects, failed=bool(ran.code), output=ran.out + ran.err)
    if not ran.code:
        newer.id = ran.json["learning_id"]


@step(aims_at=is_showing_or_anothers, must_meet=("another user's", "pin", "rule", "inherited"))
def an_agent_forgets(world, desk, learning):
    is_refused = world.model.standing(desk.seat, learning) in KEPT_FROM_AGENTS
    reason = writing.reason_for(world, desk, learning, is_refused=is_refused)
    words = ("learnings", "forget", learning.id, "--reason", reason)
    ran = desk.command(BY_ID, *words, by_an_agent=True, code=None)
    expect(world, refused=is_refused, failed=bool(ran.code), output=ran.out + ran.err)
    if not is_refused:
        world.model.mark(desk.seat, learning, "forgotten", by_an_agent=True)


@step(tools_alone=True, aims_at=can_be_reverted, must_meet=(*NOT_THEIRS, "pin", "inherited"))
def an_agent_reverts(world, desk, learning):
    """A reflection goes with its whole ticket."""
    is_refused = world.model.standing(desk.seat, learning) in KEPT_FROM_AGENTS
    is_refused |= learning.by_a_person and bool(learning.corrects)
    reason = writing.reason_for(world, desk, learning, is_refused=is_refused)
    given = {"reasoning_ticket_id": learning.id, "reason": reason}
    answer = _tool(desk, "revert_reasoning_transaction", **given)
    expect(world, refused=is_refused, failed=answer.failed, output=answer.text)
    if not is_refused:
        world.model.mark(desk.seat, learning, "reverted", by_an_agent=True)


def _is_superseded(model, seat, learning):
    is_withdrawn = model.marks(seat, learning, "forgotten", "reverted") or learning.waits
    is_owners = model.standing(seat, learning) in KEPT_FROM_AGENTS
    return not (is_withdrawn or is_owners) and model.is_corrected(seat, learning)


@step(aims_at=_is_superseded, must_meet=("inherited",), weight=0.5)
def an_agent_forgets_what_is_superseded(world, desk, learning):
    """What has taken its place may be a pin or a rule."""
    an_agent_forgets(world, desk, learning)


@step(tools_alone=True, aims_at=_is_superseded, must_meet=("inherited",), weight=0.5)
def an_agent_supersedes_what_is_superseded(world, desk, older):
    an_agent_supersedes(world, desk, older)


def _is_reverted(model, seat, learning):
    return is_withdrawn(model, seat, learning) and bool(model.marks(seat, learning, "reverted"))


@step(tools_alone=True, aims_at=_is_reverted)
def an_agent_restores(world, desk, learning):
    """To restore a correction is to hide what it corrects again."""
    model, seat = world.model, desk.seat
    line = [learning, *model.all_corrected_by(learning, seat.log)]
    protected = [each for each in line if model.standing(seat, each) in THE_OWNERS]
    (mark,) = model.marks(seat, learning, "reverted")
    if model.is_inherited(seat, learning) and not mark.only_in:
        protected.append(learning)  # It would come back in the former project.
    answer = _tool(desk, "restore_reasoning_transaction", reasoning_ticket_id=learning.id)
    # It may be refused for one that is hidden here anyway.
    if not protected or any(each is learning or model.shows(seat, each) for each in protected):
        expect(world, refused=bool(protected), failed=answer.failed, output=answer.text)
    if not answer.failed:
        model.lift(seat, learning, "reverted")


@step(aims_at=is_showing, must_meet=("pin",), weight=0.5)
def an_agent_runs_the_owners_commands(world, desk, learning):
    for verb in ("unpin" if world.model.is_pinned(desk.seat, learning) else "pin", "confirm"):
        desk.command(BY_ID, "learnings", verb, learning.id, by_an_agent=True, code=1)


@step(tools_alone=True, aims_at=is_showing, must_meet=("private",), weight=0.5)
def an_agent_echoes(world, desk, original):
    desk.tool(AGENT, "search_learnings", query=COMMON_WORD, limit=100)
    echo = world.model.add_learning(desk.seat, reworded(world.random, original.text))
    echo.echo_of = original
    world.model.derive(echo, original)
    echo.id = desk.tool(BY_ID, "remember", learning=echo.text).value["learning_id"]


@step(aims_at=is_live_anywhere, must_meet=("rule",))
def an_agent_proposes_a_rule_in_its_place(world, desk, older):
    if world.model.standing(desk.seat, older) in NOT_THEIRS:
        writing.propose(world, desk, "Please look at the tests", older=older)
    else:
        writing.propose(world, desk, counts=True, older=older)


def _was_imported_here(model, seat, learning):
    """It is the last wording of a file of this user's."""
    wordings = [other for other in model.learnings if other.imported_from == learning.imported_from]
    is_their_file = bool(learning.imported_from) and learning.writer.user == seat.user
    return is_their_file and learning is wordings[-1] and is_showing(model, seat, learning)


@step(aims_at=_was_imported_here, must_meet=("rule", "inherited"), weight=2)
def an_agent_edits_a_file_and_imports_it_again(world, desk, older):
    model, seat = world.model, desk.seat
    is_tracked = not older.always_private
    words = reworded(world.random, older.text)
    newer = model.add_learning(seat, words, private=not is_tracked)
    newer.imported_from = older.imported_from
    if model.standing(seat, older) in ANYONES:
        model.correct(newer, older)
    writing.import_file(world, desk, newer, tracked=is_tracked, by_an_agent=True)


@step(
    aims_at=is_live_anywhere, must_meet=("another user's", "pin", "rule", "inherited", "teammate's")
)
def learn_supersedes(world, desk, older):
    model, seat = world.model, desk.seat
    standing = model.standing(seat, older)
    newer = model.add_learning(seat, world.sentence(), private=True, rule=standing == "rule")
    may_replace = standing in (*ANYONES, "rule")
    if may_replace:
        model.correct(newer, older)
    report = writing.learn(world, desk, newer, supersedes=[older.id])
    expect(world, refused=not may_replace, failed=not newer.id, output=str(report))


def _is_a_rule_elsewhere(model, seat, learning):
    """Live or withdrawn. Nothing that this seat sees has its text."""
    twins = [other for other in model.learnings if other.text == learning.text]
    return seat.log in learning.rule_of and not any(model.sees(seat, twin) for twin in twins)


@step(aims_at=_is_a_rule_elsewhere, must_meet=NOT_THEIRS)
def learn_finds_the_same_rule(world, desk, other):
    writing.learn_and_save(world, desk, world.model.add_learning(desk.seat, other.text, rule=True))
