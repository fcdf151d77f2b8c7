"""Time and memory on long and large footage, through the real stack: python -m benchmarks.limits [length] [size]

`length` scores a 6-minute and a 60-minute clip. `size` uploads 2 GB, by tus and as a form, and plays it back.
"""

import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.exports import set_parser
from ml.evaluation.sets import LabelledSet, open_set
from tests import tus
from tests.clips import looped
from tests.stack import Stack

MEGABYTE = 10**6
PIECE_BYTES = 64 * 2**20  # as the browser sends


@contextmanager
def measured(label: str, **processes: psutil.Process) -> Iterator[None]:
    """Print the time taken, and each process's CPU time and highest resident memory."""
    peaks, finished = dict.fromkeys(processes, 0), threading.Event()

    def cpu_seconds() -> dict[str, float]:
        return {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}

    def watch() -> None:
        while not finished.wait(0.02):
            for name, process in processes.items():
                peaks[name] = max(peaks[name], process.memory_info().rss)

    began, before = time.perf_counter(), cpu_seconds()
    threading.Thread(target=watch).start()
    try:
        yield
    finally:
        finished.set()
    after = cpu_seconds()
    used = (f"{name} {after[name] - before[name]:.1f} s of CPU, {peaks[name] / MEGABYTE:.0f} MB" for name in processes)
    print(f"{label}: {time.perf_counter() - began:.1f} s; {'; '.join(used)}", flush=True)


def length(stack: Stack, camera: int, labelled: LabelledSet, folder: Path, scale: float) -> None:
    [scoring], [media] = stack.children("scoring"), stack.children("media")
    for minutes in (6 * scale, 60 * scale):
        # Matroska, so that a playback copy has to be made as well.
        video = looped(labelled.test, 60 * minutes, folder / f"{minutes}.mkv")
        with measured(f"{minutes:g} minutes, from upload to done", scoring=scoring, media=media):
            clip = stack.upload(camera, video)
            stack.wait_for(f"clips/{clip}/", 3600, status="done", playback="ready")


def padded(video: Path, size: int) -> Path:
    """Fill an MP4 up with an empty box. The web process never looks inside what it passes on."""
    with video.open("ab") as file:
        file.write(struct.pack(">I4sQ", 1, b"free", size - file.tell()))
        file.truncate(size)
    return video


def size(stack: Stack, camera: int, labelled: LabelledSet, folder: Path, scale: float) -> None:
    total = round(2000 * MEGABYTE * scale)
    video = padded(looped(labelled.test, 20, folder / "large.mp4"), total)
    [web] = stack.children("serve ")
    address = tus.address_of(tus.begin(stack.api, camera, total))
    with measured(f"{total / MEGABYTE:,.0f} MB by tus", web=web), video.open("rb") as file:
        for number, piece in enumerate(iter(partial(file.read, PIECE_BYTES), b"")):
            began = time.perf_counter()
            answer = tus.patch(stack.api, address, number * PIECE_BYTES, piece).raise_for_status()
    print(f"Its last piece, which makes the clip: {time.perf_counter() - began:.2f} s")
    clip = answer.headers["Oddframe-Clip"]
    stack.wait_for(f"clips/{clip}/", 600, status="done", playback="ready")
    with measured("Playing all of it, with a picture each second", web=web):
        with stack.api.stream("GET", f"clips/{clip}/video/", headers={"Range": "bytes=0-"}) as playing:
            assert sum(map(len, playing.iter_raw())) == total
        for second in range(20):
            stack.api.get(f"clips/{clip}/frame/", params={"time": second}).raise_for_status()
    with measured("The same as a form", web=web):
        stack.upload(camera, video)


def main() -> None:
    parts = {"length": length, "size": size}
    parser = set_parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="length|size")
    parser.add_argument("--scale", type=float, default=1, help="a share of those lengths and sizes, for a quick try")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name, Stack(Path(name, "data")) as stack:
        labelled, camera = open_set(arguments.set), stack.make_camera("Benchmark")
        for normal in labelled.train[:4]:
            stack.upload(camera, normal, "normal")
        stack.wait_for(f"cameras/{camera}/", 600, status="ready")
        for part in arguments.parts or parts:
            parts[part](stack, camera, labelled, Path(name), arguments.scale)


if __name__ == "__main__":
    main()
