import errno
from datetime import timedelta

import pytest
from django.utils import timezone

from analysis import storage
from analysis.jobs.attempt import Attempt, Withdrawn, stopping
from analysis.jobs.runner import run_next, run_pending
from analysis.models import Clip, Job
from analysis.queue import leases, states
from analysis.queue.scheduling import enqueue
from analysis.services.clips import add_clip
from tests.clips import numbered
from tests.results import rescored, scored_clip, upload

SCORING = [Job.Queue.SCORING]


@pytest.fixture
def clip(camera, tmp_path):
    source = numbered(tmp_path / "a.mp4")
    return add_clip(camera=camera, source=source, name="a.mp4", purpose="normal", user=None)[0]


def die():
    Job.objects.filter(status="running").update(leased_until=timezone.now() - timedelta(hours=1))
    for job in states.silent_jobs():
        states.requeue_if_still_silent(job)


def state_of(clip):
    return Clip.objects.values_list("status", "error").get(pk=clip.pk)


def test_the_same_work_waits_once_and_runs_once(camera):
    first = enqueue("feedback", camera_id=camera.pk)
    assert enqueue("feedback", camera_id=camera.pk) == first
    assert states.claim(["quick"], "one") == first
    second = enqueue("feedback", camera_id=camera.pk)
    assert states.claim(["quick"], "two") is None
    states.finish(Job.objects.get(pk=first.pk))
    assert states.claim(["quick"], "two") == second


def test_a_worker_taken_for_dead_can_no_longer_publish(clip, tmp_path):
    lost = states.claim(SCORING, "one")
    die()
    assert states.claim(SCORING, "two") == lost
    attempt = Attempt(lost, tmp_path)
    key = attempt.keep(numbered(tmp_path / "late.mp4"), clip.folder, "late")
    with pytest.raises(Withdrawn), attempt.publishing():
        pass
    attempt.drop_unpublished()
    assert not storage.exists(key)
    states.fail(lost, "Too late")
    assert state_of(clip) == ("processing", "")


def test_a_job_that_keeps_killing_its_worker_fails_and_can_be_retried(clip, admin):
    for _ in range(states.MAX_ATTEMPTS):
        assert states.claim(SCORING, "worker")
        die()
    assert state_of(clip) == ("failed", states.KILLED_ITS_WORKER)
    assert admin.post(f"/api/v1/clips/{clip.pk}/retry/").json()["status"] == "queued"
    assert run_next(SCORING, "worker")
    assert state_of(clip) == ("done", "")


def test_a_worker_that_is_told_to_stop_hands_its_job_back_without_blame(clip, monkeypatch):
    def stop_midway(attempt):
        stopping.set()
        attempt.progress("Reading", 0.5)

    monkeypatch.setattr("analysis.jobs.handlers.scoring.process_clip", stop_midway)
    try:
        run_next(SCORING, "worker")
    finally:
        stopping.clear()
    assert clip.jobs.values_list("status", "attempts").get(kind="process") == ("queued", 0)
    assert state_of(clip) == ("queued", "")


def test_a_full_disk_fails_the_job_with_that_cause_and_keeps_the_original(clip, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "put", full)
    run_next(SCORING, "worker")
    status, error = state_of(clip)
    assert status == "failed"
    assert "disk is full" in error
    assert storage.exists(clip.original_key)


def test_a_job_is_cancelled_and_retried_through_the_api(clip, admin):
    job = clip.jobs.get(kind="process")
    assert admin.post(f"/api/v1/jobs/{job.pk}/retry/").status_code == 409
    assert admin.post(f"/api/v1/jobs/{job.pk}/cancel/").json()["status"] == "cancelled"
    assert not run_next(SCORING, "worker")
    assert state_of(clip) == ("failed", "Cancelled.")
    assert admin.post(f"/api/v1/jobs/{job.pk}/retry/").json()["status"] == "queued"
    run_pending()
    assert state_of(clip) == ("done", "")


def test_training_waits_for_normal_clips_and_a_review_clip_for_the_first_model(clip, camera, admin, tmp_path):
    source = numbered(tmp_path / "b.mp4", first=50)
    add_clip(camera=camera, source=source, name="b.mp4", purpose="review", user=None)
    admin.post(f"/api/v1/cameras/{camera.pk}/train/")
    assert states.claim(["training"], "worker") is None
    assert run_next(SCORING, "worker")
    assert states.claim(SCORING, "worker") is None
    states.fail(states.claim(["training"], "worker"), "No model")
    assert states.claim(SCORING, "worker").clip.name == "b.mp4"


def test_an_autoencoder_trains_in_a_queue_of_its_own(clip, camera, admin):
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"scorer": "stacked-ae"})
    waiting = camera.jobs.filter(kind="train", status="queued")
    assert list(waiting.values_list("scorer", "queue")) == [("stacked-ae", "autoencoders")]


def test_a_job_that_speaks_up_after_a_silence_is_left_alone(clip):
    job = states.claim(SCORING, "worker")
    states.held(job).update(leased_until=timezone.now() - timedelta(hours=1))
    [silent] = states.silent_jobs()
    leases.renew(job)
    states.requeue_if_still_silent(silent)
    assert states.held(job).exists()


def test_sending_a_failed_file_again_tries_it_again(clip, camera, admin, tmp_path):
    admin.post(f"/api/v1/clips/{clip.pk}/cancel/")
    again = upload(admin, camera, numbered(tmp_path / "a.mp4"), purpose="normal")
    assert (again.status_code, again.json()["id"], again.json()["status"]) == (200, clip.pk, "queued")


def test_a_clip_to_review_gets_its_playback_copy_before_normal_footage(clip, camera, admin, tmp_path):
    review = upload(admin, camera, numbered(tmp_path / "b.mp4", first=50)).json()["id"]
    assert states.claim(["media"], "worker").clip_id == review


def test_a_clip_that_keeps_breaking_a_rescoring_is_passed_over(camera, admin, monkeypatch):
    good, bad = scored_clip(camera), scored_clip(camera)

    def rescore(_attempt, _camera, clip, _progress):
        if clip == bad:
            raise MemoryError
        rescored(clip, (10, 40))

    monkeypatch.setattr("analysis.jobs.handlers.scoring._rescore", rescore)
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 5})
    run_pending()
    assert good.segments.count() == 1
    assert "keeps its older scores" in Clip.objects.get(pk=bad.pk).notes[-1]
