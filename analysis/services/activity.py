"""Keeping each clip's activity, for the timeline."""

from django.db.models import QuerySet

from analysis.models import Clip, Job
from analysis.queue.scheduling import enqueue
from ml.formats.activity import Activity

FIELDS = ("activity", "movement")


def note(clip: Clip, activity: Activity | None) -> None:
    """Set its FIELDS, for the caller to save. None is for a clip whose features are lost."""
    clip.activity, clip.movement = (activity.encode(), float(activity.amounts.sum())) if activity else (b"", 0)


def unmeasured() -> QuerySet[Clip]:
    return Clip.objects.filter(status=Clip.Status.DONE, movement=None)


def measure_old_clips() -> None:
    for camera_id in list(unmeasured().values_list("camera", flat=True).distinct()):
        enqueue(Job.Kind.ACTIVITY, camera_id=camera_id)
