"""Trains a network to tell invented anomalies from a camera's normal tracks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from torch_geometric.utils import scatter

from ml.scorers.graph.cues import Cue
from ml.scorers.graph.edges import NEIGHBOURS
from ml.scorers.graph.network import Graph, TrackNetwork
from ml.scorers.graph.nodes import Nodes
from ml.scorers.graph.pseudo_anomalies import add_pseudo_anomalies, is_rider, keep_to_streams
from ml.tracking.table import spans_of

FEWEST_STEPS, MOST_STEPS = 150, 300
NODES_A_STEP = 20  # of normal footage; less of it takes less fitting
BATCH_NODES = 1024
PRIOR_NODES = 24  # in each batch
LEARNING_RATE = 0.03
DECAY = 0.05
LABEL_SMOOTHING = 0.002  # in every invented label, which keeps the log-odds from growing without end

INTERVAL_NODES = 192
INTERVAL_WEIGHT = 0.02
CONFIRMED_AT = 4.0  # log-odds


class Frames:
    """A pool of frames to draw batches from."""

    def __init__(self, parts: Sequence[Nodes]) -> None:
        starts = [part.frame_starts() for part in parts]
        self._counts = np.concatenate([np.diff(each) for each in starts])
        self._starts = np.cumsum(self._counts) - self._counts
        self._nodes = Nodes.join(parts)

    def draw(self, nodes: int, rng: np.random.Generator) -> Nodes:
        """Whole frames at random, with about this many nodes in all."""
        chosen = rng.integers(len(self._counts), size=max(1, round(nodes * len(self._counts) / len(self._nodes))))
        counts = self._counts[chosen]
        return replace(self._nodes[spans_of(self._starts[chosen], counts)], frame=np.arange(len(chosen)).repeat(counts))


def train_network(
    normal: Sequence[Nodes],
    dismissed: Sequence[Nodes],
    confirmed: Sequence[Nodes],
    rng: np.random.Generator,
    device: torch.device,
    report: Callable[[float], None],
) -> TrackNetwork:
    """`dismissed` are frames that a reviewer called normal, and `confirmed` frames that hold something odd."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**31)))
        network = TrackNetwork().to(device)
    steps = int(np.clip(sum(map(len, normal)) // NODES_A_STEP, FEWEST_STEPS, MOST_STEPS))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    footage, false_alarms, incidents = _pool([*normal, *dismissed]), _pool(dismissed), _pool(confirmed)
    in_streams = keep_to_streams([*normal, *dismissed])

    def oddest(frames: Frames) -> Tensor:
        """A verdict does not say which track it is about, so each frame's oddest is taken to be the one."""
        nodes = frames.draw(INTERVAL_NODES, rng)
        return scatter(network(Graph.of(nodes, device)), torch.from_numpy(nodes.frame).to(device), reduce="max")

    for step in range(steps):
        report(step / steps)
        drawn = [footage.draw(BATCH_NODES, rng)] if footage else []
        drawn += [_slowed(false_alarms.draw(2 * INTERVAL_NODES, rng), rng)] if false_alarms else []
        drawn += [_ordinary_nodes(PRIOR_NODES if footage else BATCH_NODES, rng)]
        nodes, odd = add_pseudo_anomalies(Nodes.join(drawn), rng, in_streams)
        labels = torch.from_numpy(np.where(odd, 1 - LABEL_SMOOTHING, LABEL_SMOOTHING / 50).astype(np.float32)).to(
            device
        )
        loss = binary_cross_entropy_with_logits(network(Graph.of(nodes, device)), labels)
        if false_alarms:
            loss = loss + INTERVAL_WEIGHT * softplus(oddest(false_alarms)).mean()
        if incidents:
            loss = loss + INTERVAL_WEIGHT * softplus(CONFIRMED_AT - oddest(incidents)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def _pool(parts: Sequence[Nodes]) -> Frames | None:
    return Frames(parts) if any(len(part) for part in parts) else None


def _slowed(dismissed: Nodes, rng: np.random.Generator) -> Nodes:
    """To allow a rider is to allow a slower one. Their frames are numbered apart from the batch's others."""
    riders = np.flatnonzero(is_rider(dismissed.cues))
    dismissed.cues[riders, Cue.PACE] -= rng.uniform(0, 0.4, len(riders))
    return replace(dismissed, frame=dismissed.frame + 2**19)


def _ordinary_nodes(count: int, rng: np.random.Generator) -> Nodes:
    """Lone tracks that are usual in every way. They keep a network sane that has seen next to nothing."""
    cues = np.zeros((count, len(Cue)), np.float32)
    cues[:, [Cue.PACE, Cue.GLIDE, Cue.PLACE, Cue.HEADING]] = rng.normal(0, (0.1, 0.15, 0.3, 0.3), (count, 4))
    cues[:, [Cue.POINTS, Cue.AGE, Cue.GAIT_SEEN]] = rng.uniform((-1.4, -2, -2.3), (2.5, 0.8, 2.5), (count, 3))
    alone = np.zeros((count, NEIGHBOURS), np.int32)
    return Nodes(2**20 + np.arange(count), cues, np.ones((count, 2), np.float32), alone, alone.astype(np.float32))
