"""Pictures and short videos cut from a clip's playback copy. Each is made when first wanted, then kept."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from analysis import excerpts, storage
from analysis.errors import Conflict, Lost, Refused
from analysis.models import Clip, Incident, Segment
from analysis.models.segment import gravity
from analysis.selectors.results import frame_at, reading, result_of
from analysis.services import trash
from ml.runtime.errors import InputError
from ml.video.drawing import draw_boxes
from ml.video.export import export, export_preview
from ml.video.reader import open_video
from ml.video.stills import still_at, to_jpeg
from ml.video.views import View, picture

THUMBNAIL_ROWS = 180
PICTURE_ROWS = 720
MOST_FRAMES_READ = 5000  # of an original, to reach one picture
CLOSEST = 4  # times, by which a close-up enlarges
PREVIEW_ROWS = 120
PREVIEW_SECONDS = 4
MAX_EXPORT_SECONDS = 3600

# Each decoder holds several whole frames, so a page full of thumbnails must not start one for each.
_stills = threading.Semaphore(2)
_previews = threading.Semaphore(2)
_exports = threading.Semaphore(2)  # these can take minutes, which previews must not wait for


def playback_key(clip: Clip) -> str:
    if clip.playback == Clip.Playback.FAILED:
        raise Conflict(" ".join(clip.playback_notes))
    if clip.playback == Clip.Playback.PENDING:
        raise Conflict("The copy for playback is still being made.")
    return clip.playback_key


def _playback(clip: Clip) -> Path:
    """Only a missing copy counts as lost: a frame that cannot be decoded may be the recording's own fault."""
    with reading(playback_key(clip)) as path:
        return path


def frame(clip: Clip, *, time: float, view: View | Literal["detections"], rows: int, exact: bool) -> bytes:
    video, time = _playback(clip), min(time, clip.duration or time)
    with _stills:
        if view == "detections":
            result = result_of(clip)
            index = frame_at(result.times, time)
            boxes = result.boxes.between(index, index)
            return to_jpeg(draw_boxes(still_at(video, float(result.times[index]), rows), boxes, result.width))
        return to_jpeg(still_at(video, time, rows, exact) if view == "original" else picture(video, time, view, rows))


def thumbnail_key(segment: Segment) -> str:
    clip = segment.clip
    view: Literal["detections", "original"] = "detections" if clip.purpose == Clip.Purpose.REVIEW else "original"

    is_close = view == "detections" and gravity(segment.kind)

    def make(path: Path) -> None:
        close_up = is_close and _close_up(clip, segment.peak_time)
        path.write_bytes(close_up or frame(clip, time=segment.peak_time, view=view, rows=THUMBNAIL_ROWS, exact=True))

    return _kept(clip, f"{segment.peak_frame}{'-close' if is_close else ''}.jpg", make, nullcontext())


def incident_picture(incident: Incident) -> bytes | None:
    """The whole picture at its strongest moment, with the box. None if there is none to be had."""
    lead, seen = (
        incident.lead,
        incident.sightings.filter(kind=incident.kind, is_recorded=False).order_by("-peak").first(),
    )
    if seen and seen.picture:
        return bytes(seen.picture)
    if lead is None:
        return None
    with suppress(Conflict, Lost, InputError, FileNotFoundError):
        key = _kept(lead.clip, f"{lead.peak_frame}-whole.jpg", partial(_draw_peak, lead), nullcontext())
        return storage.fetch(key).read_bytes()
    return None


def _draw_peak(segment: Segment, path: Path) -> None:
    clip, result = segment.clip, result_of(segment.clip)
    rows = min(PICTURE_ROWS, result.height)
    with _stills:
        if clip.playback == Clip.Playback.READY or segment.peak_frame > MOST_FRAMES_READ:
            still = still_at(_playback(clip), segment.peak_time, rows)
        else:  # an alert does not wait for the playback copy, and only that can be searched by time
            with open_video(storage.fetch(clip.original_key)) as video:
                still = deque(islice(video, segment.peak_frame + 1), maxlen=1)[0].bgr(rows)
    boxes = result.boxes.between(segment.peak_frame, segment.peak_frame)
    path.write_bytes(to_jpeg(draw_boxes(still, boxes, result.width)))


def _close_up(clip: Clip, time: float) -> bytes | None:
    """The part of the picture around its strongest box. Somebody who lies far off is a few pixels of a thumbnail."""
    result = result_of(clip)
    index = frame_at(result.times, time)
    boxes = result.boxes.between(index, index)
    if not len(boxes):
        return None
    box, whole = boxes[boxes.score.argsort()[-1:]], np.array([result.width, result.height])
    corner, size = np.r_[box.x, box.y] / whole, np.r_[box.w, box.h] / whole
    share = float(np.clip(2.5 * size.max(), 1 / CLOSEST, 1))
    with _stills:
        still = still_at(_playback(clip), float(result.times[index]), round(THUMBNAIL_ROWS / share))
    pixels = np.array(still.shape[1::-1])
    left, top = ((corner + size / 2 - share / 2).clip(0, 1 - share) * pixels).astype(int)
    width, height = (share * pixels).astype(int)
    return to_jpeg(draw_boxes(still, box, result.width)[top : top + height, left : left + width])


def preview_key(segment: Segment) -> str:
    """A few small seconds around the peak, to loop in a list."""
    clip = segment.clip
    start = max(segment.start, min(segment.peak_time - PREVIEW_SECONDS / 2, segment.end - PREVIEW_SECONDS))
    end = min(segment.end, start + PREVIEW_SECONDS)

    def make(path: Path) -> None:
        export_preview(excerpts.piece_of(clip, _playback(clip), [segment]), start, end, path, PREVIEW_ROWS)

    return _kept(clip, f"{start:.3f}-{end:.3f}-preview.mp4", make, _previews)


def export_key(segment: Segment) -> str:
    """The segment's whole incident or, if that is too long, the segment, with its boxes and the clock."""
    if segment.length > MAX_EXPORT_SECONDS:
        raise Refused("An export is at most an hour long. Move the segment's edges, or mark the part that you want.")
    playback_key(segment.clip)
    whole = segment.incident
    excerpt = excerpts.around(whole if whole and whole.length <= MAX_EXPORT_SECONDS else segment)

    def make(path: Path) -> None:
        ready = (clip for clip in excerpt.clips if clip.playback == Clip.Playback.READY)
        pieces = [excerpt.piece(clip, _playback(clip)) for clip in ready]
        export(pieces, excerpt.start, excerpt.end, {"boxes": path}, excerpt.caption)
        # It shows other clips too, and must not outlast them.
        trash.throw_superseded(f"{segment.clip.renders_folder}/{path.name}")

    return _kept(segment.clip, f"{excerpt.fingerprint()}.mp4", make, _exports)


def _kept(clip: Clip, name: str, make: Callable[[Path], None], limit: AbstractContextManager[object]) -> str:
    key = f"{clip.renders_folder}/{name}"
    if storage.exists(key):
        return key
    with limit, storage.scratch() as scratch:
        if not storage.exists(key):  # another request may have made it meanwhile
            make(scratch / name)
            storage.put(scratch / name, key)
    if not Clip.objects.filter(pk=clip.pk).exists():  # deleted while this was being made
        storage.remove_folder(clip.folder)
    return key
