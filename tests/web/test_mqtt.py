"""What Home Assistant would hear, through a real broker."""

import json
import re
import socket
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from analysis.alerts import home_assistant, mqtt, senders
from analysis.models import AuditEvent, Delivery, Source
from analysis.services import sightings
from ml.formats.result import Segment
from tests import alerting
from tests.brokers import mosquitto
from tests.servers import PASSWORD
from tests.stack import free_port, wait_until

server_log = alerting.server_log
DISCOVERY = re.compile(r"homeassistant/(binary_sensor|image)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config")
JPEG = b"\xff\xd8 a picture"


@pytest.fixture
def mqtt_broker(tmp_path, monkeypatch, settings):
    settings.SILENT_SECONDS = 600
    monkeypatch.setattr(home_assistant, "REFRESH_SECONDS", 600)
    monkeypatch.setattr(mqtt, "_told", {})
    with mosquitto(tmp_path) as broker:
        yield broker


def keep_current():
    for thread in mqtt.keep_current():
        thread.join()


def test_each_camera_is_a_device_whose_sensors_and_picture_follow_it(camera, other_camera, admin, mqtt_broker):
    admin.patch(f"/api/v1/cameras/{camera.pk}/", {"stream_url": "rtsp://me:secret@127.0.0.1:8554/a"})
    destination = alerting.add(admin, mqtt_broker.url, kind="mqtt")
    keep_current()
    with mqtt_broker.listening() as news:
        retained = dict(news())
        configs = [json.loads(payload) for topic, payload in retained.items() if DISCOVERY.fullmatch(topic)]
        assert len({each["unique_id"] for each in configs}) == 5
        gate = {each["name"]: each for each in configs if each["device"]["name"] == "Gate"}
        incident, silent = gate["Incident"]["state_topic"], gate["Silent"]["state_topic"]
        picture, details = gate["Last incident"]["image_topic"], gate["Incident"]["json_attributes_topic"]
        assert (retained[incident], retained[silent]) == (b"OFF", b"OFF")
        assert b"secret" not in b"".join(retained.values())
        keep_current()
        assert news() == []

        fall, now = Segment(0, 10, 0, 1, 0.9, 5, "A person is down", "person_down"), timezone.now()
        with transaction.atomic():
            sightings.report(camera=camera, seen=fall, started_at=now, ended_at=now, picture=JPEG)
        alerting.finish_sending()
        assert alerting.log(admin, status="delivered")
        heard = news()
        order, said = [topic for topic, _ in heard], dict(heard)
        assert (said[incident], said[picture], said[f"oddframe/{other_camera.pk}/incident"]) == (b"ON", JPEG, b"OFF")
        assert order.index(picture) < order.index(incident)
        assert json.loads(said[details])["kind"] == "person_down"
        assert json.loads(said["oddframe/events"])["type"] == "segment.flagged"

        Delivery.objects.update(attempted_at=timezone.now() - timedelta(minutes=2))
        Source.objects.update(heard_at=timezone.now() - timedelta(hours=1))
        admin.delete(f"/api/v1/cameras/{other_camera.pk}/")
        keep_current()
        said = dict(news())
        assert (said[incident], said[silent]) == (b"OFF", b"ON")
        assert said[f"homeassistant/image/oddframe/{other_camera.pk}_picture/config"] == b""

        admin.delete(f"/api/v1/destinations/{destination['id']}/")
        wait_until(lambda: (details, b"") in news())
    with mqtt_broker.listening() as news:
        assert news() == []


def test_a_failure_names_its_cause_and_never_the_password(admin, client, mqtt_broker, server_log, monkeypatch):
    def outcome(url):
        destination = alerting.add(admin, url, kind="mqtt")
        admin.post(f"/api/v1/destinations/{destination['id']}/test/")
        alerting.send_due()
        return alerting.log(admin, destination=destination["id"])[0]["outcome"]

    assert outcome(mqtt_broker.url + "/site/two?discovery=ha") == "The broker took it."
    assert "not authorized" in outcome(mqtt_broker.url.replace("home:", "home:wrong"))
    assert "Could not connect" in outcome(mqtt_broker.url.replace("mqtt:", "mqtts:"))
    assert "refused" in outcome(f"mqtt://home:{PASSWORD}@127.0.0.1:{free_port()}")
    monkeypatch.setattr(senders, "TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "No answer" in outcome(f"mqtt://home:{PASSWORD}@127.0.0.1:{mute.getsockname()[1]}")

    shown = [str(list(AuditEvent.objects.values())), server_log.getvalue()]
    for wrong in (mqtt_broker.url + "/a/#", mqtt_broker.url + "?qos=1", mqtt_broker.url.replace("mqtt:", "http:")):
        answer = admin.post("/api/v1/destinations/", {"name": "Home", "kind": "mqtt", "url": wrong})
        assert answer.status_code == 400
        shown.append(answer.text)
    client.force_login(admin.user)
    shown += [client.get(path).text for path in ("/alerts/", "/api/v1/destinations/", "/api/v1/deliveries/")]
    assert f"127.0.0.1:{mqtt_broker.port}" in shown[-3]
    assert not [text for text in shown if "marks" in text or "w:rd" in text]
