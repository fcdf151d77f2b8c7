"""Trains a network to tell invented anomalies from a camera's normal movers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from torch_geometric.utils import scatter

from ml.graph.cues import Cue
from ml.graph.edges import NEIGHBOURS
from ml.graph.invention import invent
from ml.graph.network import Graph, MoverNetwork
from ml.graph.nodes import Nodes

STEPS = 300
BATCH_NODES = 1024
LEARNING_RATE = 0.02
DECAY = 0.05
PRIOR_NODES = 24  # in each batch
LESSON_NODES = 192
CONFIRMED_WEIGHT = 0.02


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
        rows = (self._starts[chosen] - np.cumsum(counts) + counts).repeat(counts) + np.arange(counts.sum())
        return replace(self._nodes[rows], frame=np.arange(len(chosen)).repeat(counts))


def train_network(
    normal: Sequence[Nodes],
    dismissed: Sequence[Nodes],
    confirmed: Sequence[Nodes],
    rng: np.random.Generator,
    device: torch.device,
    report: Callable[[float], None],
) -> MoverNetwork:
    """`dismissed` are frames that a reviewer called normal, and `confirmed` frames that hold something odd."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**31)))
        network = MoverNetwork().to(device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=STEPS, pct_start=0.1)
    pools = [(_pool(normal), BATCH_NODES), (_pool(dismissed), LESSON_NODES)]
    incidents = _pool(confirmed)

    for step in range(STEPS):
        report(step / STEPS)
        drawn = [pool.draw(size, rng) for pool, size in pools if pool]
        nodes, odd = invent(
            Nodes.join([*drawn, _ordinary_nodes(PRIOR_NODES if pools[0][0] else BATCH_NODES, rng)]), rng
        )
        loss = binary_cross_entropy_with_logits(
            network(Graph.of(nodes, device)), torch.from_numpy(odd).to(device).float()
        )
        if incidents:
            # A verdict does not say which mover was odd, so each frame's oddest is taken to be the one.
            nodes = incidents.draw(LESSON_NODES, rng)
            oddest = scatter(network(Graph.of(nodes, device)), torch.from_numpy(nodes.frame).to(device), reduce="max")
            loss = loss + CONFIRMED_WEIGHT * softplus(3 - oddest).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def _pool(parts: Sequence[Nodes]) -> Frames | None:
    return Frames(parts) if any(len(part) for part in parts) else None


def _ordinary_nodes(count: int, rng: np.random.Generator) -> Nodes:
    """Lone movers that are usual in every way. They keep a network sane that has seen next to nothing."""
    cues = np.zeros((count, len(Cue)), np.float32)
    cues[:, [Cue.PACE, Cue.GLIDE, Cue.BULK, Cue.PLACE, Cue.HEADING]] = rng.normal(
        0, (0.1, 0.15, 0.4, 0.3, 0.3), (count, 5)
    )
    cues[:, [Cue.POINTS, Cue.AGE, Cue.GAIT_SEEN]] = rng.uniform((-1.4, -2, -2.3), (2.5, 0.8, 2.5), (count, 3))
    alone = np.zeros((count, NEIGHBOURS), np.int32)
    return Nodes(2**20 + np.arange(count), cues, np.ones((count, 2), np.float32), alone, alone.astype(np.float32))
