"""Without the appearance model nothing passes as clean, and all is judged again when it arrives."""

import json
import threading

import pytest

from analysis.jobs import weights as fetching
from analysis.jobs import worker
from analysis.jobs.attempt import Attempt
from analysis.jobs.runner import run_pending
from analysis.models import Clip, Job, Worker
from analysis.services import renewal
from ml.appearance import weights
from tests.alerting import add, log, receiver  # noqa: F401
from tests.clips import fast_mover, walkway
from tests.results import upload
from tests.stack import wait_until
from tests.web.test_all_clear import green, page_of, rows_of
from tests.web.test_camera_pages import browser_of
from tests.web.test_learning import camera_of, versions
from tests.web.test_segment_lists import downloaded


@pytest.fixture
def real_weights(tmp_path, monkeypatch):
    """The real file. The site is then given an empty folder, and no way to the hub."""
    path = weights.fetch()
    assert path
    (tmp_path / "weights").mkdir()
    monkeypatch.setenv("ODDFRAME_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(worker, "name", lambda: "in-process")
    return path


def chores():
    worker._report(["scoring"])
    renewal.start_due()
    run_pending()


def test_results_say_so_everywhere_and_are_made_again_once(camera, admin, real_weights, tmp_path, receiver):  # noqa: F811
    add(admin, f"json://{receiver.address}", kind="apprise", events=["segment.flagged", "clip.finished"])
    upload(admin, camera, walkway(tmp_path / "normal.mp4", seconds=20), purpose="normal")
    calm = upload(admin, camera, walkway(tmp_path / "calm.mp4", seed=2)).json()["id"]
    upload(admin, camera, fast_mover(tmp_path / "cyclist.mp4"))
    run_pending()
    chores()
    browser = browser_of(admin)
    assert "badge good" not in page_of(admin, camera) and "Motion only" in rows_of(admin, camera)["calm.mp4"]
    for path in ("/", f"/clips/{calm}/", "/status/"):
        assert "Motion only" in browser.get(path).text
    assert "2 clips judged by motion only" in browser.get("/queue/").text
    assert camera_of(admin, camera)["motion_only"] and admin.get(f"/api/v1/clips/{calm}/").json()["motion_only"]
    exported = json.loads(downloaded(admin.get("/api/v1/segments/export.json")))
    assert {row["clip_caveat"] for row in exported} == {"Motion only"}
    alerts = {row["summary"]: row["payload"]["data"]["lines"] for row in log(admin)}
    assert "Gate: calm.mp4 was judged by motion only" in alerts
    [lines] = [lines for summary, lines in alerts.items() if "cyclist" in summary and "was judged" not in summary]
    assert any(line.startswith("Motion only") for line in lines)
    assert admin.get("/api/v1/status/").json()["appearance"]["state"] == "missing"

    (weights.folder() / real_weights.name).symlink_to(real_weights)
    Worker.objects.create(name="elsewhere", has_weights=False, seen_at=Worker.objects.get().seen_at)
    chores()
    assert len(versions(admin)) == 1
    Worker.objects.filter(name="elsewhere").delete()
    chores()
    chores()
    assert [(each["active"], each["motion_only"]) for each in versions(admin)] == [(True, False), (False, True)]
    assert green(admin, camera) == ["calm.mp4"] and Clip.objects.get(pk=calm).revision == 2
    assert "Motion only" not in page_of(admin, camera) + browser.get("/status/").text
    assert camera.segments.exclude(label="").exists()


def test_a_clip_shows_the_download_and_cancelling_it_does_not_stop_that(
    camera, other_camera, admin, real_weights, tmp_path, monkeypatch
):
    may_end, downloads, seen = threading.Event(), [], []

    def download(path, progress):
        downloads.append(path)
        progress(weights.STAGE, 0.4)
        may_end.wait(60)
        path.symlink_to(real_weights)

    def look_and_cancel(attempt, stage, share, real=Attempt.progress):
        real(attempt, stage, share)
        if stage == weights.STAGE and share and not seen:
            seen.extend([rows_of(admin, camera)["first.mp4"], browser_of(admin).get("/status/").text])
            admin.post(f"/api/v1/clips/{first}/cancel/")
        elif stage == weights.STAGE and attempt.job.clip_id == second:
            may_end.set()

    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(weights, "_download", download)
    monkeypatch.setattr(Attempt, "progress", look_and_cancel)
    worker._report(["scoring"])
    first = upload(admin, camera, walkway(tmp_path / "first.mp4", seed=2)).json()["id"]
    second = upload(admin, other_camera, walkway(tmp_path / "second.mp4")).json()["id"]
    run_pending()
    assert all("Downloading the appearance model" in page and "40%" in page for page in seen) and seen
    assert len(downloads) == 1 and Job.objects.get(clip=first, kind="process").status == "cancelled"
    assert Clip.objects.values_list("status", "caveat").get(pk=second) == ("done", "")


def test_a_download_is_tried_again_only_for_a_camera_that_needs_it(camera, real_weights, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(weights, "_download", lambda path, _: path.symlink_to(real_weights))
    fetching.try_again("in-process")
    assert not fetching._thread.is_alive() and not weights.find()
    camera.renewal = "weights"
    camera.save()
    fetching.try_again("in-process")
    assert wait_until(weights.find)
