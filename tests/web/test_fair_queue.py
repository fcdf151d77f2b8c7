"""Which job goes next. Nothing here is timed; benchmarks/fairness.py is."""

import uuid
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from analysis.jobs import runner
from analysis.jobs.handlers import scoring, training
from analysis.jobs.runner import run_next, run_pending
from analysis.models import Camera, Clip, Job, ModelVersion
from analysis.queue import leases, order, states
from analysis.queue.scheduling import BATCH_CLIPS, enqueue, hurry
from analysis.services import learning
from tests.results import rescored, scored_clip

SCORING, TRAINING = ["scoring"], ["training"]


def arrive(camera, name="", user=None, purpose="review", size=1000):
    """A clip without a file, and the jobs that an upload gives it."""
    clip = Clip.objects.create(
        camera=camera, name=name, purpose=purpose, uploaded_by=user, size=size, sha256=uuid.uuid4().hex
    )
    for kind in ("process", "playback"):
        enqueue(kind, camera_id=camera.pk, clip_id=clip.pk)
    if purpose == "normal":
        learning.footage_changed(camera)
    return clip


def work(queues):
    """Takes and ends the next job, and returns its clip's name, or else its kind."""
    job = states.claim(queues, "worker")
    if job:
        states.show_on_clip(job, "done")
        states.finish(job)
    return job and (job.clip.name if job.clip else job.kind)


def drain(queues):
    return list(iter(lambda: work(queues), None))


def pass_time(seconds):
    step = timedelta(seconds=seconds)
    Job.objects.update(created_at=F("created_at") - step, not_before=F("not_before") - step)
    Clip.objects.update(created_at=F("created_at") - step)


@pytest.mark.parametrize("queue", ["scoring", "media"])
def test_cameras_take_turns_and_what_a_person_awaits_goes_first(camera, other_camera, admin, queue):
    for name in ("a1", "a2", "a3", "a4"):
        arrive(camera, name)
    assert work([queue]) == "a1"
    for name in ("b1", "b2"):
        arrive(other_camera, name)
    opened = arrive(other_camera, "opened")
    arrive(camera, "upload", admin.user)
    assert work([queue]) == "upload"
    hurry(opened)
    assert drain([queue]) == ["opened", "a2", "b1", "a3", "b2", "a4"]


def test_a_large_drop_of_files_takes_turns_like_an_import(camera, other_camera, admin):
    for _ in range(BATCH_CLIPS + 3):
        arrive(camera, "drop", admin.user)
    for _ in range(2):
        arrive(other_camera, "import")
    assert drain(SCORING)[BATCH_CLIPS:] == ["import", "drop", "import", "drop", "drop"]


def test_choosing_a_job_takes_two_queries_however_many_wait(camera, other_camera, django_assert_num_queries):
    clips = [arrive(each) for each in [camera, other_camera] * 5]
    with django_assert_num_queries(2):
        assert order.next_job(SCORING, states.ANY).clip_id == clips[0].pk


def test_a_long_clip_pauses_for_small_ones_and_carries_on(camera, other_camera, admin, monkeypatch):
    steps = []

    def process(attempt):
        name = attempt.clip.name
        steps.append(name)
        if name == "long":
            arrive(camera, "own small")
            arrive(other_camera, "other long", size=10**9)
            arrive(other_camera, "other small")
            arrive(camera, "own upload", admin.user)
            for _ in range(4):
                attempt.progress("Scoring", 0.5)
            steps.append("long ends")
            assert list(leases.kept.values()) == [attempt.job]

    monkeypatch.setattr(scoring, "process_clip", process)
    monkeypatch.setattr(runner, "TURN_SECONDS", 0)
    long = arrive(camera, "long", size=10**9)
    run_next(SCORING, "worker")
    assert steps == ["long", "own upload", "other small", "long ends"]
    assert long.jobs.values_list("status", "attempts").get(kind="process") == ("done", 1)


