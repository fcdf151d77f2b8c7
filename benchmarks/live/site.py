"""A real site with a camera server and a webhook's receiver, and the footage that its cameras send."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import cv2
import numpy as np
import psutil

from ml import demo
from tests.cameras import RtspServer, Sender, mediamtx
from tests.receivers import receiving
from tests.stack import Stack, wait_until

RATE = 15
LOOP_SECONDS = 8  # of the clip with one cyclist
ALERT, EVERY_ALERT = "segment.flagged", {"alert_budget": 1000}
VICTIMS = {
    "scoring workers": "worker --queue scoring",
    "other workers": "worker --queue media",
    "broker": "valkey",
    "web server": "serve --fd",
    "everything": "",
}


def as_a_camera_sends(path: Path, pictures: Any, size: tuple[int, int]) -> Path:
    """With sensor noise, no B-frames, a keyframe every 2 s, and 2 Mbit/s at 720p."""
    noise = np.random.default_rng(0).integers(0, 7, (size[1] + 64, size[0], 3), np.uint8)
    chance, bits = random.Random(0), str(round(2e6 * size[0] * size[1] / (1280 * 720)))
    with av.open(str(path), "w") as output:
        options = {"preset": "veryfast", "bf": "0", "g": "30", "b": bits, "maxrate": bits, "bufsize": bits}
        stream = output.add_stream("libx264", rate=RATE, options=options | {"sc_threshold": "0"})
        stream.width, stream.height, stream.thread_count = *size, 1
        for picture in pictures:
            noisy = cv2.add(cv2.resize(picture, size), noise[(top := chance.randrange(64)) : top + size[1]])
            output.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "bgr24")))
        output.mux(stream.encode(None))
    return path


class Site:
    """A site, a camera server and a webhook's receiver."""

    def __init__(self, stack: Stack, server: RtspServer, receiver: Any, folder: Path) -> None:
        self.stack, self.server, self.receiver, self.folder = stack, server, receiver, folder
        stack.api.post("destinations/", json={"name": "Desk", "url": receiver.url}).raise_for_status()

    def camera(self, name: str, normal: Path) -> int:
        camera = self.stack.make_camera(name)
        self.stack.api.patch(f"cameras/{camera}/", json=EVERY_ALERT).raise_for_status()
        self.stack.upload(camera, normal, "normal")
        return camera

    def point(self, cameras: list[int], path: str) -> None:
        for camera in cameras:
            url = path and self.server.url(path)
            self.stack.api.patch(f"cameras/{camera}/", json={"stream_url": url}).raise_for_status()
        for camera in cameras:
            self.stack.wait_for(f"cameras/{camera}/", source_status="live" if path else "none")

    def settle(self) -> None:
        def is_idle() -> bool:
            spools = list(self.stack.data.glob("live/*/*.spool"))
            return not (spools or self.stack.rows("SELECT 1 FROM analysis_job WHERE status IN ('queued', 'running')"))

        wait_until(is_idle, 280, "every job to end", pause=0.5)

    def walkway(self, size: tuple[int, int]) -> tuple[Path, Path]:
        """Normal footage, and a clip with one cyclist that can be played over and over."""
        normal = as_a_camera_sends(self.folder / "normal.mp4", demo.walkway(24, seed=1, size=size), size)
        passing = demo.walkway(LOOP_SECONDS, seed=100, incidents=[("cyclist", LOOP_SECONDS / 2)], size=size)
        return normal, as_a_camera_sends(self.folder / "cyclist.mp4", passing, size)

    def incidents(self, camera: int) -> list[dict[str, Any]]:
        found, address = [], f"incidents/?camera={camera}"
        while address:
            page = self.stack.get(address)
            found, address = found + page["results"], page["next"]
        for each in found:
            each["start"], each["end"] = (seconds(each[name]) for name in ("started_at", "ended_at"))
        return sorted(found, key=lambda each: each["start"])

    def alerts(self, camera: int) -> list[Any]:
        """A message that is sent again after a kill keeps its id, by which receivers drop it."""
        first = {each.headers["webhook-id"]: each for each in reversed(self.receiver.received)}
        wanted = [each for each in first.values() if each.json["type"] == ALERT]
        return sorted(
            (each for each in wanted if each.json["data"]["camera"]["id"] == camera), key=lambda each: each.at
        )

    def footage(self, camera: int) -> list[tuple[float, float]]:
        """From when to when each clip runs."""
        rows = self.stack.rows(f"SELECT * FROM analysis_clip WHERE camera_id = {camera} AND origin = 'stream'")
        assert all(row["status"] == "done" for row in rows), [row["error"] for row in rows]
        assert all(abs(row["frames"] / RATE - row["duration"]) < 0.2 for row in rows), "a clip lacks frames"
        starts = [seconds(f"{row['recorded_at']}Z") for row in rows]
        return sorted((start, start + row["duration"]) for start, row in zip(starts, rows, strict=True))

    def processes(self) -> list[psutil.Process]:
        return [psutil.Process(self.stack.process.pid), *self.stack.children()]

    def memory(self) -> Counter[str]:
        """Megabytes of PSS, by the end of each process's command."""
        found: Counter[str] = Counter()
        for process in self.processes():
            with suppress(psutil.Error):
                found[f"{process.pid} {' '.join(process.cmdline())[-30:]}"] = process.memory_full_info().pss / 1e6
        return found


def seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def passes(sender: Sender, into_clip: float) -> list[float]:
    """When the frame this far into the clip was sent, each time."""
    return [when for _, shown, when in sender.sent if abs(shown - into_clip) < 0.5 / RATE]


@contextmanager
def site(**settings: Any) -> Iterator[Site]:
    with (
        TemporaryDirectory() as name,
        mediamtx(folder := Path(name)) as server,
        receiving() as receiver,
        Stack(folder / "data", **settings) as stack,
    ):
        yield Site(stack, server, receiver, folder)
        assert "Traceback" not in stack.log, stack.log
