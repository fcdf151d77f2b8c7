import csv
import json
import subprocess
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from ml import demo
from ml.runtime.errors import VideoError
from ml.video import limits, video_file
from ml.video.decoding import Decoding
from ml.video.reader import open_video
from tests import clips
from tests.recordings import AWKWARD, B_FRAMES, STEADY, Read, cut, dav, joined, steady
from tests.stack import MANAGE


@pytest.mark.parametrize("kind", STEADY)
def test_every_frame_comes_in_order_at_its_time(tmp_path, kind):
    make, frames, note = STEADY[kind]
    read = Read(make(tmp_path).rename(tmp_path / "no-suffix"))
    assert read.numbers == list(range(frames))
    assert read.times == pytest.approx(steady(frames), abs=0.002)
    assert note in read.notes if note else read.notes == ""
    assert read.unread == ""


@pytest.mark.skipif(not AWKWARD.exists(), reason="the awkward files are not in ../shared")
def test_the_awkward_files():
    for row in csv.DictReader((AWKWARD / "expected.csv").read_text().splitlines()):
        if row["outcome"] == "refused":
            with pytest.raises(VideoError):
                Read(AWKWARD / row["file"])
            continue
        read = Read(AWKWARD / row["file"])
        assert int(row["min_frames"]) <= len(read.times) <= int(row["max_frames"]), row
        assert read.size == (int(row["width"]), int(row["height"])), row
        assert not row["last_time"] or read.times[-1] == pytest.approx(float(row["last_time"]), abs=0.001), row
        assert read.notes or row["outcome"] == "read", row


def test_a_gap_keeps_its_length_and_is_marked(tmp_path):
    stamps = steady(10) + steady(10, start=600)
    read = Read(clips.numbered(tmp_path / "a.mp4", frames=20, stamps=stamps))
    assert read.times == pytest.approx(stamps)
    assert read.gaps == [10]
    assert "1 gap (at 0:00), with 599.0 s missing" in read.notes


def test_a_drop_to_one_frame_a_second_is_no_gap(tmp_path):
    stamps = steady(15) + steady(15, step=1, start=2.4)
    read = Read(clips.numbered(tmp_path / "a.mp4", stamps=stamps))
    assert (read.times, read.gaps, read.notes) == (pytest.approx(stamps), [], "")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mjpeg", {"codec": "mjpeg", "pixel_format": "yuvj420p"}),
        ("a.hevc", {"codec": "libx265", "options": {"x265-params": "log-level=none:vui-timing-info=0"}}),
    ],
)
def test_a_raw_stream_without_a_rate_says_what_was_assumed(tmp_path, name, options):
    read = Read(clips.numbered(tmp_path / name, **options))
    assert read.times == pytest.approx(steady(30, 0.04))
    assert "25 frames/s is assumed" in read.notes


