"""The kinds of ground in a camera's view, such as paving, grass and road, told apart by their colour and texture.

A corner of the pavement that nobody happened to cross is still pavement, and so far less odd than the lawn beside it.
"""

from functools import partial

import cv2
import numpy as np
import scipy  # which loads its parts on first use, and scoring needs none of these

ROWS, KINDS = 64, 8
# How much one surface varies: in the logarithms of its lightness and its grain, and in Lab's two colours.
VARIATION = (0.15, 0.6, 5, 5)
REACH = 0.15  # picture heights, as a Gaussian's deviation


def surfaces_of(backgrounds: np.ndarray, aspect: float) -> np.ndarray:
    """[row, column, kind] each place's share of each kind, in the brightest of the BGR pictures of the empty scene.

    Without a picture there are no kinds.
    """
    size = max(1, round(ROWS * aspect)), ROWS
    if not len(backgrounds):
        return np.zeros((*size[::-1], 0))
    background = backgrounds[backgrounds.mean(axis=(1, 2, 3)).argmax()]
    lab = cv2.cvtColor(background, cv2.COLOR_BGR2Lab).astype(np.float32)
    lightness = np.log(lab[..., 0] + 16)
    grain = np.log(cv2.medianBlur(abs(lightness - cv2.blur(lightness, (3, 3))), 5) + 0.004)
    looks = np.dstack([cv2.medianBlur(lightness, 5), cv2.blur(grain, (5, 5)), lab[..., 1:]]) / VARIATION
    looks = cv2.resize(looks, size, interpolation=cv2.INTER_AREA).reshape(-1, len(VARIATION))
    # A little noise, since k-means fails on a picture with fewer colours than kinds.
    rng = np.random.default_rng(0)
    kinds, _ = scipy.cluster.vq.kmeans2(looks + rng.normal(0, 0.01, looks.shape), KINDS, minit="++", rng=rng)
    distances = ((looks[:, None] - kinds) ** 2).sum(axis=2)
    return scipy.special.softmax(-0.5 * distances, axis=1).reshape(ROWS, -1, KINDS)


def spread_over(surfaces: np.ndarray, footfall: np.ndarray) -> np.ndarray:
    """At each place, the mean of the [row, column] footfall on the ground nearby that looks the same."""
    blurred = partial(scipy.ndimage.gaussian_filter, sigma=(REACH * ROWS, REACH * ROWS, 0))
    by_kind = blurred(surfaces * footfall[..., None]) / (blurred(surfaces) + 1e-3)
    return (surfaces * by_kind).sum(axis=2)
