"""Opens footage, and gives every frame of a clip, in order, with its time and its picture as displayed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC
from itertools import chain
from pathlib import Path

import av

from ml.runtime.errors import VideoError
from ml.video import limits
from ml.video.frame import Frame, Layout
from ml.video.frame_skipping import Demand
from ml.video.notes import Tally
from ml.video.sequences import SequenceSource, is_zip
from ml.video.source import Source
from ml.video.timestamps import Clock
from ml.video.video_file import FileSource

__all__ = ["Frame", "Video", "open_video"]

READ_AHEAD_PIXELS = 100_000_000  # about 150 MB of decoded frames
CHECK_LENGTH_AT = 50  # frames; enough to estimate the whole length from the bytes read


class Video:
    """An open clip. Iterate over it once; `notes`, `unread` and `damaged` are whole after that."""

    def __init__(self, source: Source, demand: Demand) -> None:
        self.source, self.demand = source, demand
        pictures = source.pictures()
        first = next(pictures)  # headers lie, so the size comes from a decoded frame
        assert first.item is not None
        self._first = first.item
        limits.check_picture(self._first.width, self._first.height)
        self.layout = Layout.of(first.item, source.pixel_aspect)
        self.width, self.height = self.layout.width, self.layout.height
        self.header_time = source.header_time  # with no zone, if the file states none; see `dating` for the rest
        self.recorded_at = self.header_time and self.header_time.astimezone(UTC)
        claimed = source.expected_duration
        self.expected_duration = claimed if claimed and claimed <= limits.MAX_SECONDS else None
        lookahead = min(64, max(4, READ_AHEAD_PIXELS // (first.item.width * first.item.height)))
        self.clock: Clock[av.VideoFrame | None] = Clock(chain([first], pictures), source.step, lookahead)
        self._size_changes = Tally()

    def __iter__(self) -> Iterator[Frame]:
        layout, clock, start = self.layout, self.clock, self.demand.start
        last, after_gap = self._first, False
        for index, (picture, time, jumped) in enumerate(clock):
            after_gap |= jumped
            if time > limits.MAX_SECONDS or index >= limits.MAX_FRAMES:
                limits.check_length(time - clock.paused, index + 1)
            if index == CHECK_LENGTH_AT:
                self._check_claimed_length(time - clock.paused)
            if picture is None:
                yield Frame(index, start + time, False, last, layout, decoded=False)
                continue
            if picture.width != last.width or picture.height != last.height:
                limits.check_picture(picture.width, picture.height)
                self._size_changes.add(time)
                after_gap = True  # rescaling shifts every pixel a little, which must not be taken for motion
            yield Frame(index, start + time, after_gap, picture, layout)
            last, after_gap = picture, False

    def _check_claimed_length(self, seconds_read: float) -> None:
        """Refuse a file whose header says it is too long, if the frames so far agree: a clock jump inflates headers."""
        claimed = self.source.expected_duration or 0.0
        if seconds_read > claimed * self.share_read / 10:
            limits.check_length(claimed, 0)

    @property
    def share_read(self) -> float:
        return self.source.share_read

    @property
    def damaged(self) -> bool:
        """Whether decoding met a fault that could stop a browser, so that the playback copy must be re-encoded."""
        return self.source.damaged or bool(self._size_changes or self.clock.misplaced)

    @property
    def unread(self) -> str:
        """A short phrase for the clip's row if some of the footage could not be read, else ""."""
        return self.source.unread

    @property
    def notes(self) -> list[str]:
        notes = self.source.notes(self.clock) + self.clock.notes(self.source.has_reliable_pts)
        if self._size_changes:
            notes.append(
                f"The picture size changes ({self._size_changes.where}); "
                f"every frame is scaled to the first one's {self.width}×{self.height}."
            )
        return notes


@contextmanager
def open_video(
    path: Path | str, *, interval: float | None = None, start: float = 0.0, gpu: bool = False, skip: float = 0.0
) -> Iterator[Video]:
    """Open a video file, or a zip or folder of numbered frames. What it is, its content decides.

    A caller that looks only at the first frame of every `interval` seconds can say so. Other frames still come, with
    their times, but those that nothing refers to are not `decoded`, and large pictures are not deblocked.
    `start` is added to every frame's time, so that a file can carry on a recording; times in notes stay the file's own.
    `gpu` allows decoding on an NVIDIA GPU.
    With `skip`, the clip begins at the keyframe about that many seconds in, or raises VideoError if it cannot.
    """
    path, demand = Path(path), Demand(interval, start=start)
    with ExitStack() as resources:
        try:
            if not (path.is_dir() or path.is_file()):
                raise VideoError("There is no such file or folder.")
            is_sequence = path.is_dir() or is_zip(path)
            source = SequenceSource(path, resources) if is_sequence else FileSource(path, resources, demand, gpu)
        except PermissionError as error:
            raise VideoError("The file may not be read: permission is denied.") from error
        if skip:
            source.seek(skip)
        yield Video(source, demand)
