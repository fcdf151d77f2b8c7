"""Starting and stopping, as a user does it."""

import re
import shutil
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests import clips
from tests.stack import PASSWORD, ROOT, Site, Stack, free_port, is_running, wait_until


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its folder's name would suit neither a unix socket nor a URL."""
    data = tmp_path_factory.mktemp("up") / ("vidéos de l'entrée #1? 100% " + "x" * 100) / "data"
    with Stack(data, WORKERS="quick") as running:
        yield running


def refusal(site, *arguments):
    done = site.manage(*arguments, check=False)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def test_the_first_start_is_private(site):
    assert site.is_healthy()
    assert site.data.stat().st_mode & 0o077 == 0
    assert httpx.get(site.url).headers["location"].startswith("/accounts/login/")
    assert "URLconf" not in httpx.get(f"{site.url}/no-such-page").text
    assert httpx.get(f"{site.url}/healthz", headers={"Host": "rebound.example"}).status_code == 400
    listening = {link.laddr for child in site.children() for link in child.net_connections() if link.status == "LISTEN"}
    assert listening == {("127.0.0.1", site.port)}


def test_a_second_start_on_the_same_data_says_where_the_first_is(site):
    message = refusal(site, "up", "--port", free_port())
    assert "already running" in message
    assert site.url in message
    assert site.is_healthy()


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is already in use" in refusal(Site(tmp_path / "data"), "up", "--port", port)


def test_killing_the_supervisor_leaves_no_process_and_the_link_is_shown_again(site):
    children = site.children()
    assert len(children) == 4
    site.process.kill()
    site.process.wait()
    wait_until(lambda: not any(map(is_running, children)), timeout=10)
    assert site.start().password_link


def test_the_link_works_once_and_ctrl_c_stops_everything(site):
    with httpx.Client(follow_redirects=True) as browser:
        form = browser.get(site.password_link)
        fields = dict.fromkeys(re.findall(r'name="(new_password\d)"', form.text), PASSWORD)
        browser.post(form.url, data=fields, headers={"X-CSRFToken": browser.cookies["csrftoken"]})
        assert browser.get(f"{site.url}/api/v1/cameras/").is_success
    assert "new_password1" not in httpx.Client(follow_redirects=True).get(site.password_link).text

    children = site.children()
    site.process.send_signal(signal.SIGINT)
    assert site.process.wait(30) == 0
    assert not any(map(is_running, children))
    assert "Traceback" not in site.log
    assert site.start().password_link is None


def test_a_token_and_an_import_made_before_any_start_are_there_after_it(tmp_path):
    site = Stack(tmp_path / "data", WORKERS="media")
    token = site.manage("token", "admin").stdout.split()[-1]
    site.manage("import", clips.numbered(tmp_path / "gate.mp4"), "--camera", "Gate")
    with site, httpx.Client(base_url=site.url, headers={"Authorization": f"Bearer {token}"}) as client:
        wait_until(lambda: client.get("/api/v1/clips/").json()["results"][0]["playback"] == "ready")


def test_workers_start_for_work_and_rest_after_it(tmp_path):
    with Stack(tmp_path / "data", WORKERS="", WORKER_REST_SECONDS="1") as site:
        wait_until(lambda: all(queue["workers"] for queue in site.api.get("status/").json()["queues"]))
        assert site.children("worker") == site.children("quick")
        site.manage("import", clips.numbered(tmp_path / "gate.mp4", frames=5), "--camera", "Gate")
        wait_until(lambda: site.rows("SELECT id FROM analysis_clip WHERE status = 'done' AND playback = 'ready'"))
        wait_until(lambda: site.children("worker") == site.children("quick"))
        assert "stopped" not in site.log


def test_commands_on_files_need_no_site(tmp_path):
    site = Site(tmp_path / "data", DATABASE_URL="not an address", REDIS_URL="nor is this")
    assert '"frames": 30' in site.manage("inspect", clips.numbered(tmp_path / "gate.mp4")).stdout
    assert not site.data.exists()


def test_a_database_from_a_newer_version_is_refused(site, tmp_path):
    newer = Site(tmp_path / "data")
    newer.data.mkdir()
    site.shell(f"""
import sqlite3
from django.db import connection
connection.cursor().execute("VACUUM INTO '{newer.data}/oddframe.sqlite3'")
with sqlite3.connect('{newer.data}/oddframe.sqlite3') as copy:
    copy.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('analysis', '9999_later', '2099-01-01')")
""")
    assert "newer Oddframe" in refusal(newer, "token", "admin")


def test_two_first_runs_at_once_install_once(tmp_path):
    shutil.copy(ROOT / "run", tmp_path)
    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["pip"]\n')
    (tmp_path / "manage.py").write_text("import sys; print(sys.prefix, *sys.argv[1:])")
    command = [sys.executable, tmp_path / "run", "inspect", "a b"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    printed, said = zip(*(run.communicate() for run in runs), strict=True)
    assert set(printed) == {f"{tmp_path / '.venv'} inspect a b\n"}
    assert "".join(said).count("Installing") == 1
