"""Words and examples as vectors to rank by, and whether what they find fits."""

from functools import cache
from pathlib import Path

import numpy as np

from ml.appearance import prompts

# Some crops are a little like every description. Taking away part of the mean description discounts that.
DISCOUNT = 0.4
EXAMPLE_WEIGHT = 0.3  # beside words: cosines between pictures vary that much more
# Words fit if their cosine to a crop is high, or is fair and not far below that of the best stock description.
SURE, FAIR, MOST_BEHIND = 0.115, 0.1, 0.025
ALIKE = 0.82  # a cosine between pictures


def ranking_vector(words: np.ndarray | None, example: np.ndarray | None) -> np.ndarray | None:
    parts = [] if words is None else [words - DISCOUNT * _descriptions().mean(axis=0)]
    parts += [] if example is None else [EXAMPLE_WEIGHT * example]
    return np.sum(parts, axis=0) if parts else None


def fits(vectors: np.ndarray, words: np.ndarray | None, example: np.ndarray | None) -> np.ndarray:
    fitting = np.ones(len(vectors), bool)
    if words is not None:
        cosines = vectors @ words
        behind = (vectors @ _descriptions().T).max(axis=1) - cosines
        fitting &= (cosines > SURE) | ((cosines > FAIR) & (behind < MOST_BEHIND))
    return fitting if example is None else fitting & (vectors @ example > ALIKE)


@cache
def _descriptions() -> np.ndarray:
    return np.load(Path(prompts.__file__).with_suffix(".npy")).astype(np.float32)
