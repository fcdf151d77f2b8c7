from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest

from ml.formats.result import Boxes
from ml.runtime.errors import VideoError
from ml.video.caption import Caption, Strip, lettering
from ml.video.drawing import RED
from ml.video.export import CARD_FRAMES, export, export_preview
from ml.video.joining import Piece, shots
from ml.video.stills import still_at
from tests import clips
from tests.recordings import B_FRAMES, Read, sound_of, steady

GATE = Caption("Gate", datetime(2026, 10, 25, 0, 59, 59, tzinfo=UTC), ZoneInfo("Europe/Berlin"))


def piece(folder, start, seconds=2, **options):
    """Each frame shows its own time in tenths of a second."""
    path = clips.numbered(folder / f"{start}.mp4", frames=10 * seconds, first=round(10 * start), **options)
    return Piece(path, start, 0.1)


def numbers(pieces, start, end):
    return [clips.number_in(shot.frame.luma(24)) for shot in shots(pieces, start, end)]


def pictures_of(path, rows):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="bgr24")[:rows] for frame in container.decode(video=0)]


def test_overlapping_files_show_each_moment_once_in_whatever_order_they_come(tmp_path):
    pieces = [piece(tmp_path, 3, 4, options=B_FRAMES), piece(tmp_path, 7), piece(tmp_path, 0, 5), piece(tmp_path, 1)]
    assert numbers(pieces, 0.45, 8) == list(range(4, 80))
    assert not any(shot.gap_from for shot in shots(pieces, 0, 9))


def test_names_that_are_rounded_to_a_second_lose_no_frame_and_make_no_gap(tmp_path):
    pieces = [Piece(piece(tmp_path, 2 * number).path, start, 0.1) for number, start in enumerate((0, 1.3, 4.2))]
    assert numbers(pieces, 0, 9) == list(range(60))
    assert not any(shot.gap_from for shot in shots(pieces, 0, 9))


def test_a_pause_within_a_file_is_a_gap_unless_another_file_fills_it(tmp_path):
    paused = Piece(clips.numbered(tmp_path / "a.mp4", frames=20, stamps=[*steady(10), *np.add(steady(10), 9)]), 0, 0.1)
    pieces = [paused, piece(tmp_path, 4)]
    assert numbers(pieces, 0, 20) == [*range(10), *range(40, 60), *range(10, 20)]
    gaps = [(shot.gap_from, shot.time) for shot in shots(pieces, 0, 20) if shot.gap_from]
    assert np.allclose(gaps, [(1, 4), (6, 9)])
    assert numbers([paused], 5, 9.25) == [10, 11, 12]
    with pytest.raises(VideoError, match="no footage"):
        export([paused], 4, 6, {"plain": tmp_path / "out.mp4"}, GATE)
    assert not (tmp_path / "out.mp4").exists()


def test_a_camera_that_slows_down_does_not_have_a_gap_after_every_frame(tmp_path):
    slowing = Piece(clips.numbered(tmp_path / "a.mp4", frames=15, stamps=[*steady(10), 3, 5, 7, 9, 60]), 0, 0.1)
    assert [shot.time for shot in shots([slowing], 0, 99) if shot.gap_from] == pytest.approx([3, 60])


def test_files_of_other_sizes_turns_and_sounds_make_one_video_with_a_card_for_the_gap(tmp_path):
    on_its_side = [np.rot90(clips.number_picture(20 + index), -1) for index in range(20)]
    pieces = [
        piece(tmp_path, 0, size=(192, 128)),
        Piece(clips.encode(tmp_path / "turned.mp4", on_its_side, rotation=90, sound="aac"), 2, 0.1),
        piece(tmp_path, 4),
        piece(tmp_path, 60, 3, sound="aac"),
    ]
    made = export(pieces, 1, 62, {"plain": tmp_path / "out.mp4"}, GATE, still_at=3)
    shown = [clips.number_in(picture) for picture in pictures_of(tmp_path / "out.mp4", 512)]
    assert (shown[:50], shown[50 + CARD_FRAMES :]) == (list(range(10, 60)), list(range(600, 620)))
    assert np.allclose([made.start, made.end, made.still_time, *made.gaps[0]], [1, 62, 3, 6, 60])
    heard = sound_of(tmp_path / "out.mp4")
    assert heard[11:29].all() and heard[71:89].all() and not heard[:9].any() and not heard[31:69].any()


def test_each_box_is_on_its_own_frame_and_all_else_is_blurred_for_sharing(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (45, 80, 1), np.uint8).repeat(8, 0).repeat(8, 1).repeat(3, 2)
    path = clips.encode(tmp_path / "a.mp4", [noise] * 20, sound="aac", options=B_FRAMES)
    box = Boxes(*(np.array([value]) for value in (17, 80, 80, 400, 400, 0.9)))
    source = Piece(path, 0, 0.1, lambda time: box.between(round(10 * time), round(10 * time)), box_width=1280)
    videos = {look: tmp_path / f"{look}.mp4" for look in ("plain", "boxes", "blurred")}
    export([source], 1.3, 1.9, videos, GATE)
    plain, boxed, blurred = (np.array(pictures_of(path, 360), int) for path in videos.values())
    on_its_frame = [number == 17 for number in range(13, 19)]
    assert [np.abs(picture[40, 50:230] - RED).mean() < 50 for picture in boxed] == on_its_frame
    assert np.abs(plain - noise).mean() < 6
    assert [np.abs(picture - noise)[40:240, 40:240].mean() < 6 for picture in blurred] == on_its_frame
    assert np.abs(np.diff(blurred[:, :, 250:], axis=2)).max() < 16
    assert sound_of(videos["boxes"])[1:5].all()
    with av.open(str(videos["blurred"])) as container:
        assert not container.streams.audio
    export_preview(source, 1.9, 2, tmp_path / "preview.mp4", rows=90)
    assert Read(tmp_path / "preview.mp4").size == (160, 90)


def test_the_clock_in_the_picture_runs_through_the_end_of_summer_time(tmp_path):
    assert (GATE.clock(0.9), GATE.clock(1)) == ("2026-10-25 02:59:59 CEST", "2026-10-25 02:00:00 CET")
    assert Caption("Gate").clock(61) == "Time unknown, 1:01 into the file"
    export([piece(tmp_path, 0, size=(640, 360))], 0, 2, {"plain": tmp_path / "out.mp4"}, GATE)
    drawn = [Strip(GATE, 640).at(time).astype(int) for time in (0, 1)]
    for time in (0, 0.9, 1, 1.9):
        strip = still_at(tmp_path / "out.mp4", time)[360:]
        assert np.argmin([np.abs(strip - each).mean() for each in drawn]) == int(time)


@pytest.mark.parametrize("letters", ["Łő", "Жя", "Ωλ", "东门", "カメ", "정문", "بو", "שע", "मख", "ปร", "ếệ"])
def test_a_camera_may_be_named_in_any_script(letters):
    one, other, missing = (lettering(letter, 32).tobytes() for letter in (*letters, "?"))
    assert len({one, other, missing}) == 3


def test_a_long_name_takes_a_line_of_its_own_and_is_not_cut():
    short, long = (Strip(Caption(name), 640) for name in ("Gate", "东" * 100))
    assert long.height == 2 * short.height
    assert long.at(0)[: short.height, -20:-8].any() and not long.at(0)[:, -6:].any()
