import struct
import zipfile

import pytest

from ml.runtime.errors import VideoError
from ml.video import limits
from ml.video.discovery import find_clips
from tests import clips
from tests.recordings import Read, cut, frame_folder, steady, zipped


@pytest.fixture(params=["folder", "zip"])
def packed(request, tmp_path):
    return lambda folder: zipped(tmp_path / "frames.bin", folder) if request.param == "zip" else folder


@pytest.mark.parametrize("pattern", ["{}.png", "Кадр {:04}.JPG", "cam2_{}.tif", "{}.bmp"])
def test_frames_come_in_natural_order(tmp_path, packed, pattern):
    read = Read(packed(frame_folder(tmp_path / "frames", pattern=pattern)))
    assert (read.numbers, read.size) == (list(range(12)), (96, 64))
    assert read.times == pytest.approx(steady(12, 1 / 30))
    assert read.notes == "Numbered frames carry no times, so 30 frames/s is assumed."


def test_strays_and_an_unreadable_frame_are_skipped_with_notes(tmp_path, packed):
    folder = frame_folder(tmp_path / "frames", pattern="{:03}.tif")
    cut(folder / "005.tif", end=0.1)
    for stray in "._001.tif", ".DS_Store", "Thumbs.db", "read me.txt", "mask7.png":
        (folder / stray).write_text("stray")
    read = Read(packed(folder))
    assert read.numbers == [number for number in range(12) if number != 4]
    assert read.times == pytest.approx([number / 30 for number in read.numbers])
    assert "Skipped 1 unreadable frame: 005.tif. Ignored 2 other files: mask7.png, read me.txt." in read.notes
    assert read.unread == "Damaged parts were skipped"


def test_photographs_are_turned_as_their_exif_says(tmp_path):
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01" + struct.pack(">HHIHxxI", 0x0112, 3, 1, 6, 0)  # turn right
    for file in frame_folder(tmp_path, pattern="IMG_{}.jpg").iterdir():
        file.write_bytes(b"\xff\xd8\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + file.read_bytes()[2:])
    assert Read(tmp_path).size == (64, 96)


def test_a_zip_made_by_macos(tmp_path):
    frame_folder(tmp_path / "all" / "Gate")
    frame_folder(tmp_path / "all" / "__MACOSX" / "Gate", pattern="._{}.png")
    assert Read(zipped(tmp_path / "a.zip", tmp_path / "all")).numbers == list(range(12))


def test_zips_that_are_not_one_clip_are_refused(tmp_path):
    frame_folder(tmp_path / "all" / "Gate")
    with pytest.raises(VideoError, match="damaged or cut short"):
        Read(cut(zipped(tmp_path / "a.zip", tmp_path / "all"), end=0.5))
    frame_folder(tmp_path / "all" / "Yard")
    with pytest.raises(VideoError, match="in 2 folders"):
        Read(zipped(tmp_path / "a.zip", tmp_path / "all"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(clips.numbered(tmp_path / "1.mp4"))
    with pytest.raises(VideoError, match="no numbered frames"):
        Read(tmp_path / "a.zip")


def test_a_zip_is_judged_by_its_unpacked_size(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "1.png", "2.png":
            archive.writestr(name, b"")
            archive.getinfo(name).file_size = limits.MAX_BYTES // 2 + 1
    with pytest.raises(VideoError, match=r"Unpacked, the zip is 100\.0 GB"):
        Read(tmp_path / "a.zip")


def test_a_frame_that_unpacks_to_more_than_it_admits_is_skipped(tmp_path):
    with zipfile.ZipFile(zipped(tmp_path / "a.zip", frame_folder(tmp_path / "frames")), "a") as archive:
        archive.writestr("13.png", b"\x89PNG" + bytes(10**7), zipfile.ZIP_DEFLATED)
        archive.getinfo("13.png").file_size = 100
    assert "1 unreadable frame: 13.png" in Read(tmp_path / "a.zip").notes


def test_finding_clips(tmp_path):
    day = frame_folder(tmp_path / "day 10", pattern="snapshot{}.jpg")
    videos = [clips.numbered(day / name, frames=2, container="mp4") for name in ("2.MP4", "10.mov", "export.bin")]
    frames = frame_folder(tmp_path / "day 9" / "frames")
    for stray in "notes.txt", "._2.MP4", "broken.dav":
        (tmp_path / stray).write_text("stray")
    (day / "loop").symlink_to(tmp_path)
    assert find_clips([tmp_path, videos[0]]) == [tmp_path / "broken.dav", frames, *videos]


def test_finding_nothing_is_an_error(tmp_path):
    with pytest.raises(VideoError, match="holds no video files"):
        find_clips([tmp_path])
    with pytest.raises(VideoError, match="no file or folder named"):
        find_clips([tmp_path / "missing"])
