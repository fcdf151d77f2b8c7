"""A camera's status, model, poster and queue count, as the pages and the API show them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from analysis.access import Visitor
from analysis.models import (
    Camera,
    Clip,
    FormerView,
    Grant,
    Incident,
    Job,
    ModelVersion,
    Role,
    Source,
    TrainingClip,
)
from ml.events.incidents import KINDS, URGENT
from ml.scorers.calibration import Calibration
from ml.scorers.settings import Zones

# While one of these is under way, a verdict or setting is not yet in force. Pages show the first that applies.
LEARNING = (Job.Kind.NEW_VIEW, Job.Kind.TRAIN, Job.Kind.RESCORE, Job.Kind.FEEDBACK)
CAMERA_JOBS = (Job.Kind.DEMO, Job.Kind.DATE, *LEARNING)
ZONE_CELLS = 200  # along each side of the picture

WITHDRAWN_FOOTAGE = "It learned from clips that are no longer normal footage, so it may pass what happens in them."
BLIND_SPOT = "It was trained under a zone that has since been removed, so it still ignores that part of the picture."


@dataclass(frozen=True)
class Overview:
    camera: Camera
    role: str
    status: str
    model: ModelVersion | None
    activity: Job | None  # what the camera as a whole is busy with
    failure: Job | None  # the last such job of its kind, if it failed
    poster_clip: int | None
    waiting: int  # incidents in the queue
    urgent: dict[str, int]  # of those, how many are of each urgent kind
    flaws: list[str]  # of the model in force

    @property
    def source(self) -> Source | None:
        return getattr(self.camera, "source", None)

    @property
    def source_status(self) -> str:
        return self.source.status if self.source else Source.Status.NONE

    @property
    def urgent_kinds(self) -> list[tuple[str, str, int]]:
        return [(kind, KINDS[kind], count) for kind, count in self.urgent.items() if count]

    @property
    def motion_only(self) -> bool:
        return bool(self.camera.renewal or (self.model and self.model.is_motion_only))

    @property
    def notices(self) -> list[str]:
        states = {"moved": self.camera.moved_notice, "zones": self.camera.zones_notice}
        return [name for name, state in states.items() if state == Camera.Notice.SHOWN]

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
    return camera.clips.filter(purpose=Clip.Purpose.NORMAL, former_view=None).exclude(status=Clip.Status.FAILED)


def wrong_view_clips(camera: Camera) -> QuerySet[Clip]:
    return camera.clips.filter(judgement=Clip.Judgement.WRONG_VIEW, status=Clip.Status.DONE, former_view=None)


def learned_footage(model: int | OuterRef | None) -> QuerySet[TrainingClip]:
    return TrainingClip.objects.filter(model=model, left_out="")


def withdrawn_footage(model: int | OuterRef, camera: int | OuterRef) -> QuerySet[TrainingClip]:
    """What the model learned from, and has since been deleted or moved to review."""
    camera = OuterRef(camera) if isinstance(camera, OuterRef) else camera
    normal = Clip.objects.filter(camera=camera, purpose=Clip.Purpose.NORMAL, sha256=OuterRef("sha256"))
    return learned_footage(model).exclude(Exists(normal))


def zone_cells(zones: Zones) -> np.ndarray:
    from ml.scene.zones import zone_mask  # it loads OpenCV, and every command imports this module

    return zone_mask(zones, ZONE_CELLS, ZONE_CELLS)


def has_blind_spot(model: ModelVersion, view: Camera | FormerView) -> bool:
    """Whether the model was trained to ignore a part of the picture that the camera's zones now leave open."""
    return model.zones != view.zones and bool((zone_cells(model.zones) & ~zone_cells(view.zones)).any())


def flaws(model: ModelVersion, camera: Camera, *, is_footage_withdrawn: bool) -> list[str]:
    """Why the model no longer fits the camera."""
    return [WITHDRAWN_FOOTAGE] * is_footage_withdrawn + [BLIND_SPOT] * has_blind_spot(
        model, model.former_view or camera
    )


