"""A live camera's packets, over RTSP. FFmpeg's errors quote the address with its password, so none gets out of here."""

import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import av
from av.container import InputContainer

from ml.runtime.errors import VideoError
from ml.video import limits, nal_units
from ml.video.container import OPTIONS as FILE_OPTIONS
from ml.video.container import new_decoder
from ml.video.frame import Frame, Layout, usable_aspect
from ml.video.stills import to_jpeg

CODECS = {"h264": "H.264", "hevc": "HEVC", "mjpeg": "MJPEG"}
OPTIONS = {
    "rtsp_transport": "tcp",
    "protocol_whitelist": "tcp,tls",
    "allowed_media_types": "video",
    "max_pixels": FILE_OPTIONS["max_pixels"],
    # The first keyframe tells all that is needed, and FFmpeg's own probing would take seconds.
    "probesize": "32",
    "analyzeduration": "1",
    "fpsprobesize": "0",
}
# In seconds.
OPEN_TIMEOUT, READ_TIMEOUT = 8, 3
KEYFRAME_TIMEOUT = 30
PROBE_TIMEOUT, PROBE_SECONDS = 12, 0.7
PREVIEW_ROWS = 480

NO_ANSWER = "The camera does not answer, or sends no pictures."
NO_KEYFRAME = "The camera sends no keyframe that can be decoded. Shorten its I-frame interval."
DROPPED = "The camera closed the connection."
_CAUSES: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    av.HTTPNotFoundError: "The camera has no stream at this path.",
    ConnectionRefusedError: "Nothing accepts connections at this host and port.",
    (av.ExitError, TimeoutError): NO_ANSWER,
    (EOFError, ConnectionError): DROPPED,
    av.InvalidDataError: "What answers at this address is no RTSP camera.",
    (av.HTTPClientError, av.HTTPServerError): "The camera refused to send this stream.",
    OSError: "The camera cannot be reached. Check its host, and whether it takes rtsp or rtsps.",
}
_SEQUENCE_HEADERS = {
    "h264": re.compile(rb"\x00\x00\x01([\x27\x47\x67].*?)\x00{2,3}\x01", re.DOTALL),
    "hevc": re.compile(rb"\x00\x00\x01(\x42\x01.*?)\x00{2,3}\x01", re.DOTALL),
    "mjpeg": re.compile(rb"\xff\xc0(.{7})", re.DOTALL),
}
HEADER_BYTES = 4096  # at the start of a keyframe, in which its headers are looked for


class CameraError(VideoError):
    """Why a camera gives no pictures, in a sentence without its address."""


class WrongPassword(CameraError):
    def __init__(self) -> None:
        super().__init__("The camera refused the user name or password.")


@dataclass(frozen=True)
class Coding:
    """What a keyframe says of the packets that follow it."""

    codec: str
    width: int  # as stored
    height: int
    reorders: bool  # it has B-frames, so that packets do not come in the order shown
    pixel_aspect: str = "1"


class Packet(NamedTuple):
    content: bytes  # a keyframe's includes its headers, so that a file can start with it
    stamp: float | None  # seconds on the camera's clock
    is_keyframe: bool
    coding: Coding  # the same object until the camera's settings change


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    codec: str
    width: int
    height: int
    rate: float | None  # frames a second


def receive(url: str, keyframe_timeout: float = KEYFRAME_TIMEOUT) -> Generator[Packet, None, None]:
    """The camera's packets from its next keyframe on, until it raises CameraError."""
    try:
        with av.open(
            url, "r", "rtsp", options=OPTIONS, timeout=(OPEN_TIMEOUT, READ_TIMEOUT), metadata_errors="replace"
        ) as container:
            yield from _packets(container, keyframe_timeout)
        failure = CameraError(DROPPED)
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        failure = WrongPassword()
    except (av.FFmpegError, UnicodeError) as error:
        causes = (cause for kinds, cause in _CAUSES.items() if isinstance(error, kinds))
        failure = CameraError(next(causes, "The camera's stream cannot be read."))
    raise failure  # out here, so that FFmpeg's error is not its context


