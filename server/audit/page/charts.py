"""The timeline's geometry. Places and heights run from 0 to 1."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from projections.audit.activity import Activity, TurningPoint, seconds

_MOST_BARS = 64
_MOST_MARKS = 100
_DAY = 86400
_WIDTHS = {
    "tenth of a second": 0.1, "second": 1, "5 seconds": 5, "15 seconds": 15, "minute": 60,
    "5 minutes": 300, "15 minutes": 900, "hour": 3600, "3 hours": 10800, "6 hours": 21600,
    "12 hours": 43200, "day": _DAY, "3 days": 3 * _DAY, "week": 7 * _DAY, "30 days": 30 * _DAY,
    "year": 365 * _DAY, "2 centuries": 73000 * _DAY,
}  # fmt: skip


@dataclass
class Bar:
    start: str
    done: int = 0
    refused: int = 0


@dataclass(frozen=True)
class Timeline:
    unit: str
    bars: list[Bar]
    peak: int
    marks: list[tuple[float, TurningPoint]]


def _label(moment: float, width: float) -> str:
    try:
        time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=moment)
    except OverflowError:
        return ""
    return time.isoformat(" ")[: 10 if width >= _DAY else 16 if width >= 60 else 19]


def timeline(activity: Activity) -> Timeline | None:
    if not activity.calls:
        return None
    first, last = min(activity.calls)[0], max(activity.calls)[0]
    unit, width = next(each for each in _WIDTHS.items() if last - first < each[1] * _MOST_BARS)
    start = first // width
    count = int(last // width - start) + 1
    bars = [Bar(_label((start + index) * width, width)) for index in range(count)]
    for (time, done), calls in activity.calls.items():
        bar = bars[int(time // width - start)]
        bar.done += calls if done else 0
        bar.refused += 0 if done else calls
    marks = [
        ((round(moment, 1) // width - start + 0.5) / count, turn)
        for turn in activity.turns[-_MOST_MARKS:]
        if (moment := seconds(turn.ts)) is not None
    ]
    return Timeline(unit, bars, max(bar.done + bar.refused for bar in bars), marks)
