"""Live cameras on a worker's keeper, run in process against MediaMTX, through all that goes wrong with them."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from analysis import storage
from analysis.consumers.base import ACCESS_LOST
from analysis.jobs.runner import run_pending
from analysis.live import keeper, recorder
from analysis.live.sharing import next_holder
from analysis.live.turns import in_turn
from analysis.models import AuditEvent, Clip, Delivery, Grant, Incident, Job, Source, Worker
from analysis.queue.scheduling import enqueue
from analysis.storage import room
from ml.video import rtsp
from ml.video.reader import open_video
from tests import alerting, clips
from tests.cameras import mediamtx
from tests.results import upload
from tests.serving import bearer, serving
from tests.stack import wait_until

receiver, server_log = alerting.receiver, alerting.server_log
RATE = 20


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with mediamtx(tmp_path_factory.mktemp("rtsp")) as running:
        yield running


class Host(keeper.Keeper):
    def until(self, check):
        """Do its chores until `check` holds."""
        return wait_until(lambda: self.look() or self.flush() or self.file() or check(), 60)

    def frames(self, camera, count):
        """Wait until it has received so many more."""
        recording = self.until(lambda: self.feeds.get(camera.pk)).recorder
        heard = set()
        self.until(lambda: heard.add(recording.heard_at) or len(heard) > count)

    def die(self):
        """As a kill does, it stops writing, files nothing and releases nothing."""
        for feed in self.feeds.values():
            feed.recorder.stop()
            assert feed.wait(30)
            feed.abandon()
        self.feeds.clear()


@pytest.fixture
def hosts(transactional_db):
    made = []
    yield lambda name="here:1": made.append(Host(name)) or made[-1]
    for host in made:
        host.stop()
        host.until(lambda host=host: not host._ending)


@pytest.fixture(autouse=True)
def patient_stop(monkeypatch):
    monkeypatch.setattr(keeper, "STOP_SECONDS", 30)


def point(admin, camera, url):
    assert admin.patch(f"/api/v1/cameras/{camera.pk}/", {"stream_url": url}).status_code == 200


def recorded(camera):
    """Each clip's start, size and frame numbers, in order."""
    found = []
    for clip in camera.clips.order_by("recorded_at"):
        with open_video(storage.fetch(clip.original_key)) as video:
            frames = list(video)
            found.append((clip.recorded_at, video.width, [clips.number_in(frame.luma(64)) for frame in frames]))
            assert frames[-1].time < len(frames) / RATE + 1, "a jump of the camera's clock is no gap"
    return found


def test_recording_survives_a_camera_that_jumps_changes_size_freezes_and_drops(
    admin, camera, other_camera, server, hosts, tmp_path, settings, monkeypatch, server_log, capfd
):
    settings.LIVE_CLIP_SECONDS = 1
    monkeypatch.setattr(rtsp, "READ_TIMEOUT", 1.5)
    small = clips.numbered(tmp_path / "small.mp4", frames=20, rate=RATE)
    large = clips.numbered(tmp_path / "large.mp4", frames=20, rate=RATE, size=(192, 128))
    host, sender = hosts(), server.sender("faulty", small)
    point(admin, camera, server.url("faulty"))
    point(admin, other_camera, server.url("faulty", "s3cr3t-wrong"))

    def trouble(of=camera):
        return Source.objects.get(camera=of).trouble

    with sender:
        for sender.jump in 0, 3600, -500:
            host.frames(camera, 5)
        assert admin.get(f"/api/v1/cameras/{camera.pk}/").json()["source_status"] == "live"
        sender.coming.append(large)
        host.until(lambda: [each for each in recorded(camera) if each[1] == 192])
        host.frames(camera, 5)
        sender.thawed.clear()
        host.until(lambda: trouble() == rtsp.NO_ANSWER)
        host.until(lambda: not host.feeds[camera.pk].recorder.unfiled)
        before, frozen_at = recorded(camera), timezone.now()
        sender.thawed.set()
        host.until(lambda: not trouble())
    host.until(trouble)
    with sender:
        host.until(lambda: not trouble())
        host.until(lambda: "password" in trouble(other_camera))
        host.stop()

    numbers = [number for _, _, frames in before for number in frames]
    assert all((later - earlier) % 20 == 1 for earlier, later in pairwise(numbers)), "no frame is lost or doubled"
    assert {width for _, width, _ in before} == {96, 192}
    assert len(numbers) > 0.8 * RATE * (before[-1][0] - before[0][0]).total_seconds(), "nor a clip like an earlier one"
    after = recorded(camera)[len(before) :]
    assert len(after) >= 2
    assert after[0][0] > frozen_at > before[-1][0] + timedelta(seconds=len(before[-1][2]) / RATE + 1)
    assert set(camera.clips.values_list("origin", "purpose")) == {(Clip.Origin.STREAM, Clip.Purpose.REVIEW)}
    assert not other_camera.clips.exists()
    admin.force_login(admin.user)
    said = [admin.get(path).text for path in ("/wall/", "/api/v1/cameras/")]
    said += [server_log.getvalue(), *capfd.readouterr(), str(list(AuditEvent.objects.values()))]
    assert "refused the user name or password" in said[0]
    assert not [text for text in said if "s3cr3t" in text]


