"""Workers make lost and damaged files again, and wait out a full disk."""

import errno

import pytest
from django.utils import timezone

from analysis import storage
from analysis.jobs import inputs
from analysis.jobs.runner import run_next, run_pending
from analysis.models import AuditEvent, Camera, Clip, Delivery, Job
from analysis.selectors.results import load_result
from analysis.services import mending
from analysis.services.jobs import resume_after_full_disk
from analysis.storage import room
from tests import alerting
from tests.clips import fast_mover, numbered, walkway
from tests.results import upload

receiver = alerting.receiver


def lose(path):
    path.unlink()


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def scribble_on(path):
    content = bytearray(path.read_bytes())
    middle = slice(len(content) // 2, len(content) // 2 + 64)
    content[middle] = bytes(byte ^ 255 for byte in content[middle])
    path.write_bytes(content)


def harm(key, how):
    how(storage.fetch(key))
    load_result.cache_clear()
    inputs.load_model.cache_clear()


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def change(admin, camera, **settings):
    admin.patch(f"/api/v1/cameras/{camera.pk}/", settings)


@pytest.fixture
def clips(camera, admin, tmp_path):
    """A normal clip and one to review, on a camera whose scorer trains in a moment."""
    change(admin, camera, scorer="pca")
    normal = upload(admin, camera, walkway(tmp_path / "normal.mp4"), purpose="normal").json()["id"]
    run_pending()
    review = upload(admin, camera, fast_mover(tmp_path / "review.mp4", seconds=4)).json()["id"]
    run_pending()
    return Clip.objects.get(pk=normal), Clip.objects.get(pk=review)


def test_features_and_results_are_made_again_from_the_original(clips, camera, admin, receiver):
    normal, review = clips
    scores = f"/api/v1/clips/{review.pk}/scores/"
    expected, segments = admin.get(scores).json(), list(review.segments.values_list("pk"))
    alerting.add(admin, receiver.url, events=["clip.finished", "segment.flagged"])
    for how in (lose, cut_short, scribble_on):
        review = fresh(review)
        for key in (review.result_key, *review.feature_keys.values(), *[review.poster_key] * (how is lose)):
            harm(key, how)
            assert "being made again" in mending.remake(key)
        assert review.jobs.filter(kind="mend", status="queued").count() == 1
        run_pending()
        assert admin.get(scores).json() == expected
        assert all(map(storage.exists, fresh(review).stored_keys))
    assert list(review.segments.values_list("pk")) == segments
    assert not Delivery.objects.exists()

    admin.post("/api/v1/segments/", {"clip": review.pk, "start": 0, "end": 0.5})
    run_pending()
    harm(normal.feature_keys["volumes"], scribble_on)
    harm(fresh(review).result_key, lose)
    admin.post(f"/api/v1/cameras/{camera.pk}/train/")
    run_pending()
    assert (camera.versions.count(), Job.objects.filter(status="failed").count()) == (2, 0)


def test_without_the_original_a_clip_says_what_to_do(clips, camera, admin):
    _, review = clips
    for key in (review.original_key, *review.feature_keys.values()):
        harm(key, lose)
    change(admin, camera, alarm_budget=5)
    run_pending()
    advice = "The stored file of “review.mp4” is lost. Upload or import it again."
    assert fresh(review).notes[-1].endswith(f"keeps its older scores. {advice}")
    assert (fresh(review).judgement, fresh(review).caveat) == ("partial", "Could not be scored again")
    mending.remake(review.result_key)
    run_pending()
    assert mending.remake(review.result_key) == mending.remake(review.original_key) == advice
    assert mending.remake(f"{review.folder}/no-such-file") == mending.remake("cameras/0/model") == ""


@pytest.mark.parametrize("how", [lose, scribble_on])
def test_a_lost_model_passes_no_clip_off_as_current_and_is_trained_again(clips, camera, admin, how):
    _, review = clips
    harm(fresh(camera).model.key, how)
    change(admin, camera, alarm_budget=3000)
    run_next(["scoring"], "worker")
    shown = admin.get(f"/api/v1/cameras/{camera.pk}/").json()
    assert (shown["status"], shown["model"]) == ("training", None)
    assert shown["error"] == "The file of model 1 was lost or damaged. A new model is being trained."
    assert fresh(review).tuning_revision < fresh(camera).tuning_revision
    assert AuditEvent.objects.filter(action="model.lost").count() == 1

    run_pending()
    shown = admin.get(f"/api/v1/cameras/{camera.pk}/").json()
    assert (shown["status"], shown["model"], shown["error"]) == ("ready", 2, "")
    assert (fresh(review).revision, fresh(review).provisional) == (review.revision + 1, False)


def test_a_new_clip_awaits_the_model_that_replaces_a_lost_one(camera, admin, tmp_path):
    upload(admin, camera, walkway(tmp_path / "normal.mp4"), purpose="normal")
    run_pending()
    harm(Camera.objects.get().model.key, cut_short)
    clip = upload(admin, camera, fast_mover(tmp_path / "review.mp4", seconds=4)).json()["id"]
    assert run_next(["scoring"], "worker")
    assert not run_next(["scoring"], "worker")
    run_pending()
    assert Clip.objects.values_list("status", "provisional", "revision").get(pk=clip) == ("done", False, 1)


def test_workers_keep_the_reserve_and_resume_when_there_is_room(camera, admin, tmp_path, monkeypatch):
    change(admin, camera, scorer="pca")
    clip = Clip.objects.get(pk=upload(admin, camera, walkway(tmp_path / "a.mp4"), purpose="normal").json()["id"])
    with monkeypatch.context() as full:
        full.setattr(room, "RESERVE_BYTES", 2**60)
        run_pending()
        resume_after_full_disk()
        assert not Job.objects.filter(status="queued").exists()
    assert (fresh(clip).status, fresh(clip).playback) == ("failed", "failed")
    assert "carries on by itself" in fresh(clip).error
    assert storage.keys(clip.folder) == [clip.original_key]

    resume_after_full_disk()
    run_pending()
    assert (fresh(clip).status, fresh(clip).playback) == ("done", "ready")
    assert admin.get(f"/api/v1/cameras/{camera.pk}/").json()["status"] == "ready"


def test_a_job_that_fills_the_disk_itself_waits_longer_and_alerts_once(camera, admin, receiver, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    alerting.add(admin, receiver.url)
    upload(admin, camera, numbered(tmp_path / "a.mp4"), purpose="normal")
    monkeypatch.setattr(storage, "put", full)
    for _ in range(3):
        run_next(["scoring"], "worker")
        resume_after_full_disk()
    first, second = Job.objects.filter(kind="process").order_by("pk")
    assert first.resume_at is None
    assert second.resume_at > timezone.now()
    assert [each["event"] for each in alerting.log(admin)] == ["clip.failed"]
