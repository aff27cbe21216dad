"""What the model holds once every machine has synced the shop, and taken in the others' feeds."""

from tests.invariants.learnings.texts import SHOP, Learning, Mark, Seat


def converge(model, logs, published=()):
    """`published` has the markers that the feeds hold, once that is known."""
    # What one machine takes in can bring back a learning there, which then leaves in its turn.
    for _ in logs:
        rules = _unpinned_rules(model)
        for learning in model.learnings:
            _publish(model, learning, logs, published, rules)
        for learning in model.learnings:
            if learning.has_left:
                _merge_marks(model, learning, logs, rules)
    for text in model.texts:
        if may_be_in_a_feed(model, text):
            text.logs |= logs


def may_be_in_a_feed(model, text):
    if isinstance(text, Learning):
        return text.has_left
    if text.always_private or not text.travels_with:
        return False
    carriers = [text.travels_with]
    if text.kind == "task":  # A correction keeps it.
        carriers = [each for each in model.learnings if text.travels_with in model.sources(each)]
    return any(learning.has_left for learning in carriers)


def markers_for_own_machines(model, seat):
    """Those of what the feed of `sync add --mine` may hold: no quote, and nothing that waits."""
    learnings = [
        learning
        for learning in model.learnings
        if seat.log in learning.logs and not learning.waits
        if learning.private_to.get(seat.log, seat.user) == seat.user
    ]
    along = [
        text for text in model.texts if text.kind in ("task", "reason") and seat.log in text.logs
    ]
    return {text.marker for text in (*learnings, *along)}


def _unpinned_rules(model):
    """Pairs of a log and a rule of its owner's, which no teammate's change can hide there."""
    return {
        (log, learning)
        for learning in model.learnings
        for log in learning.rule_of
        if not model.is_pinned(Seat(log, SHOP, log), learning)
    }


def _publish(model, learning, logs, published, rules):
    home = learning.writer._replace(project=SHOP)
    if learning.project != SHOP or learning.has_left or home.log in learning.private_to:
        return
    corrected = [older for older in model.all_corrected_by(learning, home.log) if older.has_left]
    # Whether it shows for a moment, before a revert is undone, depends on who syncs first.
    marks = [mark for newer in model.corrections(home, learning) for mark in newer.marks]
    came_back = learning.marker in published and any(mark.kind == "reverted" for mark in marks)
    if came_back or model.shows(home, learning):
        learning.has_left = True
        learning.arrived = dict.fromkeys(logs - learning.logs, len(model.texts))
        learning.spares = {(log, rule) for log, rule in rules if log not in learning.logs}
        learning.logs |= logs
        # A feed names all that it corrects, since what lies between may never leave.
        for older in [older for older in corrected if older not in learning.corrects]:
            learning.corrects.append(older)
            older.corrected_by.append(learning)
        return
    forgotten = model.marks(home, learning, "forgotten")
    is_gone_anyway = model.marks(home, learning, "reverted") or model.is_corrected(home, learning)
    if forgotten and not is_gone_anyway:
        # It stays, so the feed says that what it had corrected is forgotten.
        for older in corrected:
            if not model.marks(home, older, "forgotten"):
                older.marks.append(Mark("forgotten", {home.log}, forgotten[0].by_an_agent))


def _merge_marks(model, learning, logs, rules):
    marks = [mark for mark in learning.marks if not mark.only_in]
    for mark in marks:
        if mark.with_its_ticket and learning.writer.log not in mark.lifted_in:
            mark.lifted_in.clear()  # A teammate cannot restore the ticket.
        elif mark.lifted_in:
            mark.lifted_in |= logs
    is_pinned = any(mark.kind == "pinned" and not mark.lifted_in for mark in marks)
    learning.guarded |= is_pinned
    for mark in marks:
        mark.logs |= {log for log in logs if is_pinned or (log, learning) not in rules}
        if is_pinned and mark.by_an_agent and not mark.lifted_in:
            mark.lifted_in |= logs
            learning.spared |= mark.with_its_ticket
