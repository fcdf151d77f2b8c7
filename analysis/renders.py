"""Pictures and short videos cut from a clip's playback copy. Each is made when first wanted, then kept."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal

import numpy as np

from analysis import storage
from analysis.errors import Conflict, Refused
from analysis.models import Clip, Segment
from analysis.models.segment import gravity
from analysis.selectors.results import frame_at, load_result, reading, result_of
from ml.video.drawing import draw_boxes
from ml.video.export import export_annotated
from ml.video.stills import still_at, to_jpeg
from ml.video.views import View, picture

THUMBNAIL_ROWS = 180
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
    times = result_of(segment.clip).times
    start = max(segment.start, min(segment.peak_time - PREVIEW_SECONDS / 2, segment.end - PREVIEW_SECONDS))
    last = min(segment.last_frame, frame_at(times, start + PREVIEW_SECONDS))
    return _video(segment.clip, frame_at(times, start), last, PREVIEW_ROWS)


def export_key(segment: Segment) -> str:
    if segment.length > MAX_EXPORT_SECONDS:
        raise Refused("An export is at most an hour long. Move the segment's edges, or mark the part that you want.")
    return _video(segment.clip, segment.first_frame, segment.last_frame, None)


def _video(clip: Clip, first: int, last: int, rows: int | None) -> str:
    def make(path: Path) -> None:
        export_annotated(_playback(clip), load_result(clip.result_key), first, last, path, rows=rows)

    return _kept(clip, f"{first}-{last}-{rows or 'full'}.mp4", make, _previews if rows else _exports)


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
