import base64
import hashlib
import io
import subprocess
import zipfile
from datetime import timedelta

import av
import cv2
import numpy as np
import pytest
from django.db.models import Q
from django.utils import timezone

from analysis import storage
from analysis.evidence.plan import file_name
from analysis.jobs import runner
from analysis.jobs.housekeeping import tidy
from analysis.models import AuditEvent, Camera, Clip, Evidence, Incident, Job, ModelVersion
from analysis.sendfile import KEY_HEADER
from analysis.storage import room
from ml.video.drawing import RED
from ml.video.export import CARD_FRAMES
from tests import clips
from tests.footage import SATURDAY, dated_clip

NOTE = "<b>Ann Smith</b> fell"


def filmed(camera, folder, start, seconds, *alarms, name=None, **facts):
    """Each frame shows its own time in tenths of a second."""
    video = clips.numbered(
        folder / f"{start}.mp4", frames=10 * seconds, first=10 * (start or 0), sound=facts.pop("sound", None)
    )
    return dated_clip(camera, start, seconds, *alarms, video=video, name=name or video.name, **facts)


def work():
    Job.objects.filter(status="queued").update(not_before=timezone.now())
    runner.run_next(Job.Queue.values, "test", Q(kind=Job.Kind.EVIDENCE))


def ask(client, subject, **body):
    answer = client.post(f"/api/v1/{subject}/evidence/", body)
    assert answer.status_code == 202, answer.content
    return answer.json()


def stretch(first, last):
    return {
        name: (SATURDAY + timedelta(seconds=at)).isoformat() for name, at in {"after": first, "before": last}.items()
    }


def unpacked(client, asked):
    work()
    answer = client.get(asked["url"])
    assert (answer.status_code, answer["Content-Type"]) == (200, "application/zip"), answer.content
    return zipfile.ZipFile(storage.fetch(answer[KEY_HEADER]))


def pictures(archive, name):
    """Without the caption, and at the clips' own size."""
    with av.open(io.BytesIO(archive.read(name))) as container:
        frames = [frame.to_ndarray(format="bgr24")[:448] for frame in container.decode(video=0)]
        return [cv2.resize(frame, (96, 64), interpolation=cv2.INTER_AREA) for frame in frames], bool(
            container.streams.audio
        )


def checks_out(archive, folder):
    archive.extractall(folder)
    return (
        subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd=folder, capture_output=True).returncode == 0
    )


@pytest.fixture
def fall(camera, reviewer, tmp_path):
    """An incident of 0.4 s across two files of the same name, judged by model 3, with another one soon after."""
    camera.model = ModelVersion.objects.create(camera=camera, number=3, scorer="graph", summary={}, comparison={})
    camera.name, camera.time_zone = "Tor/东门", "Europe/Berlin"
    camera.save()
    filmed(camera, tmp_path, 0, 1)
    filmed(camera, tmp_path, 28, 2, (1.8, 2), name="00.mp4", sound="aac")
    filmed(camera, tmp_path, 30, 2, (0, 0.2), name="00.MP4")
    filmed(camera, tmp_path, 38, 1, (0.3, 0.8), name="a\\b\n.mp4")
    ModelVersion.objects.update(number=4)
    incident = Incident.objects.earliest("started_at")
    reviewer.put(f"/api/v1/incidents/{incident.pk}/verdict/", {"verdict": "confirmed", "note": NOTE})
    return f"incidents/{incident.pk}"


def test_an_incident_is_exported_from_before_to_after_with_its_originals(camera, viewer, fall, tmp_path):
    asked = ask(viewer, fall)
    waiting = viewer.get(asked["url"])
    assert (waiting.status_code, waiting.json()["status"]) == (202, "queued")
    archive = unpacked(viewer, asked)
    assert asked["name"] == "Tor_东门 2026-03-07 10.00.29 evidence.zip"
    assert checks_out(archive, tmp_path / "out")
    listed = dict(reversed(line.split("  ", 1)) for line in archive.read("SHA256SUMS").decode().splitlines())
    assert set(listed) == set(archive.namelist()) - {"SHA256SUMS"}
    originals = {"originals/00.mp4": 28, "originals-2/00.MP4": 30, "originals/a_b_.mp4": 38}
    assert {name for name in listed if name.startswith("originals")} == set(originals)
    for name, start in originals.items():
        assert listed[name] == hashlib.sha256((tmp_path / f"{start}.mp4").read_bytes()).hexdigest()

    (plain, has_sound), (boxed, _) = pictures(archive, "video.mp4"), pictures(archive, "video-with-boxes.mp4")
    shown = [clips.number_in(each) for each in plain]
    assert (shown[:40], shown[40 + CARD_FRAMES :]) == (list(range(280, 320)), list(range(380, 390)))
    redness = [np.abs(one.astype(int) - other)[7:9, 10:38].mean() for one, other in zip(plain, boxed, strict=True)]
    assert np.flatnonzero(np.array(redness) > 5).tolist() == [18, 19, 20, 21] and has_sound
    report = archive.read("report.html").decode()
    for fact in (
        *("Tor/东门", "Europe/Berlin (UTC+0100", "2026-03-07 10:00:29 CET", "version 3", "Confirmed by reviewer"),
        *("&lt;b&gt;Ann Smith", "No footage from 2026-03-07 10:00:32 CET to 2026-03-07 10:00:38 CET", "by viewer"),
    ):
        assert fact in report
    events = AuditEvent.objects.filter(action__startswith="export", camera=camera, username="viewer")
    assert sorted(events.values_list("action", flat=True)) == ["export.downloaded", "export.evidence"]


