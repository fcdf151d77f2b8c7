"""A watched folder, polled by hand on a clock that the test moves."""

import os
import shutil
import threading
import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from types import SimpleNamespace

import numpy as np
import pytest
from django.utils import timezone

from analysis import storage
from analysis.jobs import folder_watch, folders
from analysis.jobs.folder_watch import FolderWatch
from analysis.models import AuditEvent, Clip, Source, WatchedFile
from analysis.queue import leases
from analysis.sources import listing, pace, roots
from analysis.storage import room
from ml import demo
from tests import clips
from tests.stack import wait_until

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


class Watching:
    def __init__(self, camera, folder):
        self.camera, self.folder, self.now = camera, folder, 1000.0

    def restart(self):
        Source.objects.update(leased_until=None)
        self.watch = FolderWatch(leases.take(Source.objects.all(), self.camera.pk))

    def poll(self, after=0):
        self.now += after
        self.watch.poll()
        return sorted(self.camera.clips.values_list("name", flat=True))

    def settle(self):
        self.poll(1)
        return self.poll(folder_watch.STILL)

    def write(self, name, first=0, **options):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        clips.numbered(self.folder / name, **{"frames": 5, "first": first, **options})
        return self.folder / name


def watch(admin, camera, folder):
    folder.mkdir(parents=True)
    assert admin.patch(f"/api/v1/cameras/{camera.pk}/", {"watch_folder": str(folder)}).status_code == 200


@pytest.fixture
def root(settings, tmp_path):
    settings.WATCH_ROOTS = [tmp_path / "root"]
    return tmp_path / "root"


@pytest.fixture
def gate(camera, admin, root, monkeypatch):
    watch(admin, camera, root / "gate")
    watching = Watching(camera, root / "gate")
    for module in (folder_watch, listing):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: watching.now, time_ns=time.time_ns))
    watching.restart()
    return watching


def test_a_file_is_taken_once_with_its_time_and_left_as_it_was(gate, admin, monkeypatch):
    path = gate.write("2025-03-04/101500.mp4")
    gate.write("next.mp4.part", 10, container="mp4")
    (gate.folder / "index.idx").write_text("no video")
    before = path.stat()
    assert gate.poll() == []
    assert gate.settle() == ["101500.mp4"]
    clip = Clip.objects.get()
    assert (clip.origin, clip.recorded_at) == ("folder", datetime(2025, 3, 4, 10, 15, tzinfo=UTC))
    assert storage.fetch(clip.original_key).read_bytes() == path.read_bytes()
    assert (path.stat().st_ctime_ns, path.stat().st_nlink) == (before.st_ctime_ns, 1)
    assert not AuditEvent.objects.filter(action="clip.uploaded").exists()

    (gate.folder / "next.mp4.part").rename(gate.folder / "next.mp4")
    assert gate.settle() == ["101500.mp4", "next.mp4"]
    admin.delete(f"/api/v1/clips/{clip.pk}/")
    shutil.copy(path, gate.folder / "moved.mp4")
    assert gate.settle() == ["next.mp4"]

    monkeypatch.setattr(roots, "open_file", lambda _: pytest.fail("A file was read again"))
    gate.restart()
    assert (gate.settle(), gate.watch.trouble) == (["next.mp4"], "")


def test_a_growing_file_waits_and_a_half_gives_way_to_the_whole(gate, tmp_path):
    clips.numbered(tmp_path / "whole.ts", frames=90)
    content, path = (tmp_path / "whole.ts").read_bytes(), gate.folder / "a.ts"
    size = len(content) // 188 // 4 * 188
    with path.open("wb", buffering=0) as file:
        file.write(content[:size])
        assert gate.settle() == []  # its writer has it open
    for part in (2, 3):
        path.write_bytes(content[: part * size])
        assert gate.poll(folder_watch.STILL - 1) == []
    assert gate.poll(60) == ["a.ts"]

    path.write_bytes(content)
    gate.settle()
    assert Clip.objects.get().size == 3 * size  # a writer that has paused once is given longer
    gate.poll(150)
    assert Clip.objects.get().size == len(content)


def test_a_file_that_is_written_over_in_place_is_taken_as_new_footage(gate):
    gate.write("slot.mp4")
    gate.settle()
    for number in range(folder_watch.RECENT_FILES):
        (gate.folder / f"{number}.mp4").touch()
    gate.settle()
    gate.write("slot.mp4", 30)
    gate.poll(folder_watch.RECHECK)
    assert gate.settle() == ["slot.mp4", "slot.mp4"]


