from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from analysis.models import Camera, Delivery, Destination, Incident, SummarySchedule
from analysis.summary import periods
from analysis.summary.schedules import send_due
from tests import alerting
from tests.footage import SATURDAY, dated_clip
from tests.serving import browser_of

receiver = alerting.receiver
HOUR, DAY = 3600, 86_400
BERLIN = ZoneInfo("Europe/Berlin")


def moment(seconds):
    return (SATURDAY + timedelta(seconds=seconds)).isoformat()


def summary(client, first=0, last=HOUR, **more):
    """The page must agree with the call."""
    query = {"after": moment(first), "before": moment(last), **more}
    answer, page = client.get("/api/v1/summary/", query), browser_of(client).get("/summary/", query)
    assert (answer.status_code, page.status_code) == (200, 200), answer.content
    document, text = answer.json(), page.content.decode()
    assert document["headline"] in text
    assert ("all clear" in text.lower()) == (b"all clear" in answer.content.lower()) == document["all_clear"]
    return document


@pytest.fixture
def set_clock(monkeypatch):
    return lambda now: monkeypatch.setattr(timezone, "now", lambda: now.astimezone(UTC))


def test_all_is_clear_only_when_every_camera_recorded_and_judged_all_of_it(camera, other_camera, admin):
    dated_clip(camera, 0, 1800.4)
    dated_clip(camera, 1801, 1798.6)
    assert summary(admin, camera=camera.pk)["headline"] == "All clear"
    both = summary(admin)
    assert not both["all_clear"] and both["remarks"] == ["Yard: no footage."]
    assert summary(admin, camera=other_camera.pk)["headline"] == "There is no footage of this period"
    longer = summary(admin, 0, HOUR + 10, camera=camera.pk)["cameras"][0]
    assert [each["state"] for each in longer["blind"]] == ["gap"] and longer["seconds"]["gap"] == pytest.approx(10.4)
    assert not summary(admin, DAY, DAY + 1, camera=camera.pk)["all_clear"]


@pytest.mark.parametrize(
    ("facts", "state"),
    [
        ({"status": "queued"}, "pending"),
        ({"status": "failed"}, "unjudged"),
        ({"judgement": "wrong_view"}, "unjudged"),
        ({"judgement": "partial", "caveat": "Motion only"}, "partial"),
        ({"provisional": True}, "partial"),
        ({"purpose": "normal"}, "normal"),
    ],
)
def test_a_minute_that_was_not_wholly_judged_is_never_all_clear(camera, viewer, facts, state):
    dated_clip(camera, 0, HOUR - 60)
    dated_clip(camera, HOUR - 60, 60, **facts)
    found = summary(viewer)
    [stretch] = found["cameras"][0]["blind"]
    assert not found["all_clear"] and found["remarks"][0].startswith("Gate: 1 min ")
    assert stretch["state"] == state
    assert datetime.fromisoformat(stretch["start"]) == SATURDAY + timedelta(minutes=59)


def test_incidents_are_ranked_and_counted_for_the_cameras_that_one_may_see(camera, other_camera, reviewer):
    made = {
        "began before": dated_clip(camera, -5, 10, (2, 8), peak=0.7),
        "strong": dated_clip(camera, 100, 10, (2, 4), peak=0.99),
        "confirmed": dated_clip(camera, 200, 10, (2, 4), peak=0.6),
        "down": dated_clip(camera, 300, 10, (2, 4), peak=0.55, kind="person_down"),
        "dismissed": dated_clip(camera, 400, 10, (2, 4), kind="left_object"),
        "later": dated_clip(camera, DAY, 10, (2, 4)),
        "undated": dated_clip(camera, None, 10, (2, 4)),
    }
    dated_clip(other_camera, 0, 10, (2, 4))
    ids = {name: clip.segments.get().incident_id for name, clip in made.items()}
    for name, verdict in {"confirmed": "confirmed", "dismissed": "false_alarm"}.items():
        reviewer.put(f"/api/v1/incidents/{ids[name]}/verdict/", {"verdict": verdict})
    found = summary(reviewer)
    assert [each["id"] for each in found["incidents"]] == [
        ids[name] for name in ("down", "confirmed", "strong", "began before")
    ]
    assert found["headline"] == "Person down. 4 incidents, 3 still to review"
    assert found["counts"] == {"unreviewed": 3, "confirmed": 1, "false_alarms": 1, "quieted": 0}
    assert (found["unreviewed_elsewhere"], found["undated_clips"], len(found["cameras"])) == (2, 1, 1)
    assert len(summary(reviewer, limit=1)["incidents"]) == 1
    assert reviewer.get("/api/v1/summary/", {"camera": other_camera.pk}).status_code == 404
    assert browser_of(reviewer).get("/summary/", {"camera": other_camera.pk}).status_code == 404


def test_each_hour_is_compared_with_that_hour_of_like_days(camera, viewer):
    for days_before in range(1, 15):
        is_weekend = (SATURDAY - timedelta(days=days_before)).weekday() >= 5
        dated_clip(camera, -days_before * DAY, HOUR, movement=360 if is_weekend else 7200)
    dated_clip(camera, 0, 1800, movement=900)
    dated_clip(camera, HOUR, HOUR)
    hours = summary(viewer, 0, 3 * HOUR)["cameras"][0]["hours"]
    assert [each["activity"] for each in hours] == [pytest.approx(0.5), 0, None]
    assert [each["usual"] for each in hours] == [pytest.approx(0.1), None, None]
    assert [each["is_busy"] for each in hours] == [True, False, False]
    assert len(summary(viewer, -20 * DAY, DAY)["cameras"][0]["hours"]) == 21 * 24


