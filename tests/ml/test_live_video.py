"""A live camera's packets: their times, their files, and whether their pictures still show anything."""

import subprocess
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml import demo
from ml.scene.blindness import BlindnessWatch
from ml.video import rtsp
from ml.video.live_clock import NUDGE, LiveClock
from ml.video.live_decoding import LiveDecoding
from ml.video.playback import plays_as_is
from ml.video.reader import open_video
from ml.video.spool import Record, SpoolWriter, to_mp4
from ml.video.writing import ticks
from tests import clips
from tests.cameras import CAMERA_PASSWORD, mediamtx
from tests.programs import program
from tests.stack import free_port

NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
CODINGS = {
    "H.264": ("a.mp4", {}),
    "H.264 with B-frames": ("a.mp4", {"options": {"bf": "3", "b_strategy": "0"}}),
    "HEVC": ("a.mp4", {"codec": "libx265"}),
    "MJPEG": (
        "a.avi",
        {"codec": "mjpeg", "pixel_format": "yuvj420p", "options": {"huffman": "0", "force_duplicated_matrix": "1"}},
    ),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rtsp")
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=camera"
    subprocess.run([program("openssl"), *making.split()], cwd=folder, check=True, capture_output=True)
    with mediamtx(folder, (folder / "cert", folder / "key")) as running:
        yield running


@pytest.mark.parametrize("name", CODINGS)
def test_a_stream_is_previewed_and_its_file_holds_the_very_frames_that_were_scored_live(server, tmp_path, name):
    file_name, options = CODINGS[name]
    sender = server.sender("gate", clips.numbered(tmp_path / file_name, frames=40, rate=50, **options))
    with sender:
        preview = rtsp.probe(server.url("gate", tls=True))
        with closing(rtsp.receive(server.url("gate"))) as packets:
            received = list(islice(packets, 30))
    assert (preview.codec, preview.width, preview.height, preview.rate) == (name.split()[0], 96, 64, 50)
    assert preview.jpeg.startswith(b"\xff\xd8")

    coding, clock = received[0].coding, LiveClock(0)
    times = [clock.place(each.stamp, 0, coding.reorders) for each in received]
    records = [Record(each.content, ticks(time), each.is_keyframe) for each, time in zip(received, times, strict=True)]
    records = [record for record in records if record.ticks >= 0]
    with closing(SpoolWriter(tmp_path / "spool", coding, NOON)) as writer:
        for record in records:
            writer.add(record)
    assert to_mp4(tmp_path / "spool", tmp_path / "clip.mp4") == (NOON, len(records))

    decoding = LiveDecoding(coding, 0)
    live = [frame for record in [*records, None] for frame in decoding.decode(record)]
    with open_video(tmp_path / "clip.mp4") as video:
        stored = list(video)
        assert video.notes == []
    assert len(live) == len(records) > 25
    assert [frame.time for frame in stored] == [frame.time for frame in live]
    assert all((one.bgr() == other.bgr()).all() for one, other in zip(stored, live, strict=True))
    assert plays_as_is(tmp_path / "clip.mp4") == (coding.codec == "h264")


def test_no_error_names_the_address(server, capfd):
    nobody = f"rtsp://viewer:{CAMERA_PASSWORD}@127.0.0.1:{free_port()}/gate"
    for url, words in (server.url("gate", "s3cr3t-wrong"), "password"), (server.url("no"), "path"), (nobody, "port"):
        with pytest.raises(rtsp.CameraError, match=words) as caught:
            rtsp.probe(url)
        assert "s3cr3t" not in repr(caught.value)
        assert caught.value.__context__ is caught.value.__cause__ is None
    assert capfd.readouterr() == ("", "")


def test_a_file_that_is_cut_off_anywhere_keeps_every_whole_frame(server, tmp_path):
    with (
        server.sender("cut", clips.numbered(tmp_path / "a.mp4", rate=50)),
        closing(rtsp.receive(server.url("cut"))) as packets,
    ):
        received = list(islice(packets, 12))
    spool, ends = tmp_path / "spool", []
    with closing(SpoolWriter(spool, received[0].coding, NOON)) as writer:
        for index, packet in enumerate(received):
            writer.add(Record(packet.content, ticks(index / 10), packet.is_keyframe))
            ends.append(spool.stat().st_size)
    content = spool.read_bytes()
    for length in [0, 20, ends[0] - 1, *ends[::3], *(end - 5 for end in ends[1::3])]:
        files = []
        for rubbish in b"", bytes(4096):  # a power cut can leave zeros
            spool.write_bytes(content[:length] + rubbish)
            spooled = to_mp4(spool, tmp_path / "clip.mp4")
            assert (spooled.frames if spooled else 0) == sum(end <= length for end in ends)
            files += [(tmp_path / "clip.mp4").read_bytes()] if spooled else []
        if files:
            assert files[0] == files[1]
            with open_video(tmp_path / "clip.mp4") as video:
                assert (len(list(video)), video.notes) == (spooled.frames, [])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(st.integers(1, 99), st.sampled_from([-4e4, -60, -1.05, -0.1, 2, 3600, None]), max_size=6))
