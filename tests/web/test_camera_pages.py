import math
from datetime import date

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from analysis.models import Camera, Clip, Job, Segment
from analysis.pages.camera_charts import motion_chart, trend_chart
from analysis.pages.camera_clips import PAGE_SIZE
from analysis.pages.camera_tuning import SCORER_DESCRIPTIONS
from analysis.services import incidents
from analysis.services.mending import remake
from analysis.templatetags.ui import duration
from ml.scorers.names import SCORERS
from tests.results import scored_clip

TABS = ["", "sensitivity/", "zones/", "model/", "settings/"]


def browser_of(person):
    client = Client()
    client.force_login(person.user)
    return client


def make_clip(camera, name="clip.mp4", **fields):
    fields = {"status": "done", "duration": 100, "sha256": str(Clip.objects.count()), "size": 1, **fields}
    fields.setdefault("footage_seconds", fields["duration"] or 0)
    return Clip.objects.create(camera=camera, name=name, **fields)


def make_segment(clip, start=10, verdict="", **fields):
    now = timezone.now()
    times = {"start": start, "end": start + 5, "length": 5, "peak_time": start}
    times["recorded_at"] = clip.moment_at(start)
    frames = {"first_frame": start, "last_frame": start + 5, "peak_frame": start, "peak": 0.9}
    judged = {"verdict": verdict, "verdict_at": now if verdict else None}
    segment = Segment.objects.create(clip=clip, camera=clip.camera, **times, **frames, **judged, **fields)
    incidents.join_segment(segment)
    return segment


def listed(client, camera, **query):
    return [row.clip.name for row in client.get(f"/cameras/{camera.pk}/", query).context["rows"]]


def test_the_dashboard_shows_only_ones_own_cameras_and_counts_what_waits(camera, other_camera, viewer):
    clip = make_clip(camera)
    make_segment(clip)
    make_segment(clip, 30, quieted_by=make_segment(clip, 50, "false_alarm"))
    make_segment(make_clip(other_camera))
    page = browser_of(viewer).get("/").text
    assert "Gate" in page and "Review 1 incident<" in page
    assert "Yard" not in page and "Add camera" not in page


@pytest.mark.parametrize(
    ("role", "controls"),
    [
        ("viewer", set()),
        ("reviewer", {"review-files", '"retry"'}),
        ("camera_admin", {"review-files", '"retry"', "normal-files", '"delete"', '"move"', "/settings/"}),
    ],
)
def test_controls_match_the_role(camera, role, controls, request):
    make_clip(camera, status="failed", error="It is no video.")
    client = browser_of(request.getfixturevalue(role))
    page = client.get(f"/cameras/{camera.pk}/").text
    every = {"review-files", '"retry"', "normal-files", '"delete"', '"move"', "/settings/"}
    assert {control for control in every if control in page} == controls
    assert client.get(f"/cameras/{camera.pk}/settings/").status_code == (200 if role == "camera_admin" else 403)


def test_a_clip_that_was_not_judged_never_passes_as_clean(camera, admin):
    make_clip(camera, judgement="wrong_view")
    make_clip(camera, judgement="too_short", provisional=True)
    make_clip(camera, status="failed", error="The file is empty.")
    page = browser_of(admin).get(f"/cameras/{camera.pk}/").text
    for words in ("Not this camera's view", "Too short to judge", "Provisional", "The file is empty."):
        assert words in page
    assert "Nothing unusual" not in page


def test_names_stay_text_on_every_page(camera, admin):
    markup = '"><b id=x>'
    Camera.objects.update(name=markup)
    make_clip(camera, markup, reading_notes=[markup], error=markup, poster_key="poster")
    client = browser_of(admin)
    client.cookies["theme"] = markup
    for url in ["/", *(f"/cameras/{camera.pk}/{tab}" for tab in TABS)]:
        page = client.get(url, {"name": markup}).text
        assert "&lt;b id=x&gt;" in page and "<b id=x>" not in page


def test_the_list_is_filtered_and_paged(camera, admin):
    clips = [make_clip(camera, f"Day {number}") for number in range(PAGE_SIZE + 2)]
    make_clip(camera, "Quiet", purpose="normal")
    make_segment(clips[3])
    make_segment(clips[4], verdict="confirmed")
    client = browser_of(admin)
    assert listed(client, camera, page=2) == listed(client, camera, page=99) == ["Day 1", "Day 0"]
    assert listed(client, camera, purpose="normal") == ["Quiet"]
    assert listed(client, camera, name=" day 13") == ["Day 13"]
    assert listed(client, camera, show="waiting") == ["Day 3"]
    assert listed(client, camera, show="confirmed") == ["Day 4"]
    assert listed(client, camera, show="problems") == []
    assert len(listed(client, camera, show="x", purpose="x", page="x")) == PAGE_SIZE
    assert listed(client, camera, name="day\0 13") == ["Day 13"]


