"""One alert when a source falls silent, and one when it is back."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from analysis import signals
from analysis.models import Clip, Delivery, Destination, Source
from analysis.queue import leases
from analysis.services import silence
from tests import alerting
from tests.results import scored_clip

receiver = alerting.receiver
ADDRESS = "rtsp://me:secret@127.0.0.1:8554/a"


@pytest.fixture
def source(camera, admin, receiver, settings):
    settings.SILENT_SECONDS = 600
    alerting.add(admin, receiver.url)
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"stream_url": ADDRESS})
    return taken(camera)


def taken(camera):
    Source.objects.update(leased_until=None)
    return leases.take(Source.objects.all(), camera.pk)


def unheard_for_an_hour():
    Source.objects.update(heard_at=timezone.now() - timedelta(hours=1), leased_until=None)


def told():
    return [(each.event, each.payload["data"]["silence"]["cause"]) for each in Delivery.objects.order_by("pk")]


def test_a_dead_worker_is_one_silence_and_the_pages_show_it_before_any_alert(source, camera, viewer, client):
    def shown():
        pages = [client.get(path).text for path in ("/", f"/cameras/{camera.pk}/zones/")]
        status = viewer.get(f"/api/v1/cameras/{camera.pk}/").json()["source_status"]
        return status, ["badge good" in page for page in pages], "Nothing has been watched since" in pages[1]

    client.force_login(viewer.user)
    assert shown() == ("silent", [False, False], False)
    silence.notice_stopped()
    silence.heard(source)
    assert (shown(), told()) == (("live", [True, True], False), [])

    unheard_for_an_hour()
    assert shown() == ("silent", [False, False], True)
    for _ in range(2):
        silence.notice_stopped()
    successor = taken(camera)
    silence.heard(source)  # it has lost its lease
    assert told() == [("camera.silent", "stopped")]
    for _ in range(2):
        silence.heard(successor)
    assert (shown()[0], told()[1:]) == ("live", [("camera.back", "stopped")])


def test_a_covered_camera_that_then_stops_is_still_one_silence(source, camera):
    silence.heard(source)
    for cause in ("covered", "covered", "frozen"):
        silence.picture_lost(source, cause)
    unheard_for_an_hour()
    silence.notice_stopped()
    source = taken(camera)
    silence.heard(source)
    assert (Source.objects.get().status, told()) == ("silent", [("camera.silent", "covered")])
    for _ in range(2):
        silence.picture_back(source)
    assert (Source.objects.get().status, told()[1:]) == ("live", [("camera.back", "covered")])


def test_a_source_that_never_worked_alerts_with_its_trouble_and_mending_it_ends_that(source, camera, admin, receiver):
    silence.note_trouble(source, "The camera refused the password.")
    Source.objects.update(set_at=timezone.now() - timedelta(hours=1))
    silence.notice_stopped()
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"stream_url": ADDRESS.replace("secret", "other")})
    assert not leases.held(source).exists()
    silence.heard(taken(camera))
    alerting.send_due()
    first, second = alerting.log(admin, status="delivered")[::-1]
    assert (first["summary"], second["summary"]) == ("Gate stopped sending", "Gate is back")
    assert first["payload"]["data"]["silence"]["trouble"] == "The camera refused the password."


def test_news_of_silence_waits_for_a_destinations_hours_and_is_dropped_if_it_ends_first(source):
    start = (timezone.now() + timedelta(hours=2)).replace(second=0, microsecond=0)
    Destination.objects.update(hours_from=start.time(), hours_until=(start + timedelta(hours=8)).time())
    silence.picture_lost(source, "frozen")
    assert Delivery.objects.get().next_attempt_at == start
    silence.picture_back(source)
    assert told() == []


def test_a_folders_clips_in_the_wrong_view_are_one_silence(source, camera, admin, settings, tmp_path):
    settings.WATCH_ROOTS = [tmp_path]
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"watch_folder": str(tmp_path)})
    for minute, judgement in ((1, "wrong_view"), (2, "wrong_view"), (0, "ok"), (3, "wrong_view"), (4, "ok"), (5, "ok")):
        clip = scored_clip(camera, frames=10)
        clip.origin, clip.judgement, clip.recorded_at = "folder", judgement, datetime(2025, 1, 1, 0, minute, tzinfo=UTC)
        with transaction.atomic():
            clip.save()
            signals.clip_finished.send(Clip, clip=clip)
    assert told() == [("camera.silent", "covered"), ("camera.back", "covered")]


def test_metrics_show_a_camera_only_to_those_who_may_see_it(source, camera, viewer, outsider):
    silence.heard(source)
    line = f'oddframe_camera_silent{{camera="{camera.pk}",name="Gate"}}'
    assert f"{line} 0.0" in viewer.get("/metrics").text
    unheard_for_an_hour()
    assert f"{line} 1.0" in viewer.get("/metrics").text
    assert "Gate" not in outsider.get("/metrics").text


def test_news_of_silence_keeps_its_order_through_retries_and_holds_up_no_other_camera(
    source, other_camera, admin, receiver
):
    admin.patch(f"/api/v1/cameras/{other_camera.pk}/", {"stream_url": ADDRESS})
    other = leases.take(Source.objects.all(), other_camera.pk)
    receiver.refusals = {"frozen": 503}
    silence.picture_lost(source, "frozen")
    alerting.send_due()
    silence.picture_back(source)
    silence.picture_lost(other, "covered")
    for _ in range(3):
        alerting.send_due()
    assert [each["summary"] for each in alerting.log(admin, status="delivered")] == [f"{other_camera.name} is covered"]
    receiver.refusals = {}
    receiver.received.clear()
    silence.picture_lost(source, "covered")
    alerting.send_due()
    assert [each.json["type"] for each in receiver.received] == ["camera.silent", "camera.back", "camera.silent"]
