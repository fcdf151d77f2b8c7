"""What is usual at each place in the picture and for each heading, learned from a camera's normal movers.

Every estimate is weighted by its evidence, counted in passes: how many movers went by that place. With few
passes a place falls back on the perspective of the whole picture, and nothing there can be very novel.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter

from ml.archive import Arrays
from ml.motion.extractor import INTERVAL
from ml.motion.movers import Movers

ROWS = 32
HEADINGS = 16
MOST_MOVERS = 60_000  # rows that the trends are fitted on
PRIOR_PASSES = 4.0  # a place needs this many to count as much as the picture's perspective does
UNSEEN_PASSES = 0.5  # credited to every place and heading, since not seen is not never
BRISK = 0.7  # the quantile of speed that counts as usual, so that loiterers do not make walkers look fast
MEASURES = ("speed", "sway", "points")
HEADING_SPREAD = 0.6
REACH = 0.35


@dataclass
class Usual:
    trends: np.ndarray  # [measure, term] of each measure's logarithm over the picture; see `_terms`
    local: np.ndarray  # [measure, row, column, heading] what each place adds to the trend
    passes: np.ndarray  # [row, column, heading]
    typical: np.ndarray  # [2] the passes at a typical mover's place, and of those, on its heading

    @classmethod
    def fit(cls, movers: Movers, aspect: float) -> Self:
        shape = (ROWS, max(1, round(ROWS * aspect)), HEADINGS)
        if not len(movers):
            return cls(np.zeros((3, 4)), np.zeros((3, *shape), np.float32), np.zeros(shape, np.float32), np.zeros(2))
        stride = -(-len(movers) // MOST_MOVERS)
        movers = movers[::stride]
        trust = np.minimum(movers.points / 12, 1) * movers.seen
        # Places count as the same within a share of a mover's height, so that near scenes are judged as far ones.
        reach = float(np.clip(REACH * _weighted_median(movers.size[:, 1], trust), 0.03, 0.15))
        travel = stride * trust * np.minimum(movers.speed * INTERVAL / (2.5 * reach), 1)
        cells = _cells(movers, shape)

        def gather(values: np.ndarray, widen: float = 1) -> np.ndarray:
            """Sum over the movers near each place and heading, where one that is right there counts in full."""
            sigma = np.array([reach * ROWS, reach * ROWS, HEADING_SPREAD]) * widen
            counts = np.bincount(cells, values, np.prod(shape)).reshape(shape)
            return gaussian_filter(counts, sigma, mode=("reflect", "reflect", "wrap"), truncate=3) * np.prod(
                2.5 * sigma
            )

        passes, nearby = gather(travel), gather(travel, 1.5)
        terms, trends, local = _terms(movers), [], []
        for measured, quantile in zip(_logarithms(movers).T, (BRISK, 0.5, 0.5), strict=True):
            trend = _quantile_fit(terms, measured, trust, quantile)
            residual, added = measured - terms @ trend, np.zeros(shape)
            # Bounded steps towards each place's own quantile, so that a stray cyclist barely moves it.
            for step in (2.0, 1.0, 0.5, 0.5, 0.5):
                pull = quantile - 0.5 + 0.5 * np.clip((residual - added.ravel()[cells]) / 0.15, -1, 1)
                added += step * (gather(travel * pull, 1.5) - PRIOR_PASSES * added) / (nearby + 2 * PRIOR_PASSES)
            trends.append(trend)
            local.append(added)
        typical = [_weighted_median(count, trust) for count in _passes_at(passes, cells)]
        return cls(np.array(trends), np.array(local, np.float32), passes.astype(np.float32), np.array(typical))

    @property
    def deserted(self) -> bool:
        """Whether next to nothing moved in the normal footage."""
        return bool(self.typical[0] < UNSEEN_PASSES / 2)

    def excess(self, movers: Movers) -> np.ndarray:
        """[n, measure] the logarithm of each measure over what is usual at the mover's place and heading."""
        if self.deserted:
            return np.zeros((len(movers), len(MEASURES)))
        local = self.local.reshape(len(MEASURES), -1)[:, _cells(movers, self.passes.shape)].T
        return _logarithms(movers) - _terms(movers) @ self.trends.T - local

    def novelty(self, movers: Movers) -> np.ndarray:
        """[n, 2] the logarithm of how much rarer than typical each mover's place is, and its heading at that place."""
        if self.deserted:
            return np.tile([np.inf, 0], (len(movers), 1))
        here, this_way = _passes_at(self.passes, _cells(movers, self.passes.shape))
        place = (self.typical[0] + UNSEEN_PASSES) / (here + UNSEEN_PASSES)
        heading = (here * self.typical[1] / self.typical[0] + UNSEEN_PASSES) / (this_way + UNSEEN_PASSES)
        return np.log(np.column_stack([place, heading]))

    @property
    def arrays(self) -> Arrays:
        return vars(self)

    def motion_map(self) -> dict[str, Any] | None:
        """Traffic, speed (picture heights a second) and eight headings, clockwise from right, on a coarse grid."""
        if self.deserted:
            return None
        passes = self.passes[1::2, 1::2].astype(float)
        rows, columns, _ = passes.shape
        row, column, heading = np.indices(passes.shape).reshape(3, -1)
        centres = (np.column_stack([column, row]) + 0.75) / rows
        terms = _terms_at(centres, np.sin(2 * np.pi * heading / HEADINGS))
        speeds = np.exp((terms @ self.trends[0]).reshape(passes.shape) + self.local[0, 1::2, 1::2])
        traffic = passes.sum(axis=2)
        eighths = passes[..., ::2] + (passes[..., 1::2] + np.roll(passes[..., 1::2], 1, axis=2)) / 2
        cells = [
            {
                "row": row,
                "column": column,
                "share": round(float(traffic[row, column] / traffic.sum()), 5),
                "speed": round(float(np.average(speeds[row, column], weights=passes[row, column])), 4),
                "directions": (eighths[row, column] / traffic[row, column]).round(3).tolist(),
            }
            for row, column in np.argwhere(traffic > traffic.max() / 30).tolist()
        ]
        return {"rows": rows, "columns": columns, "cells": cells}


