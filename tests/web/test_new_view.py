"""A bumped camera has one notice, and a new view is accepted without losing the old one's history."""

import numpy as np
import pytest

from analysis.jobs.runner import run_pending
from analysis.models import Clip
from ml import demo
from tests.clips import WALKWAY_RATE, WALKWAY_SIZE, encode, fast_mover, walkway
from tests.results import upload
from tests.stack import ROOT
from tests.web.test_all_clear import green, page_of, rows_of
from tests.web.test_learning import camera_of, versions
from tests.web.test_rescoring import alarms_heard, confirm
from tests.web.test_urgent import new_clip

CORNER = [[0, 0], [0.1, 0], [0.1, 0.1]]
DRIVEWAY = ROOT.parent / "shared/field/driveway"


def turned(path, seconds=8, seed=1, incidents=(), turn=lambda picture: picture[::-1]):
    pictures = demo.walkway(seconds, seed=seed, incidents=incidents, size=WALKWAY_SIZE, rate=WALKWAY_RATE)
    return encode(path, list(map(turn, pictures)), rate=WALKWAY_RATE)


@pytest.fixture
def send(camera, admin):
    def send(path, **more):
        pk = upload(admin, camera, path, **more).json()["id"]
        run_pending()
        return Clip.objects.get(pk=pk)

    return send


@pytest.fixture
def accept(camera, admin):
    return lambda **body: admin.post(f"/api/v1/cameras/{camera.pk}/accept-view/", body, format="json")


def test_a_bump_is_one_notice_for_the_camera_until_it_is_dismissed(camera, admin):
    def bumped(name):
        return new_clip(camera, name, moved=True, notes=["The camera has moved. It was matched."])

    assert [bumped(name).notes for name in "ab"] == [[], []]
    assert page_of(admin, camera).count("The camera has moved") == 1 and green(admin, camera) == ["b", "a"]
    assert admin.post(f"/api/v1/cameras/{camera.pk}/dismiss-notice/", {"notice": "moved"}).json()["notices"] == []
    bumped("c")
    assert camera_of(admin, camera)["notices"] == []
    new_clip(camera, "put back")
    bumped("bumped again")
    assert camera_of(admin, camera)["notices"] == ["moved"]


def test_a_new_view_is_learned_and_the_history_stays(camera, admin, send, accept, tmp_path):
    path = f"/api/v1/cameras/{camera.pk}/"
    admin.patch(path, {"zones": [CORNER]}, format="json")
    send(walkway(tmp_path / "normal.mp4", seconds=20), purpose="normal")
    calm, old = send(walkway(tmp_path / "calm.mp4", seed=2)), send(fast_mover(tmp_path / "old.mp4"))
    confirm(admin, old.segments.latest("peak"))
    stray = send(turned(tmp_path / "stray.mp4", 3, turn=lambda picture: np.ascontiguousarray(np.rot90(picture))))
    incident = send(turned(tmp_path / "incident.mp4", 10, 100, [("cyclist", 5)]))
    new = send(turned(tmp_path / "new.mp4", 20))
    confirm(admin, new.segments.get())  # "yes, the view has changed"
    assert "3 clips</a> do not show this camera's view" in page_of(admin, camera)

    def history():
        return [admin.get(f"/api/v1/{part}").json() for part in (f"segments/?clip={old.pk}", f"clips/{old.pk}/scores/")]

    before = history()
    mark = admin.post("/api/v1/segments/", {"clip": incident.pk, "start": 0, "end": 0.5})
    assert mark.status_code == 201 and accept().json()["id"] == accept().json()["id"]
    with alarms_heard() as heard:
        run_pending()
    shown = camera_of(admin, camera)
    assert (shown["status"], shown["model"], shown["notices"], shown["error"]) == ("ready", 2, ["zones"], "")
    assert "Check the zones" in page_of(admin, camera)
    assert {clip.name: clip.judgement for clip in camera.clips.filter(purpose="review", former_view=None)} == {
        "stray.mp4": "wrong_view",
        "incident.mp4": "ok",
        "new.mp4": "partial",
    }
    assert heard and incident.segments.filter(verdict="", start__lt=5, end__gt=5).exists()
    assert green(admin, camera, "normal") == ["new.mp4"] and green(admin, camera) == ["calm.mp4"]
    assert shown["poster"] == f"/api/v1/clips/{camera.clips.get(name='new.mp4', purpose='normal').pk}/poster/"

    # New zones train again, from the new view alone, and leave the history alone.
    assert admin.patch(path, {"zones": []}, format="json").json()["notices"] == []
    run_pending()
    assert (versions(admin)[0]["active"], round(versions(admin)[0]["seconds"])) == (True, 20)
    assert history() == before and Clip.objects.get(pk=calm.pk).revision == calm.revision
    late = send(fast_mover(tmp_path / "late.mp4", seed=101))
    assert late.judgement == "ok" and late.segments.exists() and "Former view" in rows_of(admin, camera)["late.mp4"]

    admin.post(f"/api/v1/models/{versions(admin)[-1]['id']}/activate/")
    run_pending()
    assert (camera_of(admin, camera)["zones"], camera_of(admin, camera)["flaws"]) == ([CORNER], [])
    assert [clip.pk for clip in camera.clips.filter(judgement="wrong_view")] == [stray.pk]
    assert green(admin, camera, "normal") == ["normal.mp4"]


def test_what_is_no_new_view_is_refused_and_changes_nothing(camera, admin, send, accept, tmp_path):
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"scorer": "pca"})
    send(walkway(tmp_path / "normal.mp4", seconds=20), purpose="normal")
    calm = send(walkway(tmp_path / "calm.mp4", seed=2))
    assert accept().status_code == 409
    send(turned(tmp_path / "covered.mp4", 3, turn=np.zeros_like))
    assert (accept(clip=calm.pk).status_code, accept().status_code) == (409, 202)
    run_pending()
    shown = camera_of(admin, camera)
    assert (shown["status"], shown["model"]) == ("ready", 1) and "seems to be covered" in shown["error"]
    assert not camera.former_views.exists() and camera.clips.count() == 3


@pytest.mark.skipif(not DRIVEWAY.exists(), reason="needs the field footage")
def test_a_collapse_among_the_new_views_clips_is_found_and_not_learned(camera, admin, send, accept, tmp_path):
    send(walkway(tmp_path / "normal.mp4", seconds=20), purpose="normal")
    for name in ("train/noon-109", "train/noon-111", "test/collapse"):
        send(DRIVEWAY / f"{name}.mp4")
    accept()
    run_pending()
    assert sorted(green(admin, camera, "normal")) == ["noon-109.mp4", "noon-111.mp4"]
    assert "Person down" in rows_of(admin, camera)["collapse.mp4"]
