"""Learning and judging again what was done by motion only: after an upgrade, and when the weights arrive."""

from contextlib import suppress

from django.db import transaction

from analysis import events
from analysis.locks import Gone, lock_camera
from analysis.models import Camera, Job
from analysis.monitoring.status import appearance_status
from analysis.queue.scheduling import enqueue
from analysis.selectors.learning import can_learn
from analysis.services import learning


def start_due() -> None:
    """Not while any worker lacks the weights, since it would judge by motion only once more."""
    due = [Camera.Renewal.NOW] + [Camera.Renewal.WITH_WEIGHTS] * (appearance_status().state == "ready")
    for pk in Camera.objects.filter(renewal__in=due).values_list("pk", flat=True):
        with suppress(Gone), transaction.atomic():
            if (camera := lock_camera(pk)).renewal in due:
                _renew(camera)


def _renew(camera: Camera) -> None:
    is_training = camera.jobs.filter(kind=Job.Kind.TRAIN, status=Job.Status.RUNNING).exists()
    retrains = (is_training or bool(camera.model and camera.model.is_motion_only)) and can_learn(camera)
    camera.renewal, camera.awaits_rescoring = "", True
    camera.save(update_fields=["renewal", "awaits_rescoring"])
    camera.former_views.update(tuning_revision=camera.tuning_revision + 1)
    if retrains:
        priority = Job.Priority.IDLE if camera.model else None  # clips wait for a first model
        enqueue(Job.Kind.TRAIN, camera_id=camera.pk, scorer=camera.scorer, priority=priority)
    else:
        learning.retune(camera)
    events.changed(camera.pk)