def test_what_is_still_to_come_is_neither_a_gap_nor_clear(camera, viewer, set_clock):
    dated_clip(camera, 0, 600)
    set_clock(SATURDAY + timedelta(seconds=900))
    found = summary(viewer)
    assert datetime.fromisoformat(found["before"]) == timezone.now() and found["cameras"][0]["seconds"]["gap"] == 300
    dated_clip(camera, 2000, 10, (2, 4))  # its clock runs ahead
    assert len(summary(viewer)["incidents"]) == 1


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"after": moment(9), "before": moment(0)}, "must end after"),
        ({"after": moment(0), "before": moment(400 * DAY)}, "at most 366 days"),
        ({"after": "2199-01-01T00:00", "before": "2199-01-02T00:00"}, "not begun"),
        ({"after": "soon"}, "Give a date"),
    ],
)
def test_a_senseless_period_is_refused_in_words(camera, viewer, query, words):
    answer, page = viewer.get("/api/v1/summary/", query), browser_of(viewer).get("/summary/", query)
    assert answer.status_code == 400 and words in answer.json()["error"]["message"]
    assert b'role="alert"' in page.content


@pytest.mark.parametrize(("day", "friday"), [(20, 16), (23, 16), (24, 23), (26, 23)])
def test_the_weekend_is_the_latest_one_on_the_cameras_clock(set_clock, day, friday):
    set_clock(datetime(2026, 10, day, 20, tzinfo=BERLIN))
    period = periods.chosen(BERLIN, "weekend")
    assert period.after == datetime(2026, 10, friday, 18, tzinfo=BERLIN)
    assert period.before - period.after == timedelta(hours=63 if friday == 23 else 62)


def schedule(admin, url, time="08:00", weekdays=range(7), **destination):
    body = {"weekdays": list(weekdays), "time": time, "time_zone": "Europe/Berlin"}
    body["destination"] = alerting.add(admin, url, **destination)["id"]
    first, again = (admin.post("/api/v1/summary-schedules/", body) for _ in range(2))
    assert first.status_code == 201 and again.json() == first.json()


def periods_sent():
    return [(each.payload["data"]["after"], each.payload["data"]["before"]) for each in Delivery.objects.order_by("pk")]


@pytest.mark.parametrize(
    ("first", "ends"),
    [
        (
            datetime(2026, 10, 24, 12, tzinfo=UTC),
            ["10-24T02:30:00+02:00", "10-25T02:30:00+02:00", "10-26T02:30:00+01:00"],
        ),
        (
            datetime(2026, 3, 28, 12, tzinfo=UTC),
            ["03-28T02:30:00+01:00", "03-29T03:30:00+02:00", "03-30T02:30:00+02:00"],
        ),
    ],
)
def test_a_summary_goes_out_once_a_day_across_summer_time(camera, admin, receiver, set_clock, first, ends):
    set_clock(first)
    schedule(admin, receiver.url, "02:30")
    for step in range(2 * 48):
        set_clock(first + step * timedelta(minutes=30))
        send_due()
    ends = [f"2026-{end}" for end in ends]
    assert periods_sent() == [(ends[0], ends[1]), (ends[1], ends[2])]


def test_after_days_switched_off_one_summary_covers_them_all(camera, other_camera, admin, receiver, set_clock):
    set_clock(SATURDAY)
    schedule(admin, receiver.url, weekdays=range(5), cameras=[camera.pk])
    for each in (camera, other_camera):
        dated_clip(each, 100, 10, (2, 4), kind="person_down")
    Delivery.objects.all().delete()
    set_clock(SATURDAY + timedelta(days=4))
    send_due()
    send_due()
    assert periods_sent() == [("2026-03-06T08:00:00+01:00", "2026-03-11T08:00:00+01:00")]
    alerting.send_later()
    [message] = [each.json for each in receiver.received]
    assert (message["type"], message["data"]["all_clear"]) == ("summary", False)
    assert [each["id"] for each in message["data"]["incidents"]] == [Incident.objects.get(camera=camera).pk]
    assert message["data"]["headline"] in browser_of(admin).get(message["data"]["url"]).content.decode()


def test_a_summary_waits_a_little_for_footage_and_tells_people_what_it_lacks(camera, admin, receiver, set_clock):
    set_clock(SATURDAY - timedelta(hours=1))
    schedule(admin, receiver.url.replace("http", "json"), "10:00", kind="apprise")
    dated_clip(camera, -60, 60, status="queued")
    for minutes, count in [(1, 0), (6, 1)]:
        set_clock(SATURDAY + timedelta(minutes=minutes))
        send_due()
        assert Delivery.objects.count() == count
    alerting.send_later()
    message = receiver.received[0].json
    assert message["title"] == "None of this period was judged: Fri 6 Mar 10:00 to Sat 7 Mar 2026 10:00 CET"
    assert "Gate: 23 h 59 min without footage, 1 min still to be judged." in message["message"]

    Destination.objects.update(enabled=False)
    set_clock(SATURDAY + timedelta(days=1, hours=1))
    send_due()
    assert Delivery.objects.count() == 1 and SummarySchedule.objects.get().due_at > timezone.now()


def test_the_demo_is_left_out_unless_it_is_chosen_or_alone(camera, admin):
    demo = Camera.objects.create(name="Demo", synthetic=True)
    assert [each["name"] for each in summary(admin)["cameras"]] == ["Gate"]
    assert [each["name"] for each in summary(admin, camera=demo.pk)["cameras"]] == ["Demo"]
    camera.delete()
    assert [each["name"] for each in summary(admin)["cameras"]] == ["Demo"]
