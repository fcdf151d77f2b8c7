"""The tus server's refusals and recoveries. tests/system has it over real connections."""

import asyncio
import errno
import os
import shutil
from datetime import timedelta

import httpx
import pytest
from django.utils import timezone

from analysis import storage
from analysis.models import Clip, Grant, Upload
from analysis.storage import room
from analysis.uploads import parts, records
from analysis.uploads.app import application
from analysis.uploads.cleanup import clear_abandoned
from ml.video.limits import MAX_BYTES
from tests.tus import TUS, address_of, begin, offset_of, patch


async def answer_to(request):
    response = await httpx.ASGITransport(application).handle_async_request(request)
    return httpx.Response(response.status_code, headers=response.headers, content=await response.aread())


def tus(person=None):
    transport = httpx.MockTransport(lambda request: asyncio.run(answer_to(request)))
    headers = {"Authorization": f"Bearer {person.token}"} if person else {}
    return httpx.Client(transport=transport, base_url="http://testserver/api/v1/", headers=headers)


def stored_bytes():
    return storage.fetch(Clip.objects.get().original_key).read_bytes()


def test_who_may_begin(camera, camera_admin, reviewer, viewer, outsider):
    def answers(purpose):
        cast = (None, outsider, viewer, reviewer, camera_admin)
        return [begin(tus(person), camera.pk, 10, purpose=purpose).status_code for person in cast]

    assert answers("review") == [401, 404, 403, 201, 201]
    assert answers("normal") == [401, 404, 403, 403, 201]
    assert len(list(parts.folder().iterdir())) == Upload.objects.count() == 3


def test_only_its_sender_may_go_on_and_only_with_the_role(camera, reviewer, admin):
    address = address_of(begin(tus(reviewer), camera.pk, 10))
    for person, status in (None, 401), (admin, 404):
        assert patch(tus(person), address, 0, b"12345").status_code == status
        assert tus(person).head(address, headers=TUS).status_code == status
        assert tus(person).delete(address, headers=TUS).status_code == status
    assert offset_of(tus(reviewer), address) == 0
    Grant.objects.update(role="viewer")
    assert patch(tus(reviewer), address, 0, b"12345").status_code == 403


@pytest.mark.parametrize(
    ("headers", "status", "words"),
    [
        ({"Upload-Length": "0"}, 400, "empty"),
        ({"Upload-Length": "-1"}, 400, "whole number"),
        ({"Upload-Length": str(MAX_BYTES + 1)}, 413, "limit of 100 GB"),
        ({"Upload-Metadata": "camera !"}, 400, "Base64"),
        ({"Upload-Metadata": "filename YQ=="}, 400, "camera"),
        ({"Tus-Resumable": "0.2.2"}, 412, "1.0.0"),
    ],
)
def test_a_bad_beginning_is_refused_with_the_cause(camera, admin, headers, status, words):
    answer = begin(tus(admin), camera.pk, 10, **headers)
    assert answer.status_code == status and words in answer.json()["error"]["message"]
    assert not Upload.objects.exists()


def test_what_the_protocol_asks(camera, admin):
    client = tus(admin)
    assert tus().options("uploads/").headers["Tus-Extension"] == "creation,termination,expiration"
    address = address_of(begin(client, camera.pk, 10))
    assert client.patch(address, headers=TUS | {"Upload-Offset": "0"}, content=b"1").status_code == 415
    assert client.get(address, headers=TUS).status_code == 405
    assert client.head("uploads/nonsense/", headers=TUS).status_code == 404
    assert client.post(address, headers=TUS | {"X-HTTP-Method-Override": "DELETE"}).status_code == 204


def test_a_full_disk_says_so_and_loses_nothing(camera, admin, monkeypatch):
    client, write = tus(admin), os.write
    address = address_of(begin(client, camera.pk, 10))

    def write_until_full(descriptor, content):
        if bytes(content) == b"56789":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, content[:5] if bytes(content) == b"0123456789" else content)

    with monkeypatch.context() as full:
        full.setattr(os, "write", write_until_full)
        answer = patch(client, address, 0, b"0123456789")
        assert answer.status_code == 507 and "disk is full" in answer.json()["error"]["message"]
        usage = shutil.disk_usage(".")._replace(free=room.RESERVE_BYTES)
        full.setattr(shutil, "disk_usage", lambda _: usage)
        assert begin(client, camera.pk, 10).status_code == 507
    assert offset_of(client, address) == 5
    patch(client, address, 5, b"56789").raise_for_status()
    assert stored_bytes() == b"0123456789"


@pytest.mark.parametrize("recovery", ["client returns", "sweep"])
@pytest.mark.parametrize("after_adding", [False, True])
def test_a_crash_after_the_last_byte_still_ends_in_one_clip(camera, admin, monkeypatch, after_adding, recovery):
    client, add_clip = tus(admin), records.add_clip
    address = address_of(begin(client, camera.pk, 10))

    def crash(**arguments):
        if after_adding:
            add_clip(**arguments)
        raise RuntimeError

    with monkeypatch.context() as crashing, pytest.raises(RuntimeError):
        crashing.setattr(records, "add_clip", crash)
        patch(client, address, 0, b"0123456789")
    if recovery == "sweep":
        clear_abandoned()
        assert Clip.objects.count() == 1
    headers = client.head(address, headers=TUS).headers
    assert (headers["Oddframe-Clip"], headers["Oddframe-Duplicate"]) == (str(Clip.objects.get().pk), "false")
    assert stored_bytes() == b"0123456789"


def test_abandoned_uploads_are_cleared_away(camera, other_camera, admin):
    client = tus(admin)
    for name, target in ("old", camera), ("fresh", camera), ("of a deleted camera", other_camera):
        patch(client, address_of(begin(client, target.pk, 10, name=name)), 0, b"12345")
    Upload.objects.filter(name="old").update(touched_at=timezone.now() - timedelta(hours=25))
    other_camera.delete()
    for file in parts.folder().iterdir():
        os.utime(file, (0, 0))
    clear_abandoned()
    assert [file.name for file in parts.folder().iterdir()] == [str(Upload.objects.get(name="fresh").pk)]
    assert Upload.objects.count() == 1
