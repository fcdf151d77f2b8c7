"""From normal clips to a model in force, through the real pipeline."""

import pytest

from analysis.jobs.runner import run_pending
from analysis.models import Clip
from tests.clips import fast_mover, walkway
from tests.results import rescored, upload


def camera_of(client, camera):
    return client.get(f"/api/v1/cameras/{camera.pk}/").json()


def versions(client):
    return client.get("/api/v1/models/").json()["results"]


def forbid_decoding(monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("The clip was decoded again")

    monkeypatch.setattr("ml.streaming.reading.open_video", refuse)


@pytest.fixture
def normal(tmp_path):
    return walkway(tmp_path / "normal.mp4", seconds=20)


def test_a_camera_without_normal_footage_cannot_train(camera, admin):
    answer = admin.post(f"/api/v1/cameras/{camera.pk}/train/")
    assert answer.status_code == 409
    assert "no normal footage" in answer.json()["error"]["message"]


def test_a_camera_says_why_its_training_failed(camera, admin, tmp_path):
    (tmp_path / "empty.mp4").touch()
    upload(admin, camera, tmp_path / "empty.mp4", purpose="normal")
    run_pending()
    shown = camera_of(admin, camera)
    assert (shown["status"], shown["error"]) == ("untrained", "None of this camera's normal clips could be read.")


def test_names_are_unique_whatever_their_case(camera, admin):
    assert admin.post("/api/v1/cameras/", {"name": "GATE"}).status_code == 409


def test_a_provisional_result_gives_way_to_the_model_and_follows_the_settings(
    camera, admin, normal, tmp_path, monkeypatch
):
    clip = f"/api/v1/clips/{upload(admin, camera, fast_mover(tmp_path / 'cyclist.mp4')).json()['id']}/"
    run_pending()
    assert admin.get(clip).json()["provisional"]

    upload(admin, camera, normal, purpose="normal")
    assert camera_of(admin, camera)["status"] == "training"
    run_pending()
    assert camera_of(admin, camera)["status"] == "ready"
    result = admin.get(f"{clip}scores/").json()
    assert not result["provisional"]
    assert any(alarm["start"] < 5 < alarm["end"] for alarm in result["segments"])

    forbid_decoding(monkeypatch)
    preview = admin.get(f"/api/v1/cameras/{camera.pk}/sensitivity/?budget=3000").json()
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"alarm_budget": 3000})
    assert camera_of(admin, camera)["status"] == "training"
    run_pending()
    eager = admin.get(f"{clip}scores/").json()
    assert eager["threshold"] == pytest.approx(preview["threshold"])
    assert eager["threshold"] < result["threshold"]
    assert (preview["alarms_now"], preview["alarms"]) == (len(result["segments"]), len(eager["segments"]))

    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"zones": [[[0, 0], [1, 0], [1, 1], [0, 1]]], "alarm_budget": 10})
    assert camera_of(admin, camera)["activity"]["kind"] == "train"
    run_pending()
    assert admin.get(f"{clip}scores/").json()["segments"] == []


def test_a_model_that_would_lose_an_incident_is_held_and_any_model_can_be_put_in_force(camera, admin, normal, tmp_path):
    # PCA trains in a moment, and learns nothing from verdicts, so it will not flag the incident made up below.
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"scorer": "pca", "alarm_budget": 0.001})
    upload(admin, camera, normal, purpose="normal")
    clip = upload(admin, camera, normal).json()["id"]
    run_pending()
    incident = rescored(Clip.objects.get(pk=clip), (40, 60)).segments.get()
    admin.put(f"/api/v1/segments/{incident.pk}/verdict/", {"verdict": "confirmed"})

    assert admin.post(f"/api/v1/cameras/{camera.pk}/train/").status_code == 202
    run_pending()
    held, first = versions(admin)
    assert (held["active"], first["active"]) == (False, True)
    assert held["held_reason"] == "It would lose 1 confirmed incident."
    assert (held["comparison"]["before"]["confirmed"], held["comparison"]["after"]["confirmed"]) == (1, 0)

    for version in (held, first):
        assert admin.post(f"/api/v1/models/{version['id']}/activate/").json()["active"]
        run_pending()
        assert camera_of(admin, camera)["model"] == version["number"]
        [kept] = admin.get("/api/v1/segments/").json()["results"]
        assert (kept["id"], kept["first_frame"], kept["verdict"]) == (incident.pk, 40, "confirmed")


def test_a_second_scorer_draws_a_curve_without_taking_over(camera, admin, normal, tmp_path):
    upload(admin, camera, normal, purpose="normal")
    clip = f"/api/v1/clips/{upload(admin, camera, fast_mover(tmp_path / 'cyclist.mp4')).json()['id']}/"
    run_pending()
    assert admin.get(f"{clip}timeline/?scorer=pca").status_code == 409
    assert admin.post(f"{clip}curves/", {"scorer": "pca"}).status_code == 202
    run_pending()
    assert admin.get(f"{clip}curves/").json()["results"] == [{"scorer": "pca", "status": "done", "error": ""}]
    own, other = admin.get(f"{clip}timeline/").json(), admin.get(f"{clip}timeline/?scorer=pca").json()
    assert own["times"] == other["times"]
    assert own["scores"] != other["scores"]
    assert [(each["scorer"], each["active"]) for each in versions(admin)] == [("pca", False), ("graph", True)]
