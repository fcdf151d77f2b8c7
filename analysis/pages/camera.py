"""What all of a camera's pages share: its header, its tabs, and what it is busy with."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.http import Http404, HttpRequest
from django.utils import timezone

from analysis.access import camera_for
from analysis.models import Camera, Clip, Job, ModelVersion, Role, Segment
from analysis.monitoring.status import appearance_status
from analysis.queue.order import uploads_in_flight
from analysis.selectors.cameras import normal_clips, overviews, wrong_view_clips
from analysis.selectors.demo import tour
from analysis.selectors.learning import can_learn, progress
from analysis.services.mending import MODEL_LOST

TABS = [
    ("camera", "Timeline"),
    ("camera-clips", "Clips"),
    ("camera-sensitivity", "Sensitivity"),
    ("camera-zones", "Zones"),
    ("camera-model", "Model"),
]
ADMIN_TABS = [("camera-access", "Access"), ("camera-settings", "Settings")]
SETTINGS = (
    "name",
    "footage_limit_gb",
    "scorer",
    "alarm_budget",
    "zones",
    "alert_budget",
    "retention_days",
    "time_zone",
    "clock_offset",
    "date_order",
)
HELD_NOTICE_LASTS = timedelta(days=7)  # after which leaving the model off counts as the decision

_TITLES: dict[str, str] = {
    Job.Kind.DEMO: "Drawing the demo's footage",
    Job.Kind.NEW_VIEW: "Learning the new view",
    Job.Kind.TRAIN: "Learning what is normal",
    Job.Kind.RESCORE: "Scoring past clips again",
    Job.Kind.DATE: "Correcting recording times",
    Job.Kind.FEEDBACK: "Putting verdicts in force",
}


@dataclass(frozen=True)
class Activity:
    job: Job
    step: str
    share: float

    @property
    def title(self) -> str:
        return _TITLES[self.job.kind]


def camera_context(request: HttpRequest, pk: int, role: str = Role.VIEWER) -> dict[str, Any]:
    found = overviews([camera_for(request.user, pk, role)], request.user)
    if not found:  # deleted just now
        raise Http404
    overview = found[0]
    can_manage = overview.role == Role.ADMIN
    return {
        "overview": overview,
        "camera": overview.camera,
        "saved_settings": {name: getattr(overview.camera, name) for name in SETTINGS},
        "can_review": overview.role != Role.VIEWER,
        "can_manage": can_manage,
        "tabs": TABS + ADMIN_TABS if can_manage else TABS,
        "activity": overview.activity and _activity(overview.activity, overview.camera),
        "failure_title": overview.failure and _TITLES[overview.failure.kind],
        "has_normal_clips": normal_clips(overview.camera).exists(),
        "can_learn": can_learn(overview.camera),
        "learned": progress(overview.camera),
        "appearance": overview.camera.renewal == Camera.Renewal.WITH_WEIGHTS and appearance_status(),
        "strange_view": _strange_view(overview.camera),
        "tour": tour(overview.camera),
        "held_model": _held_model(overview.camera),
        "lost_model": None if overview.model else overview.camera.versions.filter(held_reason=MODEL_LOST).last(),
    }


def _activity(job: Job, camera: Camera) -> Activity:
    if job.status == Job.Status.RUNNING:
        return Activity(job, job.stage, job.progress)
    if job.kind == Job.Kind.TRAIN:
        clips = normal_clips(camera).aggregate(all=Count("pk"), read=Count("pk", Q(status=Clip.Status.DONE)))
        if clips["read"] < clips["all"]:
            step = f"Reading normal footage: {clips['read']:,} of {clips['all']:,} done"
            return Activity(job, step, clips["read"] / clips["all"])
        if not clips["all"] and uploads_in_flight().filter(camera=camera).exists():
            return Activity(job, "Waiting for more of the upload", 0)
    return Activity(job, "About to start", 0)


def _strange_view(camera: Camera) -> dict[str, Any] | None:
    """The clips that may show a new view, while one of them waits for a verdict or is the camera's newest."""
    clips = wrong_view_clips(camera).filter(tuning_revision=camera.tuning_revision)
    newest = clips.order_by("pk").last()
    if newest is None:
        return None
    later = camera.clips.filter(Clip.SCORED, pk__gt=newest.pk)
    waiting = Segment.objects.filter(clip=OuterRef("pk"), verdict="", kind=Segment.WRONG_VIEW)
    is_open = not later.exists() or clips.filter(Exists(waiting)).exists()
    return {"newest": newest, "count": clips.count()} if is_open else None


def _held_model(camera: Camera) -> ModelVersion | None:
    """The newest model of the camera's scorer, if it waits for a person to switch it on."""
    recent = camera.versions.filter(
        scorer=camera.scorer, former_view=None, created_at__gt=timezone.now() - HELD_NOTICE_LASTS
    )
    newest = recent.defer("summary").order_by("number").last()
    return newest if newest and newest.held_reason not in ("", MODEL_LOST) and newest.pk != camera.model_id else None
