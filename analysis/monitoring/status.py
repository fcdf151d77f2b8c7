"""The state of the whole site, read from the database, so that it is the same from every process and host."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.conf import settings
from django.db.models import Count, F, Min, QuerySet, Sum
from django.utils import timezone

from analysis.models import Job, Worker

RECENT = timedelta(hours=1)


@dataclass(frozen=True)
class WorkerState:
    name: str
    queues: list[str]
    device: str
    alive: bool
    standby: bool
    started_at: datetime
    seen_at: datetime
    job: Job | None


@dataclass(frozen=True)
class QueueState:
    name: str
    waiting: int
    running: int
    oldest_seconds: float
    workers: int


@dataclass(frozen=True)
class AppearanceState:
    """Whether the live workers that score and train have the appearance model's weights."""

    state: Literal["ready", "downloading", "missing", "unknown"]
    progress: float | None = None
    error: str = ""


@dataclass(frozen=True)
class Status:
    appearance: AppearanceState
    workers: list[WorkerState]
    queues: list[QueueState]
    frames_per_second: float | None
    recent_failures: int


def recent_jobs() -> QuerySet[Job]:
    return Job.objects.filter(finished_at__gte=timezone.now() - RECENT)


def site_status() -> Status:
    workers = _workers()
    failures = recent_jobs().filter(status=Job.Status.FAILED).count()
    return Status(appearance_status(), workers, _queues(workers), _frames_per_second(), failures)


def appearance_status() -> AppearanceState:
    workers = list(Worker.objects.filter(seen_at__gt=_silent_since(), has_weights__isnull=False))
    lacking = [worker for worker in workers if not worker.has_weights]
    if shares := [worker.download for worker in lacking if worker.download is not None]:
        return AppearanceState("downloading", max(shares))
    if lacking:
        return AppearanceState("missing", error=max(worker.download_error for worker in lacking))
    return AppearanceState("ready" if workers else "unknown")


def _silent_since() -> datetime:
    return timezone.now() - timedelta(seconds=max(settings.JOB_STALE_SECONDS, 15))


def _workers() -> list[WorkerState]:
    silent_since = _silent_since()
    running = Job.objects.filter(status=Job.Status.RUNNING).select_related("camera", "clip")
    jobs = {job.worker: job for job in running}
    return [
        WorkerState(
            name=worker.name,
            queues=worker.queues,
            device=worker.device,
            alive=worker.seen_at > silent_since,
            standby=worker.is_standby,
            started_at=worker.started_at,
            seen_at=worker.seen_at,
            job=jobs.get(worker.name),
        )
        for worker in Worker.objects.order_by("name")
    ]


def _queues(workers: list[WorkerState]) -> list[QueueState]:
    active = Job.objects.filter(status__in=Job.ACTIVE).values_list("queue", "status")
    rows = list(active.annotate(Count("pk"), Min("created_at")))
    counts = {(queue, status): count for queue, status, count, _ in rows}
    now = timezone.now()
    oldest = {queue: since for queue, status, _, since in rows if status == Job.Status.QUEUED}
    return [
        QueueState(
            name=name,
            waiting=counts.get((name, Job.Status.QUEUED), 0),
            running=counts.get((name, Job.Status.RUNNING), 0),
            oldest_seconds=max((now - oldest.get(name, now)).total_seconds(), 0),
            workers=sum(worker.alive and name in worker.queues for worker in workers),
        )
        for name in Job.Queue.values
    ]


def _frames_per_second() -> float | None:
    """Of one worker while it reads a clip. Idle time does not count."""
    read = recent_jobs().filter(kind=Job.Kind.PROCESS, status=Job.Status.DONE)
    totals = read.aggregate(frames=Sum("clip__frames"), time=Sum(F("finished_at") - F("started_at")))
    return totals["frames"] / totals["time"].total_seconds() if totals["frames"] and totals["time"] else None
