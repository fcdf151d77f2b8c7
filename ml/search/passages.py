"""Joins what was seen of one passer-by: across pauses, behind obstacles and from file to file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.tracking.geometry import areas, centres, overlaps, sizes
from ml.tracking.table import lengths

# In seconds.
TOGETHER = 0.3  # between two rows of paths that count as of one moment
HIDDEN, RESTING = 3.0, 30.0  # for which something may go unseen while it travels, and while it stands still
LONGEST_REST = 600.0  # for which something is followed once it has stopped
CLOCK_SLACK = 1.0  # files are dated to the second

REACH = 0.8  # in its own size: how far from where it was expected it may turn up
SLOW = 0.35  # in its own size a second
# Cosines between looks. The longer something went unseen, the more alike it must look.
UNLIKE, ALIKE, SAME = 0.6, 0.78, 0.84
# For two that are seen at once: the share of the smaller that may lie outside the other, by how alike they look.
MOST_APART = 0.25, 0.5, 0.65


@dataclass
class Passage:
    path: np.ndarray  # [n, 5] time, left, top, right, bottom, in order of time
    vectors: np.ndarray  # [n, WIDTH], of which there may be none

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        path = np.concatenate([part.path for part in parts])
        return cls(path[np.argsort(path[:, 0], kind="stable")], np.concatenate([part.vectors for part in parts]))


def pairs_in_reach(passages: Sequence[Passage], seconds: float) -> list[tuple[int, int]]:
    """The rows of those that are near enough in time to be joined."""
    starts, ends = (np.array([each.path[row, 0] for each in passages]) for row in (0, -1))
    order = np.argsort(starts, kind="stable").tolist()
    reach = np.searchsorted(starts[order], ends[order] + seconds, side="right").tolist()
    return [(one, other) for place, one in enumerate(order) for other in order[place + 1 : reach[place]]]


def join_up(passages: Sequence[Passage], pairs: Iterable[tuple[int, int]], slack: float = 0) -> list[int]:
    """For each passage, the first row of those that it is one with. `slack` is how far their clocks may differ."""
    costs = ((_cost(passages[one], passages[other], slack), one, other) for one, other in pairs)
    joined, owners = list(passages), np.arange(len(passages))
    for _, one, other in sorted(each for each in costs if each[0] < 1):
        one, other = sorted(owners[[one, other]].tolist())
        if one != other and _cost(joined[one], joined[other], slack) < 1:  # either may have grown since
            joined[one] = Passage.join([joined[one], joined[other]])
            owners[owners == other] = one
    return owners.tolist()


def _cost(one: Passage, other: Passage, slack: float) -> float:
    """Under 1 if they are one thing, and the lower the surer."""
    likeness = float((one.vectors @ other.vectors.T).max()) if len(one.vectors) and len(other.vectors) else None
    may_have_rested = likeness is not None and likeness >= SAME
    unseen = max(one.path[0, 0], other.path[0, 0]) - min(one.path[-1, 0], other.path[-1, 0])
    is_unlike = likeness is not None and likeness < UNLIKE
    if (is_unlike and unseen > 0) or (unseen > HIDDEN + slack and not may_have_rested):
        return np.inf
    times = other.path[:, 0]
    after = np.searchsorted(times, one.path[:, 0]).clip(0, len(times) - 1)
    before = (after - 1).clip(0)
    nearest = np.where(abs(times[before] - one.path[:, 0]) < abs(times[after] - one.path[:, 0]), before, after)
    apart = times[nearest] - one.path[:, 0]
    together = abs(apart) < TOGETHER
    if together.any():  # they may be parts of one thing, or copies in overlapping exports
        ours, theirs = one.path[together, 1:], other.path[nearest[together], 1:]
        apartness = 1 - float(np.mean(overlaps(ours, theirs) / np.minimum(areas(ours), areas(theirs)).clip(1e-6)))
        is_brief_part = len(ours) >= min(len(one.path), len(other.path))
        takes_over = may_have_rested and unseen > -HIDDEN
        if len(ours) > 2 + 2 * slack or ((is_brief_part or takes_over) and apartness < MOST_APART[0]):
            return apartness / MOST_APART[0 if is_unlike else 1 + may_have_rested]
    if is_unlike:
        return np.inf

    row = int(abs(apart).argmin())
    gap, box, other_box = float(apart[row]), one.path[row, 1:], other.path[nearest[row], 1:]
    size, step = max(_size(one.path, row), _size(other.path, nearest[row])), centres(other_box) - centres(box)
    if abs(gap) > RESTING or (abs(gap) > HIDDEN + slack and np.hypot(*step) > size):
        return np.inf
    velocities = np.array([_velocity(one.path, row), _velocity(other.path, nearest[row])])
    velocity, turn = velocities.mean(axis=0), velocities[0] - velocities[1]
    if abs(gap) <= HIDDEN + slack:
        travelled = np.clip(step @ velocity / max(velocity @ velocity, 1e-6), gap - slack, gap + slack)
        miss = (np.hypot(*(step - velocity * travelled)) + 0.3 * np.hypot(*turn)) / (REACH * size)
        strictness = 1 if likeness is None or likeness >= ALIKE else 2
        if (cost := strictness * miss + 0.1 * abs(gap)) < 1:
            return float(cost)
    # The earlier of the two may have come to a stop. Within one clip, a long rest would have been seen.
    if not may_have_rested or (not slack and abs(gap) > HIDDEN) or lengths(velocities)[int(gap < 0)] > SLOW * size:
        return np.inf
    return float(0.3 + 0.4 * abs(gap) / RESTING + np.hypot(*step) / size)


def _around(path: np.ndarray, row: int) -> np.ndarray:
    return path[abs(path[:, 0] - path[row, 0]) <= 1.6]


def _velocity(path: np.ndarray, row: int) -> np.ndarray:
    first, last = _around(path, row)[[0, -1]]
    return (centres(last[1:]) - centres(first[1:])) / max(last[0] - first[0], TOGETHER)


def _size(path: np.ndarray, row: int) -> float:
    return max(float(sizes(_around(path, row)[:, 1:]).max()), 0.01)
