"""What readers, senders and `verify` do about a stored file that is lost or damaged."""

import json

import numpy as np
import pytest
from asgiref.sync import async_to_sync
from django.core.management import CommandError, call_command

from analysis import storage
from analysis.api import clip_scores
from analysis.backup.verify import verify
from analysis.jobs.runner import run_pending
from analysis.models import Clip, ModelVersion
from analysis.selectors.results import load_result
from analysis.services import mending
from ml.formats.result import Boxes, Result
from ml.scorers.model import FORMAT as MODEL_FORMAT
from tests import clips
from tests.results import scored_clip, upload
from tests.serving import bearer, serving


def lose(key):
    storage.remove(key)
    load_result.cache_clear()


def damage(key):
    path = storage.fetch(key)
    path.write_bytes(bytes(path.stat().st_size))
    load_result.cache_clear()


@pytest.fixture
def video(tmp_path):
    return clips.numbered(tmp_path / "gate.mp4")


@pytest.fixture
def clip(camera, admin, video):
    upload(admin, camera, video)
    run_pending()
    return Clip.objects.get()


@pytest.mark.parametrize("harm", [lose, damage])
def test_a_call_that_meets_a_lost_file_says_so_and_has_it_made_again(admin, clip, harm):
    calls = {"scores/": "result", "timeline/": "result", "overlay/?graph=true": "tracks"}
    for call, kind in calls.items():
        clip.refresh_from_db()
        address = f"/api/v1/clips/{clip.pk}/{call}"
        before = admin.get(address).json()
        harm(clip.feature_keys.get(kind, clip.result_key))
        answer = admin.get(address)
        assert answer.status_code == 409 and "being made again" in answer.json()["error"]["message"]
        run_pending()
        assert admin.get(address).json() == before


def test_a_lost_poster_is_made_again_and_a_lost_original_is_named(admin, clip):
    with serving() as site:

        def get(call):
            return site.get(f"/api/v1/clips/{clip.pk}/{call}/", headers=bearer(admin))

        lose(clip.poster_key)
        assert get("poster").status_code == 409
        run_pending()
        assert get("poster").status_code == 200
        lose(clip.original_key)
        assert "Upload or import it again" in get("original").json()["error"]["message"]


@pytest.mark.parametrize("harm", [lose, damage])
def test_sending_a_file_again_restores_it_and_all_that_was_made_from_it(admin, camera, clip, video, harm):
    for key in clip.stored_keys:
        harm(key)
    assert all("Upload or import its file again" in fault for fault in verify())
    answer = upload(admin, camera, video)
    assert (answer.status_code, answer.json()["id"]) == (200, clip.pk)
    assert storage.fetch(clip.original_key).read_bytes() == video.read_bytes()
    run_pending()
    assert verify() == []


def test_verify_has_a_damaged_result_made_again(clip):
    damage(clip.result_key)
    (fault,) = verify()
    assert "being made again" in fault
    run_pending()
    assert verify() == []


def test_verify_finds_a_clip_that_rescoring_passed_over(clip):
    Clip.objects.update(reading_notes=["This clip could not be scored again, and keeps its older scores."])
    assert "scores from before" in verify()[0]
    run_pending()
    assert verify() == []


def test_verify_names_a_model_that_does_not_open_even_once_it_is_replaced(camera, admin, tmp_path, capsys):
    upload(admin, camera, clips.walkway(tmp_path / "normal.mp4", seconds=16), purpose="normal")
    run_pending()
    key = ModelVersion.objects.get().key
    document, _ = MODEL_FORMAT.load(storage.fetch(key))
    MODEL_FORMAT.save(storage.fetch(key), document, {})  # its checksums hold, but its weights are gone
    assert "model 1" in verify()[0]
    mending.remake(key)
    with pytest.raises(CommandError, match="1 fault"):
        call_command("verify")
    run_pending()
    call_command("verify")
    assert capsys.readouterr().out.startswith("Lost, and since replaced: model 1 of “Gate”.")


def test_a_long_clips_scores_are_streamed_and_read_the_same(camera, viewer, monkeypatch):
    clip = scored_clip(camera, (100, 140))
    path = storage.fetch(clip.result_key)
    result = Result.load(path)
    result.boxes = Boxes(*np.tile(np.arange(250), (6, 1)))
    result.save(path)
    load_result.cache_clear()
    whole = viewer.get(f"/api/v1/clips/{clip.pk}/scores/").json()
    result.segments[0].incident = clip.segments.get().incident_id
    assert whole.items() >= result.as_json().items()

    async def gather(answer):
        return [part async for part in answer.streaming_content]

    monkeypatch.setattr(clip_scores, "BATCH", 100)
    parts = async_to_sync(gather)(viewer.get(f"/api/v1/clips/{clip.pk}/scores/"))
    assert json.loads(b"".join(parts)) == whole
    assert max(part.count(b'"frame"') for part in parts) == 100
