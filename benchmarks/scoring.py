"""What scoring costs beside decoding: python -m benchmarks.scoring [frames] [rescoring] [batch]

Times are CPU time on one thread, start-up excluded, from the round with the median ratio. The batch alone is timed by
the clock, so it needs two idle cores.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.dvr_scan import cpu_seconds, decode
from benchmarks.exports import LARGE_AND_NOISY, RATE, Export, Pictures, model_for, noisy, set_parser
from ml import pipeline
from ml.evaluation.sets import LabelledSet, open_set
from ml.scorers.model import Model
from tests.clips import looped

PARTS = ("frames", "rescoring", "batch")
ROUNDS = 5
BATCH_CLIPS, BATCH_SECONDS = 8, 300


def mostly_empty(pictures: Pictures, rows: int | None) -> Iterator[np.ndarray]:
    """A minute of the scene's background with slight noise, in which people walk for three seconds."""
    real = list(pictures)
    background = np.median(real[::10], axis=0).astype(np.uint8)
    minute = chain(repeat(background, 30 * RATE), islice(real, 3 * RATE), repeat(background, 27 * RATE))
    return noisy(minute, rows, sigma=2)


def score(clip: Path, model: Model) -> None:
    json.dumps(pipeline.score(clip, model)[0].as_json())


def time_frames(labelled: LabelledSet, model: Model, scratch: Path, empty_minutes: float) -> None:
    empty = Export("mostly empty", partial(mostly_empty, rows=None), crf=23)
    empty_720 = Export("mostly empty, 720 rows", partial(mostly_empty, rows=720), crf=23)
    inputs = {
        "busy, looped": (labelled.test, 130),
        "the same at 1080 rows, with noise": ([LARGE_AND_NOISY.of(clip) for clip in labelled.test[:4]], 22),
        empty.name: ([empty.of(*labelled.train[:8])], 60 * empty_minutes),
        empty_720.name: ([empty_720.of(*labelled.train[:8])], 12 * empty_minutes),
    }
    score(labelled.test[0], model)
    print(f"{'CPU ms a frame':<36}{'frames':>8}{'decoding':>10}{'scoring':>18}")
    for name, (clips, seconds) in inputs.items():
        clip = looped(clips, seconds, scratch / "looped.mp4")
        with av.open(str(clip)) as container:
            frames = container.streams.video[0].frames
        rounds = [(cpu_seconds(partial(decode, clip)), cpu_seconds(partial(score, clip, model))) for _ in range(ROUNDS)]
        decoding, scoring = 1000 * np.array(sorted(rounds, key=lambda pair: pair[1] / pair[0])[ROUNDS // 2]) / frames
        print(
            f"{name:<36}{frames:>8}{decoding:>10.3f}{scoring:>10.3f} {scoring / decoding:>6.2f}×",
            flush=True,
        )


def time_rescoring(labelled: LabelledSet, model: Model, scratch: Path) -> None:
    features = scratch / "features"
    facts = pipeline.extract(looped(labelled.test, 130, scratch / "looped.mp4"), features, scorer=model.scorer)
    seconds = min(cpu_seconds(partial(pipeline.rescore, features, model)) for _ in range(ROUNDS))
    megabytes_an_hour = features.stat().st_size / 1e6 * 3600 / facts.duration
    print(f"Rescoring busy footage: {facts.duration / seconds:.0f}× real time, from {megabytes_an_hour:.0f} MB an hour")


def time_batch(labelled: LabelledSet, model: Model, scratch: Path) -> None:
    model.save(scratch / "model")
    clips = [looped(labelled.test, BATCH_SECONDS, scratch / f"{number}.mp4") for number in range(BATCH_CLIPS)]

    def wall_seconds(clips: list[Path], jobs: int) -> float:
        options = ["--model", scratch / "model", "--out", scratch / "results", "--jobs", str(jobs)]
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "webapp", "score", *clips, *options], check=True, capture_output=True)
        return time.perf_counter() - started

    brief = [looped(labelled.test, 1, scratch / f"brief-{number}.mp4") for number in range(2)]
    whole, start_up = (np.array([wall_seconds(each, jobs) for jobs in (1, 2)]) for each in (clips, brief))
    for name, (one, two) in (("with start-up", whole), ("less the time for two brief clips", whole - start_up)):
        print(f"`score` on {len(clips)} clips, {name}: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×")


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--empty-minutes", type=float, default=5, help="of the mostly empty scene (default: 5)")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    labelled = open_set(arguments.set)
    model = model_for(arguments, labelled.train)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder, threadpool_limits(1):
        if "frames" in parts:
            time_frames(labelled, model, Path(folder), arguments.empty_minutes)
        if "rescoring" in parts:
            time_rescoring(labelled, model, Path(folder))
        if "batch" in parts:
            time_batch(labelled, model, Path(folder))


if __name__ == "__main__":
    main()
