"""Small clips for tests, drawn and encoded on the spot. Each maker writes to the path given and returns it."""

from fractions import Fraction
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from ml import demo
from ml.video.writing import write_mp4

WALKWAY_SIZE = (426, 240)
WALKWAY_RATE = 15
NUMBER_BITS = 12


def walkway(path, *, seconds=8, seed=1, incidents=(), size=WALKWAY_SIZE, rate=WALKWAY_RATE):
    """People walking. `incidents` holds ("cyclist" | "runner" | "van", when it passes the middle of the view).

    The same arguments give the same bytes, so change the seed where a camera must not see a duplicate.
    """
    Path(path).write_bytes(_walkway_bytes(seconds, seed, tuple(incidents), size, rate))
    return Path(path)


def fast_mover(path, *, seconds=10, seed=100, kind="cyclist", **options):
    """The walkway with one incident, which is in view for about two seconds either side of the clip's middle."""
    return walkway(path, seconds=seconds, seed=seed, incidents=[(kind, seconds / 2)], **options)


@cache
def _walkway_bytes(seconds, seed, incidents, size, rate):
    with TemporaryDirectory() as folder:
        pictures = demo.walkway(seconds, seed=seed, incidents=incidents, size=size, rate=rate)
        return write_mp4(Path(folder) / "clip.mp4", pictures, size, rate).read_bytes()


def number_picture(number, size=(96, 64)):
    """A BGR picture of a number: its bits are the light and dark cells of a 4×3 grid, lowest first in reading order."""
    cells = np.array([220 if number >> bit & 1 else 35 for bit in range(NUMBER_BITS)], np.uint8).reshape(3, 4)
    width, height = size
    gray = cells[np.arange(height) * 3 // height][:, np.arange(width) * 4 // width]
    return np.dstack([gray] * 3)


def number_in(picture):
    """The number that a gray or BGR picture shows, at whatever size."""
    height, width = picture.shape[:2]
    cells = [picture[height * (2 * row + 1) // 6, width * (2 * col + 1) // 8] for row in range(3) for col in range(4)]
    return sum(1 << bit for bit, cell in enumerate(cells) if np.mean(cell) > 128)


def numbered(path, *, frames=30, size=(96, 64), first=0, **options):
    """A clip whose frames show their own number (see `number_in`). The options are those of `encode`."""
    return encode(path, [number_picture(first + index, size) for index in range(frames)], **options)


def encode(
    path,
    pictures,
    *,
    rate=10,
    stamps=None,
    codec="libx264",
    pixel_format="yuv420p",
    container=None,
    options=None,
    container_options=None,
    rotation=0,
    mirror=False,
    pixel_aspect=None,
    sound=None,
    metadata=None,
):
    """BGR pictures as a video file, in the container that the suffix names unless `container` does.

    `stamps` are seconds, one a frame. Where they don't rise they are forced on the packets, as a faulty recorder would.
    `rotation` (counter-clockwise) and `mirror` only tag the file. `sound` names an audio codec, for a steady tone.
    """
    stamps = [index / rate for index in range(len(pictures))] if stamps is None else list(stamps)
    rising = stamps == sorted(set(stamps))
    unit = Fraction(1, 9000)
    defaults = {
        "libx264": {"preset": "veryfast", "bf": "0", "g": "10", "sc_threshold": "0", "crf": "18"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none:keyint=10"},
    }
    with av.open(str(path), "w", container, container_options=container_options or {}) as output:
        output.metadata.update(metadata or {})
        stream = output.add_stream(codec, rate=rate, options=defaults.get(codec, {}) | (options or {}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.thread_count = pixel_format, 1
        if stamps[0] or not np.allclose(np.diff(stamps), float(1 / rate)):
            stream.codec_context.time_base = unit
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        packets = tone(output, sound, stamps[0], max(stamps) + 1 / rate) if sound else []
        video = []
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            frame.pts, frame.time_base = round((stamps[index] if rising else index / rate) / unit), unit
            video += stream.encode(frame)
        video += stream.encode(None)
        for packet, stamp in zip(video, stamps, strict=False):
            packet.duration = round(1 / rate / packet.time_base)
            if not rising:
                packet.pts = round(stamp / packet.time_base)
                packet.dts = round(min(stamps) / packet.time_base)
        output.mux(sorted(video + packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


def tone(output, codec, start, end):
    rate = 8000 if codec.startswith("pcm") else 48000
    stream = output.add_stream(codec, rate=rate, layout="mono")
    stream.bit_rate = 64000
    wave = np.sin(np.arange(round((end - start) * rate)) * 2 * np.pi * 440 / rate) * 12000
    frame = av.AudioFrame.from_ndarray(wave.astype(np.int16)[None], "s16", "mono")
    frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate), Fraction(1, rate)
    return stream.encode(frame) + stream.encode(None)


def looped(clips, seconds, path):
    """Whole clips end to end, over and over, until there are this many seconds. They must be encoded alike."""
    with av.open(str(path), "w") as output:
        with av.open(str(clips[0])) as first:
            stream = output.add_stream_from_template(first.streams.video[0])
        written = Fraction(0)
        for clip in cycle(clips):
            with av.open(str(clip)) as source:
                for packet in (packet for packet in source.demux(video=0) if packet.size):
                    assert packet.pts is not None and packet.dts is not None and packet.time_base
                    offset = round(written / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                    output.mux(packet)
                video = source.streams.video[0]
                assert video.duration and video.time_base
                written += video.duration * video.time_base
            if written >= seconds:
                break
    return path
