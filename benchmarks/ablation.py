"""What each part of the graph scorer contributes: python -m benchmarks.ablation [--seeds N] [--only TEXT]

Each row takes one part away, trains again and gives each set's frame AUC, then the incidents found and the false alarms
in all of them. Beside the labelled sets there are three drawn ones. A seed takes about a quarter of an hour.
"""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.drawn import drawn_sets
from benchmarks.exports import FOOTAGE
from ml import pipeline
from ml.evaluation.metrics import measure
from ml.evaluation.sets import LabelledSet, open_set
from ml.evaluation.truth import Truth
from ml.scene import dwell_time as dwell_time
from ml.scene import motion_prior as usual
from ml.scorers.graph import cues, edges, network, nodes
from ml.scorers.graph.cues import Cue
from ml.tracking import grouping

SETS = ("ped2", "ped1", "umn-lawn", "umn-hall")


def without_cues(*dropped: Cue) -> AbstractContextManager:
    return patch.dict(network.INPUTS, dict.fromkeys(dropped, (0, 0, 0)))


def no_neighbours(tracks: Any) -> tuple[np.ndarray, np.ndarray]:
    none = np.zeros((len(tracks), edges.NEIGHBOURS), np.int32)
    return none, none.astype(np.float32)


# These change what is extracted, so the clips are read again for them.
POINT_LEVEL: dict[str, Callable[[], AbstractContextManager]] = {
    "edges between points": lambda: patch.multiple(grouping, ALIKE=-np.inf, ROUNDS=0, FEWEST_POINTS=1),
    "their signs (all near points are joined)": lambda: patch.object(grouping, "ALIKE", np.inf),
}
TRACK_LEVEL: dict[str, Callable[[], AbstractContextManager]] = {
    "edges through time": lambda: patch.multiple(cues, MEMORY=0, PACE_MEMORY=0, FORESIGHT=0),
    "edges between tracks, and so the walk": lambda: patch.object(nodes, "neighbours_of", no_neighbours),
    "their signs (all are positive)": lambda: patch.object(edges, "UNLIKE", np.inf),
    "the walk": lambda: patch.object(network.RandomWalk, "forward", lambda self, h, graph: torch.ones_like(h[:, :1])),
    "pace": lambda: without_cues(Cue.PACE),
    "glide": lambda: without_cues(Cue.GLIDE),
    "points and age": lambda: without_cues(Cue.POINTS, Cue.AGE, Cue.GAIT_SEEN),
    "place": lambda: without_cues(Cue.PLACE),
    "heading": lambda: without_cues(Cue.HEADING),
    "nearness": lambda: without_cues(Cue.NEAR),
    "the crowd's pace": lambda: patch.object(network, "crowd_pace", lambda frame, _: np.zeros(len(frame))),
    "stays": lambda: patch.object(dwell_time, "LEAST_SECONDS", 1e9),
    "the ground plane": lambda: patch.object(usual, "foreshortening", lambda _, centres, __: np.zeros(len(centres))),
}


def mean_figures(labelled: LabelledSet, folder: Path, seeds: int) -> np.ndarray:
    """AUC, incidents found and false alarms."""

    def features(clip: Path) -> Path:
        path = folder / labelled.name / clip.parent.name / clip.stem
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            pipeline.extract(clip, path)
        return path

    figures = []
    for seed in range(seeds):
        model = pipeline.train([features(clip) for clip in labelled.train], seed=seed)
        results = [pipeline.rescore(features(clip), model) for clip in labelled.test]
        got = measure(results, [Truth(truth.name, truth.incidents, truth.unsure) for truth in labelled.truths])
        figures.append([got["auc"], got["incidents_found"], got["false_alarms"]])
    return np.array(figures).mean(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--footage", type=Path, default=FOOTAGE, help=f"holds the sets {', '.join(SETS)}")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", default="", help="run only the rows whose name holds this text")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as scratch:
        sets = [*(open_set(arguments.footage / name) for name in SETS), *drawn_sets(Path(scratch))]
        headings = ["Without", *(each.name for each in sets), "Found", "False"]
        print("|", " | ".join(headings), "|\n|" + " --- |" * len(headings))
        for name, change in ({"nothing": nullcontext} | POINT_LEVEL | TRACK_LEVEL).items():
            if arguments.only in name:
                folder = Path(scratch, name if name in POINT_LEVEL else "features")
                with change():
                    figures = np.array([mean_figures(each, folder, arguments.seeds) for each in sets])
                row = [*figures[:, 0], *figures[:, 1:].sum(axis=0)]
                print(f"| {name} |", " | ".join(f"{figure:.1f}" for figure in row), "|", flush=True)


if __name__ == "__main__":
    main()
