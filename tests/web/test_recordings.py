"""Clips that follow on are scored as one, in whatever order they arrive."""

import random
import shutil
from collections import Counter
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone

from analysis import storage
from analysis.jobs import reading
from analysis.jobs.runner import run_next, run_pending
from analysis.models import Camera, Clip, Delivery, Incident, Job, ModelVersion, Segment
from analysis.queue import states
from analysis.selectors import recordings
from analysis.services import incidents
from analysis.services.recordings import read_again
from analysis.storage import upkeep
from ml import pipeline
from ml.appearance.encoder import ImageEncoder
from ml.streaming.reading import Reader
from tests.alerting import add
from tests.ml.street import crossing, passers_by, street
from tests.results import upload

SCORING = [Job.Queue.SCORING]
SECONDS, LENGTH = 9, 1.5
COUNT = int(SECONDS / LENGTH)
WALKERS = [*passers_by(SECONDS, 1), crossing(4.5, pace=3, top=150)]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A model, the uncut clip's result, and its files. Their names give whole seconds, and their lengths do not."""
    folder, lossless = tmp_path_factory.mktemp("footage"), {"crf": "0"}
    pipeline.extract(street(folder / "normal.mp4", 20, passers_by(20, 0)), folder / "features")
    (model := pipeline.train([folder / "features"])).save(folder / "model")
    uncut, _ = pipeline.score(street(folder / "uncut.mp4", SECONDS, WALKERS, options=lossless), model)
    starts = np.arange(COUNT) * LENGTH
    names = [folder / f"gate_20250620_1000{int(start):02}.mp4" for start in starts]
    files = [street(name, LENGTH, WALKERS, start=at, options=lossless) for name, at in zip(names, starts, strict=True)]
    return folder / "model", model.summary(), uncut, files


@pytest.fixture
def uncut(footage):
    return footage[2]


@pytest.fixture
def files(footage):
    return footage[3]


@pytest.fixture
def camera(camera, footage, tmp_path):
    key = f"{camera.folder}/{tmp_path.name}"
    storage.put(Path(shutil.copy(footage[0], tmp_path)), key)
    camera.model = ModelVersion.objects.create(
        camera=camera, number=1, scorer="graph", key=key, summary=footage[1], comparison={}
    )
    camera.save()
    camera.clips.create(purpose="normal", status="done", size=1)  # or it would learn from the clips to review
    return camera


@pytest.fixture
def reads(monkeypatch):
    """How often each clip has been decoded, by its name."""
    counts, real = Counter(), Reader.read

    def read(self, pk, *args, **options):
        counts[Clip.objects.get(pk=pk).name] += 1
        return real(self, pk, *args, **options)

    monkeypatch.setattr(Reader, "read", read)
    return counts


def score_waiting():
    Job.objects.update(not_before=timezone.now())
    while run_next(SCORING, "test"):
        pass


def assert_as_uncut(client, camera, uncut):
    clips = camera.clips.filter(purpose="review").order_by("recorded_at")
    assert {(clip.status, clip.judgement) for clip in clips} == {("done", uncut.judgement)}
    results = [client.get(f"/api/v1/clips/{clip.pk}/scores/").json() for clip in clips]
    np.testing.assert_allclose([score for each in results for score in each["scores"]], uncut.scores, atol=1e-4)
    [incident], [whole] = Incident.objects.all(), uncut.segments
    segments = [segment for each in results for segment in each["segments"]]
    assert {each["incident"] for each in segments} == {incident.pk} and len(segments) > 1
    frames = sum(each["last_frame"] + 1 - each["first_frame"] for each in segments)
    assert frames == whole.last_frame + 1 - whole.first_frame


def test_a_shuffled_drop_is_read_once_in_order_and_rescored_as_one(camera, admin, files, uncut, reads, monkeypatch):
    monkeypatch.setattr(states, "MOST_ALONG", 2)
    for file in random.Random(1).sample(files, COUNT):
        upload(admin, camera, file)
    run_pending()
    assert_as_uncut(admin, camera, uncut)
    assert reads == {file.name: 1 for file in files}
    assert not Job.objects.exclude(status="done").exists()

    [incident] = Incident.objects.all()
    admin.put(f"/api/v1/incidents/{incident.pk}/verdict/", {"verdict": "confirmed"})
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 10.001})
    run_pending()
    assert_as_uncut(admin, camera, uncut)
    assert reads == {file.name: 1 for file in files} and not any(clip.stale for clip in camera.clips.all())
    assert Incident.objects.values_list("pk", "verdict").get() == (incident.pk, "confirmed")


def test_rescoring_takes_no_look_twice_and_looks_go_with_their_clips(
    camera, admin, files, uncut, settings, monkeypatch
):
    for file in files:
        upload(admin, camera, file)
    score_waiting()
    upkeep.tidy_host()
    [kept] = (settings.DATA_DIR / "looks").iterdir()
    taken, embed = [], ImageEncoder.embed
    monkeypatch.setattr(ImageEncoder, "embed", lambda *given: taken.append(True) or embed(*given))
    for budget, is_damaged in (10.001, False), (10.002, True):
        if is_damaged:
            kept.write_bytes(b"damaged")
        admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": budget})
        score_waiting()
        assert_as_uncut(admin, camera, uncut)
        assert bool(taken) == is_damaged
    admin.delete(f"/api/v1/cameras/{camera.pk}/")
    upkeep.tidy_host()
    assert not list(kept.parent.iterdir())


