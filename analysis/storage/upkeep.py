"""Clearing up after killed processes and deleted clips: on this host's own disk, and in the bucket."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Min
from django.utils import timezone

from analysis import storage
from analysis.models import Camera, Clip, Job
from analysis.storage import looks, room
from analysis.storage.bucket import Bucket

TIDY_SECONDS = 60
TIDY_BUCKET_SECONDS = 6 * 3600
# A new clip's file is stored just before its row is.
NEWBORN_SECONDS = 60
LONGEST_REQUEST = timedelta(minutes=5)


def tidy_host() -> None:
    storage.clear_scratch()
    room.fill_ballast()
    looks.forget_deleted()
    store = storage.store()
    if isinstance(store, Bucket):
        _forget_deleted(store)
        store.trim_cache(_in_use_since())


def tidy_bucket() -> None:
    store = storage.store()
    if isinstance(store, Bucket):
        store.abort_abandoned_uploads()


def _in_use_since() -> datetime:
    """A job holds only a path, and may open it much later: training fetches all of its files first."""
    running = Job.objects.filter(status=Job.Status.RUNNING)
    oldest: datetime = running.aggregate(start=Min("started_at", default=timezone.now()))["start"]
    return oldest - LONGEST_REQUEST


def _forget_deleted(bucket: Bucket) -> None:
    """Footage that was deleted on another host must not live on in this one's cache."""
    cached = list(bucket.cache.root.glob("*/*"))
    alive = {clip.folder for clip in Clip.objects.only("uid")} | {camera.folder for camera in Camera.objects.all()}
    for folder in cached:
        prefix = folder.relative_to(bucket.cache.root).as_posix()
        with suppress(FileNotFoundError):
            if prefix not in alive and time.time() - folder.stat().st_mtime > NEWBORN_SECONDS:
                bucket.cache.remove_folder(prefix)
