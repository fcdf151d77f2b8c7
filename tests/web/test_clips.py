from datetime import timedelta

import pytest
from django.utils import timezone

from analysis import storage
from analysis.jobs.housekeeping import tidy
from analysis.jobs.runner import run_pending
from analysis.models import Clip
from analysis.sendfile import KEY_HEADER
from tests.clips import numbered
from tests.results import scored_clip, upload


def shown(client, answer):
    return client.get(f"/api/v1/clips/{answer.json()['id']}/").json()


@pytest.fixture
def video(tmp_path):
    return numbered(tmp_path / "Ворота 1.MP4", frames=8)


def test_a_file_that_is_no_video_fails_with_its_cause_and_others_go_on(camera, reviewer, video, tmp_path):
    (tmp_path / "notes.mp4").write_text("Not a video")
    bad, good = upload(reviewer, camera, tmp_path / "notes.mp4"), upload(reviewer, camera, video)
    assert (bad.status_code, bad.json()["status"]) == (201, "queued")
    run_pending()
    bad, good = shown(reviewer, bad), shown(reviewer, good)
    assert (bad["status"], bad["notes"]) == ("failed", [])
    assert "video" in bad["error"]
    assert bad["error"] in reviewer.get(f"/api/v1/clips/{bad['id']}/scores/").json()["error"]["message"]
    assert (good["status"], good["name"], good["frames"], good["playback"]) == ("done", "Ворота 1.MP4", 8, "ready")
    assert good["judgement"] == "too_short"


def test_the_same_file_is_recognised_for_a_camera_and_purpose(camera, other_camera, admin, video):
    first, again = upload(admin, camera, video), upload(admin, camera, video)
    assert (first.status_code, again.status_code, again.json()["id"]) == (201, 200, first.json()["id"])
    assert len(list(storage.keys("clips"))) == 1
    assert upload(admin, other_camera, video).status_code == 201
    assert upload(admin, camera, video, purpose="normal").status_code == 201


def test_the_original_is_kept_as_it_came(camera, reviewer, video):
    clip = upload(reviewer, camera, video).json()["id"]
    run_pending()
    served = reviewer.get(f"/api/v1/clips/{clip}/original/")
    assert storage.fetch(served[KEY_HEADER]).read_bytes() == video.read_bytes()


@pytest.mark.parametrize("what", ["clips", "cameras"])
def test_deleting_removes_every_file(camera, admin, video, what):
    clip = upload(admin, camera, video).json()["id"]
    run_pending()
    mark = admin.post("/api/v1/segments/", {"clip": clip, "start": 0, "end": 0.5}).json()
    for address in (mark["thumbnail"], mark["preview"], f"/api/v1/segments/{mark['id']}/video/"):
        assert storage.exists(admin.get(address)[KEY_HEADER])
    assert admin.delete(f"/api/v1/{what}/{clip if what == 'clips' else camera.pk}/").status_code == 204
    assert list(storage.keys("clips")) == []


def test_a_new_recording_time_moves_the_segments_with_it(camera, admin):
    clip = scored_clip(camera, (100, 140))
    admin.patch(f"/api/v1/clips/{clip.pk}/", {"recorded_at": "2020-05-01T08:00:00Z"})
    assert admin.get("/api/v1/segments/").json()["results"][0]["recorded_at"] == "2020-05-01T08:00:10Z"


def test_a_date_alone_is_no_recording_time(camera, admin, video):
    refused = upload(admin, camera, video, recorded_at="2024-03-05")
    assert refused.status_code == 400 and "time of day" in refused.json()["error"]["message"]
    assert upload(admin, camera, video, recorded_at="").json()["recorded_at"] is None


def test_a_clip_with_a_confirmed_incident_cannot_become_normal_footage(camera, admin):
    clip = scored_clip(camera, (100, 140))
    admin.put(f"/api/v1/segments/{clip.segments.get().pk}/verdict/", {"verdict": "confirmed"})
    assert admin.patch(f"/api/v1/clips/{clip.pk}/", {"purpose": "normal", "name": "x"}).status_code == 409
    assert Clip.objects.values_list("purpose", "name").get() == ("review", "clip.mp4")


def test_retention_is_off_by_default_and_spares_verdicts_and_training_clips(camera, admin):
    for name in ("plain", "confirmed", "false_alarm", "normal", "recent"):
        clip = scored_clip(camera, (100, 140), name=name)
        if name in ("confirmed", "false_alarm"):
            admin.put(f"/api/v1/segments/{clip.segments.get().pk}/verdict/", {"verdict": name})
    Clip.objects.filter(name="normal").update(purpose="normal")
    Clip.objects.exclude(name="recent").update(created_at=timezone.now() - timedelta(days=4000))
    plain = Clip.objects.get(name="plain")
    tidy()
    assert Clip.objects.count() == 5

    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"retention_days": 30})
    tidy()
    assert {clip.name for clip in Clip.objects.all()} == {"confirmed", "false_alarm", "normal", "recent"}
    assert list(storage.keys(plain.folder)) == []
