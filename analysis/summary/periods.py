"""The period of a summary, as people name it or type it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone

from analysis.errors import Refused
from analysis.models import Camera
from ml.video.wall_clock import instants

NAMES = {"day": "Last 24 hours", "night": "Last night", "weekend": "The weekend", "week": "Last 7 days"}
LONGEST = timedelta(days=366)
EVENING, MORNING = time(18), time(8)
FRIDAY = 4


@dataclass(frozen=True)
class Period:
    after: datetime  # in UTC, as is `before`
    before: datetime
    zone: ZoneInfo

    def __post_init__(self) -> None:
        if self.before <= self.after:
            raise Refused("The period must end after it begins.")
        if self.before - self.after > LONGEST:
            raise Refused(f"A summary covers at most {LONGEST.days} days.")


def zone_of(cameras: Sequence[Camera]) -> ZoneInfo:
    """The cameras' if they share one, or else the site's."""
    zones = {camera.time_zone for camera in cameras}
    return ZoneInfo(zones.pop() if len(zones) == 1 else settings.TIME_ZONE)


def chosen(
    zone: ZoneInfo, period: str = "day", after: datetime | None = None, before: datetime | None = None
) -> Period:
    """Times go before a name. With one of them, the period lasts until now, or for the day before."""
    if not (after or before):
        return _named(period, zone)
    end = instants(before, zone)[-1] if before else _now()
    return Period(instants(after, zone)[0] if after else end - timedelta(days=1), end, zone)


def at(day: date, clock: time, zone: ZoneInfo) -> datetime:
    """The first time that the zone's clocks showed this, or would have."""
    return instants(datetime.combine(day, clock), zone)[0]


def _named(name: str, zone: ZoneInfo) -> Period:
    now = _now()
    if name in ("day", "week"):
        return Period(now - timedelta(days=1 if name == "day" else 7), now, zone)
    local = now.astimezone(zone)
    if name == "night":  # tonight is not last night until midnight has passed
        first, days = local.date() - timedelta(days=1), 1
    else:  # nor has the weekend begun before Saturday
        first, days = local.date() - timedelta(days=(local.weekday() - FRIDAY) % 7 or 7), 3
    return Period(at(first, EVENING, zone), at(first + timedelta(days=days), MORNING, zone), zone)


def _now() -> datetime:
    return timezone.now().astimezone(UTC).replace(microsecond=0)
