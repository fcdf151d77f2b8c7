"""One try at a job, as its handler sees it."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import transaction

from analysis import events, storage
from analysis.jobs.chores import stopping
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, Job
from analysis.queue import leases, states
from analysis.services import trash
from analysis.storage.room import require_room
from ml.appearance import weights
from ml.runtime.errors import InputError

REPORT_SECONDS = 0.25


class Withdrawn(Exception):
    """The job was cancelled, deleted, or given to another worker."""


class Interrupted(Exception):
    """The worker is shutting down."""


class ModelLost(InputError):
    """A model's file is missing or damaged. If it was in force, it no longer is."""


class Attempt:
    def __init__(self, job: Job, scratch: Path, give_way: Callable[[], None] = lambda: None) -> None:
        self.job = job
        self.scratch = scratch
        self._give_way = give_way
        self._reported_at = time.monotonic()
        self._unpublished: list[str] = []

    @property
    def clip(self) -> Clip:
        """The job's clip as it is now."""
        clip = Clip.objects.select_related("camera__model").filter(jobs=self.job).first()
        if clip is None:
            raise Withdrawn
        return clip

    def is_time_to_report(self) -> bool:
        return time.monotonic() - self._reported_at >= REPORT_SECONDS

    def progress(self, stage: str, share: float) -> None:
        """Cheap to call for every frame. Raises when the work should stop, and may run a smaller job meanwhile."""
        if stopping.is_set():
            raise Interrupted
        if stage != weights.STAGE:  # the other job would wait for the download that this one has paused
            self._give_way()
        if self.is_time_to_report():
            with self.reporting(stage, share):
                pass

    def step_back(self) -> None:
        """From here on, give way to all other work."""
        self.job.priority = Job.Priority.IDLE

    @contextmanager
    def reporting(self, stage: str, share: float) -> Iterator[None]:
        """Record progress, together with whatever the caller writes."""
        job = self.job
        require_room()
        with self.holding():
            leases.renew(job, stage=stage, progress=share)
            if job.kind == Job.Kind.PROCESS:
                Clip.objects.filter(pk=job.clip_id or 0).update(stage=stage, progress=share)
            yield
            events.changed(job.camera_id, job.clip_id)
        self._reported_at = time.monotonic()

    def keep(self, path: Path, folder: str, name: str) -> str:
        """Move a file into storage and return its key. It is removed again unless `publishing` follows."""
        return self.keep_as(path, f"{folder}/{uuid.uuid4().hex[:12]}-{name}")

    def keep_as(self, path: Path, key: str) -> str:
        require_room()
        trash.throw_unless_claimed(key)
        self._unpublished.append(key)
        storage.put(path, key)
        return key

    @contextmanager
    def holding(self) -> Iterator[Camera]:
        """A short transaction that opens only if the job is still this attempt's."""
        with transaction.atomic():
            camera = lock_camera(self.job.camera_id)
            if not states.held(self.job).exists():
                raise Withdrawn
            yield camera

    @contextmanager
    def publishing(self, *, last: bool = True) -> Iterator[Camera]:
        """Where rows come to name the files kept. If it is the `last` step, the job ends with it or not at all."""
        with self.holding() as camera:
            yield camera
            trash.claim(self._unpublished)
            if last:
                states.finish(self.job)
        self._unpublished = []

    def drop_unpublished(self) -> None:
        trash.give_up(self._unpublished)
        self._unpublished = []
