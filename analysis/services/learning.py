"""When a camera trains, and which of its models is in force."""

from collections.abc import Set
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce
from django.dispatch import receiver

from analysis import events, signals
from analysis.errors import Conflict
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, Job, ModelVersion, TrainingClip
from analysis.queue import states
from analysis.queue.scheduling import MORE_MAY_FOLLOW, enqueue
from analysis.selectors.cameras import normal_clips, withdrawn_footage
from analysis.selectors.learning import can_learn, learns_unsorted, pile_of, unsorted_clips
from analysis.services import audit, piles, views

NO_NORMAL_FOOTAGE = "This camera has no normal footage to learn from. Upload some first."
FOOTAGE_WITHDRAWN = "Some of its footage was deleted or moved to review while it was being trained."


@transaction.atomic
def request_training(*, camera: Camera, user: User | None) -> Job:
    camera = lock_camera(camera.pk)
    if not can_learn(camera):
        raise Conflict(NO_NORMAL_FOOTAGE)
    audit.record(user=user, action="camera.training", target=camera.name, camera=camera, scorer=camera.scorer)
    return enqueue(Job.Kind.TRAIN, camera_id=camera.pk, scorer=camera.scorer)


def footage_changed(camera: Camera) -> None:
    """A normal clip of the locked camera came or went. A running training is left to finish, and another follows."""
    if not normal_clips(camera).exists():
        # None is left. It may have been removed for holding incidents, which the model would then miss.
        states.cancel(_trainings(camera))
        _switch(camera, None, user=None)
    train_soon(camera)


def unsorted_clip_went(camera: Camera) -> None:
    """A person deleted a clip to review. If they dropped the wrong export and took it all back, it starts afresh."""
    if not (camera.has_source or unsorted_clips(camera).exists()) and learns_unsorted(camera):
        piles.forget(camera)
        footage_changed(camera)


def settings_changed(camera: Camera, names: Set[str]) -> None:
    """Put the locked camera's new settings in force."""
    if "zones" in names:
        camera.awaits_rescoring, camera.zones_notice = True, ""
        camera.save(update_fields=["awaits_rescoring", "zones_notice"])
    elif "alarm_budget" in names:
        retune(camera)
    if names & {"scorer", "zones"}:  # a model learns nothing of what lies inside a zone
        states.cancel(_trainings(camera))
        train_soon(camera)
        _catch_up(camera)


def train_soon(camera: Camera) -> bool:
    """Says whether there is anything to learn from. A lone clip to review is scored against itself instead."""
    is_pile = pile_of(camera) is not None or unsorted_clips(camera)[1:2].exists()
    if has_footage := normal_clips(camera).exists() or (is_pile and can_learn(camera)):
        enqueue(Job.Kind.TRAIN, camera_id=camera.pk, scorer=camera.scorer, delay=MORE_MAY_FOLLOW)
    return has_footage


def _trainings(camera: Camera) -> QuerySet[Job]:
    return camera.jobs.filter(kind__in=[Job.Kind.TRAIN, Job.Kind.REFRESH])


def add_version(*, camera: Camera, footage: dict[str, str], **fields: Any) -> ModelVersion:
    """`footage` has the checksum of each normal clip, and why it was left out if it was."""
    last = camera.versions.aggregate(last=Max("number", default=0))["last"]
    version = camera.versions.create(number=last + 1, **fields)
    clips = (TrainingClip(model=version, sha256=sha256, left_out=why) for sha256, why in footage.items())
    TrainingClip.objects.bulk_create(clips, batch_size=500)
    return version


def training_finished(camera: Camera, version: ModelVersion | None) -> None:
    """There is no `version` if none of the unsorted footage could be learned from."""
    if version and withdrawn_footage(model=version.pk, camera=camera.pk).exists():
        version.held_reason = FOOTAGE_WITHDRAWN
        version.save(update_fields=["held_reason"])
    if version is None or version.held_reason:
        _catch_up(camera)
    else:
        _switch(camera, version, user=None, rescores=not version.is_refreshed)


@receiver(signals.training_stopped)
def _training_stopped(camera: Camera, cancelled: bool, **_: Any) -> None:
    if cancelled:
        states.cancel(_trainings(camera))  # the next one too, if it was queued meanwhile
        _switch(camera, camera.model, user=None)  # which takes back a change of scorer
    else:
        _catch_up(camera)


@transaction.atomic
def activate(*, version: ModelVersion, user: User | None) -> None:
    """Put a model in force that was held, or an older one. One of a former view brings that view back."""
    camera = lock_camera(version.camera_id)
    states.cancel(_trainings(camera))  # or it would undo the person's choice when it ends
    if former := camera.former_views.filter(versions=version).first():
        views.return_to(camera, former)
    _switch(camera, version, user=user)


def _switch(camera: Camera, version: ModelVersion | None, *, user: User | None, rescores: bool = True) -> None:
    old, camera.model = camera.model, version
    camera.scorer = version.scorer if version else camera.scorer
    camera.save(update_fields=["model", "scorer"])
    events.changed(camera.pk)
    if version == old:
        _catch_up(camera)
        return
    action = "model.activated" if version else "model.deactivated"
    audit.record(user=user, action=action, target=str(version or old), camera=camera)
    left_out = TrainingClip.objects.filter(model=version, sha256=OuterRef("sha256")).values("left_out")
    normal_clips(camera).update(caveat=Coalesce(Subquery(left_out), Value(""), output_field=TextField()))
    if rescores:
        retune(camera)


def _catch_up(camera: Camera) -> None:
    """Unless a new model is still to come, give past clips the new zones with the present one."""
    if camera.awaits_rescoring and not camera.jobs.filter(kind=Job.Kind.TRAIN, status=Job.Status.QUEUED).exists():
        retune(camera)


def retune(camera: Camera) -> None:
    """Have every clip of the locked camera scored again under its present model, budget and zones."""
    camera.tuning_revision += 1
    camera.awaits_rescoring = False
    camera.save(update_fields=["tuning_revision", "awaits_rescoring"])
    if camera.clips.filter(Clip.SCORED).exists():
        enqueue(Job.Kind.RESCORE, camera_id=camera.pk)