@pytest.mark.parametrize("order", ["012345", "543210", "305142"])
def test_files_that_come_one_at_a_time_end_as_the_uncut_clip(camera, admin, files, uncut, reads, order):
    add(admin, "http://127.0.0.1:9/never-sent")
    for place in order:
        upload(admin, camera, files[int(place)])
        Job.objects.update(not_before=timezone.now())
        assert run_next(SCORING, "test")
    assert_as_uncut(admin, camera, uncut)
    if order == "012345":
        assert reads == {file.name: 1 for file in files}
        assert len([key for key in storage.keys("clips") if "-stream-" in key]) == 1
        assert Incident.objects.exclude(alert="").count() == 1
        assert Delivery.objects.filter(event="segment.flagged").count() <= 1


def test_a_late_file_has_only_a_lead_in_read_around_it(camera, admin, files, reads, monkeypatch):
    for module in reading, recordings:
        monkeypatch.setattr(module, "LEAD_IN", 1)
    for place in 0, 2, 3, 5:
        upload(admin, camera, files[place])
    for late in 1, 4:
        score_waiting()
        Clip.objects.update(stream_key="")
        reads.clear()
        upload(admin, camera, files[late])
        score_waiting()
        assert reads == {file.name: 1 for file in files[late - 1 : late + 2]}
    assert Incident.objects.count() == 1


def test_a_damaged_file_fails_alone_and_a_deleted_one_changes_nothing(camera, admin, files, tmp_path, reads):
    (damaged := tmp_path / files[1].name).write_bytes(files[1].read_bytes()[:900])
    for file in files[0], damaged, *files[2:]:
        upload(admin, camera, file)
    score_waiting()
    clips = list(camera.clips.filter(purpose="review").order_by("recorded_at"))
    assert [clip.status for clip in clips] == ["done", "failed", *["done"] * 4]
    assert [clip.previous_id for clip in clips] == [None, None, None, *(clip.pk for clip in clips[2:5])]
    reads.clear()
    assert admin.delete(f"/api/v1/clips/{clips[2].pk}/").status_code == 204
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 5, "clock_offset": 60})
    score_waiting()
    assert not reads and Incident.objects.count() == 1


def test_a_corrected_time_joins_a_clip_and_parts_it_again(camera, admin, files, uncut, tmp_path):
    stray = Path(shutil.copy(files[3], tmp_path / "copy.mp4"))
    url = f"/api/v1/clips/{upload(admin, camera, stray).json()['id']}/"
    for file in files[:3] + files[4:]:
        upload(admin, camera, file)
    score_waiting()
    start = camera.clips.get(name=files[2].name).recorded_at + timedelta(seconds=1)
    admin.patch(url, {"recorded_at": start.isoformat()})
    score_waiting()
    assert_as_uncut(admin, camera, uncut)
    admin.patch(url, {"recorded_at": (start + timedelta(days=1)).isoformat()})
    score_waiting()
    assert camera.clips.filter(Clip.SCORED, previous=None).count() == 3 and Incident.objects.count() > 1


def test_a_second_worker_leaves_a_shift_alone_and_carries_on_when_the_first_dies(
    camera, admin, files, uncut, tmp_path, monkeypatch
):
    for file in reversed(files):
        upload(admin, camera, file)
    upload(admin, camera, Path(shutil.copy(street(tmp_path / "a.mp4", 2, []), tmp_path / "gate_20250621_100000.mp4")))
    Job.objects.update(not_before=timezone.now())

    def die(*_):
        other = states.claim(SCORING, "second")
        assert other.clip.name == "gate_20250621_100000.mp4" and states.claim(SCORING, "third") is None
        other.clip.delete()
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(reading.Run, "_end", die)
        run_next(SCORING, "first")
    Job.objects.filter(status="running").update(leased_until=timezone.now())
    [silent] = states.silent_jobs()
    assert silent.clip.name == files[0].name
    states.requeue_if_still_silent(silent)
    score_waiting()
    assert_as_uncut(admin, camera, uncut)


def test_clips_that_two_workers_read_side_by_side_are_joined_afterwards(camera, admin, files, uncut, monkeypatch):
    for file in files[:3]:
        upload(admin, camera, file)
    real = reading.Run._end

    def meanwhile(run, after):
        monkeypatch.undo()
        monkeypatch.setattr("analysis.queue.order.is_shift_taken", lambda *_: False)
        later = [upload(admin, camera, file).json()["id"] for file in files[3:]]
        Job.objects.filter(clip__in=later).update(not_before=timezone.now())
        Job.objects.filter(status="queued").exclude(clip__in=later).update(not_before=timezone.now() + timedelta(1))
        assert run_next(SCORING, "second")
        real(run, after)

    monkeypatch.setattr(reading.Run, "_end", meanwhile)
    score_waiting()
    assert_as_uncut(admin, camera, uncut)


def test_an_incident_that_only_shows_once_clips_are_joined_alerts(camera, admin, files):
    for file in files:
        upload(admin, camera, file)
    score_waiting()
    # As if each had been read alone, and had shown too little.
    incidents.remove(camera.pk, Segment.objects.all())
    Clip.objects.update(previous=None, stream_key="", tuning_revision=0)
    Camera.objects.update(tuning_revision=F("tuning_revision") + 1)
    add(admin, "http://127.0.0.1:9/never-sent")
    read_again(camera.pk, Clip.objects.values_list("pk", flat=True))
    score_waiting()
    assert Incident.objects.get().alert in ("sent", "held")


def test_normal_files_are_learned_as_one_recording(other_camera, admin, tmp_path):
    admin.patch(f"/api/v1/cameras/{other_camera.pk}/", {"scorer": "pca"})
    for second in 3, 0, 5, 1, 4, 2:
        file = street(tmp_path / f"20250620_10000{second}.mp4", 1, WALKERS, start=second)
        upload(admin, other_camera, file, purpose="normal")
    run_pending()
    [version] = other_camera.versions.all()
    assert version.summary["seconds"] == pytest.approx(6) and not version.footage.exclude(left_out="").exists()
