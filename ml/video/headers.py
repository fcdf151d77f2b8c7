"""What a file's headers claim. They often lie, so nothing here decides a frame's time while stamps can."""

from contextlib import suppress
from datetime import UTC, datetime

import av
from av.container import InputContainer

ASSUMED_RATE = 25  # frames/s, for a stream that states none; FFmpeg's choice too
RAW_FORMATS = frozenset({"h264", "hevc", "m4v", "mpegvideo", "obu", "mjpeg", "mpjpeg", "jpeg_pipe"})
# Apple's tag comes first: it survives trimming and export, which rewrite creation_time.
DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date_recorded", "date")
EARLIEST_DATE = datetime(2001, 1, 2, tzinfo=UTC)  # unset clocks give 1904, 1970, 2000 or, in Matroska, 2001-01-01


def stated_step(container: InputContainer, stream: av.VideoStream) -> float | None:
    """The time between frames."""
    in_stream = stream.codec_context.framerate
    rates = (
        [in_stream] if container.format.name in RAW_FORMATS else [stream.guessed_rate, stream.average_rate, in_stream]
    )
    return next((float(1 / rate) for rate in rates if rate and 0 < rate <= 240), None)


def stated_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    if stream.duration and stream.duration > 0 and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and container.duration > 0:
        return container.duration / av.time_base
    return None


def recorded_at(container: InputContainer, stream: av.VideoStream) -> datetime | None:
    """When the recording began. A time with no zone is a recorder's wall clock, and is taken as local."""
    tags = {name.lower(): value for name, value in (stream.metadata | container.metadata).items()}
    for name in DATE_TAGS:
        with suppress(KeyError, ValueError, OverflowError):
            moment = datetime.fromisoformat(tags[name].strip()).astimezone(UTC)
            if moment >= EARLIEST_DATE:
                return moment
    return None
