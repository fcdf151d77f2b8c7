import csv
import io
import json
import random

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.jobs.runner import run_pending
from analysis.models import Segment
from analysis.selectors import trend
from tests.results import VAN, scored_clip


@pytest.fixture
def many(camera, other_camera):
    """Full of ties, which are what cursors get wrong."""
    rng = random.Random(0)
    for _ in range(8):
        alarms = [(start, start + rng.choice([5, 20])) for start in range(0, 300, 100)]
        scored_clip(rng.choice([camera, other_camera]), *alarms, peak=rng.choice([0.6, 0.7, 0.9]))


def pages(client, address, link="next"):
    while address:
        page = client.get(address).json()
        yield page
        address = page[link]


def downloaded(response):
    async def read():
        return b"".join([part async for part in response.streaming_content])

    return async_to_sync(read)().decode("utf-8-sig")


def test_every_order_pages_through_each_segment_once_in_both_directions(many, admin):
    for number, segment in enumerate(Segment.objects.all()):
        Segment.objects.filter(pk=segment.pk).update(kind=["speed", "crowd", "place", "speed"][number % 4])
        if number % 3:
            verdict = "confirmed" if number % 3 == 1 else "false_alarm"
            admin.put(f"/api/v1/segments/{segment.pk}/verdict/", {"verdict": verdict})
    for column in ("peak", "recorded_at", "length", "start", "camera", "kind", "verdict"):
        for order in (column, f"-{column}"):
            forward = list(pages(admin, f"/api/v1/segments/?ordering={order}&limit=7"))
            rows = [row for page in forward for row in page["results"]]
            assert len({row["id"] for row in rows}) == len(rows) == 24
            assert rows == sorted(
                rows, key=lambda row: ("" if row[column] is None else row[column], row["id"]), reverse=order != column
            )
            back = [page["results"] for page in pages(admin, forward[-1]["previous"], "previous")]
            assert back[::-1] == [page["results"] for page in forward[:-1]]


def test_judging_a_page_of_the_queue_skips_nothing_on_the_next(many, admin):
    seen = []
    for page in pages(admin, "/api/v1/segments/?verdict=none&ordering=-peak&limit=5"):
        seen += [{"id": row["id"]} for row in page["results"]]
        admin.post("/api/v1/segments/verdicts/", {"verdict": "confirmed", "segments": seen})
    assert len(seen) == 24
    assert not Segment.objects.filter(verdict="").exists()


def test_filters_and_access_narrow_the_list_and_its_count_alike(many, camera, viewer):
    wanted = camera.segments.filter(peak__gte=0.65, length__gte=1)
    filters = {"min_peak": 0.65, "min_length": 1}
    rows = viewer.get("/api/v1/segments/", filters).json()["results"]
    assert {row["id"] for row in rows} == {segment.pk for segment in wanted} != set()
    assert viewer.get("/api/v1/segments/count/", filters).json() == {"count": len(rows)}


@pytest.mark.parametrize("query", ["ordering=note", "verdict=maybe", "clip=x", "min_peak=nan", "recorded_after=soon"])
def test_a_mistyped_filter_is_an_error_and_not_the_whole_list(viewer, query):
    answer = viewer.get(f"/api/v1/segments/?{query}")
    assert answer.status_code == 400
    assert list(answer.json()["error"]["fields"]) == [query.partition("=")[0]]


@pytest.mark.parametrize("address", ["segments/?quieted=any", "clips/", "cameras/", "jobs/"])
def test_a_list_takes_as_many_queries_however_long_it_is(camera, admin, address):
    def queries():
        run_pending()
        with CaptureQueriesContext(connection) as captured:
            assert admin.get(f"/api/v1/{address}").json()["results"]
        return len(captured)

    dismissed = scored_clip(camera, (0, 5), (50, 55)).segments.first()
    admin.put(f"/api/v1/segments/{dismissed.pk}/verdict/", {"verdict": "false_alarm"})
    few = queries()
    for number in range(4):
        scored_clip(camera, (0, 5), (50, 55))
        admin.post("/api/v1/cameras/", {"name": f"Door {number}"})
    assert queries() == few


def test_exported_text_stays_text(camera, reviewer):
    segment = scored_clip(camera, (10, 40), name="=HYPERLINK(1).mp4").segments.get()
    note = '@SUM(A1), "门"\n-2'
    reviewer.put(f"/api/v1/segments/{segment.pk}/verdict/", {"verdict": "confirmed", "note": note})

    [row] = csv.DictReader(io.StringIO(downloaded(reviewer.get("/api/v1/segments/export.csv")), newline=""))
    assert (row["clip_name"], row["note"], row["start"]) == ("'=HYPERLINK(1).mp4", f"'{note}", "1.0")
    [row] = json.loads(downloaded(reviewer.get("/api/v1/segments/export.json")))
    assert (row["clip_name"], row["note"], row["verdict_by"]) == ("=HYPERLINK(1).mp4", note, "reviewer")
    assert json.loads(downloaded(reviewer.get("/api/v1/segments/export.json?verdict=none"))) == []


def test_a_zoomed_out_timeline_keeps_a_one_frame_peak(camera, viewer):
    clip = scored_clip(camera, (77_777, 77_777), frames=200_000)
    whole = viewer.get(f"/api/v1/clips/{clip.pk}/timeline/?buckets=100").json()
    assert len(whole["times"]) <= 102
    assert [time for time, score in zip(whole["times"], whole["scores"], strict=True) if score > 0.5] == [7777.7]
    close = viewer.get(f"/api/v1/clips/{clip.pk}/timeline/?start=7777.55&end=7777.8").json()
    assert close["times"] == [7777.5, 7777.6, 7777.7, 7777.8, 7777.9]


def test_the_trend_counts_each_day_of_recording(camera, admin, monkeypatch):
    first, second, third = (scored_clip(camera, (10, 40), (100, 140, VAN)) for _ in range(3))
    for clip, day in ((first, "01T08"), (second, "02T08"), (third, "02T09")):
        admin.patch(f"/api/v1/clips/{clip.pk}/", {"recorded_at": f"2020-05-{day}:00:00Z"})
    for segment, verdict in zip(first.segments.order_by("pk"), ("false_alarm", "confirmed"), strict=True):
        admin.put(f"/api/v1/segments/{segment.pk}/verdict/", {"verdict": verdict})
    run_pending()
    days = admin.get(f"/api/v1/cameras/{camera.pk}/trend/").json()["days"]
    assert [list(day.values()) for day in days] == [
        ["2020-05-01", pytest.approx(1 / 60), 2, 1, 1, 0],
        ["2020-05-02", pytest.approx(2 / 60), 2, 0, 0, 2],
    ]
    monkeypatch.setattr(trend, "DAYS", 1)
    assert admin.get(f"/api/v1/cameras/{camera.pk}/trend/").json()["days"] == days[1:]
