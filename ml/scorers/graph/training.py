"""Trains a network to predict a camera's normal tracks, and to tell pseudo-anomalies from them."""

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
from ml.scorers.graph.pseudo_anomalies import add_pseudo_anomalies, keep_to_streams, with_doubt
from ml.tracking.table import spans_of

STEPS = 200  # or half as many, where the footage fills no more than a few batches
BATCH_NODES = 1024
LEARNING_RATE = 0.03
DECAY = 0.05
LABEL_SMOOTHING = 0.005  # of the pseudo-anomalies' labels, which keeps the log-odds from growing without end
VARIATION = 0.15  # the deviation of the cues among tracks that are alike

# Labelled intervals: their nodes in each batch, their loss's weight, and the log-odds that an incident is pushed to.
INTERVAL_NODES = 192
INTERVAL_WEIGHT = 0.02
CONFIRMED_AT = 4.0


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
    passes: float,
    rng: np.random.Generator,
    report: Callable[[float], None],
    device: torch.device,
) -> TrackNetwork:
    """`dismissed` are frames that a reviewer called normal, and `confirmed` frames that hold something odd.

    `passes` are those at a typical place of the motion prior, and so say how far it can be trusted.
    """
    footage, false_alarms, incidents = _pool([*normal, *dismissed]), _pool(dismissed), _pool(confirmed)
    in_streams = keep_to_streams([*normal, *dismissed])

    def batch() -> tuple[Graph, Tensor]:
        drawn = [footage.draw(BATCH_NODES, rng)] if footage else []
        drawn += [_ordinary_nodes(BATCH_NODES // 40 if footage else BATCH_NODES, rng)]
        drawn += [_varied(false_alarms.draw(2 * INTERVAL_NODES, rng), rng)] if false_alarms else []
        nodes, odd = add_pseudo_anomalies(with_doubt(_apart(drawn), passes, rng), rng, in_streams)
        return Graph.of(nodes, device), torch.from_numpy(odd).to(device)

    def oddest(frames: Frames) -> Tensor:
        """A verdict does not say which track it is about, so each frame's oddest is taken to be the one."""
        nodes = frames.draw(INTERVAL_NODES, rng)
        return scatter(network(Graph.of(nodes, device))[0], torch.from_numpy(nodes.frame).to(device), reduce="max")

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**31)))
        network = TrackNetwork().to(device)
    network.fit_inputs(batch()[0].x)
    steps = STEPS if sum(map(len, normal)) > 2 * BATCH_NODES else STEPS // 2
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        report(step / steps)
        graph, odd = batch()
        log_odds, surprise = network(graph)
        labels = torch.where(odd, 1 - LABEL_SMOOTHING, LABEL_SMOOTHING**2)
        loss = binary_cross_entropy_with_logits(log_odds, labels) + (surprise * ~odd).mean()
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


def _apart(parts: Sequence[Nodes]) -> Nodes:
    """Join nodes, numbering their frames so that no two parts share one."""
    firsts = np.cumsum([0, *(part.frame[-1] + 1 for part in parts)])
    return Nodes.join([replace(part, frame=part.frame + first) for part, first in zip(parts, firsts, strict=False)])


def _varied(nodes: Nodes, rng: np.random.Generator) -> Nodes:
    """A verdict covers the tracks that are alike. Its few frames would otherwise be learned by heart."""
    return replace(nodes, cues=nodes.cues + rng.normal(0, VARIATION, nodes.cues.shape).astype(np.float32))


def _ordinary_nodes(count: int, rng: np.random.Generator) -> Nodes:
    """Lone tracks that are usual in every way. They keep a network sane that has seen next to nothing."""
    cues = rng.normal(0, VARIATION, (count, len(Cue))).astype(np.float32)
    cues[:, [Cue.POINTS, Cue.GAIT_SEEN]] = rng.uniform(0, 4, (count, 2)) - (1, 0)
    alone, anyhow = np.zeros((count, NEIGHBOURS), np.int32), np.ones((count, 2), np.float32)
    return Nodes(np.arange(count), cues, anyhow, anyhow, alone, alone.astype(np.float32))