def test_the_copy_for_sharing_shows_only_the_incident_and_names_nobody(camera, viewer, tmp_path):
    noise = np.random.default_rng(0).integers(0, 2, (32, 48, 1), np.uint8).repeat(2, 0).repeat(2, 1).repeat(3, 2) * 255
    video = clips.encode(tmp_path / "Secret.mp4", [noise] * 40, sound="aac", metadata={"title": "Secret"})
    clip = dated_clip(camera, 0, 4, (0.5, 1), (3, 3.5), video=video)
    incident = clip.segments.earliest("start").incident
    verdict = {"verdict": "confirmed", "verdict_at": timezone.now(), "verdict_by": viewer.user, "note": "Secret"}
    Incident.objects.filter(pk=incident.pk).update(**verdict)
    archive = unpacked(viewer, ask(viewer, f"incidents/{incident.pk}", for_sharing=True))
    assert archive.namelist() == ["video-blurred.mp4", "still-blurred.jpg", "report.html", "SHA256SUMS"]
    assert checks_out(archive, tmp_path / "out")
    frames, has_sound = pictures(archive, "video-blurred.mp4")
    still = cv2.resize(cv2.imread(str(tmp_path / "out" / "still-blurred.jpg"))[:448], (96, 64))
    assert [number for number, each in enumerate(frames) if each[10:30, 10:38].std() > 70] == [5, 6, 7, 8, 9]
    assert all(each[:, 44:].std() < 45 for each in [*frames, still]) and not has_sound
    assert still[10:30, 10:38].std() > 70
    report = archive.read("report.html").decode()
    assert base64.b64encode(archive.read("still-blurred.jpg")).decode() in report and report.count("<img") == 1
    assert not any(
        word.encode() in archive.read(name)
        for word in ("Secret", " viewer", clip.sha256)
        for name in archive.namelist()
    )


def test_a_stretch_is_read_on_the_cameras_clock_and_shows_what_overlaps_once(camera, viewer, tmp_path):
    Camera.objects.update(time_zone="Asia/Kolkata")
    filmed(camera, tmp_path, 0, 4, purpose="normal")
    filmed(camera, tmp_path, 2, 4)
    (tmp_path / "notes.mp4").write_text("Not a video")
    dated_clip(camera, 3, 1, video=tmp_path / "notes.mp4", status="failed")
    asked = ask(viewer, f"cameras/{camera.pk}", after="2026-03-07T14:30:01", before="2026-03-07T14:30:05")
    archive = unpacked(viewer, asked)
    assert [clips.number_in(each) for each in pictures(archive, "video.mp4")[0]] == list(range(10, 50))
    assert "originals/notes.mp4" in archive.namelist()
    warning = "“notes.mp4” could not be read, and is not in the video."
    assert viewer.get(f"/api/v1/evidence/{asked['id']}/").json()["warnings"] == [warning]
    assert warning in archive.read("report.html").decode()


def test_footage_of_unknown_time_is_exported_and_says_so(camera, viewer, tmp_path):
    clip = filmed(camera, tmp_path, None, 2, (1, 1.2))
    archive = unpacked(viewer, ask(viewer, f"incidents/{clip.segments.get().incident_id}"))
    assert len(pictures(archive, "video.mp4")[0]) == 20
    assert "it is not known when this was recorded" in archive.read("report.html").decode()


def test_a_segments_own_video_has_a_lead_in_from_the_file_before(camera, viewer, tmp_path):
    before, own = filmed(camera, tmp_path, 0, 2), filmed(camera, tmp_path, 2, 1, (0.2, 0.4))
    for clip in (before, own):
        Clip.objects.filter(pk=clip.pk).update(playback="ready", playback_key=clip.original_key)
    with av.open(
        str(storage.fetch(viewer.get(f"/api/v1/segments/{own.segments.get().pk}/video/")[KEY_HEADER]))
    ) as video:
        frames = [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]
    assert [clips.number_in(frame[:448]) for frame in frames] == list(range(30))
    assert np.abs(frames[22][56, 70:260].astype(int) - RED).mean() < 50 and frames[0][448:].max() > 200


