"""Jobs that compare a camera's segments with each other."""

from analysis import events
from analysis.jobs.attempt import Attempt
from analysis.services import feedback


def apply_feedback(attempt: Attempt) -> None:
    changes = feedback.quieting_changes(attempt.job.camera_id)
    with attempt.publishing() as camera:
        feedback.apply_quieting(camera.pk, changes)
        if changes:
            events.segments_changed(camera.pk)


def group_segments(attempt: Attempt) -> None:
    changes = feedback.grouping_changes(attempt.job.camera_id)
    with attempt.publishing() as camera:
        feedback.apply_grouping(changes)
        if changes:
            events.segments_changed(camera.pk)
