"""What an MQTT broker is told: each camera as a device, by Home Assistant's discovery, and its state and alerts.

See https://www.home-assistant.io/integrations/mqtt/#mqtt-discovery.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from analysis.address import site_address
from analysis.alerts.pictures import picture_of
from analysis.models import AlertEvent, Camera, Delivery, Destination, Source

ON_FOR = timedelta(minutes=1)  # after an incident's alert
STALE = timedelta(minutes=15)  # an alert that is later than this switches nothing on
REFRESH_SECONDS = 30
EXPIRE_SECONDS = 4 * REFRESH_SECONDS  # so a dead Oddframe shows as unavailable, and never as all clear
ENTITIES = {"incident": "binary_sensor", "silent": "binary_sensor", "picture": "image"}


class Message(NamedTuple):
    topic: str
    payload: str | bytes  # an empty one that is retained removes what was there
    retain: bool = True


@dataclass(frozen=True)
class Topics:
    base: str = "oddframe"
    discovery: str = "homeassistant"

    @property
    def node(self) -> str:
        return re.sub(r"[^a-zA-Z0-9_-]", "_", self.base)

    def of(self, camera: int, name: str) -> str:
        return f"{self.base}/{camera}/{name}"

    def config(self, camera: int, entity: str) -> str:
        return f"{self.discovery}/{ENTITIES[entity]}/{self.node}/{camera}_{entity}/config"


def cameras_of(destination: Destination) -> QuerySet[Camera]:
    return (Camera.objects if destination.all_cameras else destination.cameras).select_related("source").order_by("pk")


def present_state(
    destination: Destination, topics: Topics, cameras: Iterable[Camera], sending: Iterable[Delivery] = ()
) -> list[Message]:
    """Every camera's discovery, and then its sensors."""
    now = timezone.now()
    sent = destination.deliveries.filter(status=Delivery.Status.DELIVERED, attempted_at__gt=now - ON_FOR)
    alerts = (each for each in [*sent, *sending] if each.event == AlertEvent.FLAGGED and each.created_at > now - STALE)
    alerted = {each.payload["data"]["camera"]["id"] for each in alerts}
    configs, states = [], []
    for camera in cameras:
        source: Source | None = getattr(camera, "source", None)
        configs += _discovery(camera, topics)
        states.append(Message(topics.of(camera.pk, "incident"), "ON" if camera.pk in alerted else "OFF"))
        if source:
            is_silent = source.status == Source.Status.SILENT and (source.cause or not source.is_connecting)
            states.append(Message(topics.of(camera.pk, "silent"), "ON" if is_silent else "OFF"))
    return configs + states


def alert(delivery: Delivery, topics: Topics) -> list[Message]:
    """They go before the state, so that an automation which the sensor starts finds the picture and the words."""
    data, found = delivery.payload["data"], []
    if delivery.event == AlertEvent.FLAGGED:
        camera = data["camera"]["id"]
        details = {"summary": delivery.summary, "url": data["url"], **data.get("incident", {})}
        found.append(Message(topics.of(camera, "details"), json.dumps(details)))
        found.append(Message(topics.of(camera, "picture"), picture_of(delivery) or b""))
    event = json.dumps({"id": str(delivery.message_id), **delivery.payload})
    return [*found, Message(f"{topics.base}/events", event, retain=False)]


def withdrawal(cameras: Iterable[int], topics: Topics) -> list[Message]:
    return [
        Message(topic, "")
        for camera in cameras
        for topic in [
            *(topics.config(camera, each) for each in ENTITIES),
            *(topics.of(camera, each) for each in [*ENTITIES, "details"]),
        ]
    ]


def _discovery(camera: Camera, topics: Topics) -> list[Message]:
    device = {
        "identifiers": [f"{topics.node}_{camera.pk}"],
        "name": camera.name,
        "manufacturer": "Oddframe",
        "configuration_url": site_address() + reverse("camera", args=[camera.pk]),
    }

    def config(entity: str, name: str, **options: Any) -> Message:
        facts = {"name": name, "unique_id": f"{topics.node}_{camera.pk}_{entity}", "device": device, **options}
        return Message(topics.config(camera.pk, entity), json.dumps(facts))

    def sensor(entity: str, name: str, **options: Any) -> Message:
        return config(entity, name, state_topic=topics.of(camera.pk, entity), expire_after=EXPIRE_SECONDS, **options)

    return [
        sensor("incident", "Incident", device_class="safety", json_attributes_topic=topics.of(camera.pk, "details")),
        config("picture", "Last incident", image_topic=topics.of(camera.pk, "picture"), content_type="image/jpeg"),
        sensor("silent", "Silent", device_class="problem")
        if camera.has_source
        else Message(topics.config(camera.pk, "silent"), ""),
    ]
