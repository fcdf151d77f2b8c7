"""Live cameras on a real site, against MediaMTX on loopback.

python -m benchmarks.live latency                   from an incident's onset to its webhook, and the same afterwards
python -m benchmarks.live cost [--set SET]          CPU time beside only receiving and decoding
python -m benchmarks.live memory [--set SET]        four cameras, an upload and a search at once
python -m benchmarks.live soak [--minutes 60]       memory over time
python -m benchmarks.live kills [--kills 200]       footage, incidents and alerts under seeded SIGKILLs
"""

import argparse
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import cv2
import numpy as np
import psutil

from ml import demo
from ml.video import rtsp
from ml.video.reader import open_video
from tests import clips
from tests.cameras import RtspServer, Sender, mediamtx
from tests.receivers import receiving
from tests.stack import Stack, wait_until

RATE = 15
LOOP_SECONDS = 8  # of the clip with one cyclist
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


ALERT, EVERY_ALERT = "segment.flagged", {"alert_budget": 1000}


def seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """With that of their children that have ended, as workers do when they are idle."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)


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


def latency(options: argparse.Namespace) -> None:
    with site() as it:
        normal, cyclist = it.walkway((640, 360))
        cameras = [it.camera(f"Gate {number}", normal) for number in range(options.cameras or 2)]
        it.settle()
        # Where the incident begins when the clip follows itself, by a run that is not live.
        twice = it.stack.upload(cameras[0], clips.looped([cyclist], 2 * LOOP_SECONDS, it.folder / "twice.mp4"))
        it.settle()
        onset = it.stack.get(f"clips/{twice}/scores/")["segments"][-1]["start"] - LOOP_SECONDS
        it.stack.api.delete(f"clips/{twice}/")
        time.sleep(2)
        it.receiver.received.clear()
        with ExitStack() as sending:
            senders = {}
            for camera in cameras:  # out of step, as real cameras are
                senders[camera] = sending.enter_context(it.server.sender(str(camera), cyclist))
                it.point([camera], str(camera))
                time.sleep(LOOP_SECONDS / len(cameras))
            began = time.time()
            time.sleep(options.seconds or 40)
            ended = time.time() - 4
            it.point(cameras, "")
        it.settle()
        waits = []
        for camera in cameras:
            alerts = [each.at for each in it.alerts(camera)]
            for sent in (each for each in passes(senders[camera], onset) if began < each < ended):
                waits.append(min((at - sent for at in alerts if at > sent), default=np.inf))
        print(
            f"{len(waits)} incidents on {len(cameras)} cameras: from onset to webhook, median {np.median(waits):.2f} s,"
        )
        print(f"95th percentile {np.percentile(waits, 95):.2f} s, longest {max(waits):.2f} s")

        live, alerts = it.incidents(cameras[0]), len(it.alerts(cameras[0]))
        afterwards = it.stack.manage("shell", "-v", "0", "-c", READ_AGAIN.format(camera=cameras[0]))
        it.settle()
        again = it.incidents(cameras[0])
        assert afterwards.returncode == 0
        assert [each["kind"] for each in live] == [each["kind"] for each in again], (live, again)
        apart = max(abs(one[end] - other[end]) for one, other in zip(live, again, strict=True) for end in ENDS)
        print(f"Decoded and scored afterwards: the same {len(live)} incidents, with ends at most {apart:.2f} s apart.")
        assert alerts == len(it.alerts(cameras[0])) == len(live), (alerts, len(it.alerts(cameras[0])))


ENDS = ("start", "end")
READ_AGAIN = """
from analysis.models import Clip
from analysis.queue.scheduling import enqueue
for clip in Clip.objects.filter(camera={camera}, origin="stream").order_by("recorded_at"):
    enqueue("process", camera_id=clip.camera_id, clip_id=clip.pk)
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


def frames_of(paths: list[Path]) -> Iterator[np.ndarray]:
    for path in paths:
        with open_video(path) as video:
            due = 0.0
            for frame in video:
                while frame.time >= due - 0.01:
                    due += 1 / RATE
                    yield frame.bgr()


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