def test_a_clock_that_jumps_leaves_no_mark_on_the_times(faults):
    clock, error, times = LiveClock(500), 0, []
    for index in range(100):
        error += faults.get(index) or 0
        stamp = None if faults.get(index, 0) is None else 7 + index / 10 + error
        times.append(clock.place(stamp, 500 + index / 10))
    assert np.diff(times).min() >= NUDGE - 1e-9
    assert np.abs(np.array(times) - np.arange(100) / 10).max() <= 0.1 * len(faults) + 1e-6


def test_a_pause_is_a_gap_a_backlog_is_none_and_a_clock_that_stood_still_is_noticed():
    clock = LiveClock(0)
    assert [clock.place(*each) for each in [(9, 0), (9.5, 0.5), (12.5, 3.5), (13, 9), (13.5, 9)]] == [
        0,
        0.5,
        3.5,
        4,
        4.5,
    ]
    for index in range(1, 10):
        clock.place(13.5 + index / 2, 9)
    assert not clock.is_adrift
    for index in range(1, 10):
        clock.place(18 + index / 2, 14 + index / 2)
    assert clock.is_adrift


def test_a_frozen_or_covered_picture_is_noticed_and_an_empty_scene_or_dusk_is_not(tmp_path):
    random, scene = np.random.default_rng(0), next(demo.walkway(1, size=(160, 90)))

    def noisy(picture):
        return np.clip(picture + random.normal(0, 2, picture.shape), 0, 255).astype(np.uint8)

    dusk = [noisy(scene * light) for light in np.linspace(1, 0.6, 40)]
    hand = np.linspace(20, 60, scene.size).reshape(scene.shape)
    stretches = [dusk, dusk[-1:] * 40, dusk[::-1], [noisy(hand) for _ in range(40)], [noisy(scene) for _ in range(40)]]
    watch, seen = BlindnessWatch(patience=8), []
    with open_video(clips.encode(tmp_path / "a.mp4", np.concatenate(stretches), rate=2, options={"g": "4"})) as video:
        for frame in video:
            watch.add(frame, 100 + frame.time)
            seen.append(watch.cause)
    assert set(seen[:40]) == {None}
    assert seen[39::40] == [None, "frozen", None, "covered", None]
    assert watch.sees


def test_a_quiet_clip_that_is_played_over_and_over_is_not_frozen(tmp_path):
    random, scene = np.random.default_rng(0), next(demo.walkway(1, size=(160, 90)))
    pictures = [np.clip(scene + random.normal(0, 3, scene.shape), 0, 255).astype(np.uint8) for _ in range(10)]
    watch = BlindnessWatch(patience=4)
    with open_video(
        clips.looped([clips.encode(tmp_path / "a.mp4", pictures, rate=5)], 20, tmp_path / "b.mp4")
    ) as video:
        for frame in video:
            watch.add(frame, 100 + frame.time)
            assert watch.cause is None
