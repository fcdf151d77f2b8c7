"""Whether verdicts teach a camera, through REST, measured on clips that the feedback never saw.

python -m benchmarks.feedback [--turns 11]
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.exports import FOOTAGE
from ml.evaluation.sets import open_set
from tests.stack import Stack

DISMISSALS = 10
MOMENTS = ("before", "after the verdicts", "after retraining too")


class Camera:
    def __init__(self, stack: Stack, name: str, normal: Iterable[Path]) -> None:
        self.stack, self.id = stack, stack.make_camera(name)
        for path in normal:
            stack.upload(self.id, path, "normal")
        self.train()

    def train(self) -> None:
        self.stack.api.post(f"cameras/{self.id}/train/").raise_for_status()
        self.wait()

    def wait(self) -> None:
        self.stack.wait_for(f"cameras/{self.id}/", 900, status="ready")

    def review(self, paths: Iterable[Path]) -> dict[str, int]:
        clips = {path.stem: self.stack.upload(self.id, path) for path in paths}
        for clip in clips.values():
            self.stack.finished_clip(clip, 900)
        return clips

    def waiting(self, clips: Iterable[int]) -> list[dict[str, Any]]:
        return [row for clip in clips for row in self.stack.get("segments/", clip=clip, verdict="none")["results"]]

    def dismiss(self, segment: dict[str, Any]) -> float:
        """Returns the seconds until the verdict is in force."""
        began = time.perf_counter()
        self.stack.api.put(f"segments/{segment['id']}/verdict/", json={"verdict": "false_alarm"}).raise_for_status()
        self.wait()
        return time.perf_counter() - began

    def alarms(self, clip: int) -> list[dict[str, Any]]:
        return self.stack.get(f"clips/{clip}/scores/")["segments"]

    def flagged(self, clip: int) -> np.ndarray:
        flags = np.zeros(self.stack.get(f"clips/{clip}/")["frames"], bool)
        for alarm in self.alarms(clip):
            flags[alarm["first_frame"] : alarm["last_frame"] + 1] = True
        return flags


def numbered(folder: Path, numbers: Iterable[int]) -> list[Path]:
    return [folder / f"{folder.name.title()}{number:03}.mp4" for number in numbers]


def cyclists_are_allowed(stack: Stack, ped2: Path) -> None:
    camera = Camera(stack, "Cyclists are allowed", sorted((ped2 / "train").iterdir()))
    taught = camera.review(numbered(ped2 / "test", [1, 2, 5, 6]))
    cyclists = camera.review(numbered(ped2 / "test", [3, 9, 10]))
    [van] = camera.review(numbered(ped2 / "test", [4])).values()

    def report(moment: str) -> None:
        frames = sum(camera.flagged(clip).sum() for clip in cyclists.values())
        share = camera.flagged(van)[50:].mean()
        print(f"  {moment}: {frames} flagged frames of other cyclists; the van flagged in {share:.0%} of its frames")

    print("Cyclists are allowed here (ped2)")
    report("before")
    seconds = [camera.dismiss(segment) for segment in camera.waiting(taught.values())]
    report(f"after {len(seconds)} verdicts, each in force within {max(seconds, default=0):.1f} s")
    camera.train()
    report("after retraining too")


def too_little_training(stack: Stack, ped1: Path, turn: int) -> list[tuple[int, int]]:
    """The false alarms and incidents found, at each of MOMENTS. Each turn starts three clips further on."""
    numbers = np.roll(np.arange(1, 35), -3 * turn).tolist()
    camera = Camera(stack, f"Too little training {turn}", numbered(ped1 / "train", numbers[:3]))
    taught = camera.review(numbered(ped1 / "train", numbers[3:18]))
    normal = camera.review(numbered(ped1 / "train", numbers[18:]))
    labelled = open_set(ped1)
    tests = camera.review(labelled.test)

    def count() -> tuple[int, int]:
        found = [
            camera.flagged(clip)[first : last + 1].any()
            for clip, truth in zip(tests.values(), labelled.truths, strict=True)
            for first, last in truth.incidents
        ]
        return sum(len(camera.alarms(clip)) for clip in normal.values()), int(sum(found))

    counts, dismissed = [count()], 0
    # As a reviewer would: from the top of the queue, which shrinks as they go.
    while dismissed < DISMISSALS and (queue := camera.waiting(taught.values())):
        camera.dismiss(max(queue, key=lambda segment: segment["peak"]))
        dismissed += 1
    counts.append(count())
    camera.train()
    counts.append(count())
    report_counts(f"Too little training (ped1, clips {numbers[0]} to {numbers[2]}; {dismissed} dismissed)", counts)
    return counts


def report_counts(title: str, counts: Iterable[Sequence[float]]) -> None:
    print(title)
    for moment, (false_alarms, found) in zip(MOMENTS, counts, strict=True):
        print(f"  {moment}: {false_alarms:.3g} false alarms; {found:.3g} incidents found", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--footage", type=Path, default=FOOTAGE, help="holds the sets ped1 and ped2")
    parser.add_argument("--turns", type=int, default=1, choices=range(1, 12), help="choices of ped1's training clips")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, Stack(Path(folder, "data")) as stack:
        cyclists_are_allowed(stack, arguments.footage / "ped2")
        turns = [too_little_training(stack, arguments.footage / "ped1", turn) for turn in range(arguments.turns)]
    if len(turns) > 1:
        report_counts(f"The mean of {len(turns)} turns", np.mean(turns, axis=0))


if __name__ == "__main__":
    main()
