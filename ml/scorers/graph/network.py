"""The graph network: predict and embed each track, pass signed messages, walk the graph, classify with one neuron."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from ml.scorers.graph.cues import Cue, crowd_pace
from ml.scorers.graph.edges import closing, signed_edges
from ml.scorers.graph.nodes import Nodes

WIDTH = 24
WALK_STEPS = 3
CROWD = len(Cue)  # the input after the cues: the pace of the others in the frame
# What is predicted of a track, and what the prediction may know of it besides its neighbours.
PREDICTED = [Cue.PACE, Cue.GLIDE]
CONTEXT = [Cue.POINTS, Cue.GAIT_SEEN, Cue.NEAR, Cue.EARLIER_CROWD, CROWD]


class Graph(NamedTuple):
    x: Tensor  # [n, cue + 1]
    edge_index: Tensor  # [2, e] from neighbour to track
    sign: Tensor  # [e] 1 if they walk together, down to -1
    closing: Tensor  # [e] 1 if they meet, down to -1 if they part
    closeness: Tensor  # [e] 0 to 1

    @classmethod
    def of(cls, nodes: Nodes, device: torch.device) -> Self:
        edges, sign = signed_edges(nodes.offsets, nodes.velocity)
        x = np.column_stack([nodes.cues, crowd_pace(nodes.frame, nodes.cues)])
        values = x, sign, closing(edges, nodes.centre, nodes.velocity), nodes.closeness[nodes.offsets != 0]
        inputs, *attributes = (torch.from_numpy(each.astype(np.float32)).to(device) for each in values)
        return cls(inputs, torch.from_numpy(edges).to(device), *attributes)


class Messages(MessagePassing):
    """Sums each node's messages."""

    def __init__(self) -> None:
        super().__init__(aggr="sum")

    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """Only TorchScript needs these, and every process would leave their files in the temporary folder."""


class Predictor(Messages):
    """Learns, from normal tracks alone, what pace and gait to expect of a track in its company.

    It gives each a Student's t distribution, whose heavy tails keep stray incidents from widening it.
    """

    FREEDOM = 5
    LEAST_DEVIATION = 0.1

    def __init__(self, width: int) -> None:
        super().__init__()
        inputs = len(CONTEXT) + len(PREDICTED) + 1
        self.expect = nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, 2 * len(PREDICTED)))

    def forward(self, x: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        """The errors in deviations, [n, predicted], and the surprise, [n]: the negative log-likelihood."""
        actual = x[:, PREDICTED]
        # Bounded, or the parts of one cyclist would each make the others' speed look expected.
        said = nn.functional.pad(actual.clamp(-1, 1), (0, 1), value=1.0)
        heard = self.propagate(graph.edge_index, said=said, closeness=graph.closeness)
        mean, deviation = self.expect(torch.cat([x[:, CONTEXT], heard], dim=1)).chunk(2, dim=1)
        deviation = nn.functional.softplus(deviation) + self.LEAST_DEVIATION
        error = (actual - mean) / deviation
        return error, ((self.FREEDOM + 1) / 2 * torch.log1p(error**2 / self.FREEDOM) + deviation.log()).mean(dim=1)

    def message(self, said_j: Tensor, closeness: Tensor) -> Tensor:
        return said_j * closeness[:, None]


class SignedLayer(Messages):
    """h'_i = h_i + relu(W [h_i, P_i, N_i, A_i]), with h of [n, width].

    P_i, N_i and A_i are sums over i's neighbours j of c_ij m_j, weighted by max(s_ij, 0), max(-s_ij, 0) and a_ij. Here
    s is the edge's sign, a its closing, c its closeness and m_j = [V h_j, 1] a short message.
    """

    MESSAGE = 7

    def __init__(self, width: int) -> None:
        super().__init__()
        self.say = nn.Linear(width, self.MESSAGE)
        self.hear = nn.Linear(width + 3 * (self.MESSAGE + 1), width)

    def forward(self, h: Tensor, graph: Graph) -> Tensor:
        said = nn.functional.pad(self.say(h).tanh(), (0, 1), value=1.0)
        weights = torch.stack([graph.sign.relu(), (-graph.sign).relu(), graph.closing], dim=1)
        heard = self.propagate(graph.edge_index, said=said, weights=weights * graph.closeness[:, None])
        return h + self.hear(torch.cat([h, heard], dim=1)).relu()

    def message(self, said_j: Tensor, weights: Tensor) -> Tensor:
        return (weights[:, :, None] * said_j[:, None, :]).flatten(1)


class RandomWalk(Messages):
    """How far each node is from the rest: the chance, [n, 1], that a walk from it has not got away in a few steps.

    The walk takes an edge with weight c_ij (1 + s_ij) exp(-|U h_i - U h_j|^2), or stays with weight 1. It counts
    as having got away to the degree that it ends on nodes that are themselves well connected.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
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
    least: Tensor
    greatest: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("least", "greatest", "scale"):
            self.register_buffer(name, torch.ones(CROWD + 1))
        self.predict = Predictor(WIDTH)
        inputs = CROWD + 1 + len(PREDICTED) + 1
        self.embed = nn.Sequential(nn.Linear(inputs, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.signed = SignedLayer(WIDTH)
        self.walk = RandomWalk(WIDTH)
        self.classify = nn.Linear(WIDTH + 1, 1)

    def fit_inputs(self, x: Tensor) -> None:
        """Scale inputs by their spread in this training sample, and clamp them to its range."""
        self.least, self.greatest = x.aminmax(dim=0)
        self.scale = 2 / (x.std(dim=0) + 0.3)
        self.scale[Cue.BULK] = 0  # it jumps when tracks merge. POINTS gives the size

    def forward(self, graph: Graph) -> tuple[Tensor, Tensor]:
        """For each track, the log-odds that it is odd, and the predictor's surprise."""
        x = graph.x.clamp(self.least, self.greatest) * self.scale
        error, surprise = self.predict(x, graph)
        # Detached, so that the predictor learns from normal tracks alone.
        unexpected = torch.cat([error, surprise[:, None]], dim=1).detach().asinh()
        h = self.signed(self.embed(torch.cat([x, unexpected], dim=1)), graph)
        return self.classify(torch.cat([h, self.walk(h, graph)], dim=1))[:, 0], surprise
