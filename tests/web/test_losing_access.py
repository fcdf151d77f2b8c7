"""However access ends, the sockets that it opened close."""

from contextlib import ExitStack

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from analysis.consumers.base import ACCESS_LOST
from tests.results import scored_clip
from tests.serving import bearer, browser_of, serving
from tests.web.conftest import client_of

BROWSER_WAYS = ("signed out", "session expired", "password changed")
WAYS = (*BROWSER_WAYS, "role removed", "token revoked", "deactivated", "no longer administrator")


def test_losing_access_closes_open_sockets_and_no_others(admin, camera, viewer):
    clip = scored_clip(camera)
    members = {way: client_of(way, None if "administrator" in way else camera, "viewer") for way in WAYS}
    browsers = {way: browser_of(members[way]) for way in BROWSER_WAYS}
    headers = {way: bearer(member) for way, member in members.items()}
    headers |= {way: {"Cookie": f"sessionid={each.cookies['sessionid'].value}"} for way, each in browsers.items()}
    users = {way: member.user for way, member in members.items()}

    with serving() as site, ExitStack() as open_sockets:

        def listen(path, headers):
            address = str(site.base_url.copy_with(scheme="ws", path=path))
            socket = connect(address, origin=str(site.base_url), additional_headers=headers, proxy=None)
            return open_sockets.enter_context(socket)

        sockets = [
            (way, listen(path, headers[way])) for way in WAYS for path in (f"/ws/clips/{clip.pk}/", "/ws/events/")
        ]
        bystander = listen("/ws/events/", bearer(viewer))

        admin.delete(f"/api/v1/grants/{users['role removed'].grants.get().pk}/")
        admin.delete(f"/api/v1/tokens/{users['token revoked'].api_tokens.get().pk}/")
        browsers["signed out"].post("/accounts/logout/")
        Session.objects.filter(pk=browsers["session expired"].session.session_key).update(expire_date=timezone.now())
        User.objects.filter(username="password changed").update(password="another")
        admin.patch(f"/api/v1/users/{users['deactivated'].pk}/", {"active": False})
        User.objects.filter(pk=admin.user.pk).update(password="any")
        admin.patch(f"/api/v1/users/{users['no longer administrator'].pk}/", {"admin": False})

        for way, socket in sockets:
            with pytest.raises(ConnectionClosed) as closed:
                while True:
                    socket.recv(timeout=20)
            assert closed.value.rcvd.code == ACCESS_LOST, way

        scored_clip(camera, (10, 40), name="late.mp4")
        while "notice" not in (message := bystander.recv(timeout=20)):
            pass
        assert "Gate: Unusual speed in late.mp4" in message
