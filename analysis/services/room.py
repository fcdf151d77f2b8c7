"""Keeping the footage from each camera's source within its size."""

from bisect import bisect_left
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import accumulate, chain

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from analysis import storage
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Incident, Segment, Verdict
from analysis.selectors import room
from analysis.services.clips import delete_clip
from analysis.storage.room import spare_bytes
from ml.events.incidents import URGENT

AROUND = timedelta(minutes=5)  # kept on each side of an incident
TIME_TO_LOOK = timedelta(days=1)  # at an urgent incident, over the limit if the disk allows
MEASURED_AT_ONCE = 500

CONFIRMED = Q(verdict=Verdict.CONFIRMED)
URGENT_AND_WAITING = Q(verdict="", kind__in=URGENT)


def make_room() -> None:
    _measure()
    held = room.used()
    for camera, limit in room.limits(held).items():
        excess = held.get(camera, 0) - limit
        if excess > 0:
            with suppress(Gone):
                _remove(camera, excess)


def _measure() -> None:
    """A clip's playback copy and features can be as large as its original."""
    finished = room.source_clips().filter(stored_size=None).exclude(status__in=Clip.UNFINISHED)
    for clip in finished.exclude(playback=Clip.Playback.PENDING)[:MEASURED_AT_ONCE]:
        size = 0
        for key in clip.stored_keys:
            with suppress(FileNotFoundError):
                size += storage.store().size(key)
        Clip.objects.filter(pk=clip.pk).update(stored_size=size)


def _remove(camera: int, excess: int) -> None:
    """Ordinary footage goes first; then false alarms, which quiet their like; and last, what is urgent and unseen."""
    decided = Segment.objects.filter(clip=OuterRef("pk")).exclude(verdict="")
    own = room.source_clips().filter(camera=camera)
    judged = own.exclude(status__in=Clip.UNFINISHED).exclude(Exists(decided.filter(CONFIRMED)))
    excess = _remove_oldest(camera, judged.exclude(Exists(decided)), CONFIRMED | URGENT_AND_WAITING, excess)
    # What is not judged yet can go once it is.
    excess -= own.filter(status__in=Clip.UNFINISHED).aggregate(size=Sum(room.BYTES, default=0))["size"]
    excess = _remove_oldest(camera, judged, CONFIRMED | URGENT_AND_WAITING, excess)
    if excess < spare_bytes():
        judged = judged.filter(created_at__lt=timezone.now() - TIME_TO_LOOK)
    _remove_oldest(camera, judged, CONFIRMED, excess)


def _remove_oldest(camera: int, clips: QuerySet[Clip], which: Q, excess: int) -> int:
    """Of those that are not near `which` incidents. Returns the excess that is left."""
    if excess > 0:
        kept = Surroundings(camera, which)
        oldest_first = clips.order_by(Coalesce("recorded_at", "created_at"), "pk")
        for pk, start, seconds, size in oldest_first.values_list("pk", "recorded_at", "duration", room.BYTES):
            if kept.hold(pk, start, seconds):
                continue
            with transaction.atomic():
                lock_camera(camera)
                # A verdict may have come since. A clip that has gone was removed by another worker doing the same.
                clip = clips.filter(pk=pk).first()
                if clip and not Surroundings(camera, which).hold(pk, clip.recorded_at, clip.duration):
                    delete_clip(clip=clip, user=None)
                elif Clip.objects.filter(pk=pk).exists():
                    continue
            excess -= size
            if excess <= 0:
                break
    return excess


class Surroundings:
    """Some of a camera's incidents, with the time around them. With no time known, that is the next clip each way."""

    def __init__(self, camera: int, which: Q) -> None:
        incidents = Incident.objects.filter(which, camera=camera)
        dated = incidents.order_by("started_at").values_list("started_at", "ended_at")
        spans = [(start - AROUND, end + AROUND) for start, end in dated if start and end]
        self._starts = [start for start, _ in spans]
        self._ends = list(accumulate((end for _, end in spans), max))
        ids = Clip.objects.filter(camera=camera).values("pk")
        undated = Segment.objects.filter(incident__in=incidents.filter(started_at=None)).values_list(
            "clip",
            Subquery(ids.filter(pk__lt=OuterRef("clip")).order_by("-pk")[:1]),
            Subquery(ids.filter(pk__gt=OuterRef("clip")).order_by("pk")[:1]),
        )
        self._clips = set(chain.from_iterable(undated))

    def hold(self, clip: int, start: datetime | None, seconds: float | None) -> bool:
        if clip in self._clips or start is None:
            return clip in self._clips
        begun = bisect_left(self._starts, start + timedelta(seconds=seconds or 0))
        return begun > 0 and self._ends[begun - 1] > start
