"""Opens a video file by its content alone, or says why it is no video."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from ml.runtime.errors import VideoError
from ml.video import dav_timestamps, limits

# Only formats that hold their own pictures. Playlists (concat, HLS, DASH) would make FFmpeg open other files.
FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,dhav,ifv,mxf,ogg,nut,wtv,rm,dv,ivf,gif,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mjpeg,mpjpeg,jpeg_pipe"
)
OPTIONS = {
    "format_whitelist": FORMATS,
    "protocol_whitelist": "none",
    "formatprobesize": str(8 * 2**20),  # a raw stream cut from a recording may run long before its first keyframe
    "max_pixels": str(2 * limits.MAX_PIXELS),  # decoders count their padding too; the exact limit is checked apart
}
FEWEST_PIXELS_TO_SKIP_DEBLOCKING = 1280 * 720
STILL_BRANDS = (b"heic", b"heix", b"mif1", b"avif")

STILL_IMAGE = "The file is a still image, not a video; to use numbered frames, put them in one zip or folder."
SOUND_ONLY = "The file holds sound but no picture."
SIGNATURES = {
    STILL_IMAGE: (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"BM", b"P5", b"P6"),
    SOUND_ONLY: (b"ID3", b"fLaC", b"\xff\xfb", b"\xff\xf3", b"\xff\xf1", b"#!AMR"),
    "The file is a playlist that names other files, not a video: send the recordings themselves.": (
        b"ffconcat",
        b"#EXTM3U",
    ),
    "The file is a PDF document, not a video.": (b"%PDF",),
    "The file is a compressed archive, not a video: unpack it first.": (
        b"Rar!",
        b"7z\xbc\xaf",
        b"\x1f\x8b",
        b"\xfd7zXZ",
    ),
    "The file is a Windows program, not a video: export the recording as MP4 or AVI instead.": (b"MZ",),
    "The file is a Matroska or WebM video whose header is damaged or cut short.": (b"\x1aE\xdf\xa3",),
}
RIFF_CAUSES = {
    b"WAVE": SOUND_ONLY,
    b"WEBP": STILL_IMAGE,
    b"AVI ": "The file is an AVI video whose header is damaged or cut short.",
}


@contextmanager
def open_container(
    path: Path, start: int = 0, other_than: Collection[int] = (), gpu: HWAccel | None = None
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The file, read from byte `start`, with its main video stream among those whose id is not in `other_than`."""
    # FFmpeg is given no file name, since it takes a suffix for a format, "a:b" for a protocol and "%d" for a series.
    with os.fdopen(os.open(path, os.O_RDONLY), "rb", buffering=0) as file:
        limits.check_bytes(os.fstat(file.fileno()).st_size)
        head = file.read(4096)
        if head[4:8] == b"ftyp" and head[8:12] in STILL_BRANDS:
            raise VideoError(STILL_IMAGE)
        file.seek(0)
        try:
            container = av.open(
                file,
                "r",
                options=OPTIONS,
                container_options={"skip_initial_bytes": str(start)},
                metadata_errors="replace",
                buffer_size=2**17,
                hwaccel=gpu,
            )
        except av.FFmpegError as error:
            raise VideoError(_why_unreadable(head)) from error
        with container:
            yield container, _main_stream(container, other_than)


def packets_of(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet | None]:
    """The streams' packets, with None in place of each stretch that the container's damage hides."""
    failures = 0
    while failures < 100:  # a demuxer usually recovers, but some repeat an error for ever
        try:
            packets: Iterator[av.Packet] = container.demux(*streams)
            if container.format.name == "dhav":
                packets = dav_timestamps.restamped(packets, descriptor=int(container.name))  # named by its descriptor
            for packet in packets:
                if packet.size:
                    failures = 0
                    yield packet
            return
        except av.FFmpegError:
            failures += 1
            if failures == 1:
                yield None


def moving_streams(container: InputContainer) -> list[av.VideoStream]:
    """The video streams, less cover art and thumbnails."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
    return [stream for stream in container.streams.video if not stream.disposition & stills]


def _main_stream(container: InputContainer, other_than: Collection[int]) -> av.VideoStream:
    streams = [stream for stream in moving_streams(container) if stream.id not in other_than]
    if not streams:
        raise VideoError(SOUND_ONLY if container.streams.audio else "The file holds no video track.")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise VideoError("The video is in a codec that is unknown or encrypted: export it as H.264 or H.265.")
    if container.format.name == "mpegts":  # its tracks may follow one another, so the first must be read first
        stream = max(decodable, key=lambda stream: stream.width > 0)
    else:
        stream = max(decodable, key=lambda stream: (stream.frames != 1, stream.width * stream.height))
    limits.check_picture(stream.width, stream.height)
    _configure(stream.codec_context)
    return stream


def new_decoder(codec: str) -> av.VideoCodecContext:
    return _configure(cast(av.VideoCodecContext, av.CodecContext.create(codec, "r")))


def skip_deblocking(decoder: av.VideoCodecContext, width: int, height: int) -> None:
    """Before it decodes pictures that will be scaled far down, which hides their blocks. Keyframes stay exact."""
    if width * height >= FEWEST_PIXELS_TO_SKIP_DEBLOCKING:
        decoder.options |= {"skip_loop_filter": "nokey"}


def _configure(decoder: av.VideoCodecContext) -> av.VideoCodecContext:
    decoder.options = {"max_pixels": OPTIONS["max_pixels"]}
    decoder.thread_count = 1  # there is a worker for each core, and threads only add to the CPU time
    return decoder


def _why_unreadable(head: bytes) -> str:
    if not head:
        return "The file is empty."
    if head[4:8] in (b"ftyp", b"mdat", b"wide", b"moov"):
        return (
            "The file is an MP4 or MOV whose index (the moov box) is missing or damaged, "
            "as happens when a recording or a copy is cut off before its end."
        )
    if head.startswith(b"RIFF") and head[8:12] in RIFF_CAUSES:
        return RIFF_CAUSES[head[8:12]]
    for cause, signatures in SIGNATURES.items():
        if head.startswith(signatures):
            return cause
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or all(byte >= 32 or byte in b"\t\r\n" for byte in head):
        return "The file is text, not a video."
    return "The file is not a video in any known format; if it comes from a recorder, export it as MP4 or AVI."
