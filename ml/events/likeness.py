"""Tells which segments are alike, so that one verdict can cover them.

A segment's signature lists its odd tracks in plain measurements of the picture, and in ratios to what is usual there.
No network's score enters into them, so a verdict keeps its meaning after retraining.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from ml.runtime.errors import InputError

VERSION = 1
Signature = dict[str, Any]

# How far two tracks may differ in one respect and still be alike: speed, width, height and sway as logarithms of
# ratios, x and y in picture heights, and heading in about radians. What matters depends on why they were odd: a
# cyclist is a cyclist anywhere, but a short cut is allowed only where it was seen. Kinds on two lines are never alike.
_ANY = np.inf
_BY_DEGREE = ("speed", "gait", "size")
_RULES = {
    ("pattern",): (_ANY, 0.7, 0.7, _ANY, 0.15, 0.15, _ANY),
    _BY_DEGREE: (0.6, 0.5, 0.4, 0.7, _ANY, 0.6, _ANY),
    ("place",): (1.0, 1.2, 1.2, 1.5, 0.22, 0.18, _ANY),
    ("direction",): (1.0, 1.2, 1.2, 1.5, 0.5, 0.35, 0.8),
    ("stay",): (_ANY, 1.2, 1.2, _ANY, 0.18, 0.15, _ANY),
    ("crowd",): (0.8, 1.5, 1.5, _ANY, _ANY, _ANY, 1.5),
}
_RULE_OF = {kind: number for number, kinds in enumerate(_RULES) for kind in kinds}
_TOLERANCES = np.array([(*tolerances, tolerances[-1]) for tolerances in _RULES.values()])
_MEASURED = itemgetter("speed", "width", "height", "sway", "x", "y", "heading")
# How much of those tolerances one, two, and three or more false alarms of a kind cover. One alone says little about
# where its kind ends: a dismissed cyclist should not hide a wheelchair.
_COVERED = np.array([0.8, 0.9, 1.0])
FAINT_LEEWAY = 1.5
SLOWER_IS_FINE = 0.25  # of the speed's tolerance: allowing a cyclist allows a slower one sooner than a faster one

# A false alarm also covers milder cases of itself, wherever they are. As logarithms of ratios:
MILD = (0.8, 0.5)  # the most pace and glide that this reaches. Anything more blatant takes a look-alike
NO_ODDER = 0.1  # what a track's pace and glide are measured to
SAME_BUILD = (0.7, 0.4)  # in size against the usual, and in width over height: a dismissed bird hides no runner


@dataclass(frozen=True)
class OddTrack:
    """Lengths are in picture heights."""

    kind: str
    x: float  # of the centre
    y: float
    width: float
    height: float
    speed: float = 0.0  # a second
    heading: float = 0.0  # radians
    sway: float = 0.0  # see ml.tracking.tracks
    faint: bool = False  # glimpsed beside a clearer one, so that its measures are rough
    # Its pace, glide and bulk (see ml.scorers.graph.cues), if nothing else about it is odd. Older signatures lack this.
    excess: list[float] | None = None


def signature_of(tracks: Iterable[OddTrack]) -> Signature:
    return {"version": VERSION, "movers": [asdict(track) for track in tracks]}


def quieted_by(
    signatures: Sequence[Signature], dismissed: Sequence[Signature], confirmed: Sequence[Signature]
) -> list[int | None]:
    """For each signature, the index in `dismissed` that quiets it, or None.

    Every one of its odd tracks must be like a dismissed one or a milder case of one, and nearer to a dismissed one
    than to any confirmed one.
    """
    points, owners = _points(signatures)
    dismissed_points, dismissed_owners = _points(dismissed)
    distance, nearest = _nearest(points, dismissed_points, allowance=SLOWER_IS_FINE)
    leeway = [FAINT_LEEWAY if track.get("faint") else 1 for _, track in _tracks(signatures)]
    excused = distance <= _covered(dismissed_points, dismissed_owners)[_rules_of(points)] * leeway
    unlike = np.flatnonzero(~excused)
    odder = _odder_cases(_degrees(signatures)[unlike], _degrees(dismissed), _degrees(confirmed))
    milder = unlike[odder >= 0]
    excused[milder], nearest[milder] = True, odder[odder >= 0]
    rivals = _points(confirmed)[0]
    excused[excused] = _nearest(points[excused], dismissed_points)[0] < _nearest(points[excused], rivals)[0]
    unexcused = np.bincount(owners[~excused], minlength=len(signatures))
    answer: list[int | None] = [None] * len(signatures)
    for owner, leading in zip(*np.unique(owners, return_index=True), strict=True):
        if not unexcused[owner]:
            answer[owner] = int(dismissed_owners[nearest[leading]])
    return answer


def group_alike(signatures: Sequence[Signature]) -> list[int]:
    """For each signature, the index of its group's first member. Earlier members keep their groups.

    A member and the first each have a like track for every one of the other's, so one verdict is right for both.
    """
    points, owners = _points(signatures)
    groups = np.arange(len(signatures))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    waiting, counts = owners[starts], np.diff(starts, append=len(owners))
    lengths = (points**2).sum(axis=1)
    while len(waiting):
        first = slice(counts[0])
        alike = lengths[first, None] + lengths - 2 * points[first] @ points.T <= 1
        starts = np.cumsum(counts) - counts
        joins = np.logical_and.reduceat(alike.any(axis=0), starts)
        joins &= np.logical_or.reduceat(alike, starts, axis=1).all(axis=0)
        groups[waiting[joins]] = waiting[0]
        rows = np.flatnonzero((~joins).repeat(counts))
        points, lengths = points.take(rows, axis=0), lengths[rows]
        waiting, counts = waiting[~joins], counts[~joins]
    return groups.tolist()


def _tracks(signatures: Sequence[Signature]) -> list[tuple[int, dict[str, Any]]]:
    """Each track, after the index of its signature."""
    return [(owner, track) for owner, each in enumerate(signatures) if each for track in each["movers"]]


def _points(signatures: Sequence[Signature]) -> tuple[np.ndarray, np.ndarray]:
    """Each track as a point, scaled so that like tracks lie within 1 of each other, and the signature it is from."""
    if any(each and each["version"] > VERSION for each in signatures):
        raise InputError("These segments were found by a newer Oddframe; upgrade to compare them.")
    tracks = _tracks(signatures)
    rules = np.array([_RULE_OF.get(track["kind"], 0) for _, track in tracks], int)
    speed, width, height, sway, x, y, heading = np.array([_MEASURED(track) for _, track in tracks]).reshape(-1, 7).T
    sizes = np.log([speed + 0.02, width + 0.005, height + 0.005, sway + 0.05])
    scaled = np.column_stack([*sizes, x, y, np.cos(heading), np.sin(heading)]) / _TOLERANCES[rules]
    return np.column_stack([scaled, 2 * rules]), np.array([owner for owner, _ in tracks], int)


def _degrees(signatures: Sequence[Signature]) -> np.ndarray:
    """[track, 4] its pace, glide, bulk and shape, or NaN where it is odd for something else."""
    rows = [
        (*track["excess"], (track["width"] + 0.005) / (track["height"] + 0.005))
        if track.get("excess") and track["kind"] in _BY_DEGREE
        else (np.nan,) * 4
        for _, track in _tracks(signatures)
    ]
    pace, glide, bulk, shape = np.array(rows).reshape(-1, 4).T
    return np.column_stack([pace.clip(0), glide.clip(0), bulk, np.log(shape)])


def _odder_cases(degrees: np.ndarray, dismissed: np.ndarray, confirmed: np.ndarray) -> np.ndarray:
    """For each track, the first dismissed one of its build that was at least as odd in every way, or -1.

    It is -1 too where a confirmed one is nearer in degree, however different perspective makes the two look.
    """
    found = np.full(len(degrees), -1)
    left = np.flatnonzero((degrees[:, :2] <= MILD).all(axis=1))
    scale = (2 * NO_ODDER, 2 * NO_ODDER, *SAME_BUILD)
    to_dismissed, to_confirmed = (
        _nearest(degrees[left] / scale, judged[np.isfinite(judged[:, 0])] / scale)[0]
        for judged in (dismissed, confirmed)
    )
    left = left[to_dismissed < to_confirmed]
    for index in np.flatnonzero(np.isfinite(dismissed[:, 0])):
        beyond = degrees[left] - dismissed[index]
        covered = (beyond[:, :2] <= NO_ODDER).all(axis=1) & (abs(beyond[:, 2:]) <= SAME_BUILD).all(axis=1)
        found[left[covered]], left = index, left[~covered]
    return found


def _rules_of(points: np.ndarray) -> np.ndarray:
    return points[:, -1].astype(int) // 2


def _covered(dismissed_points: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each rule, the distance up to which its false alarms quiet others."""
    rules = np.unique(owners * len(_RULES) + _rules_of(dismissed_points)) % len(_RULES)
    return _COVERED.take(np.bincount(rules, minlength=len(_RULES)) - 1, mode="clip")


def _nearest(points: np.ndarray, others: np.ndarray, allowance: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The distance to each point's nearest other, and its index. `allowance` favours points that are slower."""
    others = others - allowance * (np.arange(others.shape[1]) == 0)
    lengths = (others**2).sum(axis=1) / 2
    distance, index = np.full(len(points), np.inf), np.zeros(len(points), int)
    for start in range(0, len(points) if len(others) else 0, 256):
        block = slice(start, start + 256)
        index[block] = (points[block] @ others.T - lengths).argmax(axis=1)
        distance[block] = np.linalg.norm(points[block] - others[index[block]], axis=1)
    return distance, index
