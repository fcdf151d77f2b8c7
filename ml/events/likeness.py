"""Sorts segments into groups that are alike. A false alarm quiets its group, so one likeness serves for both.

Two tracks are alike if they have the same label and are odd in the same way, and if their differences in look and
behaviour, each in its unit below, come to at most 1 as a Euclidean distance. Two segments are alike if each has a like
track for every track of the other.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ml.events.incidents import URGENT
from ml.events.signature import OddTrack, Signature, tracks_of

PASSING = ("speed", "gait", "size", "new_kind", "movement")  # one way of being odd, since a cyclist may be any of them
STANDING = ("stay", "activity", "pattern", *URGENT)

# Each is the difference that alone makes two tracks unlike.
PACE, GLIDE, BULK, SIZE = 0.35, 0.5, 0.6, 0.7  # logarithms of ratios
NAMED = 2.5  # times those cues, where the label says more than "person" and so tells the kind by itself
AREA, SPOT = 0.3, 0.1  # in picture heights: for what moves where or as it should not, and for what stands
HEADING = 1.0  # about radians
# Between unit vectors. A crop is mostly background, so looks tell much more at one spot than across the picture.
LOOK, LOOK_AT_SPOT, LOOK_IF_URGENT = 1.0, 0.5, 0.2

BLOCK = 256  # segments that are compared with others at once

Sort = tuple[str, str, bool]  # the way of being odd, the label, and whether it had a look


def group_alike(signatures: Sequence[Signature | None], leading: int = 0) -> list[int]:
    """For each signature, the index of its group's leader: the first leader that it is like, or else itself.

    The first `leading` signatures are known to be leaders.
    """
    groups = np.arange(len(signatures))
    for rows, points in _by_sorts(signatures, leading):
        leaders = np.flatnonzero(rows < leading).tolist()
        for start in range(len(leaders), len(rows), BLOCK):
            block = np.arange(start, min(start + BLOCK, len(rows)))
            if leaders:
                alike = _distances(points[block], points[leaders]) <= 1
                groups[rows[block]] = np.where(alike.any(axis=1), rows[leaders][alike.argmax(axis=1)], rows[block])
                block = block[~alike.any(axis=1)]
            while len(block):
                joins = np.r_[True, _distances(points[block[1:]], points[block[:1]])[:, 0] <= 1]
                groups[rows[block[joins]]] = rows[block[0]]
                leaders.append(block[0])
                block = block[~joins]
    return groups.tolist()


def nearest(signatures: Sequence[Signature | None], others: Sequence[Signature | None]) -> list[int | None]:
    """For each signature, the index of the nearest of `others`, the first of equals. None if all are of other sorts."""
    found: list[int | None] = [None] * len(signatures)
    for rows, points in _by_sorts([*others, *signatures], len(others)):
        count = np.count_nonzero(rows < len(others))
        for start in range(count, len(rows) if count else 0, BLOCK):
            block = slice(start, start + BLOCK)
            closest = _distances(points[block], points[:count]).round(2).argmin(axis=1)
            for row, other in zip(rows[block].tolist(), rows[closest].tolist(), strict=True):
                found[row - len(others)] = other
    return found


def are_alike(one: OddTrack, other: OddTrack) -> bool:
    return _sort(one) == _sort(other) and bool(np.linalg.norm(_point(one) - _point(other)) <= 1)


def shows_the_same(decided: Signature | None, rescored: Signature | None) -> bool:
    """Whether a verdict may pass to the signature that rescoring gave its segment.

    A new model may flag the same seconds for something else, which nobody has judged. Cues change with the model, so
    this goes by plain measures.
    """

    def is_same(old: OddTrack, new: OddTrack) -> bool:
        return (
            (old.kind == new.kind or {old.kind, new.kind}.isdisjoint(STANDING))
            and (old.label == new.label or not old.look)
            and math.cos(old.heading - new.heading) > math.cos(HEADING)
            and max(abs(_log(old.width) - _log(new.width)), abs(_log(old.height) - _log(new.height))) < SIZE
        )

    before, after = tracks_of(decided), tracks_of(rescored)
    return bool(after) and all(any(is_same(old, new) for old in before) for new in after)


def _is_comparable(track: OddTrack) -> bool:
    """Not if it is urgent and had no look, nor if it is a "person" who must be on wheels, which could be any kind."""
    if track.kind in URGENT:
        return bool(track.look)
    return not (track.label == "person" and track.pace > PACE and track.glide > GLIDE / 2)


def _sort(track: OddTrack) -> Sort:
    """An unknown label is a label of its own: it could be anything, so it matches nothing that has a name."""
    return "passing" if track.kind in PASSING else track.kind, track.label or "", bool(track.look)


def _point(track: OddTrack) -> np.ndarray:
    """Scaled so that like tracks of one sort lie within 1 of each other."""
    if track.kind in STANDING:
        measures = [track.x / SPOT, track.y / SPOT, _log(track.width) / SIZE, _log(track.height) / SIZE]
        look = LOOK_IF_URGENT if track.kind in URGENT else LOOK_AT_SPOT
    else:
        leeway, look = 1 if track.label in (None, "person") else NAMED, LOOK
        measures = [track.pace / PACE / leeway, track.glide / GLIDE / leeway, track.bulk / BULK / leeway]
        if track.kind in ("place", "direction"):
            measures += [track.x / AREA, track.y / AREA]
        if track.kind == "direction":
            measures += [math.cos(track.heading) / HEADING, math.sin(track.heading) / HEADING]
    return np.concatenate([measures, track.embedding / look], dtype=np.float32)


def _log(length: float) -> float:
    return math.log(length + 0.005)


def _by_sorts(signatures: Sequence[Signature | None], known: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Only signatures that hold the same sorts can be alike. For each such set, their indices and their points.

    The points are an array of one [track, measure] array for each signature. A set with none but the first `known`
    signatures is left out.
    """
    sets = defaultdict(list)
    for row, signature in enumerate(signatures):
        tracks = tracks_of(signature)
        if tracks and all(map(_is_comparable, tracks)):
            sets[tuple(sorted(set(map(_sort, tracks))))].append((row, tracks))
    found = []
    for sorts, members in sets.items():
        if members[-1][0] < known:
            continue
        width = 1 + max(len(_point(track)) for track in members[0][1])
        points = np.empty(len(members), object)
        for place, (_, tracks) in enumerate(members):
            points[place] = np.zeros((len(tracks), width), np.float32)
            for padded, track in zip(points[place], tracks, strict=True):
                point = _point(track)
                padded[: len(point)], padded[-1] = point, 10 * sorts.index(_sort(track))  # keeps sorts far apart
        found.append((np.array([row for row, _ in members]), points))
    return found


def _distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """[this, that] the squared Hausdorff distance: how far the least matched track of either is from the other's."""
    if not len(these):
        return np.zeros((0, len(those)))
    (one, rows), (other, columns) = (
        (np.concatenate(list(some)), np.cumsum([0, *map(len, some[:-1])])) for some in (these, those)
    )
    squares = (one**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * one @ other.T
    there = np.maximum.reduceat(np.minimum.reduceat(squares, columns, axis=1), rows, axis=0)
    back = np.maximum.reduceat(np.minimum.reduceat(squares, rows, axis=0), columns, axis=1)
    return np.maximum(there, back)
