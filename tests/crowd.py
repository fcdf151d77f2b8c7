"""Many uploads and sockets at once, one of which never reads. The test checks it, and benchmarks/crowd.py sizes it."""

import base64
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.kills import send_resumably


@contextmanager
def stalled_socket(site, clip):
    with socket.socket() as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        link.connect(("127.0.0.1", site.port))
        headers = {
            "Host": "localhost",
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode(),
            **site.admin.headers,
        }
        lines = [f"GET /ws/clips/{clip}/ HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        link.sendall("\r\n".join(lines).encode())
        assert link.recv(12) == b"HTTP/1.1 101"
        yield


def scores_heard(site, clip):
    """Listen until the clip is done."""
    scores = []
    address = f"ws://127.0.0.1:{site.port}/ws/clips/{clip}/"
    with connect(address, additional_headers=site.admin.headers, proxy=None, open_timeout=60) as link:
        while True:
            message = link.recv(timeout=180)
            news = json.loads(message) if isinstance(message, str) else {}
            if news.get("type") == "scores":
                assert news["first_frame"] == len(scores)
                scores += news["scores"]
            elif news.get("status") in ("done", "failed"):
                return scores


def crowd(site, camera, watched, files, sockets=50):
    """Send the files all at once, half of them resumably, while sockets follow the scoring of `watched`."""
    logged_before = len(site.log)
    first = site.upload(camera, watched)
    senders = [lambda path: site.upload(camera, path), lambda path: send_resumably(site, camera, path)]
    with stalled_socket(site, first), ThreadPoolExecutor(sockets + len(files)) as pool:
        listening = [pool.submit(scores_heard, site, first) for _ in range(sockets - 1)]
        uploads = [pool.submit(senders[number % 2], path) for number, path in enumerate(files)]
        clips = [upload.result() for upload in uploads]
        assert len(set(clips)) == len(files)
        assert site.finished_clip(first, timeout=300)["status"] == "done"
        expected = site.get(f"clips/{first}/scores/")["scores"]
        assert all(heard.result() == expected for heard in listening)
        for clip in clips:
            assert site.finished_clip(clip)["status"] == "done"
    log = site.log[logged_before:]
    assert "database is locked" not in log
    assert " ERROR " not in log, log
