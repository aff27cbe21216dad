"""Stated confidence against outcomes."""

from collections.abc import Iterator, Mapping

import msgspec

from projections.state import State
from projections.systems.cycle import Ticket

_BANDS = 5
_UNSTATED = 0.5
"""What a thought gets when it states none. The log cannot tell that from a stated 0.5."""


class Forecast(msgspec.Struct, frozen=True, gc=False):
    """The last confidence stated under a ticket that has ended."""

    ticket: Ticket
    seq: int
    confidence: float

    @property
    def held(self) -> bool:
        """A success that was later reverted did not hold."""
        return self.ticket.outcome == "success" and not self.ticket.reverted


class Band(msgspec.Struct, frozen=True):
    low: float
    high: float
    tickets: int
    confidence: float
    succeeded: float


class Calibration(msgspec.Struct, frozen=True):
    tickets: int
    brier: float | None
    """The mean squared error: 0 is perfect, and always saying 0.5 scores 0.25."""
    bands: list[Band]


def forecasts(state: State, tickets: Mapping[str, Ticket]) -> Iterator[Forecast]:
    sql = """SELECT ticket, max(seq), confidence FROM nodes CROSS JOIN items USING (n)
             WHERE ticket IS NOT NULL AND confidence != ? AND confidence BETWEEN 0 AND 1
             GROUP BY ticket ORDER BY 2"""
    for id_, seq, confidence in state.run(sql, _UNSTATED):
        if id_ in tickets and tickets[id_].outcome in ("success", "failure"):
            yield Forecast(tickets[id_], seq, confidence)


def calibration(made: list[Forecast]) -> Calibration:
    grouped: dict[int, list[Forecast]] = {}
    for each in made:
        grouped.setdefault(min(int(each.confidence * _BANDS), _BANDS - 1), []).append(each)
    bands = [
        Band(
            low=band / _BANDS,
            high=(band + 1) / _BANDS,
            tickets=len(group),
            confidence=_mean([each.confidence for each in group]),
            succeeded=_mean([each.held for each in group]),
        )
        for band, group in sorted(grouped.items())
    ]
    errors = [(each.confidence - each.held) ** 2 for each in made]
    return Calibration(len(made), _mean(errors) if made else None, bands)


def _mean(values: list[float]) -> float:
    return round(sum(values) / len(values), 3)
