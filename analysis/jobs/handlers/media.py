"""Jobs that make video and pictures."""

import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from analysis import events, renders, storage
from analysis.jobs.attempt import Attempt
from analysis.jobs.inputs import UNREADABLE, OriginalLost, original_of
from analysis.models import Camera, Clip, Job
from analysis.queue import states
from analysis.services import times, trash
from analysis.services.clips import add_clip
from analysis.services.results import request_thumbnails
from ml import demo
from ml.runtime.errors import VideoError
from ml.runtime.progress import Progress, quiet
from ml.video.container import open_container, packets_of
from ml.video.dating import Clues
from ml.video.playback import make_playback, plays_as_is
from ml.video.reader import open_video
from ml.video.remuxing import FRAMES_TRIED
from ml.video.stills import to_jpeg

POSTER_ROWS = 480
THUMBNAILS_AHEAD = 12  # the rest are made when a page asks for them
# Of a short file, trying the usual number of frames would cost a good part of scoring it, which finds any damage.
SHORT_SECONDS, FEW_FRAMES = 10, 3


@dataclass
class _Copy:
    clip: Clip
    key: str
    notes: list[str]
    poster_key: str
    clues: Clues


def make_playback_copy(attempt: Attempt) -> None:
    """And those of the camera's next small clips, which would cost more as jobs than as copies."""
    job, turn_ends = attempt.job, time.monotonic() + states.ALONG_SECONDS
    copies = {job.pk: _copy_of(attempt, clip := attempt.clip, attempt.progress)}
    waiting = Job.objects.filter(status=Job.Status.QUEUED, queue=job.queue, camera=job.camera_id, priority=job.priority)
    following = waiting.select_related("clip").order_by("pk")[: states.MOST_ALONG]
    along = list(takewhile(_is_small_copy, following)) if job.attempts == 1 and clip.size <= states.ALONG_BYTES else []
    with states.taking_along([each.pk for each in along]):
        for each in takewhile(lambda _: time.monotonic() < turn_ends, along):
            attempt.progress("", 1)
            with suppress(VideoError, OriginalLost):  # its own job will say what is wrong
                assert each.clip
                copies[each.pk] = _copy_of(attempt, each.clip, quiet)
    with attempt.publishing() as camera:
        wanted = {job.pk, *states.finish_along(job, copies.keys() - {job.pk})}
        for pk, copy in copies.items():
            if pk in wanted:
                _publish(copy, camera)
    unwanted = (key for pk, copy in copies.items() if pk not in wanted for key in (copy.key, copy.poster_key))
    trash.throw_files(key for key in unwanted if not key.endswith("/original"))


def _is_small_copy(job: Job) -> bool:
    is_first_try = job.kind == Job.Kind.PLAYBACK and job.attempts == 0
    return is_first_try and job.clip is not None and job.clip.size <= states.ALONG_BYTES


def _copy_of(attempt: Attempt, clip: Clip, progress: Progress) -> _Copy:
    video, poster = original_of(clip), attempt.scratch / "poster.jpg"
    with open_video(video) as opened:
        poster.write_bytes(to_jpeg(next(iter(opened)).bgr(POSTER_ROWS)))
        # Scoring may be hours behind in a large import, so the header's time and length are put to use here.
        clues = Clues(clip.path, opened.header_time, opened.expected_duration)
    is_short = (clues.duration or SHORT_SECONDS) < SHORT_SECONDS
    is_copy = clip.damaged or not plays_as_is(video, FEW_FRAMES if is_short else FRAMES_TRIED)
    notes: list[str] = []
    if is_copy:
        original, video = video, attempt.scratch / "playback.mp4"
        notes = make_playback(original, video, progress, damaged=clip.damaged)
    poster_key = attempt.keep(poster, clip.folder, poster.name)
    key = attempt.keep(video, clip.folder, video.name) if is_copy else clip.original_key
    return _Copy(clip, key, notes, poster_key, clues)


def _publish(copy: _Copy, camera: Camera) -> None:
    clip = copy.clip
    if clip.duration is None:
        times.note_clues(clip.pk, copy.clues, camera)
    for superseded in {clip.playback_key, clip.poster_key} - {clip.original_key}:
        trash.throw_superseded(superseded)
    Clip.objects.filter(pk=clip.pk).update(
        playback=Clip.Playback.READY, playback_key=copy.key, playback_notes=copy.notes, poster_key=copy.poster_key
    )
    events.changed(clip.camera_id, clip.pk)
    if clip.segments.exists():
        request_thumbnails(clip)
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