def test_an_original_that_has_changed_since_it_arrived_fails_the_check(camera, viewer, tmp_path):
    clip = filmed(camera, tmp_path, 0, 1)
    with storage.fetch(clip.original_key).open("ab") as file:
        file.write(b"\0" * 8)
    archive = unpacked(viewer, ask(viewer, f"cameras/{camera.pk}", **stretch(0, 1)))
    assert clip.sha256 in archive.read("SHA256SUMS").decode() and not checks_out(archive, tmp_path / "out")
    assert "has changed since it arrived" in archive.read("report.html").decode()


def test_asking_twice_makes_one_until_something_changes(camera, reviewer, tmp_path):
    subject = f"incidents/{filmed(camera, tmp_path, 0, 1, (0.2, 0.5)).segments.get().incident_id}"
    first = ask(reviewer, subject)["id"]
    assert ask(reviewer, subject)["id"] == first
    work()
    assert (ask(reviewer, subject)["id"], Job.objects.filter(kind="evidence").count()) == (first, 1)
    reviewer.put(f"/api/v1/{subject}/verdict/", {"verdict": "confirmed"})
    second = ask(reviewer, subject)
    work()
    storage.remove(Evidence.objects.get(pk=second["id"]).key)  # as after a restore
    assert reviewer.get(second["url"]).status_code == 409
    assert len({first, second["id"], ask(reviewer, subject)["id"], ask(reviewer, subject, for_sharing=True)["id"]}) == 4


@pytest.mark.parametrize("how", ["expired", "removed", "clip deleted", "camera deleted"])
def test_a_zip_is_cleared_away(camera, admin, tmp_path, how):
    clip = filmed(camera, tmp_path, 0, 1)
    asked = ask(admin, f"cameras/{camera.pk}", **stretch(0, 1))
    work()
    assert len(storage.keys("cameras")) == 1
    if how == "expired":
        Evidence.objects.update(expires_at=timezone.now())
        tidy()
    else:
        path = {"removed": f"evidence/{asked['id']}", "clip deleted": f"clips/{clip.pk}"}.get(
            how, f"cameras/{camera.pk}"
        )
        assert admin.delete(f"/api/v1/{path}/").status_code == 204
    assert (storage.keys("cameras"), admin.get(asked["url"]).status_code) == ([], 404)


def test_what_is_empty_or_past_the_limit_is_refused_at_once(camera, viewer):
    dated_clip(camera, 0, 5000)
    dated_clip(camera, 86_400, 5000)
    for (first, last), status, words in [
        ((6000, 7000), 409, "no footage"),
        ((9, 9), 400, "must end after"),
        ((0, 100_000), 400, "at most 2 hours of footage"),
    ]:
        answer = viewer.post(f"/api/v1/cameras/{camera.pk}/evidence/", stretch(first, last))
        assert answer.status_code == status and words in answer.json()["error"]["message"]
    assert not Evidence.objects.exists()
    ask(viewer, f"cameras/{camera.pk}", **stretch(4000, 88_000))  # gaps do not count


def test_the_disks_reserve_is_left_alone(camera, viewer, tmp_path, monkeypatch):
    filmed(camera, tmp_path, 0, 1)
    asked = ask(viewer, f"cameras/{camera.pk}", **stretch(0, 1))
    monkeypatch.setattr(room, "spare_bytes", lambda: 1000)
    assert viewer.post(f"/api/v1/cameras/{camera.pk}/evidence/", stretch(0, 2)).status_code == 507
    work()
    failed = viewer.get(asked["url"])
    assert failed.status_code == 409 and "no room" in failed.json()["error"]["message"]
    assert storage.keys("cameras") == []


def test_a_live_cameras_export_waits_for_the_file_that_is_being_recorded(camera, viewer, tmp_path):
    Camera.objects.update(stream_url="rtsp://127.0.0.1/never-opened")
    now = round((timezone.now() - SATURDAY).total_seconds())
    dated_clip(camera, now - 4, 2, video=clips.numbered(tmp_path / "a.mp4", frames=20))
    asked = ask(viewer, f"cameras/{camera.pk}", **stretch(now - 3, now - 1))
    work()
    assert "finish recording" in viewer.get(asked["url"]).json()["stage"]
    dated_clip(camera, now - 2, 2, video=clips.numbered(tmp_path / "b.mp4", frames=20, first=20))
    assert [clips.number_in(each) for each in pictures(unpacked(viewer, asked), "video.mp4")[0]] == list(range(10, 30))


def test_a_name_in_the_zip_can_be_unpacked_anywhere():
    names = ["../../etc", "NUL.mp4", 'a:b*"?.avi', "...", "é" * 200 + ".mp4"]
    assert list(map(file_name, names)) == ["_.._etc", "_NUL.mp4", "a_b___.avi", "_", "é" * 58 + ".mp4"]
