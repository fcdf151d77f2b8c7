"""The job that dates all of a camera's clips again."""

from contextlib import suppress

from analysis import events
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.models import Camera, Clip
from analysis.services import incidents, recordings, times
from ml.runtime.errors import InputError
from ml.video.dating_on_disk import clues_in

STAGE = "Correcting recording times"
AT_ONCE = 200  # clips to a transaction, so that uploads and verdicts get in between


def date_clips(attempt: Attempt) -> None:
    camera = Camera.objects.get(pk=attempt.job.camera_id)
    unread = camera.clips.filter(header_time=Clip.HEADER_UNREAD)
    for pk in list(unread.values_list("pk", flat=True)):
        attempt.progress(STAGE, 0)
        header = None
        with suppress(InputError, Clip.DoesNotExist):
            header = clues_in(inputs.original_of(unread.get(pk=pk))).header
        with attempt.holding():
            for clip in unread.filter(pk=pk):
                times.note_header(clip, header)
                clip.save(update_fields=["header_time", "given_at"])
    found = times.changes(camera)
    for done in range(0, len(found), AT_ONCE):
        attempt.progress(STAGE, done / len(found))
        with attempt.holding() as locked:
            if any(getattr(locked, name) != getattr(camera, name) for name in times.SETTINGS):
                break  # that change has queued the next job
            times.apply(locked, found[done : done + AT_ONCE])
    moved = incidents.moved(camera.pk)
    for done in range(0, len(moved), AT_ONCE):
        attempt.progress(STAGE, done / len(moved))
        with attempt.holding():
            incidents.join_moved(camera.pk, moved[done : done + AT_ONCE])
    # Whether or not this attempt moved any: an earlier one may have, and then been killed.
    misjoined = recordings.misjoined_of(camera)
    for done in range(0, len(misjoined), AT_ONCE):
        attempt.progress(STAGE, done / len(misjoined))
        with attempt.holding():
            recordings.read_again(camera.pk, misjoined[done : done + AT_ONCE], in_background=True)
    with attempt.publishing():
        if moved:
            events.segments_changed(camera.pk)