def test_more_clips_and_cameras_take_no_more_queries(camera, viewer):
    client = browser_of(viewer)

    def grow_and_count(by):
        for _ in range(by):
            make_segment(make_clip(camera))
            more = Camera.objects.create(name=str(Camera.objects.count()))
            more.grants.create(user=viewer.user, role="viewer")
        with CaptureQueriesContext(connection) as queries:
            for url in ["/", *(f"/cameras/{camera.pk}/{tab}" for tab in TABS[:-1])]:
                assert client.get(url).status_code == 200
        return len(queries)

    assert grow_and_count(1) == grow_and_count(8)


def test_training_shows_how_far_the_reading_is_and_then_why_it_failed(camera, admin):
    make_clip(camera, purpose="normal")
    make_clip(camera, purpose="normal", status="queued")
    job = Job.objects.create(camera=camera, kind="train", queue="training", subject="train")
    client = browser_of(admin)
    page = client.get(f"/cameras/{camera.pk}/").text
    assert "1 of 2 done" in page and f"jobs/{job.pk}/cancel/" in page

    Job.objects.update(status="failed", error="Nothing moves in it.")
    page = client.get(f"/cameras/{camera.pk}/").text
    assert "Nothing moves in it." in page and f"jobs/{job.pk}/retry/" in page


def test_a_held_model_says_why_and_only_an_admin_can_switch_it_on(camera, admin, reviewer):
    comparison = {"false_alarms": 0, "confirmed": 3, "before": {"confirmed": 3}, "after": {"confirmed": 2}}
    held = camera.versions.create(
        number=1, scorer="graph", summary={"seconds": 90}, comparison=comparison, held_reason="It would lose one."
    )
    assert "It would lose one." in browser_of(reviewer).get(f"/cameras/{camera.pk}/").text
    for person in (admin, reviewer):
        page = browser_of(person).get(f"/cameras/{camera.pk}/model/").text
        assert "Of 3 confirmed incidents" in page
        assert (f"models/{held.pk}/activate/" in page) == (person is admin)


def test_a_lost_model_is_named_and_not_offered(camera, viewer):
    lost = camera.versions.create(number=4, scorer="graph", key="gone", summary={}, comparison={})
    Camera.objects.update(model=lost)
    remake(lost.key)
    page = browser_of(viewer).get(f"/cameras/{camera.pk}/").text
    assert "The file of model 4 was lost" in page and "was not switched on" not in page


def test_every_scorer_can_be_chosen():
    assert list(SCORER_DESCRIPTIONS) == list(SCORERS)


def test_the_trend_is_drawn_by_the_hour_of_footage():
    counts = {"alarms": 12, "false_alarms": 8, "confirmed": 1, "quieted": 4}
    chart = trend_chart([{"day": date(2026, 5, day), "hours": hours, **counts} for day, hours in [(1, 2), (2, 4)]])
    assert [label for _, label in chart["ticks"]] == ["0", "4", "8"]
    short_day, long_day = (day["parts"] for day in chart["days"])
    assert short_day == [("dismissed", 50, 50), ("waiting", 31.25, 18.75), ("confirmed", 25, 6.25), ("quieted", 0, 25)]
    assert long_day[-1] == ("quieted", 50, 12.5)
    assert trend_chart([]) is None


def test_the_motion_map_has_an_arrow_for_each_usual_direction():
    two_way = {"row": 0, "column": 1, "share": 1, "speed": 2, "directions": [5, 1, 0, 0, 4, 0, 1, 0]}
    arrows = motion_chart({"rows": 1, "columns": 2, "cells": [two_way]})["arrows"].split("M")[1:]
    shafts = [[float(number) for number in arrow.split("l")[1].split("m")[0].split()] for arrow in arrows]
    assert [round(math.degrees(math.atan2(abs(dy), dx))) for dx, dy in shafts] == [0, 180]


@pytest.mark.parametrize(
    ("seconds", "words"), [(0, "0.0 s"), (9.96, "10 s"), (59.6, "1 min"), (250, "4 min 10 s"), (7500, "2 h 5 min")]
)
def test_lengths_of_time_read_well(seconds, words):
    assert duration(seconds) == words


def test_a_clip_that_is_still_to_be_scored_again_is_no_all_clear(camera, viewer):
    address = f"/api/v1/clips/{scored_clip(camera).pk}/"
    assert viewer.get(address).json()["stale"] is False
    Camera.objects.update(tuning_revision=5)
    assert viewer.get(address).json()["stale"] is True
    page = browser_of(viewer).get(f"/cameras/{camera.pk}/").content.decode()
    assert "To be scored again" in page and "Nothing unusual</span>" not in page
