"""What is usual at each place in the picture and for each heading, learned from a camera's normal tracks.

Every estimate is weighted by its evidence, counted in passes: how many tracks went by that place. With few
passes a place falls back on the perspective of the whole picture, and nothing there can be very novel.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.formats.archive import Arrays
from ml.scene.ground_plane import fit_ground, foreshortening
from ml.tracking.extractor import INTERVAL
from ml.tracking.tracks import Tracks

ROWS = 32
HEADINGS = 16
MEASURES = ("speed", "sway", "points")  # speed is over the ground
MOST_TRACKS = 60_000  # rows that are learned from

# What counts as the same place and heading, as a Gaussian's deviation.
REACH = 0.35  # of a track's height, so that near scenes are judged as far ones are
HEADING_SPREAD = 0.6  # of the angle between two headings
SPILL = 0.1  # the share of passes credited three times as widely: just off a path is less novel than far from it

PRIOR_PASSES = 30.0  # a place needs this many to count as much as the whole picture does
UNSEEN_PASSES = 0.25  # credited to every place and heading, since not seen is not never
BRISK = 0.7  # the quantile of speed that counts as usual, so that loiterers do not make walkers look fast
FEET_CUT_OFF = 0.965  # a box that reaches this far down the picture may show no legs


@dataclass
class MotionPrior:
    ground: np.ndarray  # see ml.scene.ground_plane
    trends: np.ndarray  # [measure, term] of each measure's logarithm over the picture; see `_terms`
    local: np.ndarray  # [measure, row, column, heading] what each place adds to the trend
    passes: np.ndarray  # [row, column, heading]
    typical: np.ndarray  # [2] the passes at a typical track's place, and of those, on its heading

    @classmethod
    def fit(cls, tracks: Tracks, aspect: float) -> Self:
        shape = (ROWS, max(1, round(ROWS * aspect)), HEADINGS)
        if not len(tracks):
            nothing = np.zeros((len(MEASURES), *shape), np.float32)
            return cls(np.zeros(3), np.zeros((len(MEASURES), 5)), nothing, nothing[0], np.zeros(2))
        stride = -(-len(tracks) // MOST_TRACKS)
        tracks = tracks[::stride]
        trust = np.minimum(tracks.points / 12, 1) * tracks.seen
        reach = float(np.clip(REACH * _weighted_median(tracks.size[:, 1], trust), 0.03, 0.15))
        travel = stride * trust * np.minimum(tracks.speed * INTERVAL / (2.5 * reach), 1)
        cells = _cells(tracks, shape)

        def gather(values: np.ndarray, across: float, around: float = HEADING_SPREAD) -> np.ndarray:
            """Sum over the tracks near each place and heading, where one that is right there counts in full."""
            return _blur(np.bincount(cells, values, np.prod(shape)).reshape(shape), across * reach * ROWS, around)

        passes = (1 - SPILL) * gather(travel, 1) + SPILL / 9 * gather(travel, 3)
        nearby = gather(travel, 1.5, 1)
        ground = fit_ground(tracks.centre, tracks.heading, np.log(tracks.speed), trust, aspect, BRISK)
        terms, trends, local = _terms(tracks), np.zeros((len(MEASURES), 5)), np.zeros((len(MEASURES), *shape))
        for number, measured in enumerate(_logarithms(tracks, ground).T):
            # The ground has taken the perspective out of speed already.
            quantile, used = (BRISK, slice(1)) if MEASURES[number] == "speed" else (0.5, slice(None))
            trends[number, used] = _quantile_fit(terms[:, used], measured, trust, quantile)
            residual, added = measured - terms @ trends[number], local[number]
            # Bounded steps towards each place's own quantile, so that a stray cyclist barely moves it.
            for step in (2.0, 1.0, 0.5, 0.5, 0.5):
                pull = quantile - 0.5 + 0.5 * np.clip((residual - added.ravel()[cells]) / 0.15, -1, 1)
                added += step * (gather(travel * pull, 1.5, 1) - PRIOR_PASSES * added) / (nearby + 2 * PRIOR_PASSES)
        typical = np.array([_weighted_median(count, trust) for count in _passes_at(passes, cells)])
        return cls(ground, trends, local.astype(np.float32), passes.astype(np.float32), typical)

    @property
    def deserted(self) -> bool:
        """Whether next to nothing moved in the normal footage."""
        return bool(self.typical[0] < UNSEEN_PASSES)

    def excess(self, tracks: Tracks) -> np.ndarray:
        """[n, measure] the logarithm of each measure over what is usual at the track's place and heading."""
        if self.deserted:
            return np.zeros((len(tracks), len(MEASURES)))
        local = self.local.reshape(len(MEASURES), -1)[:, _cells(tracks, self.passes.shape)].T
        return _logarithms(tracks, self.ground) - _terms(tracks) @ self.trends.T - local

    def novelty(self, tracks: Tracks) -> np.ndarray:
        """[n, 2] the logarithm of how much rarer than typical each track's place is, and its heading at that place."""
        if self.deserted:
            return np.tile([np.inf, 0], (len(tracks), 1))
        here, this_way = _passes_at(self.passes, _cells(tracks, self.passes.shape))
        place = (self.typical[0] + UNSEEN_PASSES) / (here + UNSEEN_PASSES)
        heading = (here * self.typical[1] / self.typical[0] + UNSEEN_PASSES) / (this_way + UNSEEN_PASSES)
        return np.log(np.column_stack([place, heading]))

    @property
    def arrays(self) -> Arrays:
        return vars(self)

    def speeds(self) -> np.ndarray:
        """[row, column, heading] the usual speed in picture heights a second."""
        row, column, heading = np.indices(self.passes.shape).reshape(3, -1)
        angle = 2 * np.pi * heading / HEADINGS
        centres, headings = (
            (np.column_stack([column, row]) + 0.5) / ROWS,
            np.column_stack([np.cos(angle), np.sin(angle)]),
        )
        in_picture = foreshortening(self.ground, centres, headings).reshape(self.passes.shape)
        return np.exp(self.trends[0, 0] + self.local[0] + in_picture)


