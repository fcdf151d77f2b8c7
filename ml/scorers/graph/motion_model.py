"""What a camera has learned about motion: the prior, the graph networks, and how high they score normal footage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ml.formats.archive import Arrays, prefixed, under
from ml.runtime.device import best_device
from ml.runtime.progress import Progress, part_of
from ml.scene.motion_prior import MotionPrior
from ml.scorers.calibration import Calibration
from ml.scorers.graph.cues import Cue, cues_of
from ml.scorers.graph.curve import CALM, frame_curve
from ml.scorers.graph.footage import Stretch
from ml.scorers.graph.migration import MODEL_VERSION, current_model
from ml.scorers.graph.network import Graph, TrackNetwork
from ml.scorers.graph.nodes import Nodes
from ml.scorers.graph.screening import PATTERN, screened, without_one_offs
from ml.scorers.graph.training import train_network
from ml.tracking.tracks import Tracks

FOLDS = 4  # of the normal footage, for what is usual
NETWORKS = 4  # each is kept from its own share of it
# Raw scores are log-odds, which mean much the same on every camera. Training bounds them, so their tail is light.
LEAST_SPREAD, MOST_SPREAD = 0.3, 0.4
LOWEST_THRESHOLD, CAUTIOUS_THRESHOLD = 2.4, 5.0  # odds of about 10 to 1, and of 150 to 1
DESERTED_NOTE = "Next to nothing moves in the normal footage, so any track will raise an alarm."
ONE_OFF_NOTE = (
    f"It takes {PATTERN} false alarms on fast or gliding tracks to learn them as normal. "
    "Until then, those verdicts quiet only the segments that are closely alike."
)


@dataclass
class MotionModel:
    prior: MotionPrior
    networks: nn.ModuleList
    calibration: Calibration
    notes: list[str]

    @classmethod
    def learn(
        cls,
        normal: Sequence[Stretch],
        dismissed: Sequence[Stretch],
        confirmed: Sequence[Stretch],
        aspect: float,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Self:
        def prior_of(stretches: Iterable[Stretch]) -> MotionPrior:
            return MotionPrior.fit(Stretch.join([*stretches, *dismissed]).tracks, aspect)

        # Each stretch is compared with what is usual in the others, as new footage will be.
        folds = (np.arange(len(normal)) * FOLDS // len(normal)).tolist()
        priors = {}
        for fold in sorted(set(folds)):
            progress("Learning", 0.2 * fold / FOLDS)
            priors[fold] = prior_of(stretch for stretch, its in zip(normal, folds, strict=True) if its != fold)
        others = [priors[fold] for fold in folds]
        normal = screened(normal, [cues_of(each.tracks, prior) for each, prior in zip(normal, others, strict=True)])
        nodes = [Nodes.of(stretch.tracks, prior) for stretch, prior in zip(normal, others, strict=True)]
        prior = prior_of(normal)
        dismissed, one_offs = without_one_offs(dismissed, [cues_of(each.tracks, prior) for each in dismissed])
        false_alarms = [Nodes.of(stretch.tracks, prior) for stretch in dismissed]
        incidents = [Nodes.of(stretch.tracks, prior) for stretch in confirmed]

        # Each network is kept from a share of the stretches, and its scores on those set the threshold.
        networks, held_out = nn.ModuleList(), []
        for number in range(NETWORKS):
            report = part_of(progress, 0.2 + 0.8 * number / NETWORKS, 0.2 + 0.8 * (number + 1) / NETWORKS)
            seen = [part for place, part in enumerate(nodes) if place % NETWORKS != number]
            networks.append(
                train_network(seen, false_alarms, incidents, rng, best_device(), partial(report, "Learning"))
            )
            for place in range(number, len(normal), NETWORKS):
                stretch = normal[place]
                logits = _log_odds(nodes[place], networks[-1:])
                held_out.append((stretch.times, frame_curve(stretch, logits, stretch.times)))
        calibration = Calibration.fit(held_out, LEAST_SPREAD, MOST_SPREAD).tempered(
            CAUTIOUS_THRESHOLD, LOWEST_THRESHOLD
        )
        notes = [note for note, holds in ((DESERTED_NOTE, prior.deserted), (ONE_OFF_NOTE, one_offs)) if holds]
        return cls(prior, networks, calibration, notes)

    def judge(self, tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds that each track is odd, and its cues."""
        if not len(tracks):
            return np.zeros(0), np.zeros((0, len(Cue)), np.float32)
        nodes = Nodes.of(tracks, self.prior)
        return _log_odds(nodes, self.networks), nodes.cues

    def state(self) -> tuple[dict[str, Any], Arrays]:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.networks.state_dict().items()}
        arrays = prefixed("usual", self.prior.arrays) | prefixed("networks", weights)
        return {"version": MODEL_VERSION, "calibration": self.calibration.to_json(), "notes": self.notes}, arrays

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        document, arrays = current_model(document, arrays)
        networks = nn.ModuleList(TrackNetwork() for _ in range(NETWORKS))
        networks.load_state_dict({name: torch.tensor(weights) for name, weights in under("networks", arrays).items()})
        calibration = Calibration.from_json(document["calibration"])
        prior = MotionPrior(**under("usual", arrays))
        return cls(prior, networks.to(best_device()).eval(), calibration, document["notes"])


@torch.inference_mode()
def _log_odds(nodes: Nodes, networks: nn.ModuleList) -> np.ndarray:
    if not len(nodes):
        return np.zeros(0)
    graph = Graph.of(nodes, next(networks.parameters()).device)
    return torch.stack([network(graph) for network in networks]).mean(dim=0).clamp(min=CALM).double().cpu().numpy()