@pytest.mark.parametrize(("is_first", "between"), [(False, ["large", "small"]), (True, ["small"])])
def test_a_long_training_pauses_for_other_cameras_first_ones(camera, monkeypatch, is_first, between):
    def due_to_train(camera, seconds, has_model):
        Clip.objects.create(camera=camera, purpose="normal", status="done", size=1, footage_seconds=seconds)
        if has_model:
            camera.model = ModelVersion.objects.create(camera=camera, number=1, summary={}, comparison={})
            camera.save()
        enqueue("train", camera_id=camera.pk, scorer=camera.scorer)

    def train(attempt):
        if attempt.job.camera == camera:
            for name, seconds in [("retrained", 10), ("large", 3000), ("small", 60)]:
                due_to_train(Camera.objects.create(name=name), seconds, has_model=name == "retrained")
            for _ in range(4):
                attempt.progress("Learning", 0.5)
        ended.append(attempt.job.camera.name)

    ended = []
    monkeypatch.setattr(training, "train_camera", train)
    monkeypatch.setattr(runner, "TURN_SECONDS", 0)
    due_to_train(camera, 3600, has_model=not is_first)
    while run_next(TRAINING, "worker"):
        pass
    assert ended[: len(between) + 1] == [*between, "Gate"] and ended[-1] == "retrained"


def test_a_trickle_of_normal_clips_keeps_training_neither_from_starting_nor_from_ending(camera):
    arrive(camera, purpose="normal")
    for _ in range(40):  # a clip a second, and one always unread
        pass_time(1)
        arrive(camera, purpose="normal")
        work(SCORING)
        if training := states.claim(TRAINING, "worker"):
            break
    assert training.created_at < timezone.now() - order.WAIT_FOR_MORE
    arrive(camera, purpose="normal")
    assert states.held(training).exists()


def test_normal_clips_that_a_training_starts_without_get_the_next(camera):
    arrive(camera, purpose="normal")
    pass_time(60)
    arrive(camera, purpose="normal")
    work(SCORING)
    assert drain(TRAINING) == ["train"]
    work(SCORING)
    assert drain(TRAINING) == ["train"]


def test_clips_await_only_the_first_model(camera):
    arrive(camera, purpose="normal")
    work(SCORING)
    arrive(camera, "before")
    pass_time(2)
    training = states.claim(TRAINING, "worker")
    enqueue("train", camera_id=camera.pk, scorer=camera.scorer)
    assert work(SCORING) is None
    version = ModelVersion.objects.create(camera=camera, number=1, scorer=camera.scorer, summary={}, comparison={})
    Camera.objects.filter(pk=camera.pk).update(model=version)
    states.finish(training)
    arrive(camera, "after")
    assert drain(SCORING) == ["before", "after"]


@pytest.fixture
def rescorings(monkeypatch):
    """The clips rescored, one in each turn."""
    done = []

    def rescore(_attempt, _camera, clip, _progress):
        done.append(clip.name)
        rescored(clip)

    monkeypatch.setattr(scoring, "_rescore", rescore)
    monkeypatch.setattr(scoring, "NEWEST_CLIPS", 2)
    monkeypatch.setattr(scoring, "RESCORING_TURN_SECONDS", 0)
    return done


def test_a_change_rescores_the_newest_then_the_waiting_and_the_rest_after_new_clips(
    camera, admin, rescorings, monkeypatch
):
    monkeypatch.setattr(scoring, "process_clip", lambda attempt: rescorings.append(attempt.clip.name))
    scored_clip(camera, (10, 40), name="waiting")
    decided = scored_clip(camera, (10, 40), name="decided").segments.get()
    admin.put(f"/api/v1/segments/{decided.pk}/verdict/", {"verdict": "confirmed"})
    for name in ("quiet", "new", "newest"):
        scored_clip(camera, name=name)
    arrive(camera, "imported")
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 5})
    while run_next(SCORING, "worker"):
        pass
    assert rescorings == ["newest", "new", "waiting", "imported", "quiet", "decided"]


def test_a_second_change_starts_at_the_newest_again_and_rescores_the_rest_once(camera, admin, rescorings):
    for name in "abcd":
        scored_clip(camera, name=name)
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 5})
    run_next(SCORING, "worker")
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 6})
    run_pending()
    assert "".join(rescorings) == "ddcba"


def test_the_heartbeat_renews_the_leases_of_this_process_alone(camera, other_camera):
    for each in (camera, other_camera):
        arrive(each)
    ours, dead = states.claim(SCORING, "us"), states.claim(SCORING, "dead")
    Job.objects.filter(status="running").update(leased_until=timezone.now())
    with leases.keeping(ours):
        leases.renew_kept()
    assert states.silent_jobs() == [dead]
