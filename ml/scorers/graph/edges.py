"""The second level of the graph: signed edges between neighbouring tracks. Nothing here loads torch."""

import numpy as np
from scipy.spatial import KDTree

from ml.tracking.table import lengths
from ml.tracking.tracks import Tracks

NEIGHBOURS = 4
FARTHEST = 0.6  # picture heights
UNLIKE = 0.5  # an edge is negative once velocities differ by more than this share of the speed


def neighbours_of(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """Each track's nearest others in its frame, as two [n, NEIGHBOURS] arrays.

    The first has how many rows away they are, and 0 where there are too few. The second has how close they are:
    near 1 where the boxes overlap, and falling with distance measured in their own size.
    """
    if not len(tracks):
        return np.zeros((0, NEIGHBOURS), np.int32), np.zeros((0, NEIGHBOURS), np.float32)
    where = np.column_stack([tracks.centre, tracks.frame])  # frames lie further apart than any neighbours
    tree = KDTree(where, balanced_tree=False, compact_nodes=False)
    distance, row = tree.query(where, NEIGHBOURS + 1, distance_upper_bound=FARTHEST)
    own = np.arange(len(tracks))[:, None]
    # Each finds itself, though not always first where centres coincide.
    row, distance = np.where(row == own, row[:, :1], row)[:, 1:], distance[:, 1:]
    row = np.where(np.isfinite(distance), row, own)
    reach = lengths(tracks.size)
    return (row - own).astype(np.int32), (1 / (1 + distance / (reach[own] + reach[row]) * 2)).astype(np.float32)


def agreement(offsets: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """How far each track heads the way that its neighbours do: 1 with all of them, -1 against all, 0 with none near."""
    heading = velocity / np.maximum(lengths(velocity), 1e-3)[:, None]
    theirs = heading.take(np.arange(len(offsets))[:, None] + offsets, axis=0)
    return (np.einsum("nkd,nd->nk", theirs, heading) * (offsets != 0)).sum(axis=1) / NEIGHBOURS


def signed_edges(offsets: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[2, edge] from each neighbour to its track, and each edge's sign: 1 if they move alike, down to -1."""
    target, rank = np.nonzero(offsets)
    source = target + offsets[target, rank]
    speed = lengths(velocity)
    difference = lengths(velocity.take(source, axis=0) - velocity.take(target, axis=0))
    unlikeness = difference / (UNLIKE * (speed[source] + speed[target]) / 2 + 1e-4)
    return np.stack([source, target]), 2 / (1 + unlikeness**2) - 1


def closing(edges: np.ndarray, centre: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """For each edge: 1 if its tracks head straight for each other, -1 if they part, 0 if they keep their distance."""
    here, there = centre.take(edges, axis=0)
    ours, theirs = velocity.take(edges, axis=0)
    most = lengths(there - here) * (lengths(ours) + lengths(theirs))
    return np.einsum("ed,ed->e", there - here, ours - theirs) / (most + 1e-6)