def overviews(cameras: Iterable[Camera], user: Visitor) -> list[Overview]:
    """In a fixed number of queries, however many cameras there are."""
    cameras = list(cameras)
    # Jobs are read first: one that ends in between has then left its model to be found.
    jobs = _camera_jobs(cameras)
    current = (
        Camera.objects.select_related("model", "source")
        .annotate(poster=_poster(), withdrawn=Exists(withdrawn_footage(OuterRef("model"), OuterRef("pk"))))
        .in_bulk([camera.pk for camera in cameras])
    )
    in_queue = Incident.objects.filter(camera__in=cameras, verdict="", quieted_by=None)
    counts = {"count": Count("pk")} | {kind: Count("pk", filter=Q(kind=kind)) for kind in URGENT}
    waiting: dict[int, Any] = {row["camera"]: row for row in in_queue.values("camera").annotate(**counts)}
    roles = dict(Grant.objects.filter(user__pk=user.pk or 0).values_list("camera", "role"))

    found = []
    for camera in (current[camera.pk] for camera in cameras if camera.pk in current):
        own = [job for job in jobs if job.camera_id == camera.pk]
        active = [job for job in own if job.status in Job.ACTIVE]
        queued = waiting.get(camera.pk, dict.fromkeys(counts, 0))
        found.append(
            Overview(
                camera=camera,
                role=Role.ADMIN if user.is_superuser else roles.get(camera.pk, Role.VIEWER),
                status=_status(camera, own),
                model=camera.model,
                activity=next(iter(active), None),
                failure=next((job for job in own if job.status == Job.Status.FAILED), None),
                poster_clip=camera.poster,
                waiting=queued["count"],
                urgent={kind: queued[kind] for kind in URGENT},
                flaws=flaws(camera.model, camera, is_footage_withdrawn=camera.withdrawn) if camera.model else [],
            )
        )
    return found


def _poster() -> Coalesce:
    """The newest clip of those that most surely show the camera's own view, since zones are drawn on it."""
    clips = Clip.objects.filter(camera=OuterRef("pk"), judgement__in=Clip.JUDGED, former_view=None).exclude(
        poster_key=""
    )
    is_normal = Q(purpose=Clip.Purpose.NORMAL)
    is_learned = Exists(learned_footage(OuterRef(OuterRef("model"))).filter(sha256=OuterRef("sha256")))
    choices = (is_normal & is_learned, is_normal & Q(caveat=""), Q(caveat=""), ~is_normal)
    return Coalesce(*(Subquery(clips.filter(choice).order_by("-pk").values("pk")[:1]) for choice in choices))


def _camera_jobs(cameras: list[Camera]) -> list[Job]:
    """The active jobs of whole cameras, and the last one of each kind; in the order of CAMERA_JOBS."""
    jobs = Job.objects.filter(camera__in=cameras, kind__in=CAMERA_JOBS)
    last = jobs.values("camera", "kind").annotate(last=Max("pk")).values("last")
    found = jobs.filter(status__in=Job.ACTIVE).union(Job.objects.filter(pk__in=last))
    return sorted(found, key=lambda job: (CAMERA_JOBS.index(Job.Kind(job.kind)), job.pk))


def _status(camera: Camera, jobs: list[Job]) -> str:
    active = {job.kind for job in jobs if job.status in Job.ACTIVE}
    if camera.model is None:
        return Camera.Status.TRAINING if Job.Kind.TRAIN in active else Camera.Status.UNTRAINED
    # A failed training leaves the old model in force. Other failures leave something not in force.
    failed = {job.kind for job in jobs if job.status == Job.Status.FAILED} - {Job.Kind.TRAIN, Job.Kind.NEW_VIEW}
    is_learning = (active | failed).intersection(LEARNING) or camera.renewal == Camera.Renewal.NOW
    return Camera.Status.TRAINING if is_learning else Camera.Status.READY
