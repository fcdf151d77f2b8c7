"""A stretch of a camera's footage as MP4s to hand on: one picture size, one sound track, and a card for each gap."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from ml.runtime.errors import VideoError
from ml.runtime.progress import Progress, quiet
from ml.video.audio import Sound, has_sound
from ml.video.caption import Caption, Strip, card
from ml.video.container import open_container
from ml.video.drawing import blur_around, draw_boxes
from ml.video.joining import Piece, Shot, shots
from ml.video.stills import frames_from, to_jpeg
from ml.video.writing import Encoder, new_mp4

Look = Literal["plain", "boxes", "blurred"]  # blurred is sharp only inside the boxes, and is always silent

STAGE = "Making the video"
NO_FOOTAGE = "There is no footage in that stretch."
MOST_PIXELS = 1920 * 1088
FEWEST_COLUMNS = 640  # a narrower picture is enlarged, so that its caption can be read
CARD_SECONDS, CARD_FRAMES = 2.0, 10


@dataclass
class Exported:
    """Times are on the stretch's clock."""

    start: float
    end: float
    gaps: list[tuple[float, float]] = field(default_factory=list)
    has_boxes: bool = False
    still_time: float = 0.0
    stills: dict[Look, bytes] = field(default_factory=dict)  # JPEG


def export(
    pieces: Sequence[Piece],
    start: float,
    end: float,
    videos: Mapping[Look, Path],
    caption: Caption,
    *,
    still_at: float = 0.0,
    progress: Progress = quiet,
) -> Exported:
    """Write every look in one pass, and keep a still of each: the last frame at or before `still_at`, or the first."""
    sizes, sounding = _survey(pieces)
    width, height = _canvas(sizes)
    strip = Strip(caption, width)
    done, position, last = None, 0.0, None
    stills: dict[Look, np.ndarray] = {}
    with ExitStack() as resources:
        step = min(piece.step for piece in pieces)
        outputs = {
            look: _Output(resources, path, width, height + strip.height, step, [] if look == "blurred" else sounding)
            for look, path in videos.items()
        }
        for shot in resources.enter_context(closing(shots(pieces, start, end))):
            progress(STAGE, max(0.0, shot.time - start) / (end - start))
            is_cut = last is None or shot.piece is not last.piece or shot.gap_from is not None
            done = done or Exported(shot.time, shot.time)
            if last:
                position += last.piece.step if is_cut else shot.time - last.time
            if is_cut:
                for output in outputs.values():
                    output.end_sound(position)
            if shot.gap_from is not None:
                done.gaps.append((shot.gap_from, shot.time))
                words = ["No footage", f"from {caption.clock(shot.gap_from)}", f"to {caption.clock(shot.time)}"]
                notice = np.vstack([card(words, width, height), strip.at(None)])
                for _ in range(CARD_FRAMES):
                    for output in outputs.values():
                        output.write(notice, position)
                    position += CARD_SECONDS / CARD_FRAMES
            pictures = _pictures(shot, list(outputs), width, height, strip.at(shot.time))
            for look, output in outputs.items():
                if is_cut:
                    output.begin_sound(shot, position)
                output.write(pictures[look], position)
            if not stills or shot.time <= still_at + step / 2:
                stills, done.still_time = pictures, shot.time
            done.has_boxes = done.has_boxes or bool(len(shot.piece.boxes_at(shot.frame.time)))
            last, done.end = shot, shot.time + shot.piece.step
        if done is None or last is None:
            raise VideoError(NO_FOOTAGE)
        for output in outputs.values():
            output.finish(position + last.piece.step)
    done.stills = {look: to_jpeg(picture, quality=95) for look, picture in stills.items()}
    return done


def export_preview(piece: Piece, start: float, end: float, out_mp4: Path, rows: int) -> None:
    """Small and silent, with boxes and no caption."""
    with new_mp4(out_mp4) as output, closing(shots([piece], start, end)) as frames:
        encoder = None
        for shot in frames:
            picture = _look_of(shot, shot.frame.bgr(rows), "boxes")
            encoder = encoder or Encoder(output, picture.shape[1], rows, piece.step)
            encoder.write(picture, max(0.0, shot.time - start))
        if encoder is None:
            raise VideoError(NO_FOOTAGE)
        encoder.finish()


class _Output:
    """One MP4 being written. Its sound follows the pictures from file to file."""

    def __init__(
        self, resources: ExitStack, path: Path, width: int, height: int, step: float, sounding: Sequence[Path]
    ) -> None:
        output = resources.enter_context(new_mp4(path))
        self._encoder = Encoder(output, width, height, step, quality=21)
        self._source = resources.enter_context(ExitStack())
        self._sounding, self._sound = set(sounding), None
        self._offset: float | None = None  # of the file being heard: its position here less its own time
        if sounding:
            self._sound = Sound(self._source.enter_context(open_container(sounding[0]))[0], output)

    def begin_sound(self, shot: Shot, position: float) -> None:
        if self._sound and shot.piece.path in self._sounding:
            self._source.close()
            container, stream = self._source.enter_context(open_container(shot.piece.path))
            assert stream.time_base
            container.seek(int(shot.frame.time / stream.time_base), stream=stream)
            self._sound.follow(container)
            self._offset = position - shot.frame.time

    def write(self, picture: np.ndarray, position: float) -> None:
        self._encoder.write(picture, position)
        if self._sound and self._offset is not None:
            self._sound.write_until(position, self._offset)

    def end_sound(self, position: float) -> None:
        if self._sound and self._offset is not None:
            self._sound.write_until(position, self._offset, last=True)
        self._offset = None

    def finish(self, position: float) -> None:
        self._encoder.finish()
        self.end_sound(position)


def _survey(pieces: Sequence[Piece]) -> tuple[set[tuple[int, int]], list[Path]]:
    """The sizes as displayed, and the files that have sound. An MP4 must know both before its first frame."""
    sizes, sounding = set(), []
    for piece in pieces:
        with closing(frames_from(piece.path, 0, keyframes_only=True)) as frames:
            layout = next(frames).layout
        sizes.add((layout.width, layout.height))
        with open_container(piece.path) as (container, _):
            sounding += [piece.path] * has_sound(container)
    return sizes, sounding


def _canvas(sizes: set[tuple[int, int]]) -> tuple[int, int]:
    width, height = max(sizes, key=lambda size: (size[0] * size[1], size))
    scale = min(-(-FEWEST_COLUMNS // width), (MOST_PIXELS / (width * height)) ** 0.5)
    return 2 * max(32, round(width * scale / 2)), 2 * max(8, round(height * scale / 2))


def _pictures(shot: Shot, looks: list[Look], width: int, height: int, strip: np.ndarray) -> dict[Look, np.ndarray]:
    """A frame of another shape keeps it, between black bars."""
    layout = shot.frame.layout
    frame = shot.frame.bgr(max(1, min(height, round(width * layout.height / layout.width))))
    rows, columns = len(frame), min(width, frame.shape[1])
    top, left = (height - rows) // 2, (width - columns) // 2
    pictures = {}
    for look in looks:
        picture = pictures[look] = np.zeros((height + len(strip), width, 3), np.uint8)
        picture[top : top + rows, left : left + columns] = _look_of(shot, frame, look)[:, :columns]
        picture[height:] = strip
    return pictures


def _look_of(shot: Shot, picture: np.ndarray, look: Look) -> np.ndarray:
    if look == "plain":
        return picture
    paint = draw_boxes if look == "boxes" else blur_around
    return paint(picture, shot.piece.boxes_at(shot.frame.time), shot.piece.box_width)
