"""Jobs that compare a camera's segments with each other."""

from analysis import events
from analysis.jobs.attempt import Attempt
from analysis.models import Job
from analysis.queue.scheduling import enqueue
from analysis.services import feedback, marks


def apply_feedback(attempt: Attempt) -> None:
    with attempt.holding() as camera:
        marks.take_back_orphans(camera.pk)
    group_segments(attempt)
    changes = feedback.quieting_changes(attempt.job.camera_id)
    with attempt.publishing() as camera:
        feedback.apply_quieting(camera.pk, changes)
        if changes:
            events.segments_changed(camera.pk)


def group_segments(attempt: Attempt) -> None:
    with attempt.holding() as camera:
        if feedback.release_leaderless(camera) and attempt.job.kind != Job.Kind.FEEDBACK:
            enqueue(Job.Kind.FEEDBACK, camera_id=camera.pk)  # what a false alarm covers may change with its group
    while True:
        with attempt.holding() as camera:
            if not feedback.group_some(camera):
                return
            events.segments_changed(camera.pk)
