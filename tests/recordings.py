"""Files as recorders and faults leave them, made from clips whose frames show their own number."""

import struct
import zipfile
from datetime import datetime, timedelta

import av
import cv2
import numpy as np

from ml.video.reader import open_video
from tests import clips
from tests.stack import ROOT

AWKWARD = ROOT.parent / "shared" / "awkward"
B_FRAMES = {"bf": "3", "b_strategy": "0"}


class Read:
    """All that the reader makes of a clip."""

    def __init__(self, path, **options):
        with open_video(path, **options) as video:
            frames = [(frame.time, clips.number_in(frame.luma(24)), frame.after_gap, frame.decoded) for frame in video]
        self.times, self.numbers, gaps, self.decoded = map(list, zip(*frames, strict=True))
        self.gaps = [index for index, gap in enumerate(gaps) if gap]
        self.size, self.notes = (video.width, video.height), " ".join(video.notes)
        self.damaged, self.unread, self.recorded_at = video.damaged, video.unread, video.recorded_at


def sound_of(path):
    """Whether there is a tone in each tenth of a second, played as browsers do: end to end."""
    with av.open(str(path)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
        tenth = container.streams.audio[0].rate // 10
    return np.abs(samples[: len(samples) // tenth * tenth]).reshape(-1, tenth).mean(axis=1) > 0.1


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def cut(path, start=0.0, end=1.0):
    """Keep only this share of the file's bytes."""
    content = path.read_bytes()
    path.write_bytes(content[int(start * len(content)) : int(end * len(content))])
    return path


def packets_in(path):
    with av.open(str(path)) as container:
        return [packet for packet in container.demux(video=0) if packet.size]


def spoiled(path, index, skip=0):
    """Overwrite one packet of an MP4, but for its first `skip` bytes."""
    packet, content = packets_in(path)[index], bytearray(path.read_bytes())
    content[packet.pos + skip : packet.pos + packet.size] = b"\xff" * (packet.size - skip)
    path.write_bytes(content)
    return path


def frame_folder(folder, count=12, pattern="{}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        name = pattern.format(number + 1)
        (folder / name).write_bytes(cv2.imencode(name[name.rindex(".") :].lower(), clips.number_picture(number))[1])
    return folder


def zipped(path, folder):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder))
    return path


def dav(path, *streams, start=datetime(2024, 3, 5, 10, 11, 12, 700_000), rate=10, sound=False, counting=True):
    """Raw H.264 or HEVC files in Dahua's DAV container, laid out as FFmpeg's demuxer reads it."""
    content, number = b"", 0

    def chunk(kind, extension, payload):
        at = start + timedelta(seconds=number / rate)
        date = (at.year - 2000) << 26 | at.month << 22 | at.day << 17 | at.hour << 12 | at.minute << 6 | at.second
        count = (64_000 + counting * number * 1000 // rate) % 2**16  # it wraps within the clip
        length = 24 + len(extension) + len(payload) + 8
        header = struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, length, date, count, len(extension))
        return header + extension + payload + struct.pack("<4sI", b"dhav", length)

    for stream in streams:
        picture = bytes([0x80, 0, 96 // 8, 64 // 8, 0x81, 0, 0x0C if stream.suffix == ".hevc" else 0x08, rate])
        for packet in packets_in(stream):
            content += chunk(0xFD, picture, bytes(packet)) if packet.is_keyframe else chunk(0xFC, b"", bytes(packet))
            if sound:
                tone = (np.sin(np.arange(8000 // rate) * np.pi / 8) * 12000).astype("<i2")
                content += chunk(0xF0, bytes([0x83, 1, 0x10, 2]), tone.tobytes())
            number += 1
    path.write_bytes(content)
    return path


def steady(count, step=0.1, start=0.0):
    return [start + index * step for index in range(count)]


def _two(folder, suffix, first, second):
    parts = [
        clips.numbered(folder / f"part{place}{options.pop('suffix', suffix)}", first=30 * place, **options)
        for place, options in enumerate([first, second])
    ]
    return joined(folder / f"joined{suffix}", *parts)


def _numbered(name, **options):
    return lambda folder: clips.numbered(folder / name, **options)


# Each makes a clip that shows 0, 1, 2 ... at ten frames a second, with how many frames and the words that its note has.
STEADY = {
    "mp4": (_numbered("a.mp4", sound="aac"), 30, ""),
    "mp4-b-frames": (_numbered("a.mp4", options=B_FRAMES), 30, ""),
    "mp4-late-start": (_numbered("a.mp4", stamps=steady(30, start=7), sound="aac"), 30, ""),
    "mp4-fragments": (_numbered("a.mp4", container_options={"movflags": "frag_keyframe+empty_moov"}), 30, ""),
    "mov-pcm": (_numbered("a.mov", sound="pcm_s16le"), 30, ""),
    "mov-hevc-10-bit": (_numbered("a.mov", codec="libx265", pixel_format="yuv420p10le"), 30, ""),
    "mkv": (_numbered("a.mkv", options=B_FRAMES, sound="libopus"), 30, ""),
    "mkv-odd-size": (_numbered("a.mkv", size=(97, 65), pixel_format="yuv444p"), 30, ""),
    "mkv-interlaced": (_numbered("a.mkv", options={"flags": "+ildct"}), 30, ""),
    "webm-vp8": (_numbered("a.webm", codec="libvpx"), 30, ""),
    "webm-vp9": (_numbered("a.webm", codec="libvpx-vp9", options={"deadline": "realtime"}), 30, ""),
    "avi": (_numbered("a.avi", sound="pcm_alaw"), 30, ""),
    "avi-b-frames": (_numbered("a.avi", options=B_FRAMES), 30, ""),
    "avi-mjpeg": (_numbered("a.avi", codec="mjpeg", pixel_format="yuvj420p"), 30, ""),
    "asf": (_numbered("a.asf", codec="wmv2", sound="wmav2"), 30, ""),
    "flv": (_numbered("a.flv"), 30, ""),
    "ts": (_numbered("a.ts", options=B_FRAMES, sound="aac"), 30, ""),
    "ts-clock-wraps": (_numbered("a.ts", stamps=steady(30, start=2**33 / 90_000 - 1.52)), 30, ""),
    "program-stream": (_numbered("a.vob", options=B_FRAMES), 30, ""),
    "raw-h264": (_numbered("a.h264"), 30, ""),
    "raw-h264-b-frames": (_numbered("a.h264", options=B_FRAMES), 30, ""),
    "raw-hevc": (_numbered("a.hevc", codec="libx265"), 30, ""),
    "dav": (lambda folder: dav(folder / "a.dav", clips.numbered(folder / "a.h264"), sound=True), 30, ""),
    "dav-hevc": (lambda folder: dav(folder / "a.dav", clips.numbered(folder / "a.hevc", codec="libx265")), 30, ""),
    "dav-codec-changes": (
        lambda folder: dav(
            folder / "a.dav",
            clips.numbered(folder / "a.h264"),
            clips.numbered(folder / "b.hevc", first=30, codec="libx265"),
        ),
        60,
        "h264 and hevc",
    ),
    "stamps-repeat": (_numbered("a.mkv", stamps=[index // 2 / 5 for index in range(30)]), 30, "repeated"),
    "stamps-by-the-second": (_numbered("a.mkv", stamps=[index // 10 for index in range(30)]), 30, "repeated"),
    "stamps-all-alike": (_numbered("a.mkv", stamps=[0] * 30), 30, "repeated"),
    "one-stamp-wild": (_numbered("a.mkv", stamps=[*steady(12), 25, *steady(17, start=1.3)]), 30, "out of order"),
    "clock-set-back": (_numbered("a.mkv", stamps=steady(15, start=9) + steady(15)), 30, "jump"),
    "clock-set-forward": (_numbered("a.mkv", stamps=steady(15) + steady(15, start=10**7)), 30, "jump"),
    "ts-joined": (lambda folder: _two(folder, ".ts", {"sound": "aac"}, {"sound": "aac"}), 60, "jump"),
    "ts-size-changes": (lambda folder: _two(folder, ".ts", {}, {"size": (160, 96)}), 60, "size changes"),
    "ts-track-changes": (
        lambda folder: _two(folder, ".ts", {}, {"codec": "libx265", "container_options": {"mpegts_start_pid": "512"}}),
        60,
        "h264 and hevc",
    ),
    "raw-depth-changes": (
        lambda folder: _two(folder, ".h264", {}, {"pixel_format": "yuv422p10le"}),
        60,
        "",
    ),
    "raw-codec-changes": (
        lambda folder: _two(folder, ".h264", {}, {"codec": "libx265", "suffix": ".hevc"}),
        60,
        "h264 and hevc",
    ),
}


def trimmed(path, seconds):
    """Cut the start off as phones do: the frames stay in the file, and its edit list hides them."""
    content = bytearray(path.read_bytes())
    entry, clock = content.rindex(b"elst") + 12, content.rindex(b"mdhd") + 16
    length, start = struct.unpack_from(">Ii", content, entry)
    [timescale] = struct.unpack_from(">I", content, clock)
    struct.pack_into(">Ii", content, entry, length - round(1000 * seconds), start + round(timescale * seconds))
    path.write_bytes(content)
