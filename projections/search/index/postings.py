"""What the committed parts of the index and its in-memory tail have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]


class Postings(NamedTuple):
    """The items that hold a term, in rising order, and how often each does."""

    ns: Numbers
    counts: Scores


NONE = Postings(np.zeros(0, np.int32), np.zeros(0, np.float32))


def join(pieces: list[Postings]) -> Postings:
    """The postings of several pieces, one after the other."""
    pieces = [piece for piece in pieces if len(piece.ns)]
    if len(pieces) < 2:
        return pieces[0] if pieces else NONE
    return Postings(
        np.concatenate([piece.ns for piece in pieces]),
        np.concatenate([piece.counts for piece in pieces]),
    )
