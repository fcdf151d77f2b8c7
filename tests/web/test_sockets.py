"""What a socket answers to a ping, and says of scores and news that are lost."""

import json

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from analysis import events, storage
from analysis.consumers.base import TRY_AGAIN
from analysis.models import Job
from tests.results import scored_clip
from tests.serving import bearer, serving


def test_a_socket_names_lost_scores_has_them_remade_and_answers_pings(viewer, camera):
    clip = scored_clip(camera, (10, 40))
    storage.remove(clip.result_key)
    with serving() as site:
        address = str(site.base_url.copy_with(scheme="ws", path=f"/ws/clips/{clip.pk}/"))
        with connect(address, additional_headers=bearer(viewer), proxy=None) as socket:
            assert "being made again" in json.loads(socket.recv(timeout=20))["error"]
            assert Job.objects.filter(kind=Job.Kind.MEND).update(status=Job.Status.FAILED) == 1
            socket.send("anything else")
            socket.send("ping")
            assert json.loads(socket.recv(timeout=20)) == {"type": "pong"}
    assert Job.objects.filter(kind=Job.Kind.MEND).count() == 1

    assert viewer.get(f"/api/v1/clips/{clip.pk}/scores/").status_code == 409
    assert Job.objects.filter(kind=Job.Kind.MEND, status=Job.Status.QUEUED).count() == 1


def test_a_broker_that_restarts_between_two_pings_sends_clients_to_look_again(viewer, camera, restart_broker):
    with serving() as site:
        address = str(site.base_url.copy_with(scheme="ws", path="/ws/events/"))

        def listen():
            return connect(address, additional_headers=bearer(viewer), proxy=None)

        with listen() as socket:
            socket.send("ping")
            assert json.loads(socket.recv(timeout=20)) == {"type": "pong"}
            restart_broker()
            with pytest.raises(ConnectionClosed) as closed:
                socket.recv(timeout=20)
            assert closed.value.rcvd.code == TRY_AGAIN
        with listen() as socket:
            events.notice(camera.pk, "Heard", "/")
            assert json.loads(socket.recv(timeout=20))["text"] == "Heard"
