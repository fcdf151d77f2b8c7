"""A destination's kinds of incident, and its hours."""

from datetime import datetime, time

import pytest

from analysis.alerts import routing
from analysis.models import Camera, Clip, Delivery, Destination
from tests import alerting
from tests.web.test_urgent import DOWN, FAST, judged

receiver = alerting.receiver
NIGHT = {"hours_from": "22:00", "hours_until": "06:00"}


def happened(camera, at, what):
    clip = Clip.objects.create(camera=camera, sha256=at, status="done", size=1, width=360, height=240, frames=600)
    Clip.objects.filter(pk=clip.pk).update(recorded_at=at, created_at=at)  # so that its alert is not held
    judged(clip, (0, 40, *what))


def test_each_destination_hears_of_its_kinds_in_its_hours_on_the_cameras_clock(camera, admin, receiver):
    Camera.objects.update(time_zone="Asia/Tokyo")
    wishes = {"all": {}, "night": NIGHT, "falls": {"kinds": ["person_down"]}}
    wishes["day"] = {"hours_from": "06:00", "hours_until": "22:00"}
    for name, more in wishes.items():
        assert alerting.add(admin, receiver.url, name=name, **more).items() >= more.items()
    for at, what, told in [
        ("2025-03-01T21:59:00+09:00", DOWN, {"all", "day", "falls"}),
        ("2025-03-02T22:00:00+09:00", FAST, {"all", "night"}),
        ("2025-03-03T05:59:00+09:00", DOWN, {"all", "night", "falls"}),
        ("2025-03-04T06:00:00+09:00", FAST, {"all", "day"}),
    ]:
        Delivery.objects.all().delete()
        happened(camera, at, what)
        assert set(Delivery.objects.values_list("destination__name", flat=True)) == told, at


@pytest.mark.parametrize(
    ("at", "start"),
    [
        ("2025-03-29T12:00+01:00", "2025-03-29T22:00+01:00"),
        ("2025-03-30T01:30+01:00", "2025-03-30T01:30+01:00"),
        ("2025-03-30T06:00+02:00", "2025-03-30T22:00+02:00"),  # the clocks have gone forward
    ],
)
def test_hours_begin_by_the_wall_clock(at, start):
    night, camera = Destination(hours_from=time(22), hours_until=time(6)), Camera(time_zone="Europe/Berlin")
    assert routing.next_on_duty(night, camera, datetime.fromisoformat(at)) == datetime.fromisoformat(start)


def test_hours_and_kinds_that_would_hide_everything_are_refused(admin, receiver):
    url = f"/api/v1/destinations/{alerting.add(admin, receiver.url, **NIGHT)['id']}/"
    for wrong in (
        {"hours_from": "06:00"},
        {"hours_from": None},
        {"hours_from": "25:00"},
        {"kinds": []},
        {"kinds": ["x"]},
    ):
        assert admin.patch(url, wrong, format="json").status_code == 400
    assert admin.patch(url, {"name": "Other"}, format="json").json().items() >= NIGHT.items()
    assert admin.patch(url, dict.fromkeys(NIGHT), format="json").json()["hours_from"] is None
