"""The paper's point of comparison: a volume rebuilt from the principal components of normal volumes' patches."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from ml.runtime.progress import Progress
from ml.scorers.volumes.footage import DEPTH, Volumes
from ml.scorers.volumes.network import Network
from ml.scorers.volumes.patches import PATCH, to_patches, to_volumes
from ml.scorers.volumes.scorer import VolumeScorer

COMPONENTS = 16
PIXELS = DEPTH * PATCH**2
EPOCHS = 16
EPOCH_VOLUMES = 16


class PrincipalComponents(Network):
    """Differences from a background average zero, so there is no mean to take away."""

    def __init__(self) -> None:
        super().__init__()
        self.components = nn.Parameter(torch.zeros(PIXELS, COMPONENTS), requires_grad=False)

    def forward(self, volumes: Tensor) -> Tensor:
        return to_volumes(to_patches(volumes).flatten(1) @ self.components @ self.components.T)

    def epochs(self, volumes: Volumes, random: np.random.Generator, progress: Progress) -> Iterator[None]:
        """Each epoch adds a fresh sample to the covariance."""
        covariance = torch.zeros(PIXELS, PIXELS, dtype=torch.float64, device=self.device)
        for epoch in range(EPOCHS):
            progress("Learning", epoch / EPOCHS)
            patches = to_patches(self.as_input(volumes.sample(EPOCH_VOLUMES, random))).flatten(1)
            covariance += patches.T @ patches
            self.components.copy_(torch.linalg.eigh(covariance).eigenvectors[:, -COMPONENTS:])
            yield


class PcaScorer(VolumeScorer):
    network_class = PrincipalComponents
