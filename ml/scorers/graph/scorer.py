"""The default scorer: a graph network over the tracks in each frame. docs/model.md explains it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ml.formats.archive import Arrays, prefixed, under
from ml.formats.features import Features
from ml.runtime.device import best_device
from ml.runtime.progress import Progress, part_of
from ml.scene.dwell_time import DwellTime
from ml.scene.motion_map import motion_map
from ml.scene.motion_prior import MotionPrior
from ml.scene.zones import Zones
from ml.scorers.base import Scorer, Setup
from ml.scorers.calibration import Calibration
from ml.scorers.graph.cues import Cue, cues_of
from ml.scorers.graph.curve import CALM, frame_curve
from ml.scorers.graph.footage import Ignored, Stretch, sample_footage, sample_intervals
from ml.scorers.graph.network import Graph, TrackNetwork
from ml.scorers.graph.nodes import Nodes
from ml.scorers.graph.online import OnlineGraphScorer
from ml.scorers.graph.screening import PATTERN, screened, without_one_offs
from ml.scorers.graph.training import train_network
from ml.scorers.settings import LabelledInterval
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
class GraphScorer(Scorer):
    prior: MotionPrior
    dwell_time: DwellTime
    networks: nn.ModuleList
    calibration: Calibration
    notes: list[str]

    @classmethod
    def fit(
        cls,
        clips: Sequence[Features],
        *,
        seed: int,
        intervals: Sequence[LabelledInterval],
        zones: Zones,
        progress: Progress,
    ) -> Self:
        rng = np.random.default_rng(seed)
        aspect = clips[0].facts.width / clips[0].facts.height
        ignored = Ignored(zones, aspect)
        normal = sample_footage(clips, ignored, rng, part_of(progress, 0, 0.1))
        dismissed = sample_intervals([interval for interval in intervals if not interval.anomalous], ignored, rng)
        confirmed = sample_intervals([interval for interval in intervals if interval.anomalous], ignored, rng)
        return cls.learn(normal, dismissed, confirmed, aspect, rng, part_of(progress, 0.1, 1))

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
        def norms_of(stretches: Iterable[Stretch]) -> tuple[MotionPrior, DwellTime]:
            stretches = [*stretches, *dismissed]
            tracks, seconds = Stretch.join(stretches).tracks, sum(stretch.seconds for stretch in stretches)
            return MotionPrior.fit(tracks.moving, aspect), DwellTime.fit(tracks[tracks.stay > 0], seconds, aspect)

        # Each stretch is compared with what is usual in the others, as new footage will be.
        folds = (np.arange(len(normal)) * FOLDS // len(normal)).tolist()
        norms = {}
        for fold in sorted(set(folds)):
            progress("Learning", 0.2 * fold / FOLDS)
            norms[fold] = norms_of(stretch for stretch, its in zip(normal, folds, strict=True) if its != fold)
        others = [norms[fold][0] for fold in folds]
        normal = screened(
            normal, [cues_of(each.tracks.moving, prior) for each, prior in zip(normal, others, strict=True)]
        )
        nodes = [Nodes.of(stretch.tracks.moving, prior) for stretch, prior in zip(normal, others, strict=True)]
        prior, dwell_time = norms_of(normal)
        dismissed, one_offs = without_one_offs(dismissed, [cues_of(each.tracks.moving, prior) for each in dismissed])
        false_alarms = [Nodes.of(stretch.tracks.moving, prior) for stretch in dismissed]
        incidents = [Nodes.of(stretch.tracks.moving, prior) for stretch in confirmed]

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
                logits = _log_odds(stretch.tracks, nodes[place], networks[-1:], norms[folds[place]][1])
                held_out.append((stretch.times, frame_curve(stretch, logits, stretch.times)))
        calibration = Calibration.fit(held_out, LEAST_SPREAD, MOST_SPREAD).tempered(
            CAUTIOUS_THRESHOLD, LOWEST_THRESHOLD
        )
        notes = [note for note, holds in ((DESERTED_NOTE, prior.deserted), (ONE_OFF_NOTE, one_offs)) if holds]
        return cls(prior, dwell_time, networks, calibration, notes)

    def start(self, setup: Setup) -> OnlineGraphScorer:
        return OnlineGraphScorer(self, setup)

    def judge(self, tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds that each track is odd, and its cues, which are 0 for one that stands still."""
        cues = np.zeros((len(tracks), len(Cue)), np.float32)
        if not len(tracks):
            return np.zeros(0), cues
        nodes = Nodes.of(tracks.moving, self.prior)
        cues[tracks.stay == 0] = nodes.cues
        return _log_odds(tracks, nodes, self.networks, self.dwell_time), cues

    def state(self) -> tuple[dict[str, Any], Arrays]:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.networks.state_dict().items()}
        arrays = (
            prefixed("usual", self.prior.arrays) | prefixed("networks", weights) | {"patience": self.dwell_time.limits}
        )
        return {"calibration": self.calibration.to_json(), "notes": self.notes}, arrays

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        networks = nn.ModuleList(TrackNetwork() for _ in range(NETWORKS))
        networks.load_state_dict({name: torch.tensor(weights) for name, weights in under("networks", arrays).items()})
        calibration = Calibration.from_json(document["calibration"])
        prior, dwell_time = MotionPrior(**under("usual", arrays)), DwellTime(arrays["patience"])
        return cls(prior, dwell_time, networks.to(best_device()).eval(), calibration, document["notes"])

    def summary(self) -> dict[str, Any]:
        return {"notes": self.notes, "motion_map": motion_map(self.prior)}


@torch.inference_mode()
def _log_odds(tracks: Tracks, nodes: Nodes, networks: nn.ModuleList, dwell_time: DwellTime) -> np.ndarray:
    """`nodes` are those of the tracks that move."""
    logits, staying = np.empty(len(tracks)), tracks.stay > 0
    logits[staying] = dwell_time.log_odds(tracks[staying])
    if len(nodes):
        graph = Graph.of(nodes, next(networks.parameters()).device)
        logits[~staying] = torch.stack([network(graph) for network in networks]).mean(dim=0).cpu().numpy()
    return np.maximum(logits, CALM)
