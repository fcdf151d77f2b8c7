"""What each part of the motion model contributes: python -m benchmarks.ablation [--seeds N] [--only TEXT] [--drawn]

Each row takes one part away, trains again and gives each set's frame AUC, then the incidents found and the false alarms
in all of them. Only motion is scored: nothing is named, and nothing that stands still is looked for.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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
from ml.events.incidents import find_incidents
from ml.formats.features import Features
from ml.formats.result import Result, Segment
from ml.runtime.progress import quiet
from ml.scene import motion_prior
from ml.scene.surfaces import surfaces_of
from ml.scorers.graph import cues, edges, motion_model, network, nodes, training
from ml.scorers.graph.cues import Cue
from ml.scorers.graph.curve import CALM, frame_curve
from ml.scorers.graph.footage import Ignored, Stretch, sample_footage
from ml.scorers.graph.motion_model import MotionModel
from ml.scorers.objects.clearing import cleared_backgrounds
from ml.tracking import grouping

SETS = ("ped2", "ped1", "umn-lawn", "umn-hall")
Change = Callable[[], AbstractContextManager]


def without_inputs(*dropped: int) -> AbstractContextManager:
    fit_inputs = network.TrackNetwork.fit_inputs

    def fit_others(self: network.TrackNetwork, x: torch.Tensor) -> None:
        fit_inputs(self, x)
        self.scale[list(dropped)] = 0

    return patch.object(network.TrackNetwork, "fit_inputs", fit_others)


@contextmanager
def no_messages() -> Iterator[None]:
    """No track hears of another, by an edge or through the crowd's pace. Pseudo-anomalies stay as they are."""
    of = network.Graph.of

    def apart(each: nodes.Nodes, device: torch.device) -> network.Graph:
        graph = of(each, device)
        return graph._replace(closeness=0 * graph.closeness)

    with patch.object(network.Graph, "of", apart), without_inputs(network.CROWD, Cue.EARLIER_CROWD):
        yield


@contextmanager
def no_network(place: float, glide: float) -> Iterator[None]:
    """A rule in its place: pace, plus these weights of glide and of novelty, as far as the track has been seen."""

    def rule(each: nodes.Nodes, _: Any) -> np.ndarray:
        raised = each.cues.clip(0)
        novelty = raised[:, [Cue.PLACE, Cue.HEADING]].max(axis=1)
        oddness = raised[:, Cue.PACE].clip(max=1.2) + glide * raised[:, Cue.GLIDE] + place * novelty
        return np.maximum(10 * oddness * (1 - np.exp(-raised[:, Cue.GAIT_SEEN])) - 5, CALM).astype(float)

    with patch.object(training, "STEPS", 40), patch.object(motion_model, "_log_odds", rule):
        yield


def no_prediction(self: Any, x: torch.Tensor, graph: Any) -> tuple[torch.Tensor, torch.Tensor]:
    return 0 * x[:, network.PREDICTED], 0 * x[:, 0]


# These change what is extracted, so the clips are read again for them.
POINT_LEVEL: dict[str, Change] = {
    "signs between points (all near ones are joined)": lambda: patch.object(grouping, "ALIKE", np.inf),
}
TRACK_LEVEL: dict[str, Change] = {
    "the network (pace and half of glide)": lambda: no_network(place=0, glide=0.5),
    "the network (the best rule found for ped1)": lambda: no_network(place=0.15, glide=1),
    "message passing": no_messages,
    "the predictor": lambda: patch.object(network.Predictor, "forward", no_prediction),
    "signs between tracks (all are positive)": lambda: patch.object(edges, "UNLIKE", np.inf),
    "the walk": lambda: patch.object(network.RandomWalk, "forward", lambda self, h, graph: torch.ones_like(h[:, :1])),
    "doubt of the prior": lambda: patch.object(training, "with_doubt", lambda each, *_: each),
    "memory along the track": lambda: patch.multiple(cues, MEMORY=0, FORESIGHT=0),
    "glide": lambda: without_inputs(Cue.GLIDE),
    "place and heading": lambda: without_inputs(Cue.PLACE, Cue.HEADING),
    "surfaces": lambda: patch.object(motion_prior, "spread_over", lambda _, footfall: 0 * footfall),
    "headings on the ground": lambda: patch.object(motion_prior, "on_ground", lambda _, __, velocities: velocities),
    "the ground plane": lambda: patch.object(motion_prior, "foreshortening", lambda _, at, __: np.zeros(len(at))),
}


def result_of(clip: Features, model: MotionModel) -> Result:
    stretch = Stretch.read(clip, 0, clip.facts.frames - 1)
    scores = model.calibration.scale(frame_curve(stretch, model.judge(stretch.tracks)[0], clip.times))
    segments = [Segment(first, last, 0, 0, 0, first, "", "") for first, last in find_incidents(clip.times, scores, 0.5)]
    return Result(clip.facts.width, clip.facts.height, 0.5, [], clip.times, scores, segments)


def mean_figures(labelled: LabelledSet, folder: Path, seeds: int) -> np.ndarray:
    """AUC, incidents found and false alarms."""

    def features(clip: Path) -> Features:
        path = folder / labelled.name / clip.parent.name / clip.stem
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            pipeline.extract(clip, path)
        return Features(path)

    train, test = [features(clip) for clip in labelled.train], [features(clip) for clip in labelled.test]
    aspect, figures = train[0].facts.width / train[0].facts.height, []
    surfaces = surfaces_of(cleared_backgrounds(train, frozenset(), False).pictures, aspect)
    for rng in map(np.random.default_rng, range(seeds)):
        normal = sample_footage(train, Ignored((), aspect), rng, quiet)
        model, _ = MotionModel.learn(normal, [], [], surfaces, rng, quiet)
        truths = [Truth(truth.name, truth.incidents, truth.unsure) for truth in labelled.truths]
        got = measure([result_of(clip, model) for clip in test], truths)
        figures.append([got["auc"], got["incidents_found"], got["false_alarms"]])
    return np.array(figures).mean(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--footage", type=Path, default=FOOTAGE, help=f"holds the sets {', '.join(SETS)}")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[""], help="run only the rows whose name holds one of these texts")
    parser.add_argument("--drawn", action="store_true", help="use three drawn sets in place of the real ones")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as scratch:
        sets = drawn_sets(Path(scratch)) if arguments.drawn else [open_set(arguments.footage / name) for name in SETS]
        headings = ["Without", *(each.name for each in sets), "Found", "False"]
        print("|", " | ".join(headings), "|\n|" + " --- |" * len(headings))
        for name, change in ({"nothing": nullcontext} | TRACK_LEVEL | POINT_LEVEL).items():
            if any(text in name for text in arguments.only):
                folder = Path(scratch, name if name in POINT_LEVEL else "features")
                with change():
                    figures = np.array([mean_figures(each, folder, arguments.seeds) for each in sets])
                row = [*figures[:, 0], *figures[:, 1:].sum(axis=0)]
                print(f"| {name} |", " | ".join(f"{figure:.1f}" for figure in row), "|", flush=True)


if __name__ == "__main__":
    main()
