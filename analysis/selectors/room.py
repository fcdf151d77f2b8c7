"""How much of its source's footage each camera may keep, how much it has, and how many days that is."""

import shutil
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from analysis.models import Camera, Clip
from analysis.storage.room import spare_bytes
from ml.video.limits import GIGABYTE

USUAL_SHARE = 0.5  # of the disk, for the cameras that have no limit of their own
LARGEST_SHARE = 0.9  # of the room that everything else leaves, for all cameras
BUCKET_BYTES = 100 * GIGABYTE  # for each camera, since a bucket has no size
CLIPS_MEASURED = 2000  # the newest, for the size of a day
SHORTEST_MEASURED = timedelta(seconds=30)

BYTES = Coalesce("stored_size", "size")


@dataclass(frozen=True)
class Room:
    limit: int
    used: int
    bytes_a_day: float | None

    @property
    def days(self) -> float | None:
        return self.limit / self.bytes_a_day if self.bytes_a_day else None


def source_clips() -> QuerySet[Clip]:
    """Those that count against a limit. One that was made normal footage is kept, like an upload."""
    return Clip.objects.filter(origin__in=[Clip.Origin.STREAM, Clip.Origin.FOLDER], purpose=Clip.Purpose.REVIEW)


def used() -> dict[int, int]:
    return dict(source_clips().values_list("camera").annotate(used=Sum(BYTES)))


def limits(held: dict[int, int] | None = None) -> dict[int, int]:
    """Bytes, for each camera that has a source or its clips. They shrink when something else fills the disk."""
    held = used() if held is None else held
    cameras = Camera.objects.filter(Q(source__isnull=False) | Q(pk__in=held))
    wishes = dict(cameras.values_list("pk", "footage_limit_gb"))
    own = {camera: gigabytes * GIGABYTE for camera, gigabytes in wishes.items() if gigabytes}
    if settings.S3_BUCKET:
        return {camera: int(own.get(camera, BUCKET_BYTES)) for camera in wishes}
    there_is = LARGEST_SHARE * max(sum(held.values()) + spare_bytes(), 0)
    usual = min(USUAL_SHARE * shutil.disk_usage(settings.DATA_DIR).total, there_is) / max(len(wishes), 1)
    # The smallest wishes are met first, so that one too large for the disk costs no other camera its footage.
    found = {}
    for place, (wish, camera) in enumerate(sorted((own.get(camera, usual), camera) for camera in wishes)):
        found[camera] = int(min(wish, there_is / (len(wishes) - place)))
        there_is -= found[camera]
    return found


def room_of(camera: Camera) -> Room | None:
    held = used()
    limit = limits(held).get(camera.pk)
    return None if limit is None else Room(limit, held.get(camera.pk, 0), _bytes_a_day(camera))


def _bytes_a_day(camera: Camera) -> float | None:
    """A folder's go by the clock, since its recorder may write only on motion. A stream's gaps are only outages."""
    newest = source_clips().filter(camera=camera).exclude(stored_size=None).order_by("-pk")[:CLIPS_MEASURED]
    rows = list(newest.values_list("stored_size", "recorded_at", "created_at", "duration"))
    dated = [row for row in rows if row[1]]
    clips = [(size, start or came, timedelta(seconds=length or 0)) for size, start, came, length in dated or rows]
    if not clips:
        return None
    span = max(start + length for _, start, length in clips) - min(start for _, start, _ in clips)
    footage = sum((length for _, _, length in clips), timedelta())
    span = footage if camera.stream_url else max(span, footage)  # clips with no time may have come all at once
    return sum(size or 0 for size, _, _ in clips) / (span / timedelta(days=1)) if span >= SHORTEST_MEASURED else None
