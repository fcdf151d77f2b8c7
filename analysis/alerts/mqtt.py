"""Alerts and each camera's state, sent to an MQTT broker. Like a webhook, each batch has a connection of its own."""

import logging
import re
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from urllib.parse import parse_qs

from django.db import connection
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from analysis.alerts import home_assistant, senders
from analysis.alerts.home_assistant import Message, Topics
from analysis.alerts.senders import Outcome
from analysis.models import Delivery, Destination
from analysis.queue import leases
from analysis.sources import addresses

logger = logging.getLogger(__name__)

BATCH = 1
REST = timedelta(0)
PORTS = {"mqtt": 1883, "mqtts": 8883}
TOPIC = re.compile(r"[\w-]+(/[\w-]+)*", re.ASCII)
BROKEN = Outcome(False, "The connection broke, or the answer was not MQTT. Is it mqtt:// or mqtts://?")

# What this process last tried to tell each destination, and when that is due again.
_told: dict[int, tuple[str, list[Message], float]] = {}


def service_of(url: str) -> str:
    topics_of(url)
    return addresses.parse(url, list(PORTS)).place


def topics_of(url: str) -> Topics:
    path, _, query = addresses.parse(url, list(PORTS)).tail.partition("?")
    options = parse_qs(query, keep_blank_values=True)
    topics = Topics(path.strip("/") or Topics.base, options.pop("discovery", [Topics.discovery])[0])
    if options or not (TOPIC.fullmatch(topics.base) and TOPIC.fullmatch(topics.discovery)):
        raise ValueError("After the port, only /TOPIC and ?discovery=PREFIX may follow, in letters, digits, - and _.")
    return topics


def is_same_place(one: str, other: str) -> bool:
    return (service_of(one), topics_of(one)) == (service_of(other), topics_of(other))


def send(destination: Destination, deliveries: Sequence[Delivery]) -> Outcome:
    topics, cameras = topics_of(destination.url), list(home_assistant.cameras_of(destination))
    present = [camera.pk for camera in cameras]
    # An alert that waited may be of a camera that is gone by now, whose picture must not stay on the broker.
    alerts = [message for delivery in deliveries for message in home_assistant.alert(delivery, topics)]
    named = {each.payload["data"]["camera"]["id"] for each in deliveries if "camera" in each.payload["data"]}
    state = home_assistant.present_state(destination, topics, cameras, deliveries)
    gone = home_assistant.withdrawal(sorted({*destination.announced, *named} - {*present}), topics)
    senders.free_connection()
    outcome = publish(destination.url, [*alerts, *state, *gone])
    _told[destination.pk] = destination.url, state, time.monotonic() + home_assistant.REFRESH_SECONDS
    if outcome.delivered and present != destination.announced:
        Destination.objects.filter(pk=destination.pk, url=destination.url).update(announced=present)
    return outcome


def keep_current() -> list[threading.Thread]:
    """Start telling each broker whose cameras have changed, or would soon expire, and return at once."""
    threads = []
    for each in leases.free(Destination.objects.filter(kind=Destination.Kind.MQTT, enabled=True)):
        url, state, due = _told.get(each.pk, ("", [], 0))
        now = home_assistant.present_state(each, topics_of(each.url), home_assistant.cameras_of(each))
        if (url, state) != (each.url, now) or time.monotonic() >= due:
            threads.append(threading.Thread(target=_refresh, args=[each.pk], daemon=True))
            threads[-1].start()
    return threads


def _refresh(pk: int) -> None:
    """Under the destination's lease, so that it cannot overtake an alert with an older state."""
    with closing(connection):
        if destination := leases.take(Destination.objects.all(), pk):
            with leases.keeping(destination):
                outcome = send(destination, [])
                leases.release(destination)
            if not outcome.delivered:
                logger.info("The MQTT broker of “%s” was not updated. %s", destination.name, outcome.text)


def withdraw(url: str, cameras: Sequence[int]) -> None:
    """One try, in the background, to take the cameras off a broker that is no destination any more."""
    messages = home_assistant.withdrawal(cameras, topics_of(url))
    threading.Thread(target=publish, args=[url, messages], daemon=True).start()


def publish(url: str, messages: Sequence[Message]) -> Outcome:
    """paho's own `publish.multiple` has no deadline."""
    address, deadline = addresses.parse(url, list(PORTS)), time.monotonic() + senders.TIMEOUT_SECONDS
    client, answers = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False), list[ReasonCode]()
    client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.append(answer)
    if address.user:
        client.username_pw_set(address.user, address.password or None)
    if address.scheme == "mqtts":
        client.tls_set_context(ssl.create_default_context())
    try:
        client.connect(address.host.strip("[]"), address.port or PORTS[address.scheme], senders.TIMEOUT_SECONDS)
    except (OSError, UnicodeError) as error:
        return Outcome(False, f"Could not connect: {getattr(error, 'strerror', None) or error}")
    sent = None
    try:
        while sent is None or not all(each.is_published() for each in sent):
            result = client.loop()
            if answers and answers[0].is_failure:
                return Outcome(False, f"The broker refused: {str(answers[0]).lower()}. Check the user and password.")
            if time.monotonic() > deadline:
                return senders.timed_out()
            if result != MQTTErrorCode.MQTT_ERR_SUCCESS:
                return BROKEN
            if answers and sent is None:
                sent = [client.publish(each.topic, each.payload, qos=1, retain=each.retain) for each in messages]
    except (OSError, RuntimeError):
        return BROKEN
    finally:
        client.disconnect()
    return Outcome(True, "The broker took it.")
