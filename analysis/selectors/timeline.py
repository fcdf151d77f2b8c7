"""A camera's timeline at a chosen level of detail, and the ways along it. Moments are seconds since 1970."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

import numpy as np
from django.db.models import Case, Q, QuerySet, Value, When

from analysis.models import Camera, Clip, Incident, Verdict
from analysis.models.segment import gravity
from analysis.selectors.coverage import Epoch, clip_end, clips_between, coverage, moment_of
from ml.formats.activity import Activity

# Where incidents share a bucket, the one that stands first here is shown, unless an urgent one is not dismissed.
STANDINGS = ("waiting", Verdict.CONFIRMED.value, Verdict.FALSE_ALARM.value, "quieted")
CLIPS_BEHIND, CLIPS_AHEAD, MOST_CLIPS = 3, 12, 200
STILL_SECONDS = 3  # a shorter pause does not end a movement
LONGEST_MOVEMENT = 300  # seconds; one that goes on is skipped through in such steps
TICK = timedelta(milliseconds=1)
EARLIEST, LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
OPEN = Q(quieted_by=None) & ~Q(verdict=Verdict.FALSE_ALARM)


def extent(camera: Camera) -> dict[str, Any]:
    """When the camera's dated footage begins and ends, and how many clips have no place on its clock."""
    starts = camera.clips.exclude(recorded_at=None).values_list("recorded_at", flat=True)
    first, newest = starts.order_by("recorded_at").first(), starts.order_by("recorded_at").last()
    ends = clips_between(camera, newest, newest + TICK).values_list(clip_end(), flat=True) if newest else []
    return {
        "first": camera.local(first),
        "newest": camera.local(newest),
        "last": camera.local(moment_of(max(ends))) if ends else None,
        "undated": camera.clips.filter(recorded_at=None).count(),
    }


def timeline(camera: Camera, after: datetime, before: datetime, buckets: int) -> dict[str, Any]:
    edges = np.linspace(after.timestamp(), before.timestamp(), buckets + 1)
    found = coverage(camera, after, before)
    return {
        "after": camera.local(after),
        "before": camera.local(before),
        "seconds": {state: seconds.round(4).tolist() for state, seconds in found.seconds(edges).items()},
        "movement": found.movement(edges).round(4).tolist(),
        "incidents": _marks(camera, after, before, edges[1] - edges[0]),
    }


def _marks(camera: Camera, after: datetime, before: datetime, step: float) -> list[dict[str, Any]]:
    """The incidents, of which those that begin in one bucket and are shorter than it are one mark."""
    standing = Case(
        When(~Q(verdict=""), then="verdict"), When(quieted_by=None, then=Value("waiting")), default=Value("quieted")
    )
    columns = ("pk", Epoch("started_at"), Epoch("ended_at"), standing, "kind", "label", "peak")
    rows = Incident.objects.filter(camera=camera, ended_at__gte=after, started_at__lt=before).values_list(*columns)
    together: dict[Any, list[Any]] = {}
    for row in rows:
        together.setdefault(((row[1] - after.timestamp()) // step, row[0] * (row[2] - row[1] > step)), []).append(row)
    marks = []
    for _, alike in sorted(together.items()):
        pk, start, end, standing, kind, label, _ = min(alike, key=_rank)
        when = {"started_at": camera.local(moment_of(start)), "ended_at": camera.local(moment_of(end))}
        marks.append(
            {"id": pk, **when, "standing": standing, "kind": kind, "label": label or None, "count": len(alike)}
        )
    return marks


def _rank(row: Any) -> tuple[int, int, float]:
    *_, standing, kind, _, peak = row
    place = STANDINGS.index(standing)
    return -gravity(kind) * (place < 2), place, -peak


def playlist(camera: Camera, at: datetime) -> dict[str, Any]:
    """Every clip that shows some of a period around this moment. The period is open where the footage ends."""
    starts = camera.clips.values_list("recorded_at", flat=True).distinct()
    earlier = starts.filter(recorded_at__lte=at).order_by("-recorded_at")[CLIPS_BEHIND : CLIPS_BEHIND + 1]
    later = starts.filter(recorded_at__gt=at).order_by("recorded_at")[CLIPS_AHEAD : CLIPS_AHEAD + 1]
    after, before = next(iter(earlier), None), next(iter(later), None)
    clips = clips_between(camera, after or EARLIEST, before or LATEST)
    clips = clips.defer("activity").prefetch_related("former_view").order_by("recorded_at", "pk")
    return {"after": camera.local(after), "before": camera.local(before), "results": list(clips[:MOST_CLIPS])}


def next_incident(camera: Camera, at: datetime, *, back: bool) -> Incident | None:
    """The nearest that begins after this moment, or before it, and is neither dismissed nor quieted."""
    side = Q(started_at__lt=at - TICK) if back else Q(started_at__gt=at + TICK)
    return camera.incidents.filter(OPEN, side).order_by("-started_at" if back else "started_at").first()


def next_movement(camera: Camera, at: datetime) -> datetime | None:
    """When something next begins to move, in whichever clip."""
    now = at.timestamp()
    still_since = -np.inf
    for start, end in _movements(clips_between(camera, at - timedelta(seconds=STILL_SECONDS), LATEST), "recorded_at"):
        if start > now + TICK.total_seconds() and start - still_since >= STILL_SECONDS:
            return moment_of(start)
        if (still_since := max(still_since, end)) > now + LONGEST_MOVEMENT:
            return moment_of(now + LONGEST_MOVEMENT)
    return None


def last_movement(camera: Camera, at: datetime) -> datetime | None:
    """When something last began to move."""
    now = at.timestamp()
    began = None
    for start, end in _movements(camera.clips.filter(recorded_at__lt=at), "-recorded_at"):
        if start >= now - TICK.total_seconds():
            continue
        if began is None:
            began, limit = start, min(end, now) - LONGEST_MOVEMENT
        elif began - end >= STILL_SECONDS:
            break
        if (began := min(began, start)) < limit:
            return moment_of(limit)
    return None if began is None else moment_of(began)


def _movements(clips: QuerySet[Clip], order: str) -> Iterator[list[float]]:
    """The start and end of each run of movement. Clips are fetched a few at a time, since the first will often do."""
    moving = clips.filter(movement__gt=0).order_by(order).values_list(Epoch("recorded_at"), "activity")
    for first in count(0, CLIPS_AHEAD):
        if not (rows := moving[first : first + CLIPS_AHEAD]):
            return
        for start, stored in rows:
            activity = Activity.decode(bytes(stored))
            yield from (start + activity.spans(activity.counts > 0))[:: -1 if order[0] == "-" else 1].tolist()
