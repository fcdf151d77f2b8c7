import shutil
import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from analysis.storage import room
from tests.serving import bearer, serving
from webapp import health


@pytest.fixture(autouse=True)
def fresh_connection(transactional_db):
    yield
    connection.close()


def test_a_database_that_only_reads_is_unhealthy(client):
    assert client.get("/healthz").json() == {"database": True, "broker": True}
    connection.cursor().execute("PRAGMA query_only = 1")
    answer = client.get("/healthz")
    assert (answer.status_code, answer.json()["database"]) == (503, False)


def test_a_database_that_stays_locked_is_unhealthy(client, monkeypatch):
    monkeypatch.setattr(health, "LOCK_WAIT_MS", 10)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        assert client.get("/healthz").status_code == 503
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize("declares_length", [True, False])
def test_a_form_upload_keeps_the_reserve(camera, admin, monkeypatch, declares_length):
    usage = shutil.disk_usage(".")._replace(free=room.RESERVE_BYTES + 3_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with serving() as site:
        form = {"data": {"camera": camera.pk}, "files": {"file": bytes(4_000_000)}}
        request = site.build_request("POST", "/api/v1/clips/", headers=bearer(admin), **form)
        if not declares_length:
            del request.headers["Content-Length"]
            request.headers["Transfer-Encoding"] = "chunked"
        answer = site.send(request)
    assert (answer.status_code, answer.json()["error"]["code"]) == (507, "disk_full")
    assert not camera.clips.exists()
