"""Which destinations want an alert: by their events, cameras, kinds and hours."""

from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from analysis.models import Camera, Destination


@transaction.atomic(savepoint=False)
def subscribed(camera: Camera, event: str) -> list[Destination]:
    """Whatever the hour. All are locked, in id order, so none is deleted before the commit."""
    chosen = Exists(Destination.cameras.through.objects.filter(destination=OuterRef("pk"), camera=camera))
    enabled = Destination.objects.filter(enabled=True).select_for_update(no_key=True).order_by("pk")
    return [
        each
        for each in enabled.annotate(is_chosen=chosen)
        if event in each.events and (each.all_cameras or each.is_chosen)
    ]


def listening(camera: Camera, event: str, *, kind: str = "", at: datetime | None = None) -> list[Destination]:
    """Those that want this event. One about an incident gives its `kind`, and the time `at` which it happened."""
    at = at or timezone.now()
    return [
        each
        for each in subscribed(camera, event)
        if (not kind or each.kinds is None or kind in each.kinds) and is_on_duty(each, camera, at)
    ]


def is_on_duty(destination: Destination, camera: Camera, at: datetime) -> bool:
    start, end, time = destination.hours_from, destination.hours_until, at.astimezone(camera.zone).time()
    if start is None or end is None:
        return True
    return start <= time < end if start < end else not end <= time < start


def next_on_duty(destination: Destination, camera: Camera, at: datetime) -> datetime:
    if destination.hours_from is None or is_on_duty(destination, camera, at):
        return at
    days = (at.astimezone(camera.zone).date() + timedelta(days=ahead) for ahead in range(3))
    starts = (datetime.combine(day, destination.hours_from, camera.zone).astimezone(UTC) for day in days)
    return next(start for start in starts if start > at)
