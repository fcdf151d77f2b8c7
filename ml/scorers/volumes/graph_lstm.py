"""The paper's graph autoencoder: three graph layers over each frame, and an LSTM encoder-decoder through time."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GraphConv
from torch_geometric.utils import subgraph

from ml.scorers.volumes.footage import DEPTH
from ml.scorers.volumes.network import Network
from ml.scorers.volumes.patches import GRID, PATCH, to_patches, to_volumes
from ml.scorers.volumes.scorer import VolumeScorer

WIDTH = 32  # features of a node in one frame
CODE = 16  # numbers for all of a node's frames
MOVING = 0.02  # the mean square of a patch's volume above which it is a node


class GraphLstm(Network):
    """The nodes are the patches in which something moves, each joined to those beside it.

    Graph layers describe each node in each frame by its neighbourhood. Two LSTM layers read a node's ten descriptions,
    which are then squeezed into one code; a third turns the code back into ten patches. A still patch is left at zero.
    """

    batch_size = 8
    learning_rate = 3e-3
    cpu_epoch_volumes = 128

    def __init__(self) -> None:
        super().__init__()
        self.graph_layers = nn.ModuleList(
            GraphConv(features, WIDTH, aggr="mean", node_dim=0) for features in (PATCH**2, WIDTH, WIDTH)
        )
        self.encoder = nn.LSTM(WIDTH, WIDTH, num_layers=2, batch_first=True)
        self.bottleneck = nn.Sequential(
            nn.Flatten(),
            nn.Linear(DEPTH * WIDTH, CODE),
            nn.Linear(CODE, DEPTH * WIDTH),
            nn.Unflatten(1, (DEPTH, WIDTH)),
        )
        self.decoder = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.pixels = nn.Linear(WIDTH, PATCH**2)

    def forward(self, volumes: Tensor) -> Tensor:
        patches = to_patches(volumes)
        moving = patches.square().mean(dim=(1, 2)) > MOVING
        moving[0] = True  # an LSTM refuses an empty batch
        edges, _ = subgraph(moving, _grid_edges(len(volumes), volumes.device), relabel_nodes=True)

        # Each layer adds to its input, without which so deep a stack takes many times longer to learn.
        first, *others = self.graph_layers
        nodes = first(patches[moving], edges).tanh()
        for layer in others:
            nodes = nodes + layer(nodes, edges).tanh()
        nodes = self.bottleneck(nodes + self.encoder(nodes)[0])
        nodes = nodes + self.decoder(nodes)[0]

        rebuilt = torch.zeros_like(patches)
        rebuilt[moving] = self.pixels(nodes).tanh()
        return to_volumes(rebuilt)


def _grid_edges(count: int, device: torch.device) -> Tensor:
    """Both directions between every two patches that share a side, in `count` volumes, as [2, edges]."""
    number = torch.arange(count * GRID**2, device=device).view(count, GRID, GRID)
    before = torch.cat([number[:, :, :-1].flatten(), number[:, :-1].flatten()])
    after = torch.cat([number[:, :, 1:].flatten(), number[:, 1:].flatten()])
    return torch.stack([torch.cat([before, after]), torch.cat([after, before])])


class GraphLstmScorer(VolumeScorer):
    network_class = GraphLstm