def test_a_codec_change_on_one_track_loses_at_most_two_frames(tmp_path):
    parts = clips.numbered(tmp_path / "a.ts"), clips.numbered(tmp_path / "b.ts", first=30, codec="libx265")
    read = Read(joined(tmp_path / "both.ts", *parts))
    assert read.numbers == sorted(read.numbers)
    assert len(set(range(60)) - set(read.numbers)) <= 2
    assert "h264 and hevc" in read.notes


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotations_and_mirrors(tmp_path, rotation, mirror):
    picture = clips.number_picture(0b0001_0011_0111)
    path = clips.encode(tmp_path / "a.mp4", [picture] * 2, rotation=rotation, mirror=mirror)
    shown = np.rot90(picture, rotation // 90)[:, :: -1 if mirror else 1]
    with open_video(path) as video:
        frame = next(iter(video))
        assert (video.height, video.width) == shown.shape[:2]
        assert np.abs(frame.bgr() - shown.astype(int)).mean() < 3
        assert np.abs(frame.luma(video.height) - shown[..., 0].astype(int)).mean() < 3


def test_wide_pixels_are_stretched_before_turning(tmp_path):
    assert Read(clips.numbered(tmp_path / "a.mp4", pixel_aspect=2)).size == (192, 64)
    assert Read(clips.numbered(tmp_path / "b.mp4", pixel_aspect=2, rotation=90)).size == (64, 192)


@pytest.mark.parametrize(
    ("codec", "pixel_format"),
    [
        ("libx264", "yuv420p"),
        ("libx264", "yuvj420p"),
        ("libx264", "yuv422p10le"),
        ("libx264rgb", "rgb24"),
        ("ffv1", "gray"),
        ("ffv1", "gray16le"),
        ("rawvideo", "yuyv422"),
    ],
)
def test_brightness_is_the_same_in_every_pixel_format(tmp_path, codec, pixel_format):
    path = clips.numbered(tmp_path / "a.mkv", frames=2, first=1, codec=codec, pixel_format=pixel_format)
    with open_video(path) as video:
        frame = next(iter(video))
        for picture in frame.luma(32), frame.bgr(32)[..., 1]:
            assert picture.shape == (32, 48)
            assert [int(picture[4, 4]), int(picture[28, 44])] == pytest.approx([220, 35], abs=3)


def test_shrinking_averages_noise_away(tmp_path):
    noise = np.random.default_rng(0).normal(128, 20, (1080, 1440, 1)).astype(np.uint8).repeat(3, axis=2)
    with open_video(clips.encode(tmp_path / "a.mkv", [noise], codec="rawvideo")) as video:
        assert next(iter(video)).luma(240).std() < 6


@pytest.mark.parametrize("name", ["ВОРОТА 門 🎥.MP4", "a:b.mp4", "100%d.jpg", "-x.m3u8", "concat:a|b", "caf\udce9.mp4"])
def test_the_name_plays_no_part(tmp_path, monkeypatch, name):
    clips.numbered(tmp_path / "a.mp4").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert Read(name).numbers == list(range(30))


def test_dates(tmp_path):
    def date_of(name, **metadata):
        codec = "wmv2" if name.endswith("asf") else "libx264"
        options = {"movflags": "use_metadata_tags"} if name.endswith("mov") else {}
        path = clips.numbered(tmp_path / name, frames=2, codec=codec, metadata=metadata, container_options=options)
        return Read(path).recorded_at

    moment = datetime(2024, 3, 5, 10, 11, 12, tzinfo=UTC)
    for name in "a.mp4", "a.mkv", "a.asf":
        assert date_of(name, creation_time="2024-03-05T10:11:12Z") == moment
        assert date_of(name) is None
    phone = {"com.apple.quicktime.creationdate": "2024-03-05T11:11:12+0100", "creation_time": "2025-01-01T00:00:00Z"}
    assert date_of("a.mov", **phone) == moment
    assert date_of("a.mp4", creation_time="1970-01-01T00:00:05Z") is None
    android = {"com.android.version": "14", "creation_time": "2024-03-05T10:11:12Z"}
    assert date_of("a.mov", **android) == moment - timedelta(seconds=0.2)
    for day in "2024-03-05", "20240305", "2024-03-05+01:00":
        assert date_of("a.mkv", date=day) is None
    assert date_of("a.mkv", date_recorded="2024-03-05", date="2024-03-05 10:11:12Z") == moment
    recorder = dav(tmp_path / "a.dav", clips.numbered(tmp_path / "a.h264"))
    assert Read(recorder).recorded_at == moment.replace(tzinfo=None).astimezone()


def with_cover(path, *, video):
    with av.open(str(path), "w", "mp4") as output, av.open(str(video)) as source:
        cover = output.add_stream("mjpeg", rate=1, width=320, height=240, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        copies = {stream: output.add_stream_from_template(stream) for stream in source.streams}
        output.mux(cover.encode(av.VideoFrame(320, 240, "yuvj420p")) + cover.encode(None))
        for packet in source.demux():
            if packet.size:
                packet.stream = copies[packet.stream]
                output.mux(packet)
    return path


def test_cover_art_is_not_the_video(tmp_path):
    path = with_cover(tmp_path / "b.mp4", video=clips.numbered(tmp_path / "a.mp4"))
    assert Read(path).numbers == list(range(30))
    with av.open(str(tmp_path / "song.m4a"), "w") as song:
        song.mux(clips.tone(song, "aac", 0, 1))
    with pytest.raises(VideoError, match="sound but no picture"):
        Read(with_cover(tmp_path / "c.mp4", video=tmp_path / "song.m4a"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("Caméra 1, 10:00\r\n".encode() * 400, "text"),
        ("<html>Sign in</html>".encode("utf-16"), "text"),
        (b"ffconcat version 1.0\nfile a.ts\n", "playlist"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\na.ts\n#EXT-X-ENDLIST\n", "playlist"),
        (np.random.default_rng(0).bytes(100_000), "not a video in any known format"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        *(
            (cv2.imencode(suffix, clips.number_picture(1))[1].tobytes(), "still image")
            for suffix in (".jpg", ".png", ".tif", ".bmp", ".webp")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_video_is_refused_with_the_cause(tmp_path, monkeypatch, content, cause):
    clips.numbered(tmp_path / "a.ts", frames=2)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(VideoError, match=cause):
        Read(tmp_path / "clip.mp4")


def test_an_mp4_without_its_index_is_refused(tmp_path):
    with pytest.raises(VideoError, match="index"):
        Read(cut(clips.numbered(tmp_path / "a.mp4"), end=0.5))


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    path = clips.numbered(tmp_path / "a.mp4")
    with path.open("ab") as file:
        file.truncate(limits.MAX_BYTES + 1)  # a sparse file, which takes no room
    with pytest.raises(VideoError, match="limit of 100 GB"):
        Read(path)


def test_8k_is_read_and_more_is_refused(tmp_path):
    def blank(width, height):
        (tmp_path / "a").write_bytes(b"YUV4MPEG2 W%d H%d F1:1 Cmono\nFRAME\n" % (width, height) + bytes(width * height))
        return tmp_path / "a"

    assert Read(blank(8192, 4320)).size == (8192, 4320)
    with pytest.raises(VideoError, match="limit of 8K"):
        Read(blank(9000, 4320))


def test_a_recording_past_the_length_limit_is_refused_near_its_start(tmp_path):
    path = clips.numbered(tmp_path / "a.mkv", frames=400, rate=Fraction(1, 600))
    with pytest.raises(VideoError, match="48 hours"), open_video(path) as video:
        for frame in video:
            assert frame.index < 60


@pytest.mark.parametrize("name, codec", [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.mkv", "libx265")])
def test_skipped_frames_keep_their_times_and_no_beat_is_skipped(tmp_path, name, codec):
    path = clips.numbered(tmp_path / name, frames=120, rate=30, codec=codec, options=B_FRAMES | {"g": "60"})
    whole, read = Read(path), Read(path, interval=0.1)
    assert (read.times, read.notes) == (whole.times, "")
    assert all(read.decoded[::3]) and read.decoded.count(False) > 10
    assert all(number == index for index, number in enumerate(read.numbers) if read.decoded[index])


def test_a_file_that_carries_on_a_recording_is_sampled_on_that_recordings_clock(tmp_path):
    path = clips.numbered(tmp_path / "a.mp4", frames=120, rate=30, options=B_FRAMES | {"g": "60"})
    read = Read(path, interval=0.1, start=100 + 1 / 30)
    assert read.times == pytest.approx(steady(120, 1 / 30, start=100 + 1 / 30), abs=1e-4)
    assert all(read.decoded[2::3]) and not all(read.decoded[::3])


def test_a_caller_that_rests_gets_fewer_frames_decoded_and_every_one_that_it_asked_for(tmp_path):
    path = clips.numbered(tmp_path / "a.mp4", frames=240, rate=30, options=B_FRAMES | {"g": "60"})
    decoded = []
    with open_video(path, interval=0.1) as video:
        for frame in video:
            decoded.append(frame.decoded)
            if frame.index % 30 == 0:
                video.demand.not_before = frame.time + 1
    assert all(decoded[::30]) and sum(decoded) < sum(Read(path, interval=0.1).decoded)


@pytest.mark.parametrize("size, is_exact", [((640, 360), True), ((1280, 720), False)])
def test_only_large_pictures_go_without_deblocking_and_look_the_same_when_small(tmp_path, size, is_exact):
    path = clips.encode(tmp_path / "a.mp4", list(demo.walkway(0.5, size=size)), options={"crf": "30", "preset": "fast"})

    def pictures(rows, **options):
        with open_video(path, **options) as video:
            return np.array([frame.luma(rows) for frame in video], int)

    assert np.array_equal(pictures(size[1]), pictures(size[1], interval=0.001)) == is_exact
    assert np.abs(pictures(180) - pictures(180, interval=0.001)).mean() < 0.2


def test_without_a_gpu_software_decodes(tmp_path, monkeypatch):
    monkeypatch.setattr(video_file, "FEWEST_GPU_PIXELS", 0)
    assert Read(clips.numbered(tmp_path / "a.mp4"), gpu=True).numbers == list(range(30))


def test_software_takes_over_when_the_gpu_fails_midway(tmp_path, monkeypatch):
    class FailingOnGpu(Decoding):
        def pictures(self):
            for count, picture in enumerate(super().pictures()):
                self.failed += count == 12 and self is decodings[1]
                yield picture

    decodings = []
    monkeypatch.setattr(video_file, "FEWEST_GPU_PIXELS", 0)
    monkeypatch.setattr(video_file, "HWAccel", lambda *_, **__: None)
    monkeypatch.setattr(video_file, "Decoding", lambda *given: decodings.append(FailingOnGpu(*given)) or decodings[-1])
    read = Read(clips.numbered(tmp_path / "a.mp4"), gpu=True)
    assert decodings[1].failed
    assert (read.numbers, read.notes) == (list(range(30)), "")


def test_inspect(tmp_path):
    def inspect(path):
        return subprocess.run([*MANAGE, "inspect", path], capture_output=True, text=True)

    report = json.loads(inspect(clips.numbered(tmp_path / "a.mp4", frames=3, rotation=90)).stdout)
    assert report == {"frames": 3, "width": 64, "height": 96, "times": [0, 0.1, 0.2], "notes": [], "recorded_at": None}
    refusal = inspect(__file__)
    assert (refusal.returncode, refusal.stdout, refusal.stderr) == (1, "", "The file is text, not a video.\n")
