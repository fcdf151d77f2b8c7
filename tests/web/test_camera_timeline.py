"""A camera's timeline through REST, and its main page."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from analysis.models import Incident, Job
from analysis.queue.scheduling import enqueue
from tests.timelines import START, at, recorded


def ask(client, camera, call, **query):
    query = {
        name: at(value).isoformat() if name in ("at", "after", "before") else value for name, value in query.items()
    }
    answer = client.get(f"/api/v1/cameras/{camera.pk}/{call}/", query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def incident(camera, start, end, kind="speed", **facts):
    facts |= {"verdict_at": START} if "verdict" in facts else {}
    return Incident.objects.create(camera=camera, started_at=at(start), ended_at=at(end), kind=kind, **facts).pk


def page_of(client, camera, tab="", **query):
    browser = Client()
    browser.force_login(client.user)
    return browser.get(f"/cameras/{camera.pk}/{tab}", query).text


def test_buckets_hold_footage_gaps_movement_and_incidents(viewer, camera):
    recorded(camera, 0, [0] * 10 + [2] * 5 + [0] * 25)
    recorded(camera, 70, [0] * 10, purpose="normal")
    recorded(camera, 0, [1], recorded_at=None)
    incident(camera, 1, 2, peak=0.99)
    down = incident(camera, 5, 6, "person_down", peak=0.6)
    incident(camera, 8, 9, "person_down", verdict="false_alarm")
    long = incident(camera, 10, 75, verdict="confirmed")
    incident(camera, 90, 95)
    found = ask(viewer, camera, "timeline", after=0, before=80, buckets=4)
    nothing = dict.fromkeys(["partial", "pending", "unjudged"], [0] * 4)
    assert found["seconds"] == nothing | {"judged": [20, 20, 0, 0], "normal": [0, 0, 0, 10], "gap": [0, 0, 20, 10]}
    assert found["movement"] == [10, 0, 0, 0]
    marks = [(each["id"], each["standing"], each["count"]) for each in found["incidents"]]
    assert marks == [(down, "waiting", 3), (long, "confirmed", 1)]
    assert (found["first"], found["last"], found["undated"]) == ("2025-06-20T10:00:00Z", "2025-06-20T10:01:20Z", 1)
    assert ask(viewer, camera, "timeline")["before"] == found["last"]


@pytest.mark.parametrize(("day", "next_day", "hours"), [("03-30", "03-31", 23), ("10-26", "10-27", 25)])
def test_a_day_on_the_cameras_clock_is_as_long_as_it_was(viewer, camera, day, next_day, hours):
    camera.time_zone = "Europe/Berlin"
    camera.save()
    period = {"after": f"2025-{day}T00:00", "before": f"2025-{next_day}T00:00", "buckets": 1}
    found = viewer.get(f"/api/v1/cameras/{camera.pk}/timeline/", period).json()
    assert found["seconds"]["gap"] == [hours * 3600]
    assert found["after"][-6:] != found["before"][-6:]


@pytest.mark.parametrize("before", ["2025-06-20T09:00Z", "2025-06-20T10:00Z", "2035-01-01T00:00Z", "soon"])
def test_a_period_that_is_backwards_empty_or_endless_is_refused(viewer, camera, before):
    answer = viewer.get(f"/api/v1/cameras/{camera.pk}/timeline/", {"after": START.isoformat(), "before": before})
    assert answer.status_code == 400 and "before" in answer.json()["error"]["fields"]


def test_a_playlist_has_every_clip_of_its_period_and_hurries_those_about_to_play(viewer, camera):
    long = recorded(camera, -10, [0] * 1000)
    minutes = [recorded(camera, 10 * n, [0] * 10, playback="pending") for n in range(30)]
    for clip in minutes:
        enqueue(Job.Kind.PLAYBACK, camera_id=camera.pk, clip_id=clip.pk)
    with CaptureQueriesContext(connection) as queries:
        found = ask(viewer, camera, "playlist", at=105)
    assert len(queries) < 25
    assert (found["after"], found["before"]) == ("2025-06-20T10:01:10Z", "2025-06-20T10:03:50Z")
    assert [each["id"] for each in found["results"]] == [clip.pk for clip in [long, *minutes[7:23]]]
    assert {job.clip for job in Job.objects.filter(priority=Job.Priority.AWAITED)} == set(minutes[10:12])
    late = ask(viewer, camera, "playlist", at=10**6)
    assert late["before"] is None and late["results"][-1]["id"] == minutes[-1].pk


def test_skipping_goes_to_where_movement_begins_across_files(viewer, camera):
    def skip(seconds, **query):
        found = ask(viewer, camera, "skip", at=seconds, **query)["at"]
        return found and (START.fromisoformat(found) - START).total_seconds()

    recorded(camera, 0, [0, 0, 0, 0, 0, 1, 0, 0, 2, 1])
    recorded(camera, 10, [1, 1, 0, 0, 0, 0, 0, 0, 1, 0])
    for n in range(15):
        recorded(camera, 100 + 50 * n, [1] * 50)
    assert [skip(seconds) for seconds in (-99, 4, 5, 10.5, 18, 100, 700)] == [5, 5, 18, 18, 100, 400, None]
    assert [skip(seconds, back=True) for seconds in (5, 11, 18, 99, 120, 9999)] == [None, 5, 5, 18, 100, 550]


def test_skipping_to_an_incident_passes_over_false_alarms(viewer, camera, other_camera):
    first, _, last = incident(camera, 5, 9), incident(camera, 20, 21, verdict="false_alarm"), incident(camera, 30, 31)
    incident(other_camera, 10, 11)
    forward = [ask(viewer, camera, "skip", to="incident", at=seconds)["incident"] for seconds in (0, 5, 30)]
    assert forward == [first, last, None]
    assert ask(viewer, camera, "skip", to="incident", at=30, back=True) == {
        "at": "2025-06-20T10:00:05Z",
        "incident": first,
    }


def test_the_main_page_lists_clips_until_one_is_dated_and_then_counts_the_undated(reviewer, camera, other_camera):
    assert "drop-zone" in page_of(reviewer, camera)
    undated = recorded(camera, 0, [0], recorded_at=None, purpose="normal")
    page = page_of(reviewer, camera)
    assert "there is no timeline yet" in page and f'href="/clips/{undated.pk}/"' in page
    recorded(camera, 0, [0])
    page = page_of(reviewer, camera)
    assert "1 clip of unknown time is not shown" in page and 'id="clip-list"' not in page
    assert other_camera.name not in page
    assert f'href="/clips/{undated.pk}/"' in page_of(reviewer, camera, "clips/", show="undated")
