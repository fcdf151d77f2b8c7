"""How cameras stand."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Max, OuterRef, QuerySet, Subquery

from analysis.access import Visitor
from analysis.models import Camera, Clip, Grant, Job, ModelVersion, Role, Segment
from ml.scorers.calibration import Calibration

# While one of these is under way, something that the camera was told is not yet in force. Most telling first.
LEARNING = (Job.Kind.TRAIN, Job.Kind.RESCORE, Job.Kind.FEEDBACK)
CAMERA_JOBS = (Job.Kind.DEMO, *LEARNING)


@dataclass(frozen=True)
class Overview:
    camera: Camera
    role: str
    status: str
    model: ModelVersion | None
    activity: Job | None  # what the camera as a whole is busy with
    failure: Job | None  # the last such job of its kind, if it failed
    poster_clip: int | None
    waiting: int  # segments in the queue

    @property
    def error(self) -> str:
        return self.failure.error if self.failure else ""

    @property
    def notes(self) -> list[str]:
        if self.model is None:
            return []
        shortfall = Calibration.from_json(self.model.summary["calibration"]).shortfall(self.camera.alarm_budget)
        return [*self.model.summary["notes"], *([shortfall] if shortfall else [])]


def normal_clips(camera: Camera) -> QuerySet[Clip]:
    """Those that training uses, or will once they are read."""
    return camera.clips.filter(purpose=Clip.Purpose.NORMAL).exclude(status=Clip.Status.FAILED)


def overviews(cameras: Iterable[Camera], user: Visitor) -> list[Overview]:
    """In a fixed number of queries, however many cameras there are."""
    cameras = list(cameras)
    # Jobs are read first: one that ends in between has then left its model to be found.
    jobs = _telling_jobs(cameras)
    posters = Clip.objects.filter(camera=OuterRef("pk")).exclude(poster_key="").filter(judgement=Clip.Judgement.OK)
    current = (
        Camera.objects.select_related("model")
        .annotate(
            normal_poster=Subquery(posters.filter(purpose=Clip.Purpose.NORMAL).order_by("-pk").values("pk")[:1]),
            any_poster=Subquery(posters.order_by("-pk").values("pk")[:1]),
        )
        .in_bulk([camera.pk for camera in cameras])
    )
    in_queue = Segment.objects.filter(camera__in=cameras, verdict="", quieted_by=None)
    waiting = dict(in_queue.values_list("camera").annotate(count=Count("pk")))
    roles = dict(Grant.objects.filter(user__pk=user.pk or 0).values_list("camera", "role"))

    found = []
    for camera in (current[camera.pk] for camera in cameras if camera.pk in current):
        own = [job for job in jobs if job.camera_id == camera.pk]
        active = [job for job in own if job.status in Job.ACTIVE]
        found.append(
            Overview(
                camera=camera,
                role=Role.ADMIN if user.is_superuser else roles.get(camera.pk, Role.VIEWER),
                status=_status(camera, own),
                model=camera.model,
                activity=next(iter(active), None),
                failure=next((job for job in own if job.status == Job.Status.FAILED), None),
                poster_clip=camera.normal_poster or camera.any_poster,
                waiting=waiting.get(camera.pk, 0),
            )
        )
    return found


def _telling_jobs(cameras: list[Camera]) -> list[Job]:
    """The active jobs of whole cameras, and the last one of each kind; most telling first."""
    jobs = Job.objects.filter(camera__in=cameras, kind__in=CAMERA_JOBS)
    last = jobs.values("camera", "kind").annotate(last=Max("pk")).values("last")
    telling = jobs.filter(status__in=Job.ACTIVE).union(Job.objects.filter(pk__in=last))
    return sorted(telling, key=lambda job: (CAMERA_JOBS.index(Job.Kind(job.kind)), job.pk))


def _status(camera: Camera, jobs: list[Job]) -> str:
    active = {job.kind for job in jobs if job.status in Job.ACTIVE}
    if camera.model is None:
        return Camera.Status.TRAINING if Job.Kind.TRAIN in active else Camera.Status.UNTRAINED
    # A failed training leaves the old model in force. Other failures leave something not in force.
    failed = {job.kind for job in jobs if job.status == Job.Status.FAILED} - {Job.Kind.TRAIN}
    return Camera.Status.TRAINING if (active | failed).intersection(LEARNING) else Camera.Status.READY
