"""The camera's perspective, found from the fact that most tracks cross the ground at much the same speed."""

from itertools import product

import numpy as np

from ml.tracking.table import lengths

TAPERS = np.linspace(0, 2.1, 15)  # how fast things grow down the picture; 0 is a view from straight above
SQUASHES = np.geomspace(1, 5, 9)  # how much distance away from the camera is foreshortened
MOST_ROWS = 3000
FLAT = np.array([0.0, 1, 0])  # a ground that is the picture itself


def scale_at(ground: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """How large things are at these places, beside those at mid-height."""
    return np.maximum(1 + ground[0] * (centres[:, 1] - 0.5), 0.2)


def on_ground(ground: np.ndarray, centres: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """[n, 2] velocities in the picture, as they are across and along the ground.

    `ground` is the taper a, the squash k and the picture's middle x0. Things at height y are s = 1 + a (y - 1/2)
    times as large as at mid-height, and a flat ground has the coordinates ((x - x0) / s, -k / (a s)).
    """
    taper, squash, middle = ground
    scale = scale_at(ground, centres)
    away = velocities[:, 1] / scale
    across = velocities[:, 0] - (centres[:, 0] - middle) * taper * away
    return np.column_stack([across / scale, squash * away / scale])


def in_picture(ground: np.ndarray, centres: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """The inverse of `on_ground`."""
    taper, squash, middle = ground
    scale = scale_at(ground, centres)
    away = velocities[:, 1] * scale / squash
    return np.column_stack([velocities[:, 0] * scale + (centres[:, 0] - middle) * taper * away, away * scale])


def foreshortening(ground: np.ndarray, centres: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """The logarithm of speed in the picture over speed on the ground, for unit `headings` of [n, 2]."""
    return -np.log(lengths(on_ground(ground, centres, headings)) + 1e-3)


def fit_ground(
    centres: np.ndarray, headings: np.ndarray, log_speeds: np.ndarray, trust: np.ndarray, aspect: float, quantile: float
) -> np.ndarray:
    """The ground on which the tracks' speeds lie closest to their own quantile."""
    sample = slice(None, None, -(-len(trust) // MOST_ROWS))
    centres, headings, log_speeds, weights = centres[sample], headings[sample], log_speeds[sample], trust[sample]

    def misfit(ground: np.ndarray) -> float:
        residual = log_speeds - foreshortening(ground, centres, headings)
        residual -= np.partition(residual, int(quantile * len(residual)))[int(quantile * len(residual))]
        loss = np.average(residual * (quantile - (residual < 0)), weights=weights) * trust.sum()
        # Where the tracks say little, a common kind of view is the best guess.
        return float(loss + (ground[0] - 0.8) ** 2 + np.log(ground[1] / 2) ** 2)

    return min((np.array([taper, squash, aspect / 2]) for taper, squash in product(TAPERS, SQUASHES)), key=misfit)
