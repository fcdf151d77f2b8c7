"""The footage from a source stays within its size."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from analysis.models import Camera, Clip, Incident, Segment, Source
from analysis.selectors import room
from analysis.services.room import make_room
from tests.results import rescored, scored_clip

GB = 10**9
START = datetime(2025, 3, 4, tzinfo=UTC)


@pytest.fixture
def disk(monkeypatch):
    """100 GB, of which `others` is not a source's footage."""
    disk = SimpleNamespace(total=100 * GB, others=0)
    monkeypatch.setattr(room, "shutil", SimpleNamespace(disk_usage=lambda _: disk))
    monkeypatch.setattr(room, "spare_bytes", lambda: disk.total - disk.others - sum(room.used().values()))
    monkeypatch.setattr("analysis.services.room.spare_bytes", room.spare_bytes)
    return disk


def recorded(camera, minute, *alarms, **facts):
    """A minute that takes 1 GB, named by when it starts."""
    clip = scored_clip(camera, name=str(minute))
    usual = {"origin": "stream", "size": GB, "stored_size": GB, "recorded_at": START + timedelta(minutes=minute)}
    Clip.objects.filter(pk=clip.pk).update(**usual | facts)
    return rescored(Clip.objects.get(pk=clip.pk), *alarms) if alarms else clip


def judge(admin, clip, verdict):
    assert admin.put(f"/api/v1/segments/{clip.segments.get().pk}/verdict/", {"verdict": verdict}).status_code == 200


def kept_within(camera, gigabytes):
    Camera.objects.filter(pk=camera.pk).update(footage_limit_gb=gigabytes)
    make_room()
    return sorted(int(name) for name in camera.clips.values_list("name", flat=True))


def test_the_oldest_ordinary_footage_goes_first_and_some_never(camera, admin, disk):
    for minute in (90, 4, 6, 15, 17, 31, 70):
        recorded(camera, minute)
    recorded(camera, 0, origin="upload")
    recorded(camera, 1, purpose="normal")
    recorded(camera, 2, status="queued")
    judge(admin, recorded(camera, 10, (300, 400)), "confirmed")
    fall = recorded(camera, 30, (300, 400)).segments.get()
    Segment.objects.filter(pk=fall.pk).update(kind="person_down")
    Incident.objects.filter(pk=fall.incident_id).update(kind="person_down")
    judge(admin, recorded(camera, 50, (300, 400)), "false_alarm")
    recorded(camera, 60, (300, 400))
    for_good = [0, 1, 2, 6, 10, 15]

    assert len(kept_within(camera, 12)) == 14
    assert kept_within(camera, 9) == [*for_good, 30, 31, 50, 70, 90]
    assert kept_within(camera, 6) == [*for_good, 30, 31, 50]  # the clip that is not judged yet will go first
    assert kept_within(camera, 0.1) == [*for_good, 30, 31]
    Clip.objects.update(created_at=START)
    assert kept_within(camera, 5) == [*for_good, 30, 31]
    assert kept_within(camera, 0.1) == for_good
    assert not camera.removals.exists()


def test_of_clips_with_no_time_the_neighbours_of_a_confirmed_one_stay(camera, admin, disk):
    made = [recorded(camera, n, *[(300, 400)] * (n == 2), recorded_at=None, origin="folder") for n in range(5)]
    judge(admin, made[2], "confirmed")
    assert kept_within(camera, 0.1) == [1, 2, 3]
    assert camera.removals.count() == 2


def test_cameras_share_half_the_disk_and_less_when_others_fill_it(camera, other_camera, disk):
    Source.objects.bulk_create(Source(camera=each) for each in (camera, other_camera))

    def limits():
        return [room.limits()[each.pk] / GB for each in (camera, other_camera)]

    assert limits() == [25, 25]
    Camera.objects.filter(pk=other_camera.pk).update(footage_limit_gb=5000)
    assert limits() == [25, 65]
    for minute in range(6):
        recorded(camera, minute)
    disk.others = 90 * GB
    assert limits() == [4.5, 4.5]
    assert kept_within(camera, None) == [2, 3, 4, 5]


def test_all_of_a_clips_files_count_and_the_page_says_how_many_days_fit(camera, admin, viewer, client, disk):
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"footage_limit_gb": 14})
    recorded(camera, 0)
    recorded(camera, 24 * 60 - 1)
    assert viewer.get(f"/api/v1/cameras/{camera.pk}/room/").json() == {"limit": 14 * GB, "used": 2 * GB, "days": 7}
    client.force_login(admin.user)
    assert "About 7 days of footage fit" in client.get(f"/cameras/{camera.pk}/settings/").text

    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"stream_url": "rtsp://127.0.0.1:8554/a"})
    assert "About 14 minutes of footage fit" in client.get(f"/cameras/{camera.pk}/settings/").text

    clip = recorded(camera, 5, stored_size=None, playback="ready")
    make_room()
    clip.refresh_from_db()
    assert 100 < clip.stored_size < 10_000  # of its result, as it has no video
