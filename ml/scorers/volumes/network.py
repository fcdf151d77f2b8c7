"""What the three volume networks share: their input, their error map and their training."""

import copy
import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ml.runtime.device import ShrinkingBatches, best_device, fast_precision
from ml.runtime.progress import Progress
from ml.scorers.volumes.extractor import SIDE
from ml.scorers.volumes.footage import Volumes, cropped

CELL = 5  # pixels across one cell of the error map
SOFT_LIMIT = 8  # grey levels; a change counts less and less beyond this, so that dark clothes are no anomaly
MOST_EPOCHS = 50
PATIENCE = 10  # epochs without a better held-out error
HELD_OUT_VOLUMES = 32


class Network(nn.Module):
    """Rebuilds volumes: `forward` takes and gives [n, DEPTH, SIDE, SIDE], between -1 and 1."""

    batch_size: ClassVar[int]
    learning_rate: ClassVar[float]
    # An epoch is a fresh sample of volumes, so that training takes bounded time however much footage there is.
    cpu_epoch_volumes: ClassVar[int]
    cpu_side: ClassVar[int] = SIDE  # of the crops that a CPU trains on
    gpu_epoch_volumes: ClassVar[int] = 4096
    half_precision: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        self._batches = ShrinkingBatches(64 if best_device().type == "cuda" else 8)  # a CPU gains nothing from more

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def training_side(self) -> int:
        return SIDE if self.device.type == "cuda" else self.cpu_side

    def as_input(self, volumes: np.ndarray) -> Tensor:
        return torch.from_numpy(volumes).to(self.device).float().div_(SOFT_LIMIT).tanh_()

    def squared_error(self, given: Tensor) -> Tensor:
        with fast_precision(self.device, self.half_precision):
            rebuilt = self(given)
        return (rebuilt.float() - given).square()

    @torch.inference_mode()
    def error_maps(self, volumes: np.ndarray) -> np.ndarray:
        """For each volume, the mean square in each cell of its error and of itself, as [n, 2, cells, cells]."""

        def maps(part: np.ndarray) -> np.ndarray:
            given = self.as_input(part)
            squares = torch.stack([self.squared_error(given).mean(dim=1), given.square().mean(dim=1)], dim=1)
            return nn.functional.avg_pool2d(squares, CELL).cpu().numpy()

        return np.concatenate(self._batches.map(maps, volumes))

    def learn(self, volumes: Volumes, held_out: Volumes, random: np.random.Generator, progress: Progress) -> None:
        """Train until the held-out error stops falling, and keep the weights at which it was lowest."""
        # Cropped like the training volumes: on whole ones the error rises at first, which would end training there.
        check = cropped(held_out.sample(HELD_OUT_VOLUMES, random), self.training_side, np.random.default_rng(0))
        best_error, best_epoch, best_weights = math.inf, 0, self.state_dict()
        for epoch, _ in zip(range(MOST_EPOCHS), self.epochs(volumes, random, progress), strict=False):
            error = float(self.error_maps(check)[:, 0].mean())
            if error < best_error * 0.999:
                best_error, best_epoch, best_weights = error, epoch, copy.deepcopy(self.state_dict())
            elif epoch - best_epoch >= PATIENCE:
                break
        self.load_state_dict(best_weights)
        self.zero_grad()

    def epochs(self, volumes: Volumes, random: np.random.Generator, progress: Progress) -> Iterator[None]:
        """Train with Adam, pausing after each epoch."""
        optimiser = torch.optim.Adam(self.parameters(), self.learning_rate, fused=True)
        size = self.gpu_epoch_volumes if self.device.type == "cuda" else self.cpu_epoch_volumes
        parts = ShrinkingBatches(self.batch_size)
        steps = math.ceil(min(size, len(volumes)) / self.batch_size)
        for epoch in range(MOST_EPOCHS):
            for step in range(steps):
                progress("Learning", (epoch + step / steps) / MOST_EPOCHS)
                batch = cropped(volumes.sample(self.batch_size, random), self.training_side, random)
                # Gradients add up over the parts of a batch, so the batch is the same however little memory there is.
                parts.map(self._add_gradient, batch, restart=optimiser.zero_grad)
                optimiser.step()
            yield

    def _add_gradient(self, part: np.ndarray) -> None:
        (self.squared_error(self.as_input(part)).sum() / self.batch_size).backward()
