"""A stretch of a camera's clock as one run of frames, whichever files hold it."""

import heapq
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ml.formats.result import Boxes
from ml.video.frame import Frame
from ml.video.recordings import SLACK, follows_on
from ml.video.stills import SAME_TIME, frames_from
from ml.video.timestamps import GAP_STEPS

SLOWEST_STEP = 5  # seconds


@dataclass(frozen=True)
class Piece:
    """A clip's playback copy, and its place on the clock that the stretch is measured by."""

    path: Path
    start: float
    step: float  # the usual time between its frames
    boxes_at: Callable[[float], Boxes] = lambda time: Boxes.empty()  # by the time within the clip
    box_width: int = 1  # of the picture that the boxes are measured in. The copy may be smaller


@dataclass(frozen=True)
class Shot:
    """A frame, and where it lies on the clock."""

    piece: Piece
    frame: Frame
    time: float
    gap_from: float | None = None  # if it is the first after a gap, when the footage before it ended


def shots(pieces: Sequence[Piece], start: float, end: float) -> Generator[Shot, None, None]:
    """The frames on show from `start` until `end`. Where files overlap, the one that began first is played out.

    Files that follow on lose no frame, though their times, which are rounded, may overlap a little.
    """
    waiting = [(piece.start, number, piece) for number, piece in enumerate(pieces) if piece.start < end]
    heapq.heapify(waiting)
    shown_until, pause = None, 0.0
    while waiting:
        resume_at, number, piece = heapq.heappop(waiting)
        overlaps = shown_until is not None and resume_at < shown_until and not follows_on(shown_until, resume_at)
        wanted_from = shown_until if shown_until is not None and overlaps else max(start, resume_at)
        # The frame on show at that time began before it. It is wanted only at the very start, and not before a gap.
        earliest = wanted_from - (piece.step / 2 if overlaps else longest_pause(piece))
        with closing(frames_from(piece.path, wanted_from - piece.start)) as frames:
            for frame in frames:
                time = piece.start + frame.time
                if time < earliest:
                    continue
                if time >= end - SAME_TIME:
                    break
                # A camera that slows down while nothing moves pauses after every frame. Only the first is a gap.
                allowed = max(longest_pause(piece), 2 * pause if pause <= SLOWEST_STEP else 0)
                is_after_gap = shown_until is not None and time - shown_until > allowed
                if is_after_gap and waiting and waiting[0][0] < time:  # another file may fill this one's gap
                    heapq.heappush(waiting, (time, number, piece))
                    break
                yield Shot(piece, frame, time, shown_until if is_after_gap else None)
                pause = 0.0 if shown_until is None else time - shown_until
                shown_until = time + piece.step


def longest_pause(piece: Piece) -> float:
    """Between two frames, that is not yet a gap."""
    return max(SLACK, GAP_STEPS * piece.step)
