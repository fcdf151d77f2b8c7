"""Stand-ins on loopback for the servers that alerts are sent to."""

import email
import email.policy
import json
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    at: float = field(default_factory=time.time)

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
        self.delay = 0  # seconds before an HTTP answer
        self.refusals = {}  # a part of an SMTP command or of an HTTP body, and the answer to it
        self.tls = None  # a server context, for STARTTLS
        self.recipients = []  # one entry for each copy of a mail
        self.released = threading.Event()

    def answer_to(self, request, otherwise):
        return next((answer for part, answer in self.refusals.items() if part.encode() in request), otherwise)


class Http(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.received.append(Received(self.path, dict(self.headers), body))
        self.server.released.wait(self.server.delay)
        with suppress(OSError):
            self.send_response(307 if self.path == "/moved" else self.server.answer_to(body, self.server.status))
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
        recipients = []
        while command := self.rfile.readline():
            answer, verb = self.server.answer_to(command, "250 ok"), command[:4].upper()
            if verb == b"EHLO":
                answer = "250-test\r\n" + "250-STARTTLS\r\n" * bool(self.server.tls) + "250 AUTH PLAIN"
            elif verb == b"STAR":
                self.wfile.write(b"220 go on\r\n")
                self.secure()
                continue
            elif verb == b"MAIL":
                recipients = []
            elif verb == b"AUTH" and answer == "250 ok":
                answer = "235 ok"
            elif verb == b"RCPT" and answer == "250 ok":
                recipients.append(command.decode().partition("<")[2].partition(">")[0])
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                lines = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(lines, policy=email.policy.default))
                self.server.recipients += recipients
            self.wfile.write(f"{answer}\r\n".encode())

    def secure(self):
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()


class SmtpOverTls(Smtp):
    def handle(self):
        self.secure()
        super().handle()


@contextmanager
def receiving(handler=Http):
    with Server(handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
