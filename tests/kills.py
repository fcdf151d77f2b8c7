"""Kills parts of a running site in the middle of its work, and checks that nothing is lost or done twice.

The recovery tests run a few rounds, and benchmarks/kills.py runs many.
"""

import base64
import os
import struct
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx
import psutil

from tests import clips
from tests.clips import looped
from tests.stack import wait_until

VICTIMS = {"worker": "worker --queue", "broker": "valkey", "web": "serve --fd", "all": ""}
PHASES = ("upload", "training", "scoring")
TUS = {"Tus-Resumable": "1.0.0"}


def twin(source, path, padding=16):
    """The same video in a file that differs, by an MP4 box that players skip."""
    path.write_bytes(source.read_bytes() + struct.pack(">I4s", 8 + padding, b"free") + os.urandom(padding))
    return path


def send_resumably(site, camera, path, midway=lambda share: None):
    """Upload as the dashboard does, carrying on from wherever the server says it got to. Returns the clip's id."""
    content, step = path.read_bytes(), 64 * 1024
    facts = {"filename": path.name, "camera": str(camera)}
    metadata = ",".join(f"{name} {base64.b64encode(value.encode()).decode()}" for name, value in facts.items())
    start = {**TUS, "Upload-Length": str(len(content)), "Upload-Metadata": metadata}
    address = httpx.URL(site.url).join(site.api.post("uploads/", headers=start).raise_for_status().headers["location"])

    def rest(offset):
        for place in range(offset, len(content), step):
            yield content[place : place + step]
            midway(min((place + step) / len(content), 1))

    def attempt():
        with suppress(httpx.TransportError):
            answer = site.api.head(address, headers=TUS).raise_for_status()
            if "oddframe-clip" not in answer.headers:
                offset = answer.headers["upload-offset"]
                headers = {**TUS, "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream"}
                answer = site.api.patch(address, headers=headers, content=rest(int(offset))).raise_for_status()
            return int(answer.headers["oddframe-clip"])
        return None

    return wait_until(attempt, what="the upload to finish")


@dataclass(frozen=True)
class Round:
    landed: bool  # False if the job had ended just before the kill.
    resumed_after: float  # Seconds from the kill until the work had started again, or had ended.
    finished_after: float


class Drill:
    """A trained camera, and what an undisturbed site makes of one clip."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.camera = stack.make_camera("Drill")
        stack.upload(self.camera, clips.walkway(folder / "normal.mp4", seconds=16), "normal")
        self.short = clips.fast_mover(folder / "short.mp4")
        self.footage = looped([self.short], 40, folder / "review.mp4")
        self.wait_until_idle()
        clip = stack.upload(self.camera, self.footage)
        self.wait_until_idle()
        self.expected = scores_of(stack, clip)
        assert self.expected["segments"], "the drill's clip must raise alarms, or none could be doubled"

    def jobs(self, where):
        return self.stack.rows(f"SELECT * FROM analysis_job WHERE {where} ORDER BY id")

    def running(self, kind, clip=None, attempt=1):
        where = f"status = 'running' AND kind = '{kind}' AND clip_id IS {clip or 'NULL'} AND attempts = {attempt}"
        return wait_until(lambda: self.jobs(where), what=f"attempt {attempt} at a {kind} job", pause=0.03)[0]

    def wait_until_idle(self):
        unfinished = "status IN ('queued', 'running')"
        try:
            wait_until(lambda: not self.jobs(unfinished), 180, "every job to end")
        except TimeoutError as error:
            error.add_note(f"{[dict(job) for job in self.jobs(unfinished)]}\n{self.stack.log[-4000:]}")
            raise

    def kill(self, victim):
        doomed = self.stack.children(VICTIMS[victim])
        assert doomed
        for process in [self.stack.process, *doomed] if victim == "all" else doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.killed_at = time.monotonic()
        if victim == "all":
            self.stack.process.wait()
            self.stack.start()

    def play(self, victim, phase, share):
        """One kill, once `share` (0 to 1) of the phase is done."""
        stack, self.killed_at = self.stack, None
        models = len(stack.get("models/", camera=self.camera)["results"])
        path = twin(self.footage, self.folder / "twin.mp4", padding=2**20)

        def kill_once(sent):
            if sent >= share and self.killed_at is None:
                self.kill(victim)

        clip = send_resumably(stack, self.camera, path, kill_once if phase == "upload" else lambda sent: None)
        if phase == "upload":
            landed, resumed = True, f"kind = 'process' AND clip_id = {clip} AND attempts > 0"
        else:
            if phase == "training":
                stack.api.post(f"cameras/{self.camera}/train/").raise_for_status()
                models += 1
            job = (self.running("train") if phase == "training" else self.running("process", clip))["id"]
            wait_until(lambda: self.jobs(f"id = {job} AND progress >= {share}"), pause=0.03)
            landed = bool(self.jobs(f"id = {job} AND status = 'running'"))
            self.kill(victim)
            resumed = f"id = {job} AND (attempts > 1 OR status = 'done')"

        wait_until(lambda: self.jobs(resumed) and stack.is_healthy(), 180, "the work to start again")
        resumed_after = time.monotonic() - self.killed_at
        self.wait_until_idle()
        finished_after = time.monotonic() - self.killed_at

        self.assert_whole(clip, path)
        assert len(stack.get("models/", camera=self.camera)["results"]) == models
        assert len(stack.get("clips/", camera=self.camera)["results"]) == 3
        stack.api.delete(f"clips/{clip}/").raise_for_status()
        return Round(landed, resumed_after, finished_after)

    def assert_whole(self, clip, path):
        stack = self.stack
        facts = stack.get(f"clips/{clip}/")
        assert (facts["status"], facts["playback"]) == ("done", "ready"), facts
        assert stack.api.get(f"clips/{clip}/original/").content == path.read_bytes()
        assert scores_of(stack, clip) == self.expected
        rows = stack.get("segments/", clip=clip, ordering="start")["results"]
        assert spans(rows) == spans(self.expected["segments"])


def scores_of(stack, clip):
    """Without the ids of its incidents, which differ from clip to clip."""
    result = stack.get(f"clips/{clip}/scores/")
    return result | {"segments": [segment | {"incident": None} for segment in result["segments"]]}


def spans(segments):
    return [(segment["first_frame"], segment["last_frame"]) for segment in segments]
