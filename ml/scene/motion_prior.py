"""What is usual at each place in the picture and for each heading, learned from a camera's normal tracks.

Every estimate is weighted by its evidence, counted in passes: how many tracks went by that place. With few
passes a place falls back on the perspective of the whole picture, and nothing there can be very novel.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from ml.formats.archive import Arrays
from ml.scene.ground_plane import FLAT, fit_ground, foreshortening, in_picture, on_ground, scale_at
from ml.scene.surfaces import spread_over
from ml.tracking.extractor import INTERVAL
from ml.tracking.table import lengths
from ml.tracking.tracks import Tracks

ROWS = 32
HEADINGS = 16
MEASURES = ("speed", "sway", "points")  # speed is over the ground
BELL = np.sqrt(2 * np.pi)  # the area under a Gaussian whose peak and deviation are 1
PERSON_POINTS = 12  # a track with this many points is a clear one
MOST_TRACKS = 60_000  # rows that are learned from

# What counts as the same place and heading, as a Gaussian's deviation.
REACH = 0.35  # of a track's height, so that near scenes are judged as far ones are
HEADING_SPREAD = 0.9  # of the angle between two headings

PRIOR_PASSES = 30.0  # a place needs this many to count as much as the whole picture does
UNSEEN_PASSES = 0.25  # credited to every place and heading, since not seen is not never
BRISK = 0.7  # the quantile of speed that counts as usual, so that loiterers do not make walkers look fast
FEET_CUT_OFF = 0.965  # a box that reaches this far down the picture may show no legs

FIT_ROUNDS = 6
CLOSE = 0.1  # quantile fits are smooth within this residual
RESTRAINT = 8.0  # the ridge penalty on a trend's slopes


@dataclass
class MotionPrior:
    ground: np.ndarray  # see ml.scene.ground_plane
    trends: np.ndarray  # [measure, term] of each measure's logarithm over the picture; see `_terms`
    local: np.ndarray  # [measure, row, column, heading] what each place adds to the trend
    passes: np.ndarray  # [row, column, heading]
    typical: np.ndarray  # [2] the passes at a typical track's place, and of those, on its heading
    compass: np.ndarray  # the ground that headings are taken on: `ground`, or the picture for a prior of 0.2.0
    stature: np.ndarray  # the height of a whole track at mid-height
    trodden: np.ndarray  # [row, column] the passes over the ground nearby that looks like this place's

    @classmethod
    def fit(cls, tracks: Tracks, surfaces: np.ndarray) -> Self:
        """`surfaces` are those of ml.scene.surfaces."""
        aspect = surfaces.shape[1] / surfaces.shape[0]
        shape = (ROWS, max(1, round(ROWS * aspect)), HEADINGS)
        if not len(tracks):
            nothing = np.zeros((len(MEASURES), *shape), np.float32)
            trends, untrodden = np.zeros((len(MEASURES), 5)), np.zeros((1, 1))
            return cls(FLAT, trends, nothing, nothing[0], np.zeros(2), FLAT, np.array(0.0), untrodden)
        stride = -(-len(tracks) // MOST_TRACKS)
        tracks = tracks[::stride]
        trust = np.minimum(tracks.points / PERSON_POINTS, 1) * tracks.seen
        reach = float(np.clip(REACH * _weighted_quantile(tracks.size[:, 1], trust), 0.03, 0.15))
        travel = stride * trust * np.minimum(tracks.speed * INTERVAL / (BELL * reach), 1)
        ground = fit_ground(tracks.centre, tracks.heading, np.log(tracks.speed), trust, aspect, BRISK)
        cells = _cells(tracks, ground, shape)

        def gather(values: np.ndarray, widening: float) -> np.ndarray:
            """Sum over the tracks near each place and heading, where one that is right there counts in full."""
            sums = np.bincount(cells, values, np.prod(shape)).reshape(shape)
            return _blur(sums, widening * reach * ROWS, widening * HEADING_SPREAD)

        passes = gather(travel, 1)
        nearby = gather(travel, 2)
        terms, trends, local = _terms(tracks), np.zeros((len(MEASURES), 5)), np.zeros((len(MEASURES), *shape))
        # Until the footage shows otherwise, a body whose legs are out of the picture sways half as much.
        trends[MEASURES.index("sway"), -1] = -np.log(2)
        for number, measured in enumerate(_logarithms(tracks, ground).T):
            # The ground has taken the perspective out of speed already, but for a head at the picture's edge.
            quantile, used = (BRISK, slice(None, None, 4)) if MEASURES[number] == "speed" else (0.5, slice(None))
            trends[number, used] += _quantile_fit(terms[:, used], measured - terms @ trends[number], trust, quantile)
            residual, added = measured - terms @ trends[number], local[number]
            # Bounded steps towards each place's own quantile, so that a stray cyclist barely moves it.
            for step in 2 / np.arange(1, FIT_ROUNDS):
                pull = quantile - scipy.special.expit((added.ravel()[cells] - residual) / CLOSE)
                added += step * (gather(travel * pull, 2) - PRIOR_PASSES * added) / (nearby + 2 * PRIOR_PASSES)
        typical = np.array([_weighted_quantile(count, trust) for count in _passes_at(passes, cells)])
        stature = np.array(_weighted_quantile(tracks.size[:, 1] / scale_at(ground, tracks.centre), trust, 0.75))
        plan = surfaces.shape[:2]
        feet = _feet(tracks, ground, stature, plan)
        trodden = spread_over(surfaces, np.bincount(feet, travel, np.prod(plan)).reshape(plan))
        trodden *= typical[0] / max(_weighted_quantile(trodden.ravel()[feet], trust), 1e-9)
        return cls(ground, trends, local.astype("f4"), passes.astype("f4"), typical, ground, stature, trodden)

    @property
    def deserted(self) -> bool:
        """Whether next to nothing moved in the normal footage."""
        return bool(self.typical[0] < UNSEEN_PASSES)

    def excess(self, tracks: Tracks) -> np.ndarray:
        """[n, measure] the logarithm of each measure over what is usual at the track's place and heading."""
        if self.deserted:
            return np.zeros((len(tracks), len(MEASURES)))
        local = self.local.reshape(len(MEASURES), -1)[:, _cells(tracks, self.compass, self.passes.shape)].T
        return _logarithms(tracks, self.ground) - _terms(tracks) @ self.trends.T - local

    def novelty(self, tracks: Tracks) -> np.ndarray:
        """[n, 2] the logarithm of how much rarer than typical each track's place is, and its heading at that place."""
        if self.deserted:
            return np.tile([np.inf, 0], (len(tracks), 1))
        here, this_way = _passes_at(self.passes, _cells(tracks, self.compass, self.passes.shape))
        underfoot = self.trodden.ravel()[_feet(tracks, self.ground, self.stature, self.trodden.shape)]
        place = (self.typical[0] + UNSEEN_PASSES) / (np.maximum(here, underfoot) + UNSEEN_PASSES)
        heading = (here * self.typical[1] / self.typical[0] + UNSEEN_PASSES) / (this_way + UNSEEN_PASSES)
        return np.log(np.column_stack([place, heading]))

    @property
    def arrays(self) -> Arrays:
        return vars(self)

    def velocities(self) -> np.ndarray:
        """[row, column, heading, 2] the usual velocity in the picture, in its heights a second."""
        row, column, heading = np.indices(self.passes.shape).reshape(3, -1)
        angle = 2 * np.pi * heading / HEADINGS
        centres = (np.column_stack([column, row]) + 0.5) / ROWS
        headings = in_picture(self.compass, centres, np.column_stack([np.cos(angle), np.sin(angle)]))
        headings /= lengths(headings)[:, None]
        speeds = np.exp(self.trends[0, 0] + self.local[0].ravel() + foreshortening(self.ground, centres, headings))
        return (headings * speeds[:, None]).reshape(*self.passes.shape, 2)


