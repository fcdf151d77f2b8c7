"""Asking for lost or damaged files to be made again: a clip's from its original, and a model by training."""

import re

from django.db import transaction
from django.urls import reverse

from analysis import events, storage
from analysis.errors import Lost
from analysis.locks import lock_camera
from analysis.models import Clip, Job, ModelVersion
from analysis.queue import states
from analysis.queue.scheduling import enqueue, hold_for_model
from analysis.services import audit, learning

MODEL_LOST = "Its file was lost or damaged."


def remake(key: str) -> str:
    """Mend the file with this key, and return a sentence for the user: none if no row names the key."""
    in_clip = re.match(r"clips/([0-9a-f]{32})/", key)
    if clip := in_clip and Clip.objects.filter(uid=in_clip[1]).first():
        return _remake_for_clip(clip, key)
    version = ModelVersion.objects.filter(key=key).first()
    return _replace_model(version) if version else ""


def lost_original(clip: Clip) -> str:
    return f"The stored file of “{clip.name}” is lost. Upload or import it again."


def _remake_for_clip(clip: Clip, key: str) -> str:
    kind, scorer = Job.Kind.MEND, ""
    if key == clip.original_key:
        if not storage.exists(key):
            return lost_original(clip)
    elif key in (clip.playback_key, clip.poster_key):
        kind = Job.Kind.PLAYBACK
    elif curve := clip.curves.filter(result_key=key).first():
        kind, scorer = Job.Kind.CURVE, curve.scorer
    elif key not in clip.stored_keys:
        return ""
    with transaction.atomic():
        lock_camera(clip.camera_id)
        tries = clip.jobs.filter(kind=kind, scorer=scorer).order_by("pk")
        if not tries.filter(status__in=Job.ACTIVE).exists():
            job = enqueue(kind, camera_id=clip.camera_id, clip_id=clip.pk, scorer=scorer)
            states.show_on_clip(job, Clip.Status.QUEUED)
        last = tries.exclude(status__in=Job.ACTIVE).last()
    return last.error if last and last.error else str(Lost(key))


@transaction.atomic
def _replace_model(version: ModelVersion) -> str:
    """The row stays, in case the file comes back from a backup."""
    camera = lock_camera(version.camera_id)
    camera.versions.filter(pk=version.pk).update(held_reason=MODEL_LOST)
    camera.former_views.filter(model=version).update(model=None)
    lost = f"The file of {version} was lost or damaged."
    if camera.model_id != version.pk:
        return lost
    camera.model = None
    camera.save(update_fields=["model"])
    is_replaced = learning.train_soon(camera)
    hold_for_model(camera.jobs.all())
    remedy = "A new model is being trained." if is_replaced else learning.NO_NORMAL_FOOTAGE
    audit.record(user=None, action="model.lost", target=str(version), camera=camera)
    events.notice(camera.pk, f"{camera.name}: {lost} {remedy}", reverse("camera-model", args=[camera.pk]))
    events.changed(camera.pk)
    return f"{lost} {remedy}"
