"""Reading a start from a name and its folders. The properties are seeded, so every run tries the same names."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ml.video.names import read_name

TODAY = date(2025, 12, 1)
WALL = datetime(2025, 11, 28, 21, 14, 7)
UNIX = int(WALL.replace(tzinfo=UTC).timestamp())


def starts(path):
    return [reading.start for reading in read_name(path, TODAY)]


def seeded(test):
    return seed(1)(settings(max_examples=400, deadline=None, database=None)(test))


@pytest.mark.parametrize(
    "path",
    [
        "ch7_20251128T211407.mp4",
        "DVR_ch3_sub_20251128211407_20251128212000.dav",
        "2025112821140720251128212000.mp4",
        "192.168.1.64_01_20251128211407000.mp4",
        "10.0.1.12_2025-11-28_21-14-07.264",
        "ch_01_02_2025_11_28_21_14_07.mkv",
        "RecM01_20251128_211407_212000_6D28808_1A468F9.mp4",
        "20251128_ch01_211407.avi",
        "20251128_ch01_21_14_07.avi",
        "20251128_01_211407.avi",
        "211407_20251128.mp4",
        "2025_1128_211407_001.MP4",
        "NO20251128-211407-000123F.MP4",
        "20251128-211407-0100.mp4",
        "A251128_211407_211521.264",
        "28112025_211407.mp4",
        "Yard 11-28-2025, 9.14.07\u202fPM.mp4",
        "Yard 28.11.2025 21.14.07 - 28.11.2025 21.20.00.mp4",
        "Recording 2025-11-28 at 9.14.07 p.m..mov",
        "November 28th, 2025 9_14_07 pm.mp4",
        "28Nov2025_21h14m07s.ts",
        "28-Nov-25 21.14.07.ts",
        "2025年11月28日 下午9时14分07秒.mp4",
        "２０２５１１２８＿２１１４０７.mp4",
        "2025-11-28/001/dav/21/21.14.07-21.20.00[M][0@0][0].dav",
        "2025/11/28/21/14/07.mp4",
        "2025/11/28/gate/211407.mp4",
        "202511/28/21/1407.mp4",
        "2025112821/14M07S.mp4",
        "2025Y11M28D21H/14M07S60.mp4",
        r"D:\exports\2025-11-28\21-14-07.mp4",
        "2025-11-28_21-14-07/front.mp4",
        "export 2025-11-30 10.00.00/20251128_211407.mp4",
        "export 2025-11-30/251128_211407.mp4",
        "2025-11-28T21:14:07",
    ],
)
def test_a_wall_clock_time(path):
    assert WALL in starts(path) and all(start.tzinfo is None for start in starts(path))
    assert len(starts(path)) == 1


@pytest.mark.parametrize(
    "path",
    [
        f"{UNIX}.mp4",
        f"gate-{UNIX}000-{UNIX + 9}000.mp4",
        f"gate-20251128-221407-{UNIX}.mp4",
        "recordings/2025-11-28/21/yard 2/14.07.mp4",
        "PXL_20251128_211407000.mp4",
        "Cam1.20251128_211407Z.mp4",
        "2025-11-28 21.14.07 UTC.mp4",
        "2025-11-28T22-14-07+0100.mp4",
        "2025-11-28T16:14:07-05:00.mp4",
        "G4 11-28-2025, 23.14.07 GMT+2 - 11-28-2025, 23.20.00 GMT+2.mp4",
        "2025-11-29 02.44.07 GMT+5.30.mp4",
    ],
)
def test_a_time_with_its_zone(path):
    assert starts(path) == [WALL.replace(tzinfo=UTC)]


@pytest.mark.parametrize(
    "path", ["Door_20251128_2114.mp4", "20251128/21/14.mp4", "2025-11-28/9.14pm.mp4", "202511282114"]
)
def test_a_time_to_the_minute(path):
    [reading] = read_name(path, TODAY)
    assert (reading.start, reading.to_the_minute) == (WALL.replace(second=0), True)


@pytest.mark.parametrize(
    "path",
    [
        *("", "Train016.avi", "ch04_00000000456000100.mp4", "00010000123000000.mp4", "IMG_2114.MOV", "GH011234.MP4"),
        *("1234567890.mp4", "9876543210.mp4", f"SN{UNIX}.mp4", "1920x1080_25fps.mp4", "192.168.10.12_01.mp4"),
        *("2025-11-28.mp4", "20251128_0001.mp4", "2025-11-28/Test004.mp4", "2025-11-28/IMG_2114.mp4", "21-14-07.mp4"),
        *("20251128_251407.mp4", "20250230_211407.mp4", "19700101_000012.mp4", "20000101_000012.mp4"),
        *("export 2025-11-30 10.00.00/0007.mp4", "2025-11-28/ch04_00000000456000100.mp4"),
    ],
)
def test_what_is_no_start(path):
    assert starts(path) == []


def test_a_start_and_an_end_under_a_dated_folder_are_no_date():
    assert starts("20251128/101112-101500.mp4") == [datetime(2025, 11, 28, 10, 11, 12)]


moments = st.datetimes(datetime(2013, 1, 1), datetime(2025, 11, 30)).map(lambda at: at.replace(microsecond=0))
prefixes = st.sampled_from(["", "ch01_", "Camera 12 - ", "NVR_ch3_main_", "192.168.0.7_", "Ворота ", "VID", "a/b 2/"])
suffixes = st.sampled_from([".mp4", ".DAV", ".264", "_0042.mkv", " (1).mov", "[M][0@0].dav", "_main.ts", ""])
times = st.sampled_from(["%H%M%S", "%H-%M-%S", "%H.%M.%S", "%H_%M_%S", "%H:%M:%S", "%Hh%Mm%Ss", "%I.%M.%S %p"])
joints = st.sampled_from(["_", "-", " ", "T", ", ", " at ", "/"])
plain_dates = st.sampled_from(["%Y%m%d", "%Y-%m-%d", "%Y.%m.%d", "%Y_%m_%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"])
open_dates = st.sampled_from([joint.join(order) for joint in ("-", ".", "") for order in ("dmY", "mdY")])


@seeded
@given(moments, prefixes, plain_dates, joints, times, suffixes)
def test_any_plain_spelling_reads_back(moment, prefix, day, joint, clock, suffix):
    assert starts(prefix + moment.strftime(day + joint + clock) + suffix) == [moment]


@seeded
@given(moments, st.integers(1, 3600), plain_dates.filter(lambda day: "/" not in day), times, st.booleans())
def test_of_a_start_and_an_end_the_start_is_read(moment, length, day, clock, in_folder):
    end = moment + timedelta(seconds=length)
    path = f"{moment:{day}/{clock}}-{end:{clock}}" if in_folder else f"{moment:{day}_{clock}} - {end:{day}_{clock}}"
    assert starts(f"{path}.mp4") == [moment]


@seeded
@given(moments, open_dates, joints, times, suffixes)
def test_day_and_month_are_never_guessed(moment, day, joint, clock, suffix):
    day = "".join(f"%{letter}" if letter.isalpha() else letter for letter in day)
    swapped = {moment.replace(month=moment.day, day=moment.month)} if moment.day <= 12 else set()
    assert set(starts(f"Door {moment:{day}{joint}{clock}}{suffix}")) == {moment} | swapped


@seeded
@given(moments, st.sampled_from(["%y%m%d", "%y-%m-%d", "%d.%m.%y", "%m-%d-%y"]), times)
def test_with_a_short_year_the_truth_is_among_the_readings(moment, day, clock):
    assert moment in starts(f"FILE{moment:{day} {clock}}.mp4")


@seeded
@given(st.sampled_from(["", "ch01_", "clip ", "MOV"]), st.integers(0, 10**8), st.integers(1, 20))
def test_a_counter_is_no_date(prefix, number, width):
    assert starts(f"{prefix}{number:0{width}}.mp4") == [] or width == 12  # twelve digits can be YYMMDDhhmmss


@seeded
@given(st.text() | st.text("0123456789-_./: Tapmzh+²٣", max_size=40), plain_dates)
def test_no_name_is_an_error(text, day):
    for path in text, f"{WALL:{day}}{text}", f"{WALL:{day} %H%M%S}{text}":
        assert all(2001 <= start.year <= 2035 for start in starts(path))