def test_links_are_followed_only_within_the_roots_whenever_they_appear(gate, root, tmp_path, monkeypatch):
    outside = gate.write("../../outside/a.mp4").resolve().parent
    gate.write("../beside/inside.mp4", 10)
    for name, target in {"out": outside, "out.mp4": outside / "a.mp4", "in": root / "beside", "loop": "."}.items():
        (gate.folder / name).symlink_to(target)
    os.mkfifo(gate.folder / "pipe.mp4")
    assert gate.settle() == ["inside.mp4"]
    assert "leads out" in WatchedFile.objects.get(name="out.mp4").error

    gate.write("day/a.mp4", 20)
    gate.poll()
    is_allowed = roots.is_allowed

    def swap_once_checked(real):
        if real.name == "a.mp4" and not (gate.folder / "day").is_symlink():
            shutil.rmtree(gate.folder / "day")
            (gate.folder / "day").symlink_to(outside)
        return is_allowed(real)

    monkeypatch.setattr(roots, "is_allowed", swap_once_checked)
    assert gate.settle() == ["inside.mp4"]
    assert (gate.folder / "day").is_symlink()

    gate.folder.rename(root / "former")
    gate.folder.symlink_to(outside)
    assert (gate.settle(), gate.watch.trouble) == (["inside.mp4"], roots.OUTSIDE)


def test_bad_files_are_named_and_only_a_run_of_them_is_silence(gate, client, admin):
    for number in range(folder_watch.REFUSED_IN_A_ROW):
        assert not gate.watch.trouble
        (gate.folder / f"<b>{number}.mp4").write_text("cut short")
        gate.settle()
    assert "cannot be taken. The file is text" in gate.watch.trouble
    client.force_login(admin.user)
    assert "&lt;b&gt;0.mp4" in client.get(f"/cameras/{gate.camera.pk}/settings/").text
    (gate.folder / "<b>1.mp4").unlink()
    gate.write("<b>0.mp4")
    assert (gate.settle(), gate.watch.trouble) == (["<b>0.mp4"], "")
    assert WatchedFile.objects.exclude(error="").get().name == "<b>2.mp4"


def test_a_lost_share_or_a_full_disk_is_trouble_and_loses_nothing(gate, root, monkeypatch):
    monkeypatch.setattr("pathlib.Path.is_mount", lambda path: path == root.parent or (root / "gate/a.mp4").exists())
    gate.write("a.mp4")
    gate.settle()
    gate.folder.rename(root / "away")
    gate.poll()
    assert "mounted" in gate.watch.trouble
    gate.folder.mkdir()
    gate.restart()
    assert (gate.settle(), gate.watch.trouble) == (["a.mp4"], folder_watch.UNMOUNTED)

    (root / "away").replace(gate.folder)
    gate.write("b.mp4", 10)
    with monkeypatch.context() as full:
        full.setattr(room, "spare_bytes", lambda: 0)
        assert (gate.settle(), gate.watch.trouble) == (["a.mp4"], folder_watch.DISK_FULL)
    assert (gate.poll(), gate.watch.trouble) == (["a.mp4", "b.mp4"], "")


def test_a_backlog_waits_for_the_scoring_and_what_is_new_does_not(gate, monkeypatch):
    monkeypatch.setattr(folder_watch, "MOST_UNFINISHED", 2)
    for number in range(3):
        os.utime(gate.write(f"old{number}.mp4", 10 * number), (10**9, 10**9 + number))
    assert gate.settle() == ["old0.mp4", "old1.mp4"]
    gate.write("now.mp4", 50)
    assert gate.settle() == ["now.mp4", "old0.mp4", "old1.mp4"]
    Clip.objects.update(status="done")
    assert "old2.mp4" in gate.poll()


def test_a_poll_lists_and_looks_at_nothing_that_has_not_changed(gate, monkeypatch):
    for number in range(300):
        (gate.folder / str(number % 3)).mkdir(exist_ok=True)
        (gate.folder / f"{number % 3}/{number}.mp4").touch()
    monkeypatch.setattr(folder_watch.FolderWatch, "_has_room_for", lambda *_, **__: False)
    gate.settle()
    touched, real = [], {name: getattr(os, name) for name in ("stat", "scandir")}
    for name, call in real.items():
        monkeypatch.setattr(os, name, lambda path, call=call, **more: touched.append(str(path)) or call(path, **more))
    gate.poll(2)
    assert 0 < len([path for path in touched if path.startswith(f"{gate.folder}/")]) <= 3