def _feet(tracks: Tracks, ground: np.ndarray, stature: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The cell that each track stands on. Many tracks are only a torso, whose feet lie below its box."""
    x, y = tracks.centre.T
    y = np.maximum(y + 0.4 * stature * scale_at(ground, tracks.centre), tracks.box[:, 3] - 0.03)
    return np.ravel_multi_index(((y * shape[0]).astype(np.intp), (x * shape[0]).astype(np.intp)), shape, "clip")


def _logarithms(tracks: Tracks, ground: np.ndarray) -> np.ndarray:
    log_speed = np.log(tracks.speed) - foreshortening(ground, tracks.centre, tracks.heading)
    return np.column_stack([log_speed, np.log(tracks.sway + 0.02), np.log(tracks.points)])


def _terms(tracks: Tracks) -> np.ndarray:
    """Things lower in the picture are nearer, legs show best from the side, and not at all below the picture."""
    depth = tracks.centre[:, 1] - 0.5
    cut_off = tracks.box[:, 3] > FEET_CUT_OFF
    return np.column_stack([np.ones(len(tracks)), depth, depth**2, tracks.heading[:, 1] ** 2, cut_off])


def _blur(counts: np.ndarray, across: float, around: float) -> np.ndarray:
    """A Gaussian blur with a peak of 1. Headings wrap around, and a path does not end at the picture's edge."""
    blurred = scipy.ndimage.gaussian_filter(counts, (across, across, around), mode=("reflect", "reflect", "wrap"))
    return blurred * (BELL * across) ** 2 * BELL * around


def _cells(tracks: Tracks, ground: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Headings are taken on the ground. In the picture, walking away makes a slight turn look sharp."""
    across, along = on_ground(ground, tracks.centre, tracks.velocity).T
    heading = np.rint(np.arctan2(along, across) * HEADINGS / (2 * np.pi))
    return tracks.cells(shape[:2]) * HEADINGS + heading.astype(np.intp) % HEADINGS


def _passes_at(passes: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The passes at each cell's place on any heading, and on the cell's own."""
    any_way = passes.sum(axis=2) / (BELL * HEADING_SPREAD)
    return any_way.ravel()[cells // HEADINGS], passes.ravel()[cells]


def _quantile_fit(terms: np.ndarray, measured: np.ndarray, trust: np.ndarray, quantile: float) -> np.ndarray:
    """Quantile regression by reweighted least squares, with the slopes held back where the tracks say little."""
    restraint = np.diag([1e-6, *[RESTRAINT] * (terms.shape[1] - 1)])
    weights = trust
    for _ in range(FIT_ROUNDS):
        trend = np.linalg.solve((terms.T * weights) @ terms + restraint, (terms.T * weights) @ measured)
        residual = measured - terms @ trend
        weights = trust * np.where(residual > 0, quantile, 1 - quantile) / np.maximum(abs(residual), CLOSE)
    return trend


def _weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float = 0.5) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