def test_a_camera_moves_when_its_worker_dies_and_what_was_half_written_becomes_one_clip(
    admin, camera, server, hosts, tmp_path, monkeypatch
):
    point(admin, camera, server.url("moving"))
    first, second, third = hosts("here:1"), hosts("here:2"), hosts("there:1")
    with server.sender("moving", clips.numbered(tmp_path / "a.mp4", frames=20, rate=RATE)):
        first.frames(camera, 8)
        second.look()
        assert not second.feeds
        part = first.feeds[camera.pk].recorder.unfiled[0]
        first.die()
        content = part.path.read_bytes()
        part.path.write_bytes(content := content + b"half a record")
        second.until(lambda: second.feeds and camera.clips.exists())
        assert len(recorded(camera)[0][2]) == part.frames

        # As if it had died again between storing the clip and removing the file.
        part.path.parent.mkdir()
        part.path.write_bytes(content)
        second.until(lambda: not part.path.parent.exists())
        assert camera.clips.filter(recorded_at=part.started_at).count() == 1

        # A host that hangs loses its lease, and learns of it when it wakes.
        second.frames(camera, 2)
        Source.objects.update(leased_until=timezone.now())
        third.frames(camera, 2)
        second.until(lambda: not second.feeds and camera.clips.count() >= 2)
        assert Source.objects.get().worker == "there:1"

        admin.delete(f"/api/v1/cameras/{camera.pk}/")
        third.until(lambda: not (third.feeds or list(part.path.parents[1].iterdir())))
    assert not Clip.objects.exists()


def test_cameras_spread_over_hosts_and_share_a_process_on_each(admin, camera, other_camera, server, hosts, monkeypatch):
    load = Counter()
    for _ in range(20):
        load[next_holder({"a:1", "a:2", "a:3", "b:1", "b:2"}, load)] += 1
    assert load == {"a:1": 8, "a:2": 2, "b:1": 8, "b:2": 2}

    early, late = hosts("a:1"), hosts("b:1")
    for each in camera, other_camera:
        point(admin, each, server.url("nothing"))
    early.until(lambda: len(early.feeds) == 2)
    monkeypatch.setattr(keeper, "MOVE_SECONDS", 0)
    for name in "a:1", "b:1":
        Worker.objects.create(name=name, queues=["scoring"], seen_at=timezone.now() + timedelta(minutes=5))
    for host in early, late, early, late:
        host.look()
    assert len(early.feeds) == len(late.feeds) == 1


def test_a_full_worker_takes_a_new_camera_only_if_no_other_comes(
    admin, camera, other_camera, server, hosts, monkeypatch
):
    monkeypatch.setattr(keeper, "CAMERAS_A_PROCESS", 1)
    monkeypatch.setattr(keeper, "PATIENCE_WHEN_FULL", 3600)
    host = hosts()
    for each in camera, other_camera:
        point(admin, each, server.url("nothing"))
    for _ in range(2):
        host.look()
    assert len(host.feeds) == 1
    monkeypatch.setattr(keeper, "PATIENCE_WHEN_FULL", 0)
    host.look()
    assert len(host.feeds) == 2


def test_a_camera_that_keeps_its_turn_holds_up_no_other():
    with in_turn(), ThreadPoolExecutor() as pool:
        assert pool.submit(in_turn()(lambda: "watched")).result(30) == "watched"


