"""Words and examples as vectors to rank by, and whether what they find fits."""

from functools import cache
from pathlib import Path

import numpy as np

from ml.appearance import prompts

# Some crops are a little like every description. Taking away part of the mean description discounts that.
DISCOUNT = 0.4
EXAMPLE_WEIGHT = 0.3  # beside words: cosines between pictures vary that much more
DESCRIBED, ALIKE = 0.105, 0.82  # the least cosine at which a crop fits words, and an example


def ranking_vector(words: np.ndarray | None, example: np.ndarray | None) -> np.ndarray | None:
    parts = [] if words is None else [words - DISCOUNT * _mean_description()]
    parts += [] if example is None else [EXAMPLE_WEIGHT * example]
    return np.sum(parts, axis=0) if parts else None


def fits(vectors: np.ndarray, words: np.ndarray | None, example: np.ndarray | None) -> np.ndarray:
    fitting = np.ones(len(vectors), bool) if words is None else vectors @ words > DESCRIBED
    return fitting if example is None else fitting & (vectors @ example > ALIKE)


@cache
def _mean_description() -> np.ndarray:
    return np.load(Path(prompts.__file__).with_suffix(".npy")).astype(np.float32).mean(axis=0)
