"""A camera learns from footage that nobody has sorted, and then judges all of it."""

import shutil
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from analysis.jobs.runner import run_pending
from analysis.models import Clip, Job, Pile
from analysis.queue import states
from analysis.selectors.learning import MOST_GROUPS, groups_to_sample, unsorted_clips
from analysis.services import piles
from ml import demo, pipeline
from tests.clips import WALKWAY_RATE, WALKWAY_SIZE, encode, walkway
from tests.recordings import AWKWARD
from tests.results import upload
from tests.web.test_all_clear import green, page_of
from tests.web.test_fair_queue import drain, pass_time
from tests.web.test_learning import camera_of, versions
from tests.web.test_rescoring import alarms_heard

PED2, DRIVEWAY = AWKWARD.parent / "footage/ped2", AWKWARD.parent / "field/driveway"
MONDAY = datetime(2026, 3, 2, tzinfo=UTC)


def flagged(camera):
    return set(camera.segments.values_list("clip__name", flat=True))


@pytest.fixture
def hasty(monkeypatch):
    """Trainings that take a moment and learn little. Gives the features that each was given."""
    trainings = []

    def train(features, *args, real=pipeline._train):
        trainings.append(features)
        return real(features, *args)

    monkeypatch.setattr(pipeline, "_train", train)
    monkeypatch.setattr("ml.scorers.graph.training.STEPS", 4)
    monkeypatch.setattr("ml.scorers.objects.clearing.bodies_in", lambda still: np.zeros((0, 4)))
    monkeypatch.setattr("ml.scorers.objects.survey.MOST_SECONDS", 4)
    return trainings


def arrive(camera, size=1000):
    """A clip without a file."""
    clip = Clip.objects.create(camera=camera, size=size, sha256=uuid.uuid4().hex)
    piles.clip_came(camera, clip)
    return clip


def is_training(camera):
    return camera.jobs.filter(kind="train", status="queued").exists()


@pytest.mark.skipif(not PED2.exists(), reason="the real footage is not in ../shared")
def test_ped2_dropped_in_unsorted_flags_its_two_incidents_and_alerts_once(camera, admin):
    for path in [PED2 / "test/Test009.mp4", *sorted(PED2.glob("train/*")), PED2 / "test/Test004.mp4"]:
        upload(admin, camera, path)
    assert camera_of(admin, camera)["status"] == "training" and green(admin, camera) == []
    with alarms_heard() as heard:
        run_pending()
    assert {"Test004.mp4", "Test009.mp4"} <= flagged(camera) and len(flagged(camera)) <= 3
    assert len(heard) == camera.segments.count() and len(green(admin, camera)) == 18 - len(flagged(camera))
    assert set(camera.clips.values_list("revision", "provisional")) == {(1, False)}
    assert (camera_of(admin, camera)["status"], len(versions(admin))) == ("ready", 1)


@pytest.mark.skipif(not DRIVEWAY.exists(), reason="the real footage is not in ../shared")
def test_the_driveway_dropped_in_unsorted_names_its_collapse(camera, admin):
    for path in [*DRIVEWAY.glob("train/noon-11*"), DRIVEWAY / "train/noon-125.mp4", DRIVEWAY / "test/collapse.mp4"]:
        upload(admin, camera, path)
    run_pending()
    assert flagged(camera) == {"collapse.mp4"} and camera.segments.filter(kind="person_down").exists()


def test_tiny_files_share_one_training_and_are_provisional_while_they_are_few(camera, admin, hasty, tmp_path):
    pictures = list(demo.walkway(8, seed=1, size=WALKWAY_SIZE, rate=WALKWAY_RATE))
    for second in (4, 0, 6, 2):
        part = pictures[second * WALKWAY_RATE : (second + 2) * WALKWAY_RATE]
        upload(admin, camera, encode(tmp_path / f"20260302_10000{second}.mp4", part, rate=WALKWAY_RATE))
    pass_time(600)
    assert drain(["scoring"]) == [] and "Learning" in page_of(admin, camera)
    run_pending()
    assert [len(features) for features in hasty] == [1] and round(versions(admin)[0]["seconds"]) == 8
    assert set(camera.clips.values_list("status", "provisional")) == {("done", True)} and green(admin, camera) == []

    # The wrong export, taken back.
    for clip in camera.clips.all():
        admin.delete(f"/api/v1/clips/{clip.pk}/")
    assert camera_of(admin, camera)["status"] == "untrained" and not Pile.objects.exists()


def test_a_little_normal_footage_adds_to_a_pile_and_much_takes_its_place(camera, admin, hasty, tmp_path):
    for seed in (1, 2):
        upload(admin, camera, walkway(tmp_path / f"{seed}.mp4", seconds=3, seed=seed))
    run_pending()
    upload(admin, camera, walkway(tmp_path / "normal.mp4", seconds=3, seed=3), purpose="normal")
    Pile.objects.update(seconds=3600, size=10**9)
    run_pending()
    assert [len(features) for features in hasty] == [2, 3]
    assert admin.post(f"/api/v1/cameras/{camera.pk}/train/").status_code == 202  # the pile is now known to be small
    run_pending()
    assert len(hasty[-1]) == 1 and not camera.clips.filter(provisional=True).exists()


def test_files_that_cannot_be_read_fail_by_themselves(camera, admin, tmp_path):
    (tmp_path / "a.mp4").write_text("no video")
    shutil.copy(__file__, tmp_path / "b.mp4")
    for name in ("a.mp4", "b.mp4"):
        upload(admin, camera, tmp_path / name)
    run_pending()
    shown = camera_of(admin, camera)
    assert (shown["status"], shown["error"]) == ("untrained", "") and not unsorted_clips(camera).exists()


def test_it_learns_from_the_second_clip_on_and_again_each_time_the_pile_doubles(camera):
    arrive(camera)
    assert not is_training(camera)
    second = arrive(camera)
    pass_time(2)
    states.claim([Job.Queue.TRAINING], "worker")
    piles.note_pile(camera, second, size=2000, seconds=100)
    arrive(camera)
    assert not is_training(camera)
    last = arrive(camera)
    assert is_training(camera)

    camera.jobs.filter(status="queued").delete()
    piles.note_pile(camera, last, size=4000, seconds=24 * 3600)
    arrive(camera, size=10**6)
    assert not is_training(camera)


def test_the_sample_of_a_large_pile_is_bounded_and_covers_the_day(camera):
    starts = (MONDAY + timedelta(minutes=minute) for minute in range(3 * 24 * 60))
    Clip.objects.bulk_create(Clip(camera=camera, size=10, sha256=str(at), recorded_at=at) for at in starts)
    groups = list(groups_to_sample(unsorted_clips(camera)))
    first = Clip.objects.filter(pk__in=[ids[0] for ids, _ in groups[:60]]).values_list("recorded_at", flat=True)
    assert len(groups) == MOST_GROUPS and len({at.hour for at in first}) == 24 and len({at.day for at in first}) == 3
