import av
import numpy as np
import pytest

from ml.video import playback, writing
from ml.video.playback import make_playback, plays_as_is
from ml.video.stills import still_at
from ml.video.views import picture
from tests import clips
from tests.recordings import (
    AWKWARD,
    B_FRAMES,
    STEADY,
    Read,
    frame_folder,
    joined,
    packets_in,
    sound_of,
    spoiled,
    steady,
)


def copy_of(source, folder, lossless=False, **options):
    """Make the copy, and hold it to the reader's times without the reader's repairs."""
    read, copy = Read(source), folder / "playback.mp4"
    assert make_playback(source, copy, **options) == [] or not lossless
    with av.open(str(copy)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        assert container.streams.video[0].pix_fmt in ("yuv420p", "yuvj420p")
        assert [frame.time for frame in container.decode(video=0)] == pytest.approx(read.times, abs=2e-5)
    return copy


def is_remuxed(source, copy):
    return bytes(packets_in(copy)[-1])[-8:] == bytes(packets_in(source)[-1])[-8:]


@pytest.mark.parametrize("kind", STEADY)
def test_the_copy_has_the_same_frames_at_the_same_times_and_the_sound(tmp_path, kind):
    make, frames, _ = STEADY[kind]
    source = make(tmp_path)
    copy = copy_of(source, tmp_path, lossless=True)
    assert Read(copy).numbers == list(range(frames))
    with av.open(str(source)) as container:
        if container.streams.audio:
            assert frames - 3 <= sound_of(copy).sum() <= frames + 1


@pytest.mark.skipif(not AWKWARD.exists(), reason="the awkward files are not in ../shared")
def test_the_awkward_files(tmp_path):
    for source in AWKWARD.iterdir():
        if source.stem not in ("expected", "no-index", "sound-only", "playlist"):
            copy_of(source, tmp_path)


@pytest.mark.parametrize(
    ("kind", "as_is", "remuxed"),
    [
        ("mp4", True, True),
        ("mp4-b-frames", True, True),
        ("mp4-late-start", False, True),
        *((kind, False, True) for kind in ("mov-pcm", "mkv", "avi", "ts", "raw-h264", "dav", "stamps-repeat")),
        *(
            (kind, False, False)
            for kind in ("webm-vp9", "mov-hevc-10-bit", "mkv-interlaced", "avi-b-frames", "ts-size-changes")
        ),
    ],
)
def test_only_what_browsers_cannot_play_is_encoded_again(tmp_path, kind, as_is, remuxed):
    source = STEADY[kind][0](tmp_path)
    assert plays_as_is(source) == as_is
    assert is_remuxed(source, copy_of(source, tmp_path)) == remuxed


@pytest.mark.parametrize("codec", ["libsvtav1", "libvpx-vp9"])
def test_an_mp4_that_apple_devices_may_not_play_is_encoded_again(tmp_path, codec):
    source = clips.numbered(tmp_path / "a.mp4", frames=5, codec=codec)
    assert not plays_as_is(source)
    assert Read(copy_of(source, tmp_path)).numbers == list(range(5))


@pytest.mark.parametrize(
    "second", [{"sound": "aac", "container_options": {"mpegts_start_pid": "512"}}, {"sound": "mp2"}, {}]
)
def test_sound_that_is_lost_midway_gets_a_note(tmp_path, second):
    parts = clips.numbered(tmp_path / "a.ts", frames=35, sound="aac"), clips.numbered(tmp_path / "b.ts", **second)
    [note] = make_playback(joined(tmp_path / "both.ts", *parts), tmp_path / "copy.mp4")
    assert "no sound (at 0:03)" in note


def test_sound_that_moves_to_a_second_track_of_an_mp4_gets_a_note(tmp_path):
    source, both = clips.numbered(tmp_path / "a.mp4", frames=70, sound="aac"), tmp_path / "both.mp4"
    with av.open(str(source)) as container, av.open(str(both), "w") as output:
        picture, sound = container.streams
        video, first, second = map(output.add_stream_from_template, (picture, sound, sound))
        for packet in filter(lambda packet: packet.size, container.demux()):
            is_early = packet.pts * packet.time_base < 3.5
            packet.stream = video if packet.stream is picture else first if is_early else second
            output.mux(packet)
    assert plays_as_is(source) and not plays_as_is(both)
    [note] = make_playback(both, tmp_path / "copy.mp4")
    assert "no sound (at 0:03)" in note


def test_damage_is_encoded_away(tmp_path):
    broken = spoiled(clips.numbered(tmp_path / "a.mp4", frames=60), 49)
    assert not plays_as_is(broken)
    assert not Read(copy_of(broken, tmp_path)).damaged
    hidden = spoiled(clips.numbered(tmp_path / "b.mp4", frames=60), 49, skip=5)
    assert not Read(copy_of(hidden, tmp_path, damaged=Read(hidden).damaged)).damaged


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_gap_is_silent_and_the_sound_after_it_is_in_step(tmp_path, codec):
    parts = [
        clips.numbered(tmp_path / f"{start}.ts", frames=20, stamps=steady(20, start=start), sound="aac", codec=codec)
        for start in (1, 7)
    ]
    sound = sound_of(copy_of(joined(tmp_path / "both.ts", *parts), tmp_path, lossless=True))
    assert sound[1:19].all() and not sound[22:58].any() and sound[62:79].all()


@pytest.mark.parametrize("options", [{"rotation": 90}, {"mirror": True}, {"pixel_aspect": 2}])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_the_copy_is_shown_the_same_way_up(tmp_path, codec, options):
    source = clips.numbered(tmp_path / "a.mp4", codec=codec, **options)
    original, copy = Read(source), Read(copy_of(source, tmp_path))
    assert (copy.size, copy.numbers) == (original.size, original.numbers)


def test_numbered_frames_and_large_pictures(tmp_path, monkeypatch):
    monkeypatch.setattr(playback, "MOST_PIXELS", 48 * 32)
    folder = frame_folder(tmp_path / "frames")
    assert not plays_as_is(folder)
    assert "reduced to 48×32" in make_playback(folder, tmp_path / "copy.mp4")[0]
    assert Read(copy_of(folder, tmp_path)).numbers == list(range(12))


@pytest.mark.parametrize("kind", ["mp4-b-frames", "mov-hevc-10-bit", "ts"])
def test_a_very_long_clip_is_copied_in_fragments(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(playback, "LONG_FRAMES", 20)
    monkeypatch.setattr(writing, "FRAGMENT_SECONDS", 0.5)
    source = STEADY[kind][0](tmp_path)
    assert not plays_as_is(source)
    copy = copy_of(source, tmp_path)
    assert copy.read_bytes().count(b"moof") >= 2
    assert [clips.number_in(still_at(copy, time)) for time in steady(30)] == list(range(30))


def test_cancelling_leaves_no_file(tmp_path):
    def cancel(stage, share):
        raise KeyboardInterrupt

    source = clips.numbered(tmp_path / "a.mkv")
    with pytest.raises(KeyboardInterrupt):
        make_playback(source, tmp_path / "copy.mp4", cancel)
    assert list(tmp_path.iterdir()) == [source]


def test_stills_show_the_frame_of_that_moment(tmp_path):
    stamps = steady(15) + steady(15, step=0.3, start=1.7)
    path = copy_of(clips.numbered(tmp_path / "a.mkv", stamps=stamps, options=B_FRAMES), tmp_path)
    for number, time in enumerate(stamps):
        assert clips.number_in(still_at(path, time)) == clips.number_in(still_at(path, time + 0.09)) == number
    assert [clips.number_in(still_at(path, time)) for time in (-1, 1e12)] == [0, 29]
    assert clips.number_in(still_at(path, stamps[17], rows=32, exact=False)) == 10


def test_the_difference_shows_what_moves(tmp_path):
    scenes = [np.full((64, 96, 3), 90, np.uint8) for _ in range(80)]
    for index, scene in enumerate(scenes):
        scene[20:40, index : index + 8] = 230
    path = clips.encode(tmp_path / "a.mp4", scenes)
    difference = picture(path, 4.0, "difference")
    assert difference[25:35, 42:46].min() > 200 and difference[:, :30].max() < 40
    assert picture(path, 4.0, "enhanced", rows=32).shape == (32, 48, 3)