def soak(options: argparse.Namespace) -> None:
    with site() as it:
        size = (320, 180)
        normal, cyclist = it.walkway(size)
        empty = as_a_camera_sends(it.folder / "empty.mp4", [demo.backdrop(*size)] * 20 * RATE, size)
        cameras = [it.camera(f"Camera {number}", normal) for number in range(options.cameras or 4)]
        it.settle()
        with it.server.sender("all", cyclist, *[empty] * 4):
            it.point(cameras, "all")
            began, samples = time.monotonic(), []
            for minute in range(1, options.minutes + 1):
                time.sleep(max(0, began + 60 * minute - time.monotonic()))
                [holder] = it.stack.children(VICTIMS["scoring workers"])
                samples.append([sum(each.memory_full_info().pss for each in it.processes()), holder.memory_info().rss])
                whole, own = np.array(samples[-1]) / 1e6
                threads, files = holder.num_threads(), holder.num_fds()
                print(
                    f"{minute:3} min: site {whole:.0f} MB, worker {own:.0f} MB, {threads} threads, {files} files",
                    flush=True,
                )
            it.point(cameras, "")
        it.settle()
        later = np.array(samples[len(samples) // 4 :]) / 1e6
        whole, own = np.polyfit(np.arange(len(later)) / 60, later, 1)[0]
        print(f"After the first quarter, the site grows by {whole:.1f} MB an hour and the worker by {own:.1f}.")
        for camera in cameras:
            gap = max(later[0] - earlier[1] for earlier, later in pairwise(it.footage(camera)))
            print(f"{len(it.incidents(camera))} incidents, {len(it.alerts(camera))} alerts, longest gap {gap:.2f} s")


def kills(options: argparse.Namespace) -> None:
    chance = random.Random(options.seed)
    plan = chance.choices(list(VICTIMS), weights=[6, 4, 5, 4, 1], k=options.kills)
    with site(LIVE_CLIP_SECONDS=6) as it:
        stack, (normal, cyclist) = it.stack, it.walkway((426, 240))
        camera = it.camera("Gate", normal)
        it.settle()
        log, done = "", []

        def is_recording() -> bool:
            spools = sorted(stack.data.glob("live/*/*.spool"), key=lambda path: path.name)
            return bool(spools) and int(spools[-1].stem) / 1e6 > restarted_at

        with it.server.sender("gate", cyclist) as sender:
            restarted_at = time.time()
            it.point([camera], "gate")
            for number, victim in enumerate(plan, 1):
                wait_until(lambda victim=victim: is_recording() and stack.children(VICTIMS[victim]), 120, "recording")
                time.sleep(chance.uniform(0.2, 4))
                doomed = stack.children(VICTIMS[victim])
                for process in [stack.process, *doomed] if victim == "everything" else doomed:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                done.append((victim, time.time()))
                print(f"{number:3} {victim}", flush=True)
                restarted_at = time.time() if victim in ("scoring workers", "everything") else restarted_at
                if victim == "everything":
                    stack.process.wait()
                    log += stack.log
                    stack.start()
            wait_until(lambda: is_recording() and stack.is_healthy(), 120, "recording")
            it.point([camera], "")
        it.settle()
        for row in stack.rows("SELECT id, error FROM analysis_clip WHERE status = 'failed'"):
            assert "The worker died" in row["error"], row["error"]
            print(f"Clip {row['id']} met five kills, and is retried as a person would.")
            stack.api.post(f"clips/{row['id']}/retry/").raise_for_status()
        it.settle()
        wait_until(lambda: not stack.rows("SELECT 1 FROM analysis_delivery WHERE status = 'pending'"), what="alerts")
        print(stack.manage("verify").stdout)
        check_kills(it, camera, done, passes(sender, LOOP_SECONDS / 2))
        stack.log_path.write_text("")  # a broker's death leaves tracebacks


def check_kills(it: Site, camera: int, done: list[tuple[str, float]], middles: list[float]) -> None:
    footage = it.footage(camera)
    assert all(later[0] > earlier[1] - 0.2 for earlier, later in pairwise(footage)), "footage is stored twice"
    gaps = [(earlier[1], later[0]) for earlier, later in pairwise(footage) if later[0] - earlier[1] > 0.2]
    fatal = [at for victim, at in done if victim in ("scoring workers", "everything")]
    lost = [at - max(min(end, at) for start, end in footage if start < at) for at in fatal]
    pauses = [end - start for start, end in gaps]
    print(f"{len(done)} kills, {len(fatal)} of the recording worker, which left {len(gaps)} gaps.")
    print(f"Footage lost before a kill: at most {max(lost):.2f} s.")
    print(f"Recording resumed after: median {np.median(pauses):.1f} s, longest {max(pauses):.1f} s.")
    assert max(lost) <= 2 and len(gaps) <= len(fatal)

    def cyclists_in(start: float, end: float) -> list[float]:
        return [middle for middle in middles if start < middle + 2.5 and end > middle - 2.5]

    incidents, alerts = it.incidents(camera), it.alerts(camera)
    seen = Counter(middle for each in incidents for middle in cyclists_in(each["start"], each["end"]))
    whole = [middle for middle in middles if not any(start < middle + 2 and end > middle - 2 for start, end in gaps)]
    whole = [middle for middle in whole if footage[0][0] + 2 < middle < footage[-1][1] - 2]
    doubled, missed = sum(count > 1 for count in seen.values()), sum(middle not in seen for middle in whole)
    print(f"{len(middles)} cyclists passed, {len(whole)} recorded whole: {missed} missed, {doubled} doubled.")
    print(f"{len(incidents)} incidents, {len(alerts)} alerts.")
    told = {alert.json["data"]["incident"]["id"] for alert in alerts}
    for each in incidents:
        if each["id"] not in told:
            print(f"No alert names this one: {each}")
    assert missed == doubled == 0 and len(alerts) == len(incidents)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = {part.__name__: part for part in (latency, cost, memory, soak, kills, decode)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--cameras", type=int)
    parser.add_argument("--seconds", type=float, help="to measure for")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", type=Path, help="a labelled set whose normal footage is played, at 720p")
    parser.add_argument("--clips", type=Path, nargs=2, help="or a clip to learn from and one to play, as they are")
    parser.add_argument("--url", help=argparse.SUPPRESS)
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
