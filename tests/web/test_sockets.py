"""What a socket answers to a ping, and says of scores that are lost."""

import json

from websockets.sync.client import connect

from analysis import storage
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