def times(*intervals):
    return list(accumulate(intervals, initial=datetime(2025, 1, 6, tzinfo=UTC)))


@pytest.mark.parametrize(
    ("arrivals", "allowed"),
    [
        ([], 4 * DAY),
        (times(*[MINUTE] * 90), 5 * MINUTE),
        (times(*[MINUTE] * 90, DAY, *[MINUTE] * 90), 5 * MINUTE),  # an outage teaches nothing
        (times(*[HOUR] * 30), 3 * HOUR),
        (times(*[*[MINUTE] * 600, 14 * HOUR] * 3), 28 * HOUR),  # only at night
        (times(*[timedelta(seconds=8)] * 200), 4 * DAY),  # one burst of motion
        (times(*[MINUTE, 7 * MINUTE, HOUR, 20 * MINUTE] * 20), 4 * DAY),
        (times(*[MINUTE, 7 * MINUTE, HOUR, 9 * HOUR] * 20), DAY),
        (times(*[*[MINUTE, HOUR, 9 * HOUR] * 11, 60 * HOUR] * 2), 120 * HOUR),  # an office
    ],
)
def test_how_long_a_recorder_may_pause_follows_from_how_it_writes(arrivals, allowed):
    assert pace.allowed_pause(arrivals) == allowed


def test_a_steady_recorder_that_stops_is_silent_until_its_next_file(gate):
    last = timezone.now() - 6 * MINUTE
    Source.objects.update(set_at=last - DAY)
    rows = (
        WatchedFile(camera=gate.camera, key=str(n), size=1, modified_ns=1, seen_at=last - n * MINUTE) for n in range(70)
    )
    WatchedFile.objects.bulk_create(rows)
    gate.restart()
    gate.poll()
    assert gate.watch.trouble.startswith("No new footage has come since")
    gate.write("a.mp4")
    gate.poll()
    assert gate.watch.trouble == ""


def test_a_share_that_hangs_holds_up_no_other_and_is_left_to_another_host(
    camera, other_camera, admin, root, settings, monkeypatch
):
    for each in (camera, other_camera):
        watch(admin, each, root / each.name)
        clips.numbered(root / each.name / "a.mp4", frames=5)
    answering, scandir = threading.Event(), os.scandir

    def hanging(path):
        return (str(path) != str(root / camera.name) or answering.wait()) and scandir(path)

    monkeypatch.setattr(os, "scandir", hanging)
    monkeypatch.setattr(roots, "ANSWER_SECONDS", 0.1)
    monkeypatch.setattr(folder_watch, "STILL", 0)
    monkeypatch.setattr(folders, "LONGEST_POLL_SECONDS", 0.1)
    settings.SILENT_SECONDS = settings.JOB_STALE_SECONDS = 1

    def tended(check):
        wait_until(lambda: folders.tend() or check())

    try:
        answer = admin.patch(f"/api/v1/cameras/{other_camera.pk}/", {"watch_folder": str(root / camera.name)})
        assert "did not answer" in answer.json()["error"]["message"]
        tended(other_camera.clips.exists)
        tended(lambda: leases.free(Source.objects.filter(camera=camera, trouble=folders.HUNG)).exists())
        assert (len(folders.watchers), camera.clips.exists()) == (2, False)
        answering.set()
        tended(lambda: camera.clips.exists() and Source.objects.get(camera=camera).status == "live")
    finally:
        answering.set()
        Source.objects.all().delete()
        tended(lambda: not folders.watchers)


def test_files_that_repeat_one_picture_are_a_frozen_camera_and_an_empty_scene_is_not(gate):
    random, scene = np.random.default_rng(0), next(demo.walkway(1, size=(160, 90)))
    minutes = iter(range(-30, 0))

    def noisy():
        return np.clip(scene + random.normal(0, 2, scene.shape), 0, 255).astype(np.uint8)

    def cause_after(pictures):
        minute = next(minutes)
        path = clips.encode(gate.folder / f"{-minute}.mp4", pictures + pictures[-1:] * -minute, rate=10)
        os.utime(path, (written_at := time.time() + 60 * minute, written_at))
        gate.settle()
        return Source.objects.get().cause

    def empty():
        return [noisy() for _ in range(12)]

    still = noisy()
    assert [cause_after(empty()) for _ in range(3)] == ["", "", ""]
    assert [cause_after([still] * 20 + [255 - still] * 20) for _ in range(3)] == ["", "", ""]
    assert [cause_after([still]) for _ in range(4)][-2:] == ["frozen", "frozen"]
    assert [cause_after(empty()) for _ in range(2)][-1] == ""
