"""Jobs that make video and pictures."""

from contextlib import suppress

from analysis import events, renders, storage
from analysis.jobs.attempt import Attempt
from analysis.jobs.inputs import UNREADABLE, original_of
from analysis.models import Clip, Job
from analysis.queue.scheduling import enqueue
from analysis.services import times, trash
from analysis.services.clips import add_clip
from ml import demo
from ml.video.container import open_container, packets_of
from ml.video.dating_on_disk import clues_in
from ml.video.playback import make_playback, plays_as_is
from ml.video.stills import still_at, to_jpeg

POSTER_ROWS = 480
THUMBNAILS_AHEAD = 12  # the rest are made when a page asks for them


def make_playback_copy(attempt: Attempt) -> None:
    clip = attempt.clip
    video, poster = original_of(clip), attempt.scratch / "poster.jpg"
    is_copy = clip.damaged or not plays_as_is(video)
    notes: list[str] = []
    if is_copy:
        original, video = video, attempt.scratch / "playback.mp4"
        notes = make_playback(original, video, attempt.progress, damaged=clip.damaged)
    poster.write_bytes(to_jpeg(still_at(video, 0, POSTER_ROWS)))
    poster_key = attempt.keep(poster, clip.folder, poster.name)
    playback_key = attempt.keep(video, clip.folder, video.name) if is_copy else clip.original_key
    # Scoring may be hours behind in a large import, so the header's time and length are put to use here.
    clues = clues_in(original_of(clip)) if clip.duration is None else None
    with attempt.publishing() as camera:
        if clues:
            times.note_clues(clip.pk, clues, camera)
        for superseded in {clip.playback_key, clip.poster_key} - {clip.original_key}:
            trash.throw_superseded(superseded)
        Clip.objects.filter(pk=clip.pk).update(
            playback=Clip.Playback.READY, playback_key=playback_key, playback_notes=notes, poster_key=poster_key
        )
        if clip.segments.exists():
            enqueue(Job.Kind.THUMBNAILS, camera_id=clip.camera_id, clip_id=clip.pk)
            events.segments_changed(clip.camera_id, clip.pk)


def recheck_playback_copy(attempt: Attempt) -> None:
    """Release 0.2.0 served AV1, VP9 and frames hidden by an edit list, which not every browser plays alike."""
    clip = attempt.clip
    if clip.playback != Clip.Playback.READY:
        return
    with suppress(*UNREADABLE), open_container(storage.fetch(clip.playback_key)) as (container, stream):
        hidden = (packet for packet in packets_of(container, stream) if packet and packet.is_discard)
        if stream.codec_context.name == "h264" and not any(hidden):
            return
    if storage.exists(clip.original_key):  # otherwise the old copy is all there is
        make_playback_copy(attempt)


def make_thumbnails(attempt: Attempt) -> None:
    segments = attempt.clip.segments.filter(quieted_by=None).order_by("-urgency")[:THUMBNAILS_AHEAD]
    for done, segment in enumerate(segments):
        attempt.progress("Making thumbnails", done / len(segments))
        renders.thumbnail_key(segment)


def draw_demo(attempt: Attempt) -> None:
    with attempt.reporting("Drawing the scene", 0):
        camera = attempt.job.camera
    ends_at = attempt.job.created_at.astimezone(camera.zone).replace(second=0, tzinfo=None)
    # The normal clips are read, and learned from, while the rest is being drawn.
    for purpose, write in ((Clip.Purpose.NORMAL, demo.write_normal), (Clip.Purpose.REVIEW, demo.write_review)):
        for path in write(attempt.scratch, ends_at):
            add_clip(camera=camera, source=path, name=path.name, purpose=purpose, user=None)
