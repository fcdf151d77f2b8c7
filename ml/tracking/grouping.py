"""The first level of the graph: points that are near and move alike are joined, and each joined set is a track."""

import numpy as np

from ml.tracking.grid import Grid
from ml.tracking.table import lengths
from ml.tracking.tracklets import Tracklets
from ml.tracking.tracks import Tracks

# The cells, as (down, across), in which a point looks for its like. Further down than across, as people are tall.
REACH = [(0, 1), (1, -1), (1, 0), (1, 1), (2, -1), (2, 0), (2, 1)]
ALIKE = 0.07  # velocities differ by less than this share of the speed
AKIN = 0.4  # the same, for a fragment to join a neighbour
FRAGMENT = 5  # points, at most
ROUNDS = 2
TRACKING_NOISE = 0.003  # picture heights a second, which tracking noise alone can make
FEWEST_POINTS = 3


class Grouper:
    """Groups a clip's tracklets batch by batch, and gives each track the id that most of its points had."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._next_id = 0
        self._last_points = np.zeros(0, np.int64)  # those in tracks at the last step, rising
        self._last_ids = np.zeros(0, np.int64)  # their tracks

    def group(self, tracklets: Tracklets, frames: np.ndarray, times: np.ndarray, steps: range) -> Tracks:
        """`frames` and `times` are those of each step."""
        labels = self._components(tracklets, steps)
        members = np.flatnonzero(np.bincount(labels)[labels] >= FEWEST_POINTS)
        if not len(members):
            self._last_points = self._last_ids = members
            return Tracks.empty()
        tracklets, labels = tracklets[members], labels[members]

        # Number the tracks in order of time, and within a step by their oldest point.
        order = np.argsort(labels, kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        oldest = order[starts]
        by_time = np.argsort(tracklets.step[oldest], kind="stable")
        numbers = np.empty(labels.max() + 1, np.intp)
        numbers[labels[oldest[by_time]]] = np.arange(len(oldest))
        labels, step = numbers[labels], tracklets.step[oldest[by_time]]
        positions = tracklets.position.take(order, axis=0)
        corners = np.minimum.reduceat(positions, starts), np.maximum.reduceat(positions, starts)
        # A point's window reaches past it, so the outermost ones already lie on the track's outline.
        middle, half = (corners[0] + corners[1]) / 2, np.maximum((corners[1] - corners[0]) / 2, 0.75 * self._grid.cell)
        box = np.hstack([middle - half, middle + half])[by_time]

        ids = self._identify(tracklets, labels, steps)
        return _measure(tracklets, labels, frames[step], times[step], ids, box)

    def _components(self, tracklets: Tracklets, steps: range) -> np.ndarray:
        grid, count = self._grid, len(tracklets)
        rows, columns = grid.rows + 3, grid.columns + 2  # with a margin, so that no reach wraps around
        column, row = (tracklets.position * grid.rows).astype(np.intp).T
        cells = ((tracklets.step - steps.start) * rows + row) * columns + column
        tenants = np.full(len(steps) * rows * columns, -1, np.int32)
        tenants[cells] = np.arange(count)
        found = tenants[cells[:, None] + np.array([down * columns + across for down, across in REACH])].ravel()
        pairs = np.flatnonzero(found >= 0)
        one, other = pairs // len(REACH), found[pairs]

        velocity = tracklets.velocity.astype(np.float32)
        speed = lengths(velocity)
        difference = lengths(velocity.take(one, axis=0) - velocity.take(other, axis=0))
        unlikeness = (difference - TRACKING_NOISE) / (speed[one] + speed[other]) * 2
        labels = connect(count, one[alike := unlikeness < ALIKE], other[alike])

        # Limbs, and runners, hold together less well. Each fragment joins what it is most like, and only that, so
        # that it cannot bridge two tracks.
        for _ in range(ROUNDS):
            loose = np.flatnonzero((labels[one] != labels[other]) & (unlikeness < AKIN))
            one, other, unlikeness = one[loose], other[loose], unlikeness[loose]
            sizes, ends = np.bincount(labels), (labels[one], labels[other])
            best = np.full(len(sizes), np.inf, np.float32)
            for end in ends:
                np.minimum.at(best, end, unlikeness)
            best[sizes > FRAGMENT] = np.inf
            chosen = (unlikeness == best[ends[0]]) | (unlikeness == best[ends[1]])
            labels = connect(len(sizes), ends[0][chosen], ends[1][chosen])[labels]
        return labels

    def _identify(self, tracklets: Tracklets, labels: np.ndarray, steps: range) -> np.ndarray:
        """A track carries on the one of the step before with which it shares most points, if that is mutual."""
        count = labels.max() + 1
        # The tracks at the end of the last batch take part as numbers from `count` on.
        last_ids, last_labels = np.unique(self._last_ids, return_inverse=True)
        opening = np.flatnonzero(tracklets.step == steps.start)
        _, here, there = np.intersect1d(tracklets.point[opening], self._last_points, True, return_indices=True)
        runs_on = np.flatnonzero((np.diff(tracklets.point) == 0) & (np.diff(tracklets.step) == 1))
        child = np.concatenate([labels[opening[here]], labels[runs_on + 1]])
        parent = np.concatenate([count + last_labels[there], labels[runs_on]])
        point = np.concatenate([tracklets.point[opening[here]], tracklets.point[runs_on]])

        total = count + len(last_ids)
        pairs, first, shared = np.unique(child * total + parent, return_index=True, return_counts=True)
        child, parent = np.divmod(pairs[np.lexsort((point[first], -shared))], total)  # ties go to the oldest point
        mutual = np.intersect1d(np.unique(child, return_index=True)[1], np.unique(parent, return_index=True)[1], True)
        ancestor = np.arange(total)
        ancestor[child[mutual]] = parent[mutual]
        for _ in range(len(steps).bit_length()):
            ancestor = ancestor[ancestor]

        is_new = ancestor[:count] == np.arange(count)
        ids = np.concatenate([self._next_id + np.cumsum(is_new) - 1, last_ids])[ancestor[:count]]
        self._next_id += int(is_new.sum())
        closing = tracklets.step == steps.stop - 1
        self._last_points, self._last_ids = tracklets.point[closing], ids[labels[closing]]
        return ids


def connect(count: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The connected component of each of `count` nodes, given the pairs of them that are linked.

    On a live camera's small graphs, SciPy's takes ten times as long, in checking its input.
    """
    roots = np.arange(count)
    while len(one):
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        apart = roots[one] != roots[other]
        one, other = roots[one[apart]], roots[other[apart]]
    return (np.cumsum(roots == np.arange(count)) - 1)[roots]


def _measure(
    tracklets: Tracklets, labels: np.ndarray, frame: np.ndarray, time: np.ndarray, ids: np.ndarray, box: np.ndarray
) -> Tracks:
    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        total = np.bincount(labels, values * weights) / np.maximum(np.bincount(labels, weights), 1e-9)
        return total.astype(np.float32)

    every = np.ones(len(labels))
    trust = tracklets.seconds / (tracklets.unsteadiness + 0.2) ** 2  # a torso tells the speed better than a foot
    lower = tracklets.position[:, 1] > mean(tracklets.position[:, 1], every)[labels]
    return Tracks(
        frame=frame.astype(np.int32),
        time=time,
        id=ids.astype(np.int32),
        points=np.bincount(labels).astype(np.int32),
        box=box.astype(np.float32),
        velocity=np.stack([mean(component, trust) for component in tracklets.velocity.T], axis=1),
        seen=mean(tracklets.seconds, every),
        steps=mean(tracklets.steps, every),
        sway=mean(tracklets.unsteadiness, (lower + 0.01) * (tracklets.steps - 1)),
    )
