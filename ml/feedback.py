"""Tells which segments are alike, so that one verdict can cover them.

A segment's signature lists its odd movers in plain measurements of the picture. No model enters into them, so a
verdict keeps its meaning after retraining.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

VERSION = 1
Signature = dict[str, Any]


@dataclass(frozen=True)
class OddMover:
    """Lengths are in picture heights."""

    kind: str
    x: float  # of the centre
    y: float
    width: float
    height: float
    speed: float = 0.0  # a second
    heading: float = 0.0  # radians


def signature_of(movers: Iterable[OddMover]) -> Signature:
    return {"version": VERSION, "movers": [asdict(mover) for mover in movers]}


def quieted_by(
    signatures: Sequence[Signature], dismissed: Sequence[Signature], confirmed: Sequence[Signature]
) -> list[int | None]:
    """For each signature, the index in `dismissed` that quiets it, or None.

    Every one of its odd movers must be like a dismissed one, and more so than like any confirmed one.
    """
    points, owners = _points(signatures)
    dismissed_points, dismissed_owners = _points(dismissed)
    distance, nearest = _nearest(points, dismissed_points)
    excused = (distance <= 1) & (distance < _nearest(points, _points(confirmed)[0])[0])
    unexcused = np.bincount(owners[~excused], minlength=len(signatures))
    answer: list[int | None] = [None] * len(signatures)
    for owner, leading in zip(*np.unique(owners, return_index=True), strict=True):
        if not unexcused[owner]:
            answer[owner] = int(dismissed_owners[nearest[leading]])
    return answer


def group_alike(signatures: Sequence[Signature]) -> list[int]:
    """For each signature, the index of its group's first member. Earlier members keep their groups."""
    points, owners = _points(signatures)
    groups = np.arange(len(signatures))
    counts = np.bincount(owners, minlength=len(signatures))
    waiting = np.flatnonzero(counts)
    while len(waiting):
        first = waiting[0]
        distance, _ = _nearest(points, points[owners == first])
        unlike = np.bincount(owners[distance > 1], minlength=len(signatures)) > 0
        groups[waiting[~unlike[waiting]]] = first
        waiting = waiting[unlike[waiting]]
        points, owners = points[unlike[owners]], owners[unlike[owners]]
    return groups.tolist()


def _points(signatures: Sequence[Signature]) -> tuple[np.ndarray, np.ndarray]:
    """Each mover as a point, scaled so that like movers lie within 1 of each other, and the signature it is from."""
    movers = [(owner, mover) for owner, each in enumerate(signatures) for mover in (each or {}).get("movers", ())]
    measures = np.array([[m["width"], m["height"], m["speed"]] for _, m in movers]).reshape(-1, 3)
    return np.log(measures + 0.01) / 0.6, np.array([owner for owner, _ in movers], int)


def _nearest(points: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distance, index = np.full(len(points), np.inf), np.zeros(len(points), int)
    for start in range(0, len(points) if len(others) else 0, 1024):
        block = slice(start, start + 1024)
        squared = (others**2).sum(1) - 2 * points[block] @ others.T
        index[block] = squared.argmin(1)
        distance[block] = np.linalg.norm(points[block] - others[index[block]], axis=1)
    return distance, index
