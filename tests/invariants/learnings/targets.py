"""Which learnings a step can aim at. Each function takes the model, a seat and a learning."""


def is_showing(model, seat, learning):
    return model.shows(seat, learning) and not learning.waits


def is_live_anywhere(model, seat, learning):
    """It shows here, or is not this seat's to see and shows where it was written."""
    if model.sees(seat, learning):
        return is_showing(model, seat, learning)
    return is_showing(model, learning.writer._replace(log=seat.log), learning)


def is_showing_or_anothers(model, seat, learning):
    """For a command, which changes another project's learning as if it were run there."""
    is_in_reach = model.standing(seat, learning) != "another project's"
    return is_in_reach and is_live_anywhere(model, seat, learning)


def can_be_reverted(model, seat, learning):
    """What an heir sees once it has reverted an inherited correction is left open.

    To whoever cannot see a spared pin, its id names a ticket that is reverted already.
    """
    is_open = model.is_inherited(seat, learning) and learning.corrects
    changes_nothing = learning.spared and not model.sees(seat, learning)
    return is_live_anywhere(model, seat, learning) and not (is_open or changes_nothing)


def is_withdrawn(model, seat, learning):
    marks = model.marks(seat, learning, "forgotten", "reverted")
    return model.sees(seat, learning) and len(marks) == 1
