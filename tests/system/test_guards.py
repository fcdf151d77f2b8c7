"""The ASGI layer, over a real connection: request bodies, stored files, static files and sockets' origins."""

import re
import socket

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests import clips
from tests.ranges import assert_serves_ranges


def status_before_any_body(stack, path, length, token="none"):
    with socket.create_connection(("127.0.0.1", stack.port), timeout=30) as link:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}"
        link.sendall(f"{head}\r\n\r\n".encode())
        return int(link.recv(4096).split()[1])


def test_a_large_body_is_turned_away_unread(stack):
    assert status_before_any_body(stack, "/api/v1/clips/", 10**9) == 401
    assert status_before_any_body(stack, "/accounts/login/", 10**7) == 413
    assert status_before_any_body(stack, "/api/v1/clips/", 10**13, stack.admin.token) == 413


def test_a_body_of_unstated_length_is_cut_off(stack):
    answer = httpx.post(f"{stack.url}/api/v1/cameras/", content=(bytes(2**16) for _ in range(100)))
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, "too_large")


def test_a_stored_file_is_served_in_ranges_to_those_who_may_see_it(stack, tmp_path):
    path = clips.numbered(tmp_path / "gate.mp4")
    clip = stack.upload(stack.make_camera("Ranges"), path)
    assert_serves_ranges(stack.api, f"clips/{clip}/original/", path.read_bytes())
    assert httpx.get(f"{stack.url}/api/v1/clips/{clip}/original/").status_code == 401


def test_static_files_are_kept_by_browsers_and_reach_nothing_else(stack):
    style = re.search(r'href="(/static/\w+/)(css/\S+\.css)"', httpx.get(f"{stack.url}/accounts/login/").text)
    answer = httpx.get(stack.url + style[1] + style[2])
    assert answer.headers["content-type"].startswith("text/css")
    assert "immutable" in answer.headers["cache-control"]
    assert httpx.get(f"{stack.url}{style[1]}%2e%2e/manage.py").status_code == 404


def opens(stack, origin, headers):
    try:
        with connect(f"ws://127.0.0.1:{stack.port}/ws/events/", origin=origin, additional_headers=headers, proxy=None):
            return True
    except InvalidStatus:
        return False


@pytest.mark.parametrize("origin", [None, "null", "http://elsewhere.example", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_a_cookie_opens_a_socket_only_from_our_own_pages(stack, origin):
    cookie = {"Cookie": f"sessionid={stack.admin.cookies()['sessionid']}"}
    assert opens(stack, stack.url, cookie)
    assert not opens(stack, origin, cookie)


def test_a_token_needs_no_origin_but_excuses_no_wrong_one(stack):
    assert opens(stack, None, stack.admin.headers)
    assert not opens(stack, "http://elsewhere.example", stack.admin.headers)