def probe(url: str) -> Preview:
    """A picture from the camera, and what it sends. Raises CameraError."""
    with closing(receive(url, PROBE_TIMEOUT)) as packets:
        first, stamps = next(packets), list[float | None]()
        ends = time.monotonic() + PROBE_SECONDS
        with suppress(CameraError):
            while time.monotonic() < ends or len(stamps) < 3:
                stamps.append(next(packets).stamp)
    decoded = _decode(first.coding.codec, first.content)
    assert decoded is not None
    layout = Layout.of(decoded[0], Fraction(first.coding.pixel_aspect))
    jpeg = to_jpeg(Frame(0, 0, False, decoded[0], layout).bgr(min(PREVIEW_ROWS, layout.height)))
    shown = sorted({stamp for stamp in stamps if stamp is not None})
    steps = sorted(later - earlier for earlier, later in pairwise(shown))
    rate = round(1 / steps[len(steps) // 2], 1) if steps else None
    return Preview(jpeg, CODECS[first.coding.codec], layout.width, layout.height, rate)


def _packets(container: InputContainer, keyframe_timeout: float) -> Iterator[Packet]:
    streams = [each for each in container.streams.video if each.codec_context and each.codec_context.name in CODECS]
    if not streams:
        raise CameraError("The stream has no video in H.264, HEVC or MJPEG. Change the camera's encoding.")
    stream = streams[0]
    codec, unit = stream.codec_context.name, float(stream.time_base or 0)
    setup = b"" if codec == "mjpeg" else stream.codec_context.extradata or b""
    coding, header, gives_up_at = None, None, time.monotonic() + keyframe_timeout
    for packet in container.demux(stream):
        content, is_keyframe = bytes(packet), packet.is_keyframe
        if is_keyframe and (coding or packet.pts is not None):
            if found := _SEQUENCE_HEADERS[codec].search(content, 0, HEADER_BYTES):
                setup = _setup_in(content, codec)
            else:  # many cameras send their headers only once
                content = setup + content
                found = _SEQUENCE_HEADERS[codec].search(content, 0, HEADER_BYTES)
            if not coding or (found and found[1] != header):
                new, header = _coding_of(codec, content), found and found[1]
                coding = coding if new == coding else new  # some state their bit rate anew in each header
                gives_up_at = time.monotonic() + keyframe_timeout if coding else gives_up_at
        if coding and content:
            yield Packet(content, None if packet.pts is None else packet.pts * unit, is_keyframe, coding)
        elif time.monotonic() > gives_up_at:
            raise CameraError(NO_KEYFRAME)


def _setup_in(keyframe: bytes, codec: str) -> bytes:
    """Its parameter sets."""
    units = nal_units.START_CODE.split(keyframe[:HEADER_BYTES])[1:] if codec != "mjpeg" else []
    wanted = [unit for unit in units if unit and nal_units.is_parameter_set(unit, codec)]
    return b"".join(b"\x00\x00\x00\x01" + unit.rstrip(b"\x00") for unit in wanted)


def _coding_of(codec: str, keyframe: bytes) -> Coding | None:
    if (decoded := _decode(codec, keyframe)) is None:
        return None
    picture, decoder = decoded
    try:
        limits.check_picture(picture.width, picture.height)
    except VideoError as error:
        raise CameraError(str(error)) from None
    aspect = usable_aspect(decoder.sample_aspect_ratio)
    return Coding(codec, picture.width, picture.height, decoder.has_b_frames, str(aspect))


def _decode(codec: str, keyframe: bytes) -> tuple[av.VideoFrame, av.VideoCodecContext] | None:
    decoder = new_decoder(codec)
    with suppress(av.FFmpegError, IndexError):
        return (decoder.decode(av.Packet(keyframe)) + decoder.decode(None))[0], decoder
    return None
