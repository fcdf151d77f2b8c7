"""Stand-ins on loopback for the servers that alerts are sent to."""

import email
import email.policy
import json
import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server(socketserver.ThreadingTCPServer):
    """`received` fills as messages come. Over HTTP it answers `status`, or by the path: /moved and /slow."""

    daemon_threads = True

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.address}"
        self.received = []
        self.status = 200
        self.released = threading.Event()


class Http(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.received.append(Received(self.path, dict(self.headers), body))
        with suppress(OSError):
            self.send_response(307 if self.path == "/moved" else self.server.status)
            self.send_header("Location", f"{self.server.url}/elsewhere")
            # Never silent for long and never done, which a timeout on each read would not catch.
            while self.path == "/slow" and not self.server.released.wait(0.05):
                self.send_header("X-Wait", "more")
                self.flush_headers()
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 test\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                lines = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(lines, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")


@contextmanager
def receiving(handler=Http):
    with Server(handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
