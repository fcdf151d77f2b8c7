"""What a camera has learned about motion: the prior, the graph networks, and how high they score normal footage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ml.formats.archive import Arrays, prefixed, under
from ml.runtime.device import with_cpu_fallback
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

FOLDS = 4  # of the normal footage. Each is held out from one motion prior and from one network
# Raw scores are log-odds, which mean much the same on every camera. Training bounds them, so their tail is light.
SPREAD = 0.3
LOWEST_THRESHOLD = 2.8  # odds of about 16 to 1
PLAINLY_NORMAL = -2.5  # a frame with no track over this, by the first network, is not put to the others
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
        surfaces: np.ndarray,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[Self, list[tuple[Stretch, np.ndarray]]]:
        """Also gives each normal stretch as it was learned, with its tracks' log-odds by what the others taught."""

        def prior_of(stretches: Iterable[Stretch]) -> MotionPrior:
            # A path that a reviewer called normal counts as a pattern, not as one pass.
            return MotionPrior.fit(Stretch.join([*stretches, *PATTERN * list(dismissed)]).tracks, surfaces)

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
        networks, held_out = nn.ModuleList(), {}
        for number in range(FOLDS):
            report = part_of(progress, 0.2 + 0.8 * number / FOLDS, 0.2 + 0.8 * (number + 1) / FOLDS)
            seen = [part for place, part in enumerate(nodes) if place % FOLDS != number]
            arguments = seen, false_alarms, incidents, prior.typical[0], rng, partial(report, "Learning")
            networks.append(with_cpu_fallback(partial(train_network, *arguments)))
            for place in range(number, len(normal), FOLDS):
                held_out[place] = _log_odds(nodes[place], networks[-1:])
        judged = [(stretch, held_out[place]) for place, stretch in enumerate(normal)]
        curves = [(stretch.times, frame_curve(stretch, logits, stretch.times)) for stretch, logits in judged]
        calibration = Calibration.fit(curves, SPREAD, SPREAD).tempered(LOWEST_THRESHOLD, LOWEST_THRESHOLD)
        notes = [note for note, holds in ((DESERTED_NOTE, prior.deserted), (ONE_OFF_NOTE, one_offs)) if holds]
        return cls(prior, networks, calibration, notes), judged

    def judge(self, tracks: Tracks, rows: slice | np.ndarray = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds that each track in these rows, which are whole frames, is odd, and its cues."""
        if not len(tracks):
            return np.zeros(0), np.zeros((0, len(Cue)), np.float32)
        nodes = Nodes.of(tracks, self.prior, rows)
        log_odds = _log_odds(nodes, self.networks[:1])
        in_doubt = np.isin(nodes.frame, nodes.frame[log_odds > PLAINLY_NORMAL])
        others = _log_odds(nodes[in_doubt], self.networks[1:])
        log_odds[in_doubt] = (log_odds[in_doubt] + (FOLDS - 1) * others) / FOLDS
        return log_odds, nodes.cues

    def state(self) -> tuple[dict[str, Any], Arrays]:
        arrays = prefixed("usual", self.prior.arrays) | prefixed("networks", _weights_of(self.networks))
        return {"version": MODEL_VERSION, "calibration": self.calibration.to_json(), "notes": self.notes}, arrays

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        networks = nn.ModuleList(TrackNetwork() for _ in range(FOLDS))
        arrays = current_model(document, arrays, _weights_of(networks))
        networks.load_state_dict({name: torch.tensor(weights) for name, weights in under("networks", arrays).items()})
        calibration = Calibration.from_json(document["calibration"])
        prior = MotionPrior(**under("usual", arrays))
        return cls(prior, networks.eval(), calibration, document["notes"])


def _weights_of(networks: nn.ModuleList) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in networks.state_dict().items()}


def _log_odds(nodes: Nodes, networks: nn.ModuleList) -> np.ndarray:
    if not len(nodes):
        return np.zeros(0)

    def on(device: torch.device) -> np.ndarray:
        if any(network.get_buffer("scale").device.type != device.type for network in networks):
            networks.to(device)
        with torch.inference_mode():
            graph = Graph.of(nodes, device)
            mean = torch.stack([network(graph)[0] for network in networks]).mean(dim=0)
            return mean.clamp(min=CALM).double().cpu().numpy()

    return with_cpu_fallback(on)
