"""The default scorer: a graph network over the movers in each frame. docs/model.md explains it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ml.archive import Arrays, prefixed, under
from ml.calibration import Calibration
from ml.device import best_device
from ml.features import Chunk, Features
from ml.graph import reasons
from ml.graph.curve import frame_curve
from ml.graph.footage import Ignored, Stretch, sample_footage
from ml.graph.network import Graph, MoverNetwork
from ml.graph.nodes import Nodes
from ml.graph.stream import score_stream
from ml.graph.training import train_network
from ml.graph.usual import Usual
from ml.motion.movers import Movers
from ml.progress import Progress, part_of
from ml.scorers.base import Description, Scored, Scorer, Scoring
from ml.settings import Lesson, Zones

FOLDS = 4
NETWORKS = 2
SPREADS = (0.5, 0.7)
DESERTED_NOTE = "Next to nothing moves in the normal footage, so any mover will raise an alarm."


@dataclass
class GraphScorer(Scorer):
    usual: Usual
    networks: nn.ModuleList
    calibration: Calibration

    @classmethod
    def fit(
        cls, clips: Sequence[Features], *, seed: int, lessons: Sequence[Lesson], zones: Zones, progress: Progress
    ) -> Self:
        rng = np.random.default_rng(seed)
        aspect = clips[0].facts.width / clips[0].facts.height
        ignored = Ignored(zones, aspect)
        stretches = sample_footage(clips, ignored, rng, part_of(progress, 0, 0.1))
        return cls.learn(stretches, [], [], aspect, rng, part_of(progress, 0.1, 1))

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
        def usual_of(stretches: Iterable[Stretch]) -> Usual:
            return Usual.fit(Stretch.join([*stretches, *dismissed]).movers, aspect)

        # Each stretch is compared with what is usual in the others, as new footage will be.
        fold_of = np.arange(len(normal)) * FOLDS // len(normal)
        nodes: list[Nodes] = []
        for fold in np.unique(fold_of):
            progress("Learning", 0.2 * fold / FOLDS)
            others = usual_of(normal[number] for number in np.flatnonzero(fold_of != fold))
            nodes += [Nodes.of(normal[number].movers, others) for number in np.flatnonzero(fold_of == fold)]
        usual = usual_of(normal)
        lessons = [[Nodes.of(stretch.movers, usual) for stretch in stretches] for stretches in (dismissed, confirmed)]

        # Each network is kept from a share of the stretches, and its scores on those set the threshold.
        networks, held_out = nn.ModuleList(), []
        for number in range(NETWORKS):
            report = part_of(progress, 0.2 + 0.8 * number / NETWORKS, 0.2 + 0.8 * (number + 1) / NETWORKS)
            seen = [part for place, part in enumerate(nodes) if place % NETWORKS != number]
            networks.append(train_network(seen, *lessons, rng, best_device(), partial(report, "Learning")))
            for stretch, unseen in zip(normal[number::NETWORKS], nodes[number::NETWORKS], strict=True):
                held_out.append((stretch.times, frame_curve(stretch, _logits(networks[-1:], unseen), stretch.times)))
        return cls(usual, networks, Calibration.fit(held_out, *SPREADS))

    def score(self, chunks: Iterable[Chunk], scoring: Scoring) -> Iterator[Scored]:
        return score_stream(chunks, scoring, self.judge, self.calibration)

    def judge(self, movers: Movers) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds that each mover is odd, and its cues."""
        nodes = Nodes.of(movers, self.usual)
        return _logits(self.networks, nodes), nodes.cues

    def describe(self, evidence: Arrays) -> Description:
        return reasons.describe(evidence)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.networks.state_dict().items()}
        arrays = prefixed("usual", self.usual.arrays) | prefixed("networks", weights)
        return {"calibration": self.calibration.to_json()}, arrays

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        networks = nn.ModuleList(MoverNetwork() for _ in range(NETWORKS))
        networks.load_state_dict({name: torch.tensor(weights) for name, weights in under("networks", arrays).items()})
        calibration = Calibration.from_json(document["calibration"])
        return cls(Usual(**under("usual", arrays)), networks.to(best_device()).eval(), calibration)

    def summary(self) -> dict[str, Any]:
        return {"notes": [DESERTED_NOTE] if self.usual.deserted else [], "motion_map": self.usual.motion_map()}


@torch.inference_mode()
def _logits(networks: nn.ModuleList, nodes: Nodes) -> np.ndarray:
    if not len(nodes):
        return np.zeros(0, np.float32)
    graph = Graph.of(nodes, next(networks.parameters()).device)
    return torch.stack([network(graph) for network in networks]).mean(dim=0).cpu().numpy()
