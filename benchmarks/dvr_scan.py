"""Scoring beside DVR-Scan and bare decoding: python -m benchmarks.dvr_scan [ordinary] [large] [incidents]

Times are CPU seconds on one thread, start-up excluded, and the least of a few rounds. DVR-Scan needs other versions of
NumPy and OpenCV, so it is installed in an environment of its own.
"""

import argparse
import json
import subprocess
import time
import venv
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import torch
from av.video.frame import PictureType
from threadpoolctl import threadpool_limits

from benchmarks.exports import CACHE, FOOTAGE, model_for
from ml import pipeline
from ml.runtime.atomic_write import written_whole
from ml.scorers.model import Model
from ml.video.reader import open_video

FIELD = FOOTAGE.parent / "field"
PARTS = ("ordinary", "large", "incidents")
ROUNDS = 3
QUICK_MODE = ["-so", "-df", "2", "-fs", "2"]
ORDINARY = {
    "The driveway": (FIELD / "driveway", "test/[bl]*"),
    "The night lane": (FIELD / "lane", "test/before-*"),
    "A crowded walkway, 360×240": (FOOTAGE / "ped2", "train/*"),
}
LARGE = [(codec, rows) for codec in ("libx264", "libx265") for rows in (1080, 2160)]
TIME_DVR_SCAN = """
import json, sys, time
import cv2
from dvr_scan.controller import parse_settings, run_dvr_scan
cv2.setNumThreads(1)
clips, options = json.loads(sys.argv[1])
started = time.process_time()
for clip in clips:
    sys.argv[1:] = ["-q", "-i", clip, *options]
    run_dvr_scan(parse_settings())
print(time.process_time() - started)
"""


def dvr_scan_seconds(clips: Sequence[Path], options: Sequence[str]) -> float:
    folder = CACHE / "dvr-scan"
    if not (folder / "bin" / "dvr-scan").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "dvr-scan-headless==1.8.2.1"], check=True)
    with TemporaryDirectory() as scratch:  # at its defaults it writes out what it finds
        command = [folder / "bin" / "python", "-c", TIME_DVR_SCAN, json.dumps([list(map(str, clips)), options])]
        return float(subprocess.check_output(command, cwd=scratch).split()[-1])


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def decode(clip: Path) -> int:
    with av.open(str(clip)) as container:
        container.streams.video[0].thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def least(work: Callable[[Path], object], clips: Sequence[Path]) -> float:
    return sum(min(cpu_seconds(partial(work, clip)) for _ in range(ROUNDS)) for clip in clips)


def score(model: Model, clip: Path) -> None:
    """With all that a worker makes: the features and the result."""
    with TemporaryDirectory() as scratch:
        pipeline.score(clip, model, features_out=Path(scratch, "features"))[0].save(Path(scratch, "result"))


@cache
def model_of(labelled: Path) -> Model:
    return model_for(argparse.Namespace(model=None, scorer="graph"), sorted((labelled / "train").iterdir()))


def seconds_of(clips: Sequence[Path]) -> float:
    def length(clip: Path) -> float:
        with open_video(clip) as video:
            return video.expected_duration or 0

    return sum(map(length, clips))


def time_ordinary() -> None:
    print("| Footage | Seconds | Decoding | Oddframe | DVR-Scan, quick | DVR-Scan, defaults | As fast as quick |")
    for name, (labelled, pattern) in ORDINARY.items():
        clips = sorted(labelled.glob(pattern))
        ours, quick = least(partial(score, model_of(labelled)), clips), dvr_scan_seconds(clips, QUICK_MODE)
        times = " | ".join(f"{each:.2f}" for each in (least(decode, clips), ours, quick, dvr_scan_seconds(clips, [])))
        print(f"| {name} | {seconds_of(clips):.0f} | {times} | {quick / ours:.2f}× |", flush=True)


def as_cameras_send_it(codec: str, rows: int) -> Path:
    """Ten seconds of the driveway with somebody in it, enlarged, at 15 frames a second and with no B-frames."""
    path = CACHE / f"driveway-{codec}-{rows}.mp4"
    if not path.exists():
        options = {"preset": "superfast", "tune": "zerolatency", "g": "30", "x265-params": "log-level=none"}
        source = FIELD / "driveway" / "test" / "later-200.mp4"
        with av.open(str(source)) as small, written_whole(path) as file, av.open(file, "w", "mp4") as large:
            stream = large.add_stream(codec, 15, options=options)
            stream.width, stream.height, stream.bit_rate = rows * 16 // 9, rows, rows * 4000
            for number, frame in enumerate(islice(small.decode(video=0), 0, 300, 2)):
                frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 15), PictureType.NONE
                large.mux(stream.encode(frame))
            large.mux(stream.encode(None))
    return path


def time_large() -> None:
    print("| Footage | Decoding | Oddframe | Over decoding |")
    for codec, rows in LARGE:
        clips = [as_cameras_send_it(codec, rows)]
        decoding, ours = least(decode, clips), least(partial(score, model_of(FIELD / "driveway")), clips)
        print(f"| {codec}, {rows} rows | {decoding:.2f} | {ours:.2f} | {ours / decoding:.2f}× |", flush=True)


def time_incidents() -> None:
    """Each of Ped2's test clips is one incident. What as much ordinary footage costs is taken off."""
    work = partial(score, model_of(FOOTAGE / "ped2"))
    normal, test = (sorted((FOOTAGE / "ped2" / part).iterdir()) for part in ("train", "test"))
    extra = least(work, test) - least(work, normal) * seconds_of(test) / seconds_of(normal)
    print(f"Each incident, on top: {extra / len(test):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for part in parser.parse_args().parts or PARTS:
            {"ordinary": time_ordinary, "large": time_large, "incidents": time_incidents}[part]()


if __name__ == "__main__":
    main()
