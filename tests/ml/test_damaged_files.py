import numpy as np
import pytest

from ml.runtime.errors import VideoError
from tests import clips
from tests.recordings import B_FRAMES, Read, cut, joined, packets_in, spoiled


@pytest.mark.parametrize("skip", [0, 5])
def test_a_bad_packet_costs_one_frame(tmp_path, skip):
    read = Read(spoiled(clips.numbered(tmp_path / "a.mp4"), 19, skip))
    assert [number for number in read.numbers if number != 19][-10:] == list(range(20, 30))
    assert read.times[-1] == pytest.approx(2.9)
    assert read.damaged and "1 damaged frame" in read.notes
    assert read.unread == "Damaged parts were skipped"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"container_options": {"movflags": "+faststart"}}),
        ("a.mp4", {"container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", {}),
        ("a.avi", {}),
        ("a.ts", {}),
        ("a.asf", {"codec": "wmv2"}),
    ],
)
def test_a_file_cut_short_is_read_as_far_as_it_goes(tmp_path, name, options):
    read = Read(cut(clips.numbered(tmp_path / name, frames=300, **options), end=0.701))
    assert 100 < len(read.numbers) < 300
    assert read.numbers[:-1] == list(range(len(read.numbers) - 1))
    assert "cut short" in read.notes and read.unread == "The file is cut short"


def textured(path, **options):
    """HEVC whose frames take a few kilobytes each."""
    pictures = np.random.default_rng(0).integers(256, size=(20, 64, 96, 3), dtype=np.uint8)
    return clips.encode(path, pictures, **{"codec": "libx265", **options})


@pytest.mark.parametrize("name", ["a.mp4", "a.hevc"])
@pytest.mark.parametrize("blank", [b"\x00", b"\xff"])
def test_a_blank_sector_is_found_although_the_hevc_decoder_is_silent(tmp_path, name, blank):
    path = textured(tmp_path / name)
    assert not Read(path).damaged
    packet, content = packets_in(path)[5], bytearray(path.read_bytes())
    content[packet.pos + 200 : packet.pos + 712] = blank * 512
    path.write_bytes(content)
    read = Read(path)
    assert read.damaged and read.unread and "1 damaged frame" in read.notes


def test_lost_transport_packets_are_found_although_the_hevc_decoder_is_silent(tmp_path):
    path = textured(tmp_path / "a.ts")
    assert not Read(joined(tmp_path / "twice.ts", path, path)).unread
    lost, content = packets_in(path)[5].pos + 2 * 188, path.read_bytes()
    path.write_bytes(content[:lost] + content[lost + 188 :])
    read = Read(path)
    assert read.damaged and read.unread and "1 damaged frame" in read.notes


def test_filler_and_padding_are_no_damage(tmp_path):
    steady_rate = {"x265-params": "log-level=none:pools=none:strict-cbr=1:bitrate=500:vbv-maxrate=500:vbv-bufsize=100"}
    filled = clips.numbered(tmp_path / "a.mp4", codec="libx265", options=steady_rate)
    assert b"\xff" * 64 in filled.read_bytes() and Read(filled).notes == ""
    padded = textured(tmp_path / "a.hevc")
    padded.write_bytes(b"".join(bytes(packet) + bytes(100) for packet in packets_in(padded)))
    assert Read(padded).notes == ""


def test_a_stream_that_starts_between_keyframes(tmp_path):
    path = clips.numbered(tmp_path / "a.ts")
    path.write_bytes(path.read_bytes()[packets_in(path)[4].pos :])
    read = Read(path)
    assert (read.numbers, read.times[0], read.damaged) == (list(range(10, 30)), 0, False)
    assert "6 frames before the first keyframe" in read.notes and read.unread == ""


def test_a_long_wait_for_the_first_keyframe_counts_as_unread(tmp_path):
    path = clips.numbered(tmp_path / "a.ts", frames=60, options={"g": "30"})
    path.write_bytes(path.read_bytes()[packets_in(path)[4].pos :])
    assert Read(path).unread == "The start could not be decoded"


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_random_damage_gives_rising_times_or_a_refusal(tmp_path, name):
    path = clips.numbered(tmp_path / name, options=B_FRAMES)
    whole, random = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0)
    readable = 0
    for _ in range(25):
        content = whole.copy()
        content[random.integers(len(content), size=12)] = random.integers(256, size=12)
        path.write_bytes(content)
        try:
            times = Read(path, interval=0.3).times
        except VideoError:
            continue
        readable += 1
        assert times[0] == 0 and np.all(np.diff(times) > 0)
    assert readable >= 5
