"""Single pictures and short stretches, from anywhere in a playback copy."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer

from ml.runtime.errors import VideoError
from ml.video.container import open_container, packets_of
from ml.video.frame import Frame, Layout

SAME_TIME = 0.0006  # seconds; times come back from browsers and JSON rounded, and frames are a millisecond apart


def still_at(playback_mp4: Path, time: float, rows: int | None = None, exact: bool = True) -> np.ndarray:
    """The BGR picture on show at `time` or, if not `exact`, the last keyframe before it, which is much quicker."""
    with closing(frames_from(playback_mp4, time, keyframes_only=not exact)) as frames:
        return next(frames).bgr(rows)


def to_jpeg(bgr: np.ndarray, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def frames_from(playback_mp4: Path, time: float, *, keyframes_only: bool = False) -> Generator[Frame, None, None]:
    """The frame on show at `time` (or the keyframe before it) and those after. Their `index` counts from there."""
    with open_container(Path(playback_mp4)) as (container, stream):
        layout = None
        for index, picture in enumerate(_pictures_from(container, stream, max(0.0, time), keyframes_only)):
            layout = layout or Layout.of(picture, stream.sample_aspect_ratio)
            yield Frame(index, picture.time, False, picture, layout)
    if layout is None:
        raise VideoError("No picture can be read at that time.")


def _pictures_from(
    container: InputContainer, stream: av.VideoStream, time: float, keyframes_only: bool
) -> Iterator[av.VideoFrame]:
    assert stream.time_base
    target, retreat = min(time + SAME_TIME, 10**8), 0.25
    while True:
        container.seek(int(target / stream.time_base), stream=stream)
        stream.codec_context.flush_buffers()
        pictures = _decode(container, stream, keyframes_only)
        shown = next(pictures, None)
        # Seeking goes by decoding times, and can land on a keyframe that is shown only after the time sought.
        if shown is None or shown.time <= time + SAME_TIME or target < 0:
            break
        target, retreat = target - retreat, 2 * retreat
    if not keyframes_only:
        for picture in pictures:
            if picture.time > time + SAME_TIME:
                pictures = chain([picture], pictures)
                break
            shown = picture
    elif shown is None:  # an edit list can hide the only keyframe
        yield from islice(_pictures_from(container, stream, time, keyframes_only=False), 1)
    if shown is not None:
        yield shown
        yield from pictures


def _decode(container: InputContainer, stream: av.VideoStream, keyframes_only: bool) -> Iterator[av.VideoFrame]:
    decoder = stream.codec_context
    for packet in packets_of(container, stream):
        if packet is None or (keyframes_only and not packet.is_keyframe):
            continue
        with suppress(av.FFmpegError):
            pictures = decoder.decode(packet)
            if keyframes_only:  # a decoder holds pictures back in case later ones come before them
                pictures += decoder.decode(None)
                decoder.flush_buffers()
            yield from pictures
    with suppress(av.FFmpegError):
        yield from decoder.decode(None)
