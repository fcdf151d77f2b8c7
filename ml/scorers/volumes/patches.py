"""Volumes cut into small patches that run through all of their frames, and put together again."""

from torch import Tensor

from ml.scorers.volumes.extractor import SIDE
from ml.scorers.volumes.footage import DEPTH

PATCH = 5  # pixels across
GRID = SIDE // PATCH


def to_patches(volumes: Tensor) -> Tensor:
    """From [n, DEPTH, SIDE, SIDE] to [n × GRID × GRID, DEPTH, PATCH²], in reading order."""
    cut = volumes.view(-1, DEPTH, GRID, PATCH, GRID, PATCH)
    return cut.permute(0, 2, 4, 1, 3, 5).reshape(-1, DEPTH, PATCH**2)


def to_volumes(patches: Tensor) -> Tensor:
    laid_out = patches.view(-1, GRID, GRID, DEPTH, PATCH, PATCH)
    return laid_out.permute(0, 3, 1, 4, 2, 5).reshape(-1, DEPTH, SIDE, SIDE)
