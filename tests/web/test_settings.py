import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from environ import Env
from kombu import Connection

from analysis import local_zone
from webapp.celery import broker_url
from webapp.settings import environment


def test_everyone_who_starts_at_once_gets_the_same_private_key(tmp_path):
    path = tmp_path / "data" / "secret-key"
    with ThreadPoolExecutor(8) as pool:
        (key,) = set(pool.map(environment.stored_secret_key, [path] * 8))
    assert len(key) >= 50
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert environment.stored_secret_key(tmp_path / "other" / "secret-key") != key


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("", "http://127.0.0.1:8123"),
        (" https://Video.Example.org/ ", "https://video.example.org"),
        ("https://video.example.org:443", "https://video.example.org"),
        ("http://[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_the_public_address_is_written_as_a_browser_writes_it(monkeypatch, typed, origin):
    monkeypatch.setenv("ODDFRAME_PUBLIC_URL", typed)
    assert environment.public_url(8123) == origin


@pytest.mark.parametrize("typed", ["video.example.org", "https://example.org/video", "https://"])
def test_a_public_address_that_cannot_work_is_refused(monkeypatch, typed):
    monkeypatch.setenv("ODDFRAME_PUBLIC_URL", typed)
    with pytest.raises(ImproperlyConfigured, match="ODDFRAME_PUBLIC_URL must"):
        environment.public_url(8000)


@pytest.mark.parametrize("password", ["plain", "p@ss/w:rd#?", "100%25 süre+"])
def test_any_password_reaches_its_server_unchanged(monkeypatch, password):
    for name, url in {"DATABASE": "postgresql://oddframe@db:5432/site", "REDIS": "redis://broker:6379/2"}.items():
        monkeypatch.setenv(f"ODDFRAME_{name}_URL", url)
        monkeypatch.setenv(f"ODDFRAME_{name}_PASSWORD", password)
    database = Env.db_url_config(environment.server("DATABASE", ("postgresql",)))
    assert (database["USER"], database["PASSWORD"], database["HOST"]) == ("oddframe", password, "db")
    broker = Connection(broker_url(environment.server("REDIS", ("redis",))))
    assert (broker.password, broker.hostname, broker.virtual_host) == (password, "broker", "2")


def test_a_number_that_is_none_is_named(monkeypatch):
    monkeypatch.setenv("ODDFRAME_PORT", "80a")
    with pytest.raises(ImproperlyConfigured, match=r"ODDFRAME_PORT .* “80a”"):
        environment.number("PORT", 8000)


@pytest.mark.parametrize("name", ["Europe/Lisbon", "America/New_York", "Australia/Lord_Howe", "UTC"])
def test_a_container_takes_the_zone_of_its_host_unless_one_is_named(monkeypatch, name):
    monkeypatch.setattr(local_zone, "HOST_ZONE_FILE", Path("/usr/share/zoneinfo", name))
    monkeypatch.setenv("ODDFRAME_TIME_ZONE", "")
    assert local_zone.time_zone() in (name, name.replace("Lord_Howe", "LHI"))  # two names of one zone
    monkeypatch.setenv("ODDFRAME_TIME_ZONE", "Asia/Tokyo")
    assert local_zone.time_zone() == "Asia/Tokyo"
