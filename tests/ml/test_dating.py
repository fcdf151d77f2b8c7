"""Choosing a clip's start among what its name, its header and its neighbours say."""

import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.management import call_command

from ml.video.dating import UNSETTLED, Clues, date_clips
from tests import clips

BERLIN = ZoneInfo("Europe/Berlin")
NOON = datetime(2025, 6, 20, 10, tzinfo=UTC)
CLOCKS_GO_BACK = datetime(2025, 10, 26, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


def run_of(count, start=NOON, step=60):
    return [start + timedelta(seconds=step * index) for index in range(count)]


def named(moment, header=None, length=60, suffix=""):
    return Clues(f"{moment.astimezone(BERLIN):%Y%m%d_%H%M%S}{suffix}.mp4", header, length)


def dated(clues, **options):
    """Shuffled, since the order of arrival must play no part."""
    shuffled = random.Random(0).sample(clues, len(clues))
    starts = dict(zip(shuffled, date_clips(shuffled, BERLIN, **options), strict=True))
    return [starts[each] for each in clues]


def times(clues, **options):
    return [start.at for start in dated(clues, **options)]


def test_a_header_that_agrees_or_marks_the_end_needs_no_note():
    starts = dated([named(NOON, NOON + timedelta(seconds=late)) for late in (0, 1, 60)])
    assert {(start.at, start.note) for start in starts} == {(NOON, "")}


def test_headers_that_tell_of_the_export_lose_to_the_names():
    starts = dated([named(moment, NOON + 50 * HOUR) for moment in run_of(5)])
    assert [start.at for start in starts] == run_of(5)
    assert all("name's time is taken, as it fits the neighbouring files" in start.note for start in starts)


def test_names_that_tell_of_the_export_lose_to_the_headers():
    exported = run_of(5, NOON + 50 * HOUR, step=1)
    assert times([named(name, header) for name, header in zip(exported, run_of(5), strict=True)]) == run_of(5)


@pytest.mark.parametrize("wrong", ["name", "file"])
@pytest.mark.parametrize(("step", "error"), [(60, HOUR), (900, 400 * HOUR)])
def test_a_stretch_with_one_wrong_source_is_put_back_among_its_neighbours(wrong, step, error):
    truth = run_of(12, step=step)
    clues = [named(moment, moment) for moment in truth]
    clues[3:9] = [named(at + error, at) if wrong == "name" else named(at, at + error) for at in truth[3:9]]
    starts = dated(clues)
    assert [start.at for start in starts] == truth
    assert [bool(start.note) for start in starts] == [False] * 3 + [True] * 6 + [False] * 3


def test_an_ambiguous_date_is_settled_or_left_unknown():
    vague = Clues("Door 3-4-2025 12.00.00.mp4")
    march, april = datetime(2025, 3, 4, 11, tzinfo=UTC), datetime(2025, 4, 3, 10, tzinfo=UTC)
    american, european = Clues("Door 3-14-2025 12.00.00.mp4"), Clues("old/Door 14-4-2025 12.00.00.mp4")
    [alone] = dated([vague])
    assert (alone.at, alone.order) == (None, UNSETTLED) and "3 April 2025 or 4 March 2025" in alone.note
    assert times([vague, american])[0] == times([vague, american, european])[0] == march
    assert times([vague, european])[0] == times([vague], order="dmy")[0] == april
    assert times([vague, american, Clues("Door 14-4-2025 12.00.00.mp4")])[0] is None
    assert times([vague, Clues("another recorder 14.4.2025 12.00.00.mp4"), Clues("Door 3-5-2025 12.00.00")])[0] is None
    assert times([vague, Clues("Door 3-4-2025 23.59.30.mp4"), Clues("Door 3-5-2025 00.00.30.mp4")])[0] == march
    assert times([Clues(vague.path, april)]) == [april]


@pytest.mark.parametrize(
    ("first", "count", "step"),
    [(-7000, 200, 70), (-4, 4, 2), (1800, 60, 60), (-5400, 60, 60)],
    ids=["right through", "only the change", "the second time round", "the first time round"],
)
def test_the_repeated_hour_is_told_apart_by_the_files_that_follow_on(first, count, step):
    truth = run_of(count, CLOCKS_GO_BACK + timedelta(seconds=first), step)
    assert times([named(moment, length=step) for moment in truth]) == truth


def test_of_two_files_with_one_time_the_one_with_a_suffix_is_the_later():
    truth = run_of(120, CLOCKS_GO_BACK - HOUR)
    assert times([named(moment, suffix=" (1)" * (moment >= CLOCKS_GO_BACK)) for moment in truth]) == truth


def test_alone_in_the_repeated_hour_a_header_decides_or_a_note_warns():
    [guessed], [stated] = (dated([named(CLOCKS_GO_BACK, header)]) for header in (None, CLOCKS_GO_BACK))
    assert guessed.at == CLOCKS_GO_BACK - HOUR and "first is assumed" in guessed.note
    assert (stated.at, stated.note) == (CLOCKS_GO_BACK, "")


def test_a_time_in_the_missing_hour_is_winter_time():
    [start] = dated([Clues("20250330_023000.mp4")])
    assert start.at == datetime(2025, 3, 30, 1, 30, tzinfo=UTC) and "skipped 02:30" in start.note


def test_inspect_reads_names_and_folders_and_looks_around(tmp_path, monkeypatch, capsys):
    def inspected(path, **options):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        clips.numbered(tmp_path / path, frames=3, **options)
        monkeypatch.chdir((tmp_path / path).parent)
        call_command("inspect", (tmp_path / path).name)
        return json.loads(capsys.readouterr().out)

    monkeypatch.setenv("ODDFRAME_TIME_ZONE", "UTC")
    vague = inspected("03-04-2025/21-14-07.mp4")
    assert vague["recorded_at"] is None and "could be" in vague["notes"][0]
    assert inspected("03-14-2025/21-14-07.mp4")["recorded_at"] == "2025-03-14T21:14:07+00:00"
    assert inspected("03-04-2025/21-14-07.mp4")["recorded_at"] == "2025-03-04T21:14:07+00:00"
    inspected("a/20250304_100000.mp4")
    misnamed = inspected("a/20250909_000000.mp4", metadata={"creation_time": "2025-03-04T10:05:00Z"})
    assert misnamed["recorded_at"] == "2025-03-04T10:05:00+00:00" and "file's time is taken" in misnamed["notes"][0]
