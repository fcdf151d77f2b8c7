"""The CPU time and memory of many cameras at 720p."""

import argparse
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import psutil

from benchmarks.live.site import RATE, Site, as_a_camera_sends, site
from ml.video import rtsp
from ml.video.reader import open_video
from tests import clips

COPY_MODEL = """
from analysis import storage
from analysis.models import Camera, ModelVersion
version = ModelVersion.objects.get()
for camera in Camera.objects.filter(model=None):
    with storage.scratch() as scratch:
        storage.store().download(version.key, scratch / "model")
        version.pk, version.camera, version.key = None, camera, f"{camera.folder}/model"
        storage.put(scratch / "model", version.key)
    version.save()
    Camera.objects.filter(pk=camera.pk).update(model=version)
"""


def cameras_at_720p(it: Site, options: argparse.Namespace, count: int) -> tuple[list[int], Path]:
    """Cameras that have learned, and the clip for them to send."""
    size = 1280, 720
    if options.clips:
        normal, played = options.clips
    elif options.set:
        sources = sorted((options.set / "train").iterdir())
        normal = as_a_camera_sends(it.folder / "normal.mp4", islice(frames_of(sources[1::2]), 40 * RATE), size)
        played = as_a_camera_sends(it.folder / "played.mp4", islice(frames_of(sources[::2]), 60 * RATE), size)
    else:
        normal = played = it.walkway(size)[0]
    cameras = [it.camera("Camera 0", normal), *(it.stack.make_camera(f"Camera {each}") for each in range(1, count))]
    it.settle()
    it.stack.shell(COPY_MODEL)
    return cameras, played


def cost(options: argparse.Namespace) -> None:
    count, lasting = options.cameras or 16, options.seconds or 60
    with site(WORKERS="") as it:
        cameras, played = cameras_at_720p(it, options, count)
        idle = share_of_a_core(it.processes, 5)
        with it.server.sender("all", played):
            command = [sys.executable, "-m", "benchmarks.live", "decode", "--cameras", str(count)]
            with subprocess.Popen([*command, "--url", it.server.url("all")]) as bare:
                time.sleep(6)
                decoding = share_of_a_core(lambda: [psutil.Process(bare.pid)], lasting / 3)
                bare.kill()
            it.point(cameras, "all")
            time.sleep(25)  # past the workers' start, and the first, short clips
            scoring = share_of_a_core(it.processes, lasting)
            held = sum(it.memory().values())
            lag = max(row["lag"] for row in it.stack.rows("SELECT lag FROM analysis_source"))
        incidents = sum(len(it.incidents(camera)) for camera in cameras)
    print(f"{count} cameras at 720p and {RATE} frames/s, in cores: receiving and decoding {decoding:.2f},")
    print(f"the whole site {scoring:.2f} ({scoring / decoding:.2f}×), of which {idle:.2f} when idle")
    print(f"{held:.0f} MB (PSS), {incidents} incidents, scoring {lag} s behind at the end")


def memory(options: argparse.Namespace) -> None:
    with site(WORKERS="", WORKER_REST_SECONDS=10) as it:
        (uploading, *cameras), played = cameras_at_720p(it, options, 1 + (options.cameras or 4))
        with it.server.sender("all", played):
            it.point(cameras, "all")
            time.sleep(30)  # the training worker goes to rest
            samples = [it.memory()]
            clip = it.stack.upload(uploading, clips.looped([played], 300, it.folder / "upload.mp4"))
            with ThreadPoolExecutor() as pool:
                for words in cycle(["a person", "a white van", "a dog"]):
                    search = pool.submit(it.stack.get, "search/", q=f"{words} {len(samples)}")
                    while not wait([search], 0.02).done:
                        samples.append(it.memory())
                    assert search.result()["words"]["state"] == "ready"
                    time.sleep(2)
                    if it.stack.get(f"clips/{clip}/")["status"] == "done":
                        break
    peak = max(samples, key=Counter.total)
    print(f"{len(cameras)} cameras at 720p: {samples[0].total():.0f} MB (PSS).")
    print(f"With an upload and searches, at most {peak.total():.0f} MB:")
    print("\n".join(f"{size:6.0f} {name}" for name, size in peak.most_common()))


def frames_of(paths: list[Path]) -> Iterator[np.ndarray]:
    for path in paths:
        with open_video(path) as video:
            due = 0.0
            for frame in video:
                while frame.time >= due - 0.01:
                    due += 1 / RATE
                    yield frame.bgr()


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """With that of their children that have ended, as workers do when they are idle."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def share_of_a_core(processes: Callable[[], list[psutil.Process]], lasting: float) -> float:
    before, began = cpu_seconds(processes()), time.monotonic()
    time.sleep(lasting)
    return (cpu_seconds(processes()) - before) / (time.monotonic() - began)


def decode(options: argparse.Namespace) -> None:
    """What `cost` compares with: a thread for each camera, with one decoding thread."""

    def one() -> None:
        with av.open(options.url, options=rtsp.OPTIONS) as container:
            container.streams.video[0].thread_count = 1
            for packet in container.demux(video=0):
                with suppress(av.FFmpegError):
                    packet.decode()

    for _ in range(options.cameras):
        threading.Thread(target=one).start()