def _logarithms(tracks: Tracks, ground: np.ndarray) -> np.ndarray:
    on_ground = np.log(tracks.speed) - foreshortening(ground, tracks.centre, tracks.heading)
    return np.column_stack([on_ground, np.log(tracks.sway + 0.02), np.log(tracks.points)])


def _terms(tracks: Tracks) -> np.ndarray:
    """Things lower in the picture are nearer, legs show best from the side, and not at all below the picture."""
    depth = tracks.centre[:, 1] - 0.5
    cut_off = tracks.box[:, 3] > FEET_CUT_OFF
    return np.column_stack([np.ones(len(tracks)), depth, depth**2, tracks.heading[:, 1] ** 2, cut_off])


def _blur(counts: np.ndarray, across: float, around: float) -> np.ndarray:
    """A Gaussian blur with a peak of 1, which wraps around the headings."""

    def bell(size: int, deviation: float, wraps: bool = False) -> np.ndarray:
        apart = abs(np.arange(size) - np.arange(size)[:, None])
        return np.exp(-0.5 * np.minimum((np.minimum(apart, size - apart) if wraps else apart) / deviation, 8) ** 2)

    def filled(size: int) -> np.ndarray:
        """A path does not end at the picture's edge, so make up for the part of the bell beyond it."""
        weights = bell(size, across)
        return weights * (2.5 * across / weights.sum(axis=1, keepdims=True))

    rows, columns, _ = counts.shape
    counts = filled(columns) @ counts @ bell(HEADINGS, around, wraps=True)
    return (filled(rows) @ counts.reshape(rows, -1)).reshape(counts.shape)


def _cells(tracks: Tracks, shape: tuple[int, ...]) -> np.ndarray:
    heading = np.rint(np.arctan2(tracks.velocity[:, 1], tracks.velocity[:, 0]) * HEADINGS / (2 * np.pi))
    return tracks.cells(shape[:2]) * HEADINGS + heading.astype(np.intp) % HEADINGS


def _passes_at(passes: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The passes at each cell's place on any heading, and on the cell's own."""
    any_way = passes.sum(axis=2) / (2.5 * HEADING_SPREAD)
    return any_way.ravel()[cells // HEADINGS], passes.ravel()[cells]


def _quantile_fit(terms: np.ndarray, measured: np.ndarray, trust: np.ndarray, quantile: float) -> np.ndarray:
    """Quantile regression by reweighted least squares, with the slopes held back where the tracks say little."""
    restraint = np.diag([1e-6, 2, 8, 8, 8][: terms.shape[1]])
    weights = trust
    for _ in range(10):
        trend = np.linalg.solve((terms.T * weights) @ terms + restraint, (terms.T * weights) @ measured)
        residual = measured - terms @ trend
        weights = trust * np.where(residual > 0, quantile, 1 - quantile) / np.maximum(abs(residual), 0.1)
    return trend


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
