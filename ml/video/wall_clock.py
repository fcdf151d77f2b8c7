"""Times as a clock on the wall shows them. Where summer time ends an hour comes twice, and where it begins, never."""

from bisect import bisect_left
from datetime import UTC, datetime, tzinfo


def instants(shown: datetime, zone: tzinfo) -> list[datetime]:
    """When the zone's clocks showed this, in UTC: once or twice. A time that has a zone keeps its own.

    A time that was skipped is read as by a clock that has not been put forward yet.
    """
    if shown.tzinfo:
        return [shown.astimezone(UTC)]
    first, second = _readings(shown, zone)
    return [first, second] if first < second else [first]


def was_skipped(shown: datetime, zone: tzinfo) -> bool:
    first, second = _readings(shown, zone)
    return shown.tzinfo is None and first > second


def spans_before(shown: datetime, zone: tzinfo) -> list[tuple[datetime | None, datetime]]:
    """The stretches, each without its end, in which the zone's clocks showed less than this."""
    if shown.tzinfo:
        return [(None, shown)]
    first, second = _readings(shown, zone)
    if first == second:
        return [(None, first)]
    seconds = range(int(min(first, second).timestamp()), int(max(first, second).timestamp()) + 1)
    offset = datetime.fromtimestamp(seconds[0], zone).utcoffset()
    index = bisect_left(seconds, True, key=lambda at: datetime.fromtimestamp(at, zone).utcoffset() != offset)
    change = datetime.fromtimestamp(seconds[index], UTC)
    return [(None, first), (change, second)] if first < second else [(None, change)]


def in_words(moment: datetime, zone: tzinfo) -> str:
    """2026-10-25 02:30:00 CEST"""
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def _readings(shown: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    return shown.replace(tzinfo=zone, fold=0).astimezone(UTC), shown.replace(tzinfo=zone, fold=1).astimezone(UTC)