def _logarithms(movers: Movers) -> np.ndarray:
    return np.log(np.column_stack([movers.speed, movers.sway + 0.02, movers.points]))


def _terms(movers: Movers) -> np.ndarray:
    return _terms_at(movers.centre, movers.velocity[:, 1] / movers.speed)


def _terms_at(centres: np.ndarray, steepness: np.ndarray) -> np.ndarray:
    """Perspective: things lower in the picture are nearer, and travel up or down it is foreshortened."""
    depth = centres[:, 1] - 0.5
    return np.column_stack([np.ones(len(depth)), depth, depth**2, steepness**2])


def _cells(movers: Movers, shape: tuple[int, ...]) -> np.ndarray:
    column, row = (movers.centre * ROWS).astype(np.intp).T
    heading = np.rint(np.arctan2(movers.velocity[:, 1], movers.velocity[:, 0]) * HEADINGS / (2 * np.pi))
    return np.ravel_multi_index((row, column, heading.astype(np.intp)), shape, mode=("clip", "clip", "wrap"))


def _passes_at(passes: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The passes at each cell's place on any heading, and on the cell's own."""
    any_way = passes.sum(axis=2) / (2.5 * HEADING_SPREAD)
    return any_way.ravel()[cells // HEADINGS], passes.ravel()[cells]


def _quantile_fit(terms: np.ndarray, measured: np.ndarray, trust: np.ndarray, quantile: float) -> np.ndarray:
    """Quantile regression by reweighted least squares, with the slopes held back where the movers say little."""
    restraint = np.diag([1e-6, 2, 8, 8])
    weights = trust
    for _ in range(10):
        trend = np.linalg.solve((terms.T * weights) @ terms + restraint, (terms.T * weights) @ measured)
        residual = measured - terms @ trend
        weights = trust * np.where(residual > 0, quantile, 1 - quantile) / np.maximum(abs(residual), 0.1)
    return trend


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
