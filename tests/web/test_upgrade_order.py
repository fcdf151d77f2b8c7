"""Making old features again is done once, waits for all other work, and does without a lost original."""

import pytest

from analysis import storage
from analysis.jobs import runner
from analysis.jobs.runner import run_next, run_pending
from analysis.models import Camera, Clip, Job
from analysis.queue.scheduling import enqueue
from analysis.services import renewal
from ml.formats import features
from tests.clips import walkway
from tests.results import upload


@pytest.fixture
def outdated(camera, admin, tmp_path, monkeypatch):
    """Two scored clips whose features count as an older version's, until they are made again."""
    for seed in (1, 2):
        upload(admin, camera, walkway(tmp_path / f"{seed}.mp4", seconds=1, seed=seed))
    run_pending()
    clips = list(camera.clips.order_by("pk"))
    old = {storage.fetch(clip.feature_keys["tracks"]) for clip in clips}

    class Features(features.Features):
        def __init__(self, path):
            super().__init__(path)
            self.version = 0 if path in old else self.version

    monkeypatch.setattr("analysis.jobs.inputs.Features", Features)
    Camera.objects.filter(pk=camera.pk).update(renewal="now")
    renewal.start_due()
    return clips


def remade(clips):
    return [Clip.objects.get(pk=clip.pk).feature_keys != clip.feature_keys for clip in clips]


def test_any_other_work_goes_first_even_in_the_middle_of_a_clip(outdated, other_camera, admin, tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.jobs.handlers.scoring.RESCORING_TURN_SECONDS", 0)
    monkeypatch.setattr(runner, "TURN_SECONDS", 0)
    imported = upload(admin, other_camera, walkway(tmp_path / "3.mp4", seconds=1, seed=3)).json()["id"]
    Job.objects.filter(clip=imported).delete()
    enqueue("process", camera_id=other_camera.pk, clip_id=imported, priority=Job.Priority.BACKGROUND)
    monkeypatch.setattr(runner, "SMALL_BYTES", 0)

    run_next(["scoring"], "test")
    assert remade(outdated) == [False, True] and Clip.objects.get(pk=imported).status == "done"
    later = enqueue("mend", camera_id=other_camera.pk, clip_id=imported, priority=Job.Priority.BACKGROUND)
    run_next(["scoring"], "test")
    assert remade(outdated) == [False, True] and Job.objects.get(pk=later.pk).status == "done"
    run_pending()
    assert remade(outdated) == [True, True]


def test_old_features_serve_while_the_original_is_lost(outdated, camera):
    storage.remove(outdated[0].original_key)
    run_pending()
    assert remade(outdated) == [False, True]
    assert {clip.revision for clip in camera.clips.all()} == {2} and not Job.objects.filter(status="failed").exists()
