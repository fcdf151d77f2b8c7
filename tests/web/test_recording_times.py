"""A clip's start, from upload to page, filter, export and alert."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync
from django.apps import apps
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Q
from django.test.utils import CaptureQueriesContext

from analysis import archives, storage
from analysis.alerts import messages
from analysis.jobs.runner import run_next
from analysis.models import Camera, Clip, Job, Segment
from analysis.services import times
from analysis.uploads import records
from tests import clips
from tests.results import scored_clip, upload

START = datetime(2025, 6, 20, 10, tzinfo=UTC)


@pytest.fixture(params=["at once", "by a job"])
def camera(camera, request, monkeypatch):
    monkeypatch.setattr(times, "FEW_CLIPS", 100 if request.param == "at once" else 0)
    monkeypatch.setattr(times, "MORE_MAY_FOLLOW", 0)
    camera.time_zone = "Europe/Berlin"
    camera.save()
    return camera


def arrive(camera, path, header=None):
    """A scored clip of a minute, with a segment 10 s in."""
    clip = scored_clip(camera, (100, 140), name=path.rpartition("/")[2])
    with transaction.atomic():
        clip.path = path
        times.note_header(clip, header)
        clip.save()
        times.date_clip(clip, Camera.objects.get(pk=camera.pk))
    return clip


def settle():
    while run_next([Job.Queue.MEDIA], "test", Q(kind=Job.Kind.DATE)):
        pass


def starts(client, *some):
    settle()
    return [client.get(f"/api/v1/clips/{clip.pk}/").json()["recorded_at"] for clip in some]


def exported(client, address):
    async def read(response):
        return b"".join([part async for part in response.streaming_content])

    return async_to_sync(read)(client.get(f"/api/v1/segments/{address}")).decode("utf-8-sig")


def test_every_way_in_passes_the_folders_on(camera, admin, tmp_path, monkeypatch):
    def video(path, first):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        return clips.numbered(tmp_path / path, frames=2, first=first)

    by_field = upload(admin, camera, video("12-00-00.mp4", 0), folder="export/2025-06-20").json()
    assert (by_field["recorded_at"], by_field["time_source"]) == ("2025-06-20T12:00:00+02:00", "name")

    head = f'--x\r\nContent-Disposition: form-data; name="camera"\r\n\r\n{camera.pk}\r\n--x\r\n'
    head += 'Content-Disposition: form-data; name="file"; filename="2025-06-21/12-00-00.mp4"\r\n\r\n'
    body = head.encode() + video("b.mp4", 1).read_bytes() + b"\r\n--x--\r\n"
    by_name = admin.post("/api/v1/clips/", body, content_type="multipart/form-data; boundary=x").json()
    assert (by_name["name"], by_name["recorded_at"]) == ("12-00-00.mp4", "2025-06-21T12:00:00+02:00")

    folder = "2025-06-22/12/gate\0"
    begun = records.begin(
        user=admin.user, camera_id=camera.pk, name="00.00.mp4", folder=folder, purpose="review", length=1
    )
    assert begun.folder == "2025-06-22/12/gate"

    monkeypatch.setattr(archives, "STILL_SECONDS", 0)
    bare = upload(admin, camera, video("2025-06-23/12/gate/00.00.mp4", 2)).json()
    assert bare["recorded_at"] is None
    video("2025-06-23/12/gate/01.00.mp4", 3)
    call_command("import", tmp_path / "2025-06-23/12/gate", camera=camera.name)
    assert starts(admin, *Clip.objects.filter(pk__gte=bare["id"]).order_by("pk")) == [
        "2025-06-23T14:00:00+02:00",
        "2025-06-23T14:01:00+02:00",
    ]


def test_an_ambiguous_date_is_asked_about_until_it_is_answered(camera, admin, client):
    vague = arrive(camera, "Door 3-4-2025 12.00.00.mp4")
    client.force_login(admin.user)
    page = client.get(f"/cameras/{camera.pk}/").text
    assert starts(admin, vague) == [None] and "3 April 2025</button>" in page and "4 March 2025</button>" in page
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"date_order": "dmy"})
    assert starts(admin, vague) == ["2025-04-03T12:00:00+02:00"]
    assert "date-question" not in client.get(f"/cameras/{camera.pk}/").text


def test_a_later_file_settles_the_batch_for_good(camera, admin):
    vague = arrive(camera, "Door 3-4-2025 12.00.00.mp4")
    proof = arrive(camera, "Door 3-14-2025 12.00.00.mp4")
    assert starts(admin, vague) == ["2025-03-04T12:00:00+01:00"]
    admin.delete(f"/api/v1/clips/{proof.pk}/")
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"time_zone": "UTC"})
    assert starts(admin, vague, arrive(camera, "Door 3-5-2025 12.00.00.mp4")) == [
        "2025-03-04T12:00:00Z",
        "2025-03-05T12:00:00Z",
    ]
    assert vague.segments.get().recorded_at == datetime(2025, 3, 4, 12, 0, 10, tzinfo=UTC)


def test_neighbours_that_come_later_decide_between_name_and_file(camera, admin):
    misnamed = [
        arrive(camera, f"20250620_15{minute:02}00.mp4", START + timedelta(minutes=minute)) for minute in range(1, 21)
    ]
    assert starts(admin, misnamed[-1]) == ["2025-06-20T15:20:00+02:00"]
    arrive(camera, "20250620_120000.mp4")
    assert starts(admin, *misnamed) == [f"2025-06-20T12:{minute:02}:00+02:00" for minute in range(1, 21)]
    [note] = admin.get(f"/api/v1/clips/{misnamed[0].pk}/").json()["notes"]
    assert "15:01:00 CEST" in note and "The file's time is taken, as it fits the neighbouring files" in note


def test_a_choice_that_distant_clips_settled_stands_when_a_clip_is_read_again(camera, admin, monkeypatch):
    monkeypatch.setattr(times, "NEIGHBOURS", 2)
    *second_time_round, _ = (arrive(camera, f"20251026_{2 + m // 60:02}{m % 60:02}00.mp4") for m in range(50, 61))
    settle()
    clip = Clip.objects.get(pk=second_time_round[0].pk)
    with transaction.atomic():
        times.date_clip(clip, camera)
    assert clip.recorded_at == datetime(2025, 10, 26, 1, 50, tzinfo=UTC)


def test_a_header_counts_before_the_clip_is_scored(camera, admin, tmp_path):
    video = clips.numbered(tmp_path / "a.mp4", frames=2, metadata={"creation_time": START.isoformat()})
    clip = upload(admin, camera, video).json()["id"]
    run_next([Job.Queue.MEDIA], "test")
    shown = admin.get(f"/api/v1/clips/{clip}/").json()
    assert (shown["status"], shown["recorded_at"]) == ("queued", "2025-06-20T12:00:00+02:00")


def test_the_clock_is_corrected_for_all_clips_or_for_some(camera, admin):
    some = [arrive(camera, f"2025062{day}_120000.mp4") for day in range(4)]
    admin.patch(f"/api/v1/clips/{some[3].pk}/", {"recorded_at": "2025-06-23T08:00:00"})

    def clocks(call=None, **body):
        address = f"/api/v1/cameras/{camera.pk}/"
        assert (admin.post(address + call, body) if call else admin.patch(address, body)).status_code < 300
        shown = starts(admin, *some)
        assert all(each.recorded_at == each.clip.moment_at(10) for each in Segment.objects.all())
        return [text[11:16] for text in shown]

    assert clocks(clock_offset=-300) == ["11:55", "11:55", "11:55", "08:00"]
    stretch = {"recorded_after": "2025-06-21T00:00", "recorded_before": "2025-06-23T00:00"}
    for _ in range(2):
        assert clocks("correct-times/", clock_offset=3600, **stretch) == ["11:55", "13:00", "13:00", "08:00"]
    assert clocks("correct-times/", clock_offset=None, clips=[some[2].pk]) == ["11:55", "13:00", "11:55", "08:00"]
    assert clocks(time_zone="Europe/London") == ["11:55", "13:00", "11:55", "07:00"]
    assert admin.patch(f"/api/v1/clips/{some[3].pk}/", {"recorded_at": None}).json()["recorded_at"][11:16] == "11:55"


def test_a_bad_clock_setting_or_time_is_refused(camera, admin):
    clip, address = arrive(camera, "a.mp4"), f"/api/v1/cameras/{camera.pk}/"
    for body in {"time_zone": "Mars/Olympus"}, {"time_zone": "../x"}, {"clock_offset": 1e30}, {"date_order": "x"}:
        assert admin.patch(address, body).status_code == 400
    assert admin.post(f"{address}correct-times/", {"clock_offset": 1}).status_code == 400
    for moment, why in ("2025-10-26T02:30:00", "came twice"), ("2025-03-30T02:30:00", "no 02:30"):
        assert why in admin.patch(f"/api/v1/clips/{clip.pk}/", {"recorded_at": moment}).json()["error"]["message"]


def test_all_agree_across_the_changes_of_the_clocks(camera, other_camera, admin, client):
    names = ["1026_021000", "1026_025000", "1026_021000_1", "1026_025000_1", "0330_015900", "0330_030000"]
    some = [arrive(camera, f"2025{name}.mp4") for name in names]
    elsewhere = arrive(other_camera, "20251026_024000.mp4")
    settle()

    def found(**query):
        rows = admin.get("/api/v1/segments/", query).json()["results"]
        assert [
            row["id"] for row in admin.get("/api/v1/clips/", query | {"ordering": "recorded_at"}).json()["results"]
        ] == [row["clip"] for row in rows]
        return [row["clip"] for row in rows]

    assert found(recorded_after="2025-10-26T02:30") == [some[1].pk, some[3].pk, elsewhere.pk]
    assert found(recorded_after="2025-10-26", recorded_before="2025-10-26T02:30") == [some[0].pk, some[2].pk]
    assert found(recorded_after="2025-10-26T02:30+01:00") == [some[3].pk, elsewhere.pk]
    assert found(recorded_before="2025-03-30T02:30") == [some[4].pk]

    client.force_login(admin.user)
    for clip, offset, zone in (some[0], "+02:00", "CEST"), (some[2], "+01:00", "CET"):
        segment, moment = clip.segments.get(), f"2025-10-26T02:10:10{offset}"
        news = messages.alarms([segment.incident])
        [row] = csv.DictReader(io.StringIO(exported(admin, f"export.csv?clip={clip.pk}")))
        assert admin.get(f"/api/v1/segments/{segment.pk}/").json()["recorded_at"] == moment
        assert json.loads(exported(admin, f"export.json?clip={clip.pk}"))[0]["recorded_at"] == moment
        assert row["recorded_at"].replace(".000", "") == news.items[0].data["segment"]["recorded_at"] == moment
        assert news.lines[0] == f"2025-10-26 02:10:10 {zone} Fast"
        assert f"2025-10-26 02:10:00 {zone}" in client.get(f"/clips/{clip.pk}/").text


def test_an_unknown_time_is_unknown_everywhere(camera, admin, client):
    made = [arrive(camera, name) for name in ("20250620_003000.mp4", "a.mp4", "20250619_120000.mp4", "b.mp4", "c.mp4")]
    clip, segment = made[1], made[1].segments.get()
    client.force_login(admin.user)
    assert "Time unknown" in client.get(f"/clips/{clip.pk}/").text
    assert messages.alarms([segment.incident]).items[0].data["segment"]["recorded_at"] is None
    assert json.loads(exported(admin, "export.json"))[0]["recorded_at"] is None
    assert admin.get("/api/v1/segments/count/?undated=true").json() == {"count": 3}
    assert admin.get("/api/v1/segments/count/?recorded_after=2000-01-01T00:00").json() == {"count": 2}
    days = admin.get(f"/api/v1/cameras/{camera.pk}/trend/").json()["days"]
    assert [(day["day"], day["alarms"]) for day in days] == [(None, 3), ("2025-06-19", 1), ("2025-06-20", 1)]
    for sign, step in ("", 1), ("-", -1):
        last = f"/api/v1/segments/?ordering={sign}recorded_at&limit=1"
        for link in "next", "previous":
            seen, address = [], last
            while address:
                last, page = address, admin.get(address).json()
                seen.append(page["results"][0]["clip"])
                address = page[link]
            assert seen == [made[index].pk for index in (1, 3, 4, 2, 0)][:: step if link == "next" else -step]


def test_a_clip_that_changes_no_neighbour_costs_the_same_however_many_there_are(camera):
    def queries(minute):
        clip = arrive(camera, f"20250620_12{minute:02}00.mp4", START + timedelta(days=9))
        settle()
        with CaptureQueriesContext(connection) as captured, transaction.atomic():
            times.date_clip(clip, camera)
        return len(captured)

    assert len(set(list(map(queries, range(20)))[2:])) == 1


def test_clips_of_the_last_release_get_their_times_and_keep_those_given(admin, tmp_path):
    camera, exported_at = Camera.objects.create(name="Gate"), datetime(2025, 7, 1, tzinfo=UTC)
    made = {
        "20250620_100000.mp4": None,
        "20250620_100100.mp4": exported_at,
        "20250620_100200.mp4": START,
        "a.mp4": None,
    }
    for name, moment in made.items():
        clip = scored_clip(camera, (10, 20), name=name)
        Clip.objects.filter(pk=clip.pk).update(recorded_at=moment)
        clip.segments.update(recorded_at=(moment or clip.created_at) + timedelta(seconds=1))
        video = clips.numbered(tmp_path / name, frames=2, metadata={"creation_time": exported_at.isoformat()})
        storage.put(video, clip.original_key)
    [migration] = [each for (_, name), each in MigrationLoader(None).disk_migrations.items() if "date_old" in name]
    migration.operations[0].code(apps, SimpleNamespace(connection=connection))
    assert starts(admin, *Clip.objects.order_by("pk")) == [*(f"2025-06-20T10:0{minute}:00Z" for minute in "010"), None]
    assert all(each.recorded_at == each.clip.moment_at(1) for each in Segment.objects.all())
