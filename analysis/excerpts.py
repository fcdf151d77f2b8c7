"""What goes into an export: a stretch of a camera's clock, the clips that show it, and whose boxes are drawn."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from analysis.errors import Refused
from analysis.models import Camera, Clip, Incident, Segment
from analysis.selectors.coverage import clips_between
from analysis.selectors.results import load_result
from ml.formats.result import Boxes
from ml.video import metadata
from ml.video.caption import Caption
from ml.video.container import open_container
from ml.video.joining import Piece
from ml.video.stills import SAME_TIME

MARGIN_SECONDS = 10  # before and after what was flagged
MAX_CLIPS = 5000


@dataclass(frozen=True)
class Excerpt:
    """Times are seconds from `origin`. If that is unknown there is one clip, and they are the clip's own."""

    camera: Camera
    origin: datetime | None
    start: float
    end: float
    clips: list[Clip]  # in the order of their times
    segments: list[Segment]

    @property
    def caption(self) -> Caption:
        return Caption(self.camera.name, self.origin, self.camera.zone)

    def start_of(self, clip: Clip) -> float:
        return (clip.recorded_at - self.origin).total_seconds() if self.origin and clip.recorded_at else 0.0

    def fingerprint(self, *more: object) -> str:
        """Changes whenever the video would."""
        clips = [(each.pk, each.recorded_at, each.playback_key, each.result_key) for each in self.clips]
        segments = sorted((each.pk, each.first_frame, each.last_frame) for each in self.segments)
        return hashlib.sha256(repr((self.caption, self.start, self.end, clips, segments, more)).encode()).hexdigest()

    def piece(self, clip: Clip, playback: Path) -> Piece:
        return piece_of(
            clip, playback, [each for each in self.segments if each.clip_id == clip.pk], self.start_of(clip)
        )


def around(subject: Incident | Segment, longest: float = math.inf) -> Excerpt:
    """From before to after, or as much of that as fits in `longest` seconds. The boxes are the whole incident's."""
    if isinstance(subject, Incident):
        began, segments = subject.started_at, list(subject.segments.order_by("start"))
    else:
        began = subject.recorded_at
        segments = list(subject.incident.segments.all()) if began and subject.incident else [subject]
    if began is None:
        start = max(0.0, segments[0].start - MARGIN_SECONDS)
        end = min(max(each.end for each in segments) + MARGIN_SECONDS, start + longest)
        return Excerpt(subject.camera, None, start, end, [segments[0].clip], segments)
    after = began - timedelta(seconds=MARGIN_SECONDS)
    length = timedelta(seconds=min(subject.length + 2 * MARGIN_SECONDS, longest))
    return between(subject.camera, after, after + length, segments)


def between(camera: Camera, after: datetime, before: datetime, segments: Iterable[Segment]) -> Excerpt:
    # Of two copies of one file, that for review comes first, since it has the boxes.
    clips = list(clips_between(camera, after, before).order_by("recorded_at", "-purpose", "pk")[: MAX_CLIPS + 1])
    if len(clips) > MAX_CLIPS:
        raise Refused(f"An export holds at most {MAX_CLIPS:,} files. Choose a shorter stretch.")
    distinct: dict[str, Clip] = {}
    for clip in clips:
        distinct.setdefault(clip.sha256, clip)
    return Excerpt(camera, after, 0.0, (before - after).total_seconds(), list(distinct.values()), list(segments))


def piece_of(clip: Clip, playback: Path, segments: Sequence[Segment], start: float = 0.0) -> Piece:
    """With the boxes of these segments of the clip, and no others."""
    if clip.frames and clip.footage_seconds:
        step = clip.footage_seconds / clip.frames
    else:  # it has not been read yet
        with open_container(playback) as (container, stream):
            step = metadata.stated_step(container, stream) or 1 / metadata.ASSUMED_RATE
    if not (segments and clip.result_key):
        return Piece(playback, start, step)
    result = load_result(clip.result_key)
    is_shown = np.zeros(len(result.times), bool)
    for segment in segments:
        is_shown[segment.first_frame : segment.last_frame + 1] = True
    boxes = result.boxes[is_shown[result.boxes.frame]]
    times = result.times[boxes.frame]

    def boxes_at(time: float) -> Boxes:
        return boxes[slice(*np.searchsorted(times, [time - SAME_TIME, time + SAME_TIME]))]

    return Piece(playback, start, step, boxes_at, result.width)
