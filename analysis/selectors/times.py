"""Finding footage by the time on its camera's clock."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.db.models import Q
from django.urls import reverse

from analysis.models import Camera
from ml.video.dating import UNSETTLED
from ml.video.names import read_name
from ml.video.wall_clock import spans_before


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"Factory", "localtime"})


def recorded(moment: datetime, cameras: Iterable[Camera], *, before: bool, column: str = "recorded_at") -> Q:
    """Clips or segments from this moment on, or before it. With no offset, it is read on each camera's own clock."""
    earlier, later = f"{column}__lt", f"{column}__gte"
    if moment.tzinfo:
        return Q((earlier if before else later, moment))
    by_zone = defaultdict(list)
    for camera in cameras:
        by_zone[camera.zone].append(camera.pk)
    chosen = Q(pk__in=[])
    for zone, ids in by_zone.items():
        (_, first), *again = spans_before(moment, zone)
        when = Q((earlier if before else later, first))
        for start, end in again:
            second_time = Q((later, start), (earlier, end))
            when = when | second_time if before else when & ~second_time
        chosen |= when & Q(camera__in=ids) if len(by_zone) > 1 else when
    return chosen


def moment_url(camera_id: int, moment: datetime) -> str:
    """The path of the camera's timeline, at this moment."""
    return f"{reverse('camera', args=[camera_id])}?at={moment.astimezone(UTC).isoformat().replace('+00:00', 'Z')}"


def open_question(camera: Camera) -> dict[str, Any] | None:
    """If some clips' dates are ambiguous: how many, and what one of them could mean."""
    unsettled = camera.clips.filter(date_order=UNSETTLED)
    clip = unsettled.only("camera", "path", "created_at").first()
    if clip is None:
        return None
    today, parts = clip.created_at.date(), clip.path.split("/")
    # The folders above the one with the date may be the server's own.
    tails = ("/".join(parts[-count:]) for count in range(1, len(parts)))
    path = next((tail for tail in tails if read_name(tail, today)), clip.path)
    return {"count": unsettled.count(), "clip": clip, "path": path, "readings": read_name(clip.path, today)}
