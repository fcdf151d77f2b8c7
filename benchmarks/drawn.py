"""Drawn scenes with kinds of incident that the labelled sets hardly hold. Each is labelled while it is in view."""

from pathlib import Path

import numpy as np

from ml.evaluation.sets import LabelledSet
from ml.evaluation.truth import Truth
from tests import clips
from tests.ml.street import RATE, Walker, crossing, passers_by, street


def drawn_sets(folder: Path) -> list[LabelledSet]:
    return [scene(folder / scene.__name__) for scene in (pavement, tide, cycleway)]


def pavement(folder: Path) -> LabelledSet:
    """Everybody walks one way. One turns back, and one strays."""
    incidents = {
        "back": ([*passers_by(24, 10), crossing(12, pace=-1)], 7.2, 16.8),
        "astray": ([*passers_by(24, 11), crossing(12, top=15)], 7.2, 16.8),
    }
    return _street_set(folder, [passers_by(30, seed) for seed in range(4)], incidents)


def tide(folder: Path) -> LabelledSet:
    """Everybody walks one way or the other, as at a station. One pushes against them, and then all hurry."""
    hurrying = [
        Walker(lambda time, it=it: it.place(time + 0.6 * np.clip(time - 8, 0, 8)), it.seed) for it in passers_by(30, 12)
    ]
    incidents = {
        "left": ([*passers_by(24, 10), crossing(12, pace=-1)], 7.2, 16.8),
        "right": ([*passers_by(24, 11, pace=-1), crossing(12)], 7.2, 16.8),
        "hurry": (hurrying, 8, 16),
    }
    return _street_set(folder, [passers_by(30, seed, pace=(-1) ** seed) for seed in range(8)], incidents)


def cycleway(folder: Path) -> LabelledSet:
    """Cyclists are normal here, and a van is not."""
    folder.mkdir()
    cyclists = [("cyclist", middle) for middle in (3, 8, 13, 18, 23)]
    train = [clips.walkway(folder / f"{seed}.mp4", seconds=26, seed=seed, incidents=cyclists) for seed in range(4)]
    test = clips.walkway(folder / "van.mp4", seconds=36, seed=10, incidents=[*cyclists, ("van", 30)])
    first, last = 28 * clips.WALKWAY_RATE, 32 * clips.WALKWAY_RATE
    return LabelledSet(folder.name, train, [test], [Truth("van", [(first, last)], [])])


def _street_set(
    folder: Path, normal: list[list[Walker]], incidents: dict[str, tuple[list[Walker], float, float]]
) -> LabelledSet:
    folder.mkdir()
    train = [street(folder / f"{number}.mp4", 30, walkers) for number, walkers in enumerate(normal)]
    test = [street(folder / f"{name}.mp4", 24, walkers) for name, (walkers, _, _) in incidents.items()]
    truths = [
        Truth(name, [(round(start * RATE), round(end * RATE))], []) for name, (_, start, end) in incidents.items()
    ]
    return LabelledSet(folder.name, train, test, truths)
