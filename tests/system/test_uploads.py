"""The tus server, over real connections."""

import hashlib
import signal
import socket

import httpx
import pytest

from tests import clips
from tests.stack import Stack
from tests.tus import BYTES, TUS, address_of, begin, offset_of, patch


@pytest.fixture
def camera(stack, request):
    return stack.make_camera(request.node.name[:100])


def part_of(site, address):
    return site.data / address.rstrip("/")


def half_sent(site, address, content):
    """A connection that has promised all of `content`, and gone silent after half."""
    headers = site.admin.headers | BYTES | {"Host": "127.0.0.1", "Upload-Offset": 0, "Content-Length": len(content)}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection = socket.create_connection(("127.0.0.1", site.port))
    connection.sendall(f"PATCH /api/v1/{address} HTTP/1.1\r\n{head}\r\n".encode() + content[: len(content) // 2])
    site.wait_until(lambda: part_of(site, address).stat().st_size == len(content) // 2)
    return connection


def test_pieces_become_a_clip_and_the_same_file_is_recognised(stack, camera, tmp_path):
    content = clips.numbered(tmp_path / "a.mp4").read_bytes()
    address = address_of(begin(stack.api, camera, len(content), name="Ворота 門.MP4"))
    first = patch(stack.api, address, 0, content[:1000])
    assert (first.status_code, first.headers["Upload-Offset"]) == (204, "1000") and "Upload-Expires" in first.headers
    assert patch(stack.api, address, 0, content).status_code == 409
    assert patch(stack.api, address, 1000, content).status_code == 413
    assert patch(stack.api, address, 1000, iter([content])).status_code == 413  # with no length declared
    last = patch(stack.api, address, 1000, content[1000:])
    clip = last.headers["Oddframe-Clip"]
    assert last.headers["Oddframe-Duplicate"] == "false"
    assert stack.api.head(address, headers=TUS).headers["Oddframe-Clip"] == clip
    assert stack.get(f"clips/{clip}/")["name"] == "Ворота 門.MP4"
    assert stack.api.get(f"clips/{clip}/original/").content == content
    assert not part_of(stack, address).exists()

    again = patch(stack.api, address_of(begin(stack.api, camera, len(content))), 0, content)
    assert (again.headers["Oddframe-Clip"], again.headers["Oddframe-Duplicate"]) == (clip, "true")


@pytest.mark.parametrize("server_hears_of_it", [True, False])
def test_a_dropped_connection_is_resumed(stack, camera, server_hears_of_it):
    content = hashlib.shake_128().digest(3_000_000)
    address = address_of(begin(stack.api, camera, len(content)))
    with half_sent(stack, address, content) as connection:
        if server_hears_of_it:
            connection.close()
        assert offset_of(stack.api, address) == 1_500_000
        clip = patch(stack.api, address, 1_500_000, content[1_500_000:]).headers["Oddframe-Clip"]
    assert stack.api.get(f"clips/{clip}/original/").content == content


def test_an_upload_outlives_a_killed_server(tmp_path):
    content = hashlib.shake_128().digest(3_000_000)
    with Stack(tmp_path / "data", WORKERS="quick") as site:
        address = address_of(begin(site.api, site.make_camera("Gate"), len(content)))
        with half_sent(site, address, content):
            [server] = site.children("serve ")
            server.kill()
        site.wait_until(site.is_healthy)
        assert offset_of(site.api, address) == 1_500_000
        patch(site.api, address, 1_500_000, content[1_500_000:]).raise_for_status()
        assert site.query("Clip.objects.get().sha256") == hashlib.sha256(content).hexdigest()


def test_ctrl_c_tells_an_upload_to_try_again_and_it_carries_on(tmp_path):
    content = hashlib.shake_128().digest(3_000_000)
    with Stack(tmp_path / "data", WORKERS="quick") as site:
        address = address_of(begin(site.api, site.make_camera("Gate"), len(content)))
        with half_sent(site, address, content) as connection:
            site.process.send_signal(signal.SIGINT)
            assert connection.recv(4096).startswith(b"HTTP/1.1 503")
        assert site.process.wait(30) == 0
        assert "Traceback" not in site.log
        site.start()
        assert offset_of(site.api, address) == 1_500_000
        assert patch(site.api, address, 1_500_000, content[1_500_000:]).headers["Oddframe-Duplicate"] == "false"


def test_a_browser_needs_its_csrf_token(stack, camera):
    cookies = stack.admin.cookies()
    token = {"X-CSRFToken": cookies["csrftoken"]}
    with httpx.Client(base_url=stack.api.base_url, cookies=cookies, trust_env=False) as browser:
        assert begin(browser, camera, 10).status_code == 403
        assert begin(browser, camera, 10, Origin="https://elsewhere.example", **token).status_code == 403
        address = address_of(begin(browser, camera, 10, Origin=stack.url, **token))
        assert patch(browser, address, 0, b"12345").status_code == 403
        assert browser.delete(address, headers=TUS).status_code == 403
        assert browser.delete(address, headers=TUS | token).status_code == 204
        assert browser.head(address, headers=TUS).status_code == 404
    assert not part_of(stack, address).exists()
