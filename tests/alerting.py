"""Adding destinations and sending what is due, in process."""

import io
import logging
import threading

import pytest
from django.utils import timezone

from analysis.alerts import dispatcher, outbox
from analysis.models import Delivery, Destination
from tests.receivers import receiving


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with receiving() as server:
        yield server


@pytest.fixture
def server_log(caplog):
    """All that the site would print at its most talkative. `caplog` itself also hears loggers that it never prints."""
    caplog.set_level(logging.DEBUG)
    handler = logging.StreamHandler(io.StringIO())
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


def add(admin, url, **more):
    answer = admin.post("/api/v1/destinations/", {"name": "Desk", "url": url, **more})
    assert answer.status_code == 201, answer.content
    return answer.json()


def send_due():
    finish_sending()
    outbox.release_held()
    dispatcher.dispatch()
    finish_sending()


def finish_sending():
    """A live camera's alert starts a thread at once, which holds the destination's lease for a moment after it."""
    for thread in threading.enumerate():
        if thread.name == dispatcher.THREAD:
            thread.join()


def send_later():
    """As if every wait had passed."""
    Delivery.objects.filter(status="pending").update(next_attempt_at=timezone.now())
    Destination.objects.update(rests_until=timezone.now())
    send_due()


def log(admin, **filters):
    return admin.get("/api/v1/deliveries/", filters).json()["results"]
