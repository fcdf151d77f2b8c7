"""A real disk that fills up: a small tmpfs, in a mount namespace that only this test's processes see."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests import clips
from tests.stack import MANAGE, Stack
from tests.tus import begin


@pytest.fixture
def small_disk(tmp_path):
    """The mount point, the same disk as seen from here, and the start of a command that runs with it mounted."""
    point = tmp_path / "disk"
    point.mkdir()
    if not shutil.which("unshare"):
        pytest.skip("needs unshare")
    script = 'mount -t tmpfs -o size=100m tmpfs "$0" && echo mounted && read -r _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script, point], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield point, Path(f"/proc/{holder.pid}/root{point}"), enter


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**20))


def test_on_a_full_disk_the_server_says_so_and_starts_far_enough_to_delete_clips(small_disk, tmp_path):
    point, disk, enter = small_disk
    site = Stack(point / "data", command=[*enter, *MANAGE], WORKERS="quick")
    site.log_path = tmp_path / "log"
    token = subprocess.check_output([*site.command, "token", "admin"], env=site.env, text=True).split()[-1]
    api = httpx.Client(base_url=f"{site.url}/api/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def send(first):
        content = clips.numbered(tmp_path / "a.mp4", first=first).read_bytes()
        return api.post("clips/", data={"camera": camera}, files={"file": ("a.mp4", content)})

    with site, api:
        camera = api.post("cameras/", json={"name": "Gate"}).json()["id"]
        first, second = (send(number).json()["id"] for number in (0, 1))
        site.wait_until(lambda: (disk / "data/run/ballast").stat().st_size == 32 * 2**20)
        fill(disk)
        assert api.delete(f"clips/{first}/").status_code == 204
        site.stop()

        fill(disk)
        site.start()
        health = httpx.get(f"{site.url}/healthz")
        assert (health.status_code, health.json()) == (503, {"database": True, "broker": True, "disk": False})
        assert send(2).status_code == begin(api, camera, 10).status_code == 507
        assert api.delete(f"clips/{second}/").status_code == 204

        (disk / "filler").unlink()
        assert site.is_healthy()
        assert send(2).status_code == 201
