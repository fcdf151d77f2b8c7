"""Live cameras for tests: MediaMTX on loopback, and senders that play clips to it in real time."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from urllib.parse import quote

import av

from tests.programs import program
from tests.servers import listens, running
from tests.stack import free_port, wait_until

CAMERA_PASSWORD = "s3cr3t@cam"
TICK = Fraction(1, 90_000)


class RtspServer:
    """Anybody may send to it, and reading takes the password."""

    def __init__(self, port, tls_port):
        self.port, self.tls_port = port, tls_port

    def url(self, path, password=CAMERA_PASSWORD, tls=False):
        scheme, port = ("rtsps", self.tls_port) if tls else ("rtsp", self.port)
        return f"{scheme}://viewer:{quote(password)}@127.0.0.1:{port}/{path}"

    def sender(self, path, *clips):
        return Sender(f"rtsp://127.0.0.1:{self.port}/{path}", clips)


@contextmanager
def mediamtx(folder, certificate=None):
    """With a `certificate`, which is the paths of it and its key, it serves RTSPS too."""
    server = RtspServer(free_port(), free_port())
    settings = {
        **dict.fromkeys(["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"], False),
        "logLevel": "warn",
        "rtspTransports": ["tcp"],
        "rtspAddress": f"127.0.0.1:{server.port}",
        "rtspsAddress": f"127.0.0.1:{server.tls_port}",
        "readTimeout": "300s",  # a sender that freezes stays connected
        "writeQueueSize": 8192,
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": CAMERA_PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    if certificate:
        settings |= {"rtspEncryption": "optional", "rtspServerCert": certificate[0], "rtspServerKey": certificate[1]}
    (folder / "mediamtx.yml").write_text(json.dumps(settings, default=str))
    with running([program("mediamtx"), "mediamtx.yml"], folder / "mediamtx.log"):
        wait_until(lambda: listens(server.port), what="MediaMTX")
        yield server


class Sender:
    """Plays its clips over and over, on a thread, while it is entered. Entering it again reconnects."""

    def __init__(self, url, clips):
        self.url, self.clips = url, list(clips)
        self.coming = []  # clips to play next, once each
        self.sent = []  # (clip, seconds into it, when) for each frame
        self.jump = 0.0  # seconds added to its timestamps
        self.speed = 1.0
        self.thawed = threading.Event()  # while this is clear, it sends nothing and stays connected
        self.thawed.set()

    def __enter__(self):
        self._stopping, before = threading.Event(), len(self.sent)
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()
        wait_until(lambda: len(self.sent) > before, what="the sender to connect", pause=0.01)
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def _send(self):
        options = {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(self.url, "w", "rtsp", container_options=options) as output:
            with av.open(str(self.clips[0])) as first:
                stream = output.add_stream_from_template(first.streams.video[0], opaque=True)
            output.start_encoding()
            clock, due = 1000.0, time.monotonic()
            while True:
                clip = self.coming.pop(0) if self.coming else self._next_in_turn()
                for order, (content, shown, is_keyframe, step) in enumerate(_frames_of(clip)):
                    due += step / self.speed
                    if self._stopping.wait(max(0, due - time.monotonic())):
                        return
                    clock += step
                    if self.thawed.is_set():
                        packet = av.Packet(content)
                        packet.stream, packet.time_base, packet.is_keyframe = stream, TICK, is_keyframe
                        # The muxer wants a dts that rises and is no later than the pts. Only the pts is sent.
                        stamp = clock + self.jump + shown - order * step
                        packet.pts, packet.dts = round(stamp / TICK), len(self.sent)
                        output.mux_one(packet)
                        self.sent.append((clip, shown, time.time()))

    def _next_in_turn(self):
        self.clips.append(self.clips.pop(0))
        return self.clips[-1]


def _frames_of(clip):
    """Each keyframe has its headers, as a camera's has, so that clips of different sizes can follow each other."""
    with av.open(str(clip)) as source:
        stream = source.streams.video[0]
        setup, codec = stream.codec_context.extradata, stream.codec_context.name
        packets = [packet for packet in source.demux(stream) if packet.size]
        contents = [bytes(packet) for packet in packets]
        if setup and setup[0] == 1:
            to_start_codes = av.BitStreamFilterContext(f"{codec}_mp4toannexb", stream)
            contents = [_with_lengths(bytes(to_start_codes.filter(av.Packet(each))[0])) for each in contents]
        step = float(1 / stream.guessed_rate)
        for content, packet in zip(contents, packets, strict=True):
            yield content, float((packet.pts - packets[0].pts) * stream.time_base), packet.is_keyframe, step


def _with_lengths(content):
    units = [unit.rstrip(b"\0") for unit in content.split(b"\0\0\1")[1:]]
    return b"".join(len(unit).to_bytes(4) + unit for unit in units)
