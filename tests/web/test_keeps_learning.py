"""A camera with a source follows it by itself, in bounded time and room."""

import uuid
from datetime import timedelta

import pytest
from django.db import transaction

from analysis import signals, storage
from analysis.backup.contents import stored_files
from analysis.jobs.runner import run_pending
from analysis.models import Camera, Clip, Excerpt, ModelVersion, Pile
from analysis.selectors.learning import progress
from analysis.services import piles
from analysis.services.clips import add_clip, delete_clip
from tests.clips import fast_mover, looped, walkway
from tests.web.test_all_clear import page_of
from tests.web.test_piles import MONDAY


@pytest.fixture
def camera(camera):
    Camera.objects.filter(pk=camera.pk).update(watch_folder="/recorder")
    camera.refresh_from_db()
    return camera


def test_it_follows_its_source_without_learning_incidents_or_rescoring_history(camera, admin, tmp_path):
    def send(path, hours):
        at = MONDAY + timedelta(hours=hours)
        facts = {"name": path.name, "purpose": "review", "user": None, "recorded_at": at, "origin": "folder"}
        clip, _ = add_clip(camera=camera, source=path, **facts)
        run_pending()
        camera.refresh_from_db()
        return Clip.objects.get(pk=clip.pk)

    assert "collecting its first footage" in page_of(admin, camera)
    first = send(looped([walkway(tmp_path / "walk.mp4", seconds=20)], 61, tmp_path / "first.mp4"), 0)
    assert (camera.model.number, first.provisional) == (1, False)
    assert "Learning: 1 of 24 hours of the day seen" in page_of(admin, camera)

    waiting, confirmed = (send(fast_mover(tmp_path / f"{seed}.mp4", seed=seed), seed - 99) for seed in (100, 101))
    admin.put(f"/api/v1/segments/{confirmed.segments.latest('peak').pk}/verdict/", {"verdict": "confirmed"})
    delete_clip(clip=first, user=None)  # for room
    calm = send(walkway(tmp_path / "calm.mp4", seconds=20, seed=2), 3)
    assert (camera.model.number, camera.model.is_refreshed, progress(camera).hours) == (2, True, 2)
    assert list(Excerpt.objects.order_by("pk").values_list("clips", flat=True)) == [None, calm.pk]
    assert camera.model.unsorted_seconds == pytest.approx(100, abs=1)
    assert not any(clip.stale or clip.revision > 1 for clip in camera.clips.all()) and waiting.segments.exists()
    assert send(fast_mover(tmp_path / "again.mp4", seed=102), 3.1).segments.filter(verdict="", quieted_by=None).exists()

    keys = set(Excerpt.objects.values_list("key", flat=True))
    assert keys <= {file.key for file in stored_files()} and all(map(storage.exists, keys))
    admin.delete(f"/api/v1/clips/{calm.pk}/")
    assert Excerpt.objects.count() == 1


def test_it_learns_again_at_growing_intervals_and_then_about_daily(camera):
    camera.model = camera.versions.create(number=1, summary={}, comparison={})
    camera.save()
    times = []
    for hour in range(72):
        facts = {"recorded_at": MONDAY + timedelta(hours=hour), "footage_seconds": 60, "sha256": uuid.uuid4().hex}
        clip = Clip.objects.create(camera=camera, origin="folder", status="done", size=1, **facts)
        with transaction.atomic():
            signals.clip_finished.send(Clip, clip=clip)
        if camera.jobs.filter(kind="refresh").delete()[0]:
            pile = Pile.objects.get()
            piles.note_pile(camera, clip, size=0, seconds=pile.seconds + piles.since(pile, clip)[1])
            times.append(hour)
    assert times == [1, 5, 9, 13, 17, 21, 25, 45, 65]

    # Losing the view is a reason to learn what came just before, and is none once that has been learned.
    clip.judgement = "wrong_view"
    for seconds, is_due in ((3600, True), (0, False)):
        camera.clips.update(footage_seconds=seconds)
        with transaction.atomic():
            signals.clip_finished.send(Clip, clip=clip)
        assert camera.jobs.filter(kind="refresh").delete()[0] == is_due


def test_what_it_keeps_is_bounded_and_no_hour_crowds_out_another(camera):
    night, noons = [MONDAY], [MONDAY + timedelta(days=day, hours=12) for day in range(70)]
    Excerpt.objects.bulk_create(Excerpt(camera=camera, start=0, seconds=60, recorded_at=at) for at in night + noons)
    piles.thin_out(camera)
    assert list(Excerpt.objects.order_by("recorded_at").values_list("recorded_at", flat=True)) == night + noons[-59:]

    Excerpt.objects.filter(recorded_at=MONDAY).update(created_at=MONDAY - timedelta(days=3650))
    piles.drop_old_excerpts()
    assert Excerpt.objects.count() == 59

    for number in range(1, 13):
        camera.model = camera.versions.create(number=number, summary={}, comparison={}, is_refreshed=number > 1)
        piles.drop_old_models(camera)
    assert list(ModelVersion.objects.order_by("number").values_list("number", flat=True)) == [1, *range(6, 13)]
