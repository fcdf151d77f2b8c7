"""The frame rate, duration, date and size that a file's headers state. Any of them may be wrong."""

import re
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import av
from av.container import InputContainer

from ml.video.limits import MAX_BYTES

ASSUMED_RATE = 25  # frames/s, for a stream that states none; FFmpeg's choice too
RAW_FORMATS = ("h264", "hevc", "m4v", "mpegvideo", "obu", "mjpeg", "mpjpeg", "jpeg_pipe")  # these have no timestamps
RELIABLE_PTS_FORMATS = ("mov", "matroska", "mpegts", "flv", "nut")  # others stamp some frames, or in decoding order

# Apple's tag comes first: it survives trimming and export, which rewrite creation_time.
DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date_recorded", "date")
HAS_TIME_OF_DAY = re.compile(r"\d[T ]\d\d")  # a date alone would be read as midnight
EARLIEST_DATE = datetime(2001, 1, 2, tzinfo=UTC)  # unset clocks give 1904, 1970, 2000 or, in Matroska, 2001-01-01

ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
TS_PACKET = 188  # bytes; some broadcasts add 16 for error correction
MATROSKA_SEGMENT = bytes.fromhex("18538067")


def stated_step(container: InputContainer, stream: av.VideoStream) -> float | None:
    """The time between frames."""
    rates: list[Fraction | None] = [stream.codec_context.framerate]
    if container.format.name not in RAW_FORMATS:
        rates = [stream.guessed_rate, stream.average_rate, *rates]
    return next((float(1 / rate) for rate in rates if rate and 0 < rate <= 240), None)


def stated_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    if stream.duration and stream.duration > 0 and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and container.duration > 0:
        return container.duration / av.time_base
    return None


def header_time(path: Path, container: InputContainer, stream: av.VideoStream) -> datetime | None:
    """When the recording began. A time with no zone is a recorder's wall clock."""
    moments = []
    tags = {name.lower(): value for name, value in (stream.metadata | container.metadata).items()}
    # Android writes the header last, so its dates are those of the recording's end.
    late_by = stated_duration(container, stream) if any(name.startswith("com.android.") for name in tags) else None
    for text in filter(HAS_TIME_OF_DAY.search, (tags.get(name, "") for name in DATE_TAGS)):
        with suppress(ValueError, OverflowError):
            moments.append(datetime.fromisoformat(text.strip()) - timedelta(seconds=late_by or 0))
    with suppress(OverflowError):
        if container.format.name == "dhav" and stream.start_time:
            moments.append(datetime(1970, 1, 1) + timedelta(milliseconds=stream.start_time))
        if container.format.name == "asf":
            moments.append(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=_asf_properties(path)[1] // 10))
    plausible = (moment for moment in moments if 2001 <= moment.year < 2100)
    return next((moment for moment in plausible if moment.astimezone(UTC) >= EARLIEST_DATE), None)


def is_cut_short(path: Path, container: InputContainer) -> bool:
    """Whether the file ends in the middle of something whose size it has stated."""
    name, size = container.format.name, path.stat().st_size
    if name.startswith("mov"):
        return _mp4_end(path) > size
    if name == "mpegts":
        return _after(path, b"\x47")[0] == 1 and size % TS_PACKET > 0 and size % (TS_PACKET + 16) > 0
    if name.startswith("matroska"):
        return _matroska_end(path) > size
    if name == "asf":
        return _asf_properties(path)[0] > size
    return name == "avi" and _avi_end(path) > size + 1


def _after(path: Path, mark: bytes) -> tuple[int, bytes]:
    """Where in the head of the file a mark ends, and what follows; nothing if it is absent."""
    with path.open("rb") as file:
        before, _, rest = file.read(2**16).partition(mark)
    return len(before) + len(mark), rest


def _asf_properties(path: Path) -> tuple[int, int]:
    """The file's size, and its date in tenths of a microsecond since 1601."""
    size, date = struct.unpack_from("<24xQQ", _after(path, ASF_FILE_PROPERTIES)[1].ljust(40, b"\0"))
    return size, date


def _matroska_end(path: Path) -> int:
    start, rest = _after(path, MATROSKA_SEGMENT)
    if not rest or not rest[0]:
        return 0
    width = 9 - rest[0].bit_length()  # the leading zeros tell how many bytes the size takes
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(rest[:width]) & unknown
    return 0 if size == unknown else start + width + size


def _avi_end(path: Path) -> int:
    """An AVI is a row of RIFF chunks of up to 1 GB, each led by its size."""
    end = 0
    with path.open("rb") as file:
        while len(header := file.read(8)) == 8 and header.startswith(b"RIFF"):
            end += 8 + int.from_bytes(header[4:], "little")
            file.seek(end)
    return end


def _mp4_end(path: Path) -> int:
    """An MP4 is a row of boxes, each led by its size. Phones append other things, so only those of the video count."""
    position = end = 0
    with path.open("rb") as file:
        while len(header := file.read(16)) >= 8:
            size, kind, long_size = struct.unpack(">I4sQ", header.ljust(16, b"\0"))
            size = long_size if size == 1 else size
            if size < 8 or not kind.isalnum():
                break
            position += size
            end = position if kind in (b"mdat", b"moof", b"moov") else end
            file.seek(min(position, MAX_BYTES))
    return end
