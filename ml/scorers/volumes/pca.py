"""The paper's point of comparison: a volume rebuilt from the principal components of normal volumes."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from ml.progress import Progress
from ml.scorers.volumes.extractor import SIDE
from ml.scorers.volumes.footage import DEPTH, Volumes
from ml.scorers.volumes.network import Network
from ml.scorers.volumes.scorer import VolumeScorer

COMPONENTS = 16
MOST_VOLUMES = 512
MOST_ROUNDS = 12


class PrincipalComponents(Network):
    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(DEPTH * SIDE**2), requires_grad=False)
        self.components = nn.Parameter(torch.zeros(DEPTH * SIDE**2, COMPONENTS), requires_grad=False)

    def forward(self, volumes: Tensor) -> Tensor:
        code = (volumes.flatten(1) - self.mean) @ self.components
        return torch.addmm(self.mean, code, self.components.T).view(volumes.shape)

    def epochs(self, volumes: Volumes, random: np.random.Generator, progress: Progress) -> Iterator[None]:
        """Subspace iteration, which unlike one large decomposition can report, be cancelled and stop early."""
        sample = self.as_input(volumes.sample(MOST_VOLUMES, random)).flatten(1)
        self.mean.copy_(sample.mean(dim=0))
        sample -= self.mean
        self.components.normal_()
        for done in range(MOST_ROUNDS):
            progress("Learning", done / MOST_ROUNDS)
            self.components.copy_(torch.linalg.qr(sample.T @ (sample @ self.components)).Q)
            yield


class PcaScorer(VolumeScorer):
    network_class = PrincipalComponents
