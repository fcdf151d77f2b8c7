"""When a camera trains, and which of its models is in force."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from analysis import events
from analysis.errors import Conflict
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, Job, ModelVersion
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.selectors.cameras import normal_clips
from analysis.services import audit
from ml.scorers.names import DEFAULT_SCORER

MORE_MAY_FOLLOW = 1.5  # seconds: normal clips come in batches, and one training should cover the batch
NO_NORMAL_FOOTAGE = "This camera has no normal footage to learn from. Upload some first."


@transaction.atomic
def request_training(*, camera: Camera, user: User | None) -> Job:
    camera = lock_camera(camera.pk)
    if not normal_clips(camera).exists():
        raise Conflict(NO_NORMAL_FOOTAGE)
    audit.record(user=user, action="camera.training", target=camera.name, camera=camera, scorer=camera.scorer)
    return _train(camera, delay=0)


def footage_changed(camera: Camera) -> None:
    """Train again by itself, as the normal clips, the zones or the scorer are not what they were."""
    if normal_clips(camera).exists():
        _train(camera, delay=MORE_MAY_FOLLOW)
    else:
        states.cancel(camera.jobs.filter(kind=Job.Kind.TRAIN))


def _train(camera: Camera, *, delay: float) -> Job:
    trainings = camera.jobs.filter(kind=Job.Kind.TRAIN)
    states.cancel(trainings.exclude(scorer=camera.scorer))
    # Quick training starts over with the new footage. An autoencoder may have hours behind it, so it finishes.
    states.cancel(trainings.filter(scorer=DEFAULT_SCORER, status=Job.Status.RUNNING))
    return enqueue(Job.Kind.TRAIN, camera_id=camera.pk, scorer=camera.scorer, delay=delay)


def add_version(*, camera: Camera, **fields: Any) -> ModelVersion:
    last = camera.versions.aggregate(last=Max("number", default=0))["last"]
    return camera.versions.create(number=last + 1, **fields)


@transaction.atomic
def activate(*, version: ModelVersion, user: User | None) -> None:
    """Put a model in force: a new one, one that was held, or an older one."""
    camera = lock_camera(version.camera_id)
    if user is not None:
        # A training still under way would undo the person's choice when it ends.
        states.cancel(camera.jobs.filter(kind=Job.Kind.TRAIN))
    if camera.model_id == version.pk and camera.scorer == version.scorer:
        return
    camera.model, camera.scorer = version, version.scorer
    camera.save(update_fields=["model", "scorer"])
    audit.record(user=user, action="model.activated", target=str(version), camera=camera)
    retune(camera)
    events.changed(camera.pk)


def retune(camera: Camera) -> None:
    """Have every clip of the locked camera scored again under its present model, budget and zones."""
    camera.tuning_revision += 1
    camera.save(update_fields=["tuning_revision"])
    if camera.clips.filter(purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE).exists():
        enqueue(Job.Kind.RESCORE, camera_id=camera.pk)
