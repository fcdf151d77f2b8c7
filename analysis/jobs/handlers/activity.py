"""The job that measures the activity of clips that were read before it was kept."""

import time
from contextlib import suppress

from analysis import events, storage
from analysis.jobs.attempt import Attempt
from analysis.jobs.inputs import UNREADABLE
from analysis.models import Clip, Job
from analysis.queue.scheduling import enqueue
from analysis.services import activity
from ml.formats.activity import Activity
from ml.tracking.activity import measure_activity

TURN_SECONDS = 2  # then other jobs get their turn
MOST_IN_A_TURN = 500


def measure_clips(attempt: Attempt) -> None:
    left = activity.unmeasured().filter(camera=attempt.job.camera_id)
    turn_ends, measured = time.monotonic() + TURN_SECONDS, []
    for clip in left.only("feature_keys").order_by("-pk")[:MOST_IN_A_TURN]:
        activity.note(clip, _from_features(clip))
        measured.append(clip)
        if time.monotonic() >= turn_ends:
            break
    with attempt.publishing() as camera:
        for clip in measured:
            left.filter(pk=clip.pk).update(activity=clip.activity, movement=clip.movement)
        if left.exists():
            enqueue(Job.Kind.ACTIVITY, camera_id=camera.pk)
        events.changed(camera.pk)


def _from_features(clip: Clip) -> Activity | None:
    for kind in sorted(clip.feature_keys):  # tracks before volumes
        with suppress(*UNREADABLE):
            return measure_activity(storage.fetch(clip.feature_keys[kind]))
    return None
