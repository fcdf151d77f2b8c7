"""The graph network: embed the tracks, pass signed messages, walk the graph, and classify with one neuron."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from ml.scorers.graph.cues import Cue, crowd_pace
from ml.scorers.graph.edges import signed_edges
from ml.scorers.graph.nodes import Nodes

WIDTH = 24
WALK_STEPS = 3
# What the network is told: each cue's least and greatest value, beyond which it was never trained, and its scale.
INPUTS = {
    Cue.PACE: (-1, 2.5, 3),
    Cue.GLIDE: (-1, 2, 2),
    Cue.PLACE: (-1, 5, 1.2),
    Cue.HEADING: (-1, 5, 1.2),
    Cue.POINTS: (-2, 2.5, 1),
    Cue.AGE: (-3, 1, 1),
    Cue.GAIT_SEEN: (-3, 2.5, 0.7),
    Cue.NEAR: (-2, 1, 2),
}
CROWD_SCALE = 3


class Graph(NamedTuple):
    x: Tensor  # [n, input + 1] the cues, and the pace of the rest of the crowd
    edge_index: Tensor  # [2, e] from neighbour to track
    sign: Tensor  # [e] -1 to 1
    closeness: Tensor  # [e] 0 to 1

    @classmethod
    def of(cls, nodes: Nodes, device: torch.device) -> Self:
        least, greatest, scale = np.array(list(INPUTS.values()), np.float32).T
        own = nodes.cues[:, list(INPUTS)].clip(least, greatest) * scale
        x = np.column_stack([own, CROWD_SCALE * crowd_pace(nodes.frame, nodes.cues)])
        edge_index, sign = signed_edges(nodes.offsets, nodes.velocity)
        columns = x.astype(np.float32), edge_index, sign.astype(np.float32), nodes.closeness[nodes.offsets != 0]
        return cls(*(torch.from_numpy(column).to(device) for column in columns))


class SignedLayer(MessagePassing):
    """h'_i = h_i + relu(W [h_i, P_i, N_i]), with h of [n, width].

    P_i and N_i are sums over i's neighbours j of c_ij max(s_ij, 0) m_j and of c_ij max(-s_ij, 0) m_j, where s is
    the edge's sign, c its closeness and m_j = [V h_j, 1] a short message.
    """

    MESSAGE = 7

    def __init__(self, width: int) -> None:
        super().__init__(aggr="sum")
        self.say = nn.Linear(width, self.MESSAGE)
        self.hear = nn.Linear(width + 2 * (self.MESSAGE + 1), width)

    def forward(self, h: Tensor, graph: Graph) -> Tensor:
        said = nn.functional.pad(self.say(h).tanh(), (0, 1), value=1.0)
        weights = torch.stack([graph.sign, -graph.sign], dim=1).relu() * graph.closeness[:, None]
        heard = self.propagate(graph.edge_index, said=said, weights=weights)
        return h + self.hear(torch.cat([h, heard], dim=1)).relu()

    def message(self, said_j: Tensor, weights: Tensor) -> Tensor:
        return (weights[:, :, None] * said_j[:, None, :]).flatten(1)


class RandomWalk(MessagePassing):
    """How far each node is from the rest: the chance, [n, 1], that a walk from it has not got away in a few steps.

    The walk takes an edge with weight c_ij (1 + s_ij) exp(-|U h_i - U h_j|^2), or stays with weight 1. It counts
    as having got away to the degree that it ends on nodes that are themselves well connected.
    """

    def __init__(self, width: int) -> None:
        super().__init__(aggr="sum")
        self.place = nn.Linear(width, 4, bias=False)

    def forward(self, h: Tensor, graph: Graph) -> Tensor:
        source, target = graph.edge_index
        place = self.place(h)
        distance = (place.index_select(0, source) - place.index_select(0, target)).square().sum(dim=1)
        weight = graph.closeness * (1 + graph.sign) * torch.exp(-distance)
        stay = 1 / (1 + scatter(weight, target, dim_size=len(h)))[:, None]
        alone = stay
        for _ in range(WALK_STEPS):
            alone = stay * (alone + self.propagate(graph.edge_index, alone=alone, weight=weight))
        return alone

    def message(self, alone_j: Tensor, weight: Tensor) -> Tensor:
        return alone_j * weight[:, None]


class TrackNetwork(nn.Module):
    """Gives each track the log-odds, [n], that it is odd."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(len(INPUTS) + 1, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.signed = SignedLayer(WIDTH)
        self.walk = RandomWalk(WIDTH)
        self.classify = nn.Linear(WIDTH + 1, 1)

    def forward(self, graph: Graph) -> Tensor:
        h = self.signed(self.embed(graph.x), graph)
        return self.classify(torch.cat([h, self.walk(h, graph)], dim=1))[:, 0]