def test_the_wall_shows_only_what_may_be_seen_and_a_full_disk_or_slow_scoring_is_said(
    admin, viewer, camera, other_camera, server, hosts, tmp_path, monkeypatch
):
    host = hosts()
    for each in camera, other_camera:
        point(admin, each, server.url("wall"))
    viewer.force_login(viewer.user)
    with server.sender("wall", clips.numbered(tmp_path / "a.mp4", frames=20, rate=RATE)), serving() as site:
        address = str(site.base_url.copy_with(scheme="ws", path="/ws/wall/"))
        with connect(address, additional_headers=bearer(viewer), proxy=None, max_queue=None) as socket:
            host.frames(other_camera, 2)
            host.until(lambda: host.feeds[camera.pk].watcher.wall.watched)
            assert not host.feeds[other_camera.pk].watcher.wall.watched
            with monkeypatch.context() as patch:
                patch.setattr(room, "spare_bytes", lambda: -1)
                host.until(lambda: "Not recording" in viewer.get("/wall/").text)
                full_at = time.time()
                for _ in range(3):
                    host.look()
                    facts, jpeg = socket.recv(timeout=30).split(b"\n", 1)
                    assert (json.loads(facts)["camera"], jpeg[:2]) == (camera.pk, b"\xff\xd8")
                assert not camera.clips.exists()
            host.until(lambda: camera.clips.exists() and "Not recording" not in viewer.get("/wall/").text)
            assert camera.clips.earliest("recorded_at").recorded_at.timestamp() < full_at

            with monkeypatch.context() as patch:
                patch.setattr(keeper, "LAG_WORTH_SAYING", 1)
                patch.setattr(recorder.Part, "next_record", lambda _: None)
                host.until(lambda: "behind" in viewer.get("/wall/").text)
                stalled = host.feeds[camera.pk].recorder.part
                patch.setattr(recorder, "LONGEST_BACKLOG", 1)
                host.until(lambda: camera.clips.filter(recorded_at=stalled.started_at).exists())
            host.until(lambda: "behind" not in viewer.get("/wall/").text)
            assert other_camera.name not in viewer.get("/wall/").text

            Grant.objects.all().delete()
            with pytest.raises(ConnectionClosed) as closed:
                while True:
                    socket.recv(timeout=30)
            assert closed.value.rcvd.code == ACCESS_LOST
        host.stop()
    numbers = [number for start, _, frames in recorded(camera) if start >= stalled.started_at for number in frames]
    assert len(numbers) > stalled.frames
    assert all((later - earlier) % 20 == 1 for earlier, later in pairwise(numbers))


def test_a_frozen_picture_alerts_once_and_so_does_its_end(admin, camera, server, hosts, receiver, tmp_path, settings):
    settings.SILENT_SECONDS = 2
    alerting.add(admin, receiver.url)
    frozen = clips.encode(tmp_path / "frozen.mp4", [clips.number_picture(5)] * 20, rate=RATE)
    point(admin, camera, server.url("frozen"))
    host, sent = hosts(), Delivery.objects.order_by("pk").values_list("event", flat=True)
    with server.sender("frozen", frozen) as sender:
        host.until(sent.exists)
        state = admin.get(f"/api/v1/cameras/{camera.pk}/").json()
        assert (state["source_status"], state["source_state"]["cause"]) == ("silent", "frozen")
        host.die()  # whoever takes over finds it frozen too
        host.frames(camera, 15)
        sender.clips[:] = [clips.numbered(tmp_path / "moving.mp4", first=1, frames=47, rate=RATE)]
        host.until(lambda: not Source.objects.get().cause)
    assert list(sent) == ["camera.silent", "camera.back"]


def test_an_incident_alerts_once_as_it_opens_and_its_clips_need_no_second_reading(
    admin, camera, server, hosts, receiver, tmp_path, settings
):
    settings.LIVE_CLIP_SECONDS = 2
    alerting.add(admin, receiver.url)
    upload(admin, camera, clips.walkway(tmp_path / "normal.mp4", seconds=16), purpose="normal")
    run_pending()
    host, empty = hosts(), clips.walkway(tmp_path / "calm.mp4", seconds=2, seed=3)
    point(admin, camera, server.url("gate"))
    sender = server.sender("gate", empty)
    sender.speed = 3

    def incidents():
        found = admin.get("/api/v1/incidents/", {"camera": camera.pk, "ordering": "started_at"}).json()["results"]
        return [(each["id"], each["kind"], each["started_at"], each["ended_at"]) for each in found]

    with sender:
        host.frames(camera, 2)
        sender.coming.append(cyclist := clips.fast_mover(tmp_path / "cyclist.mp4"))
        # Nothing is filed meanwhile, so only the live stream can have told.
        wait_until(lambda: host.look() or receiver.received)
        assert not camera.clips.filter(origin=Clip.Origin.STREAM).exists()
        wait_until(lambda: host.look() or (not sender.coming and sender.sent[-1][0] != cyclist))
        host.stop()
    live = incidents()
    assert [kind for _, kind, *_ in live] == ["speed"]
    assert admin.get(f"/api/v1/incidents/{live[0][0]}/picture/").status_code == 200
    assert Incident.objects.get().segments.count() >= 2
    assert not Job.objects.filter(kind=Job.Kind.PROCESS, clip__origin=Clip.Origin.STREAM).exists()

    for clip in camera.clips.filter(origin=Clip.Origin.STREAM).order_by("recorded_at"):
        assert (clip.status, clip.judgement) == ("done", "ok") or clip.duration < 1.6
        enqueue(Job.Kind.PROCESS, camera_id=camera.pk, clip_id=clip.pk)
    run_pending()
    alerting.send_later()
    assert [each[:2] for each in incidents()] == [live[0][:2]]
    assert [each.json["type"] for each in receiver.received] == ["segment.flagged"]
