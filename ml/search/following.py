"""Follows detections from still to still, and keeps the clearest crop of every few seconds of each thing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ml.appearance.crops import crop
from ml.search.detections import Detection, Still
from ml.search.passages import LONGEST_REST
from ml.tracking.foreground import difference
from ml.tracking.geometry import areas, centres, overlaps, sizes

LOST_AFTER = 1.6  # seconds
LONGEST = 8.0  # seconds that one crop stands for
LEAST_MATCH = 0.25
STIR = 0.5  # of a resting thing's box: the most that a moving part of it fills
LEAST_SIDE = 0.12  # of a crop, in picture heights
EDGE = 0.015  # picture heights
ZOOM, REST_ZOOM = 1.12, 0.75  # whoever falls ends up partly outside their last box
SHOWN_ZOOM = 0.85
CROP_PIXELS = 160
CHANGED, MOST_CHANGED = 20, 0.2  # gray levels, and the share of a resting thing that may differ by more

Row = tuple[float, ...]  # time, left, top, right, bottom


@dataclass
class Sighting:
    """Some seconds of one thing."""

    thing: int
    path: list[Row] = field(default_factory=list)
    clarity: float = -1  # of its best view
    view: Row = ()
    crop: np.ndarray | None = None  # to look at
    picture: np.ndarray | None = None  # to show, with more around it
    points: int = 0  # the most that it was tracked by
    solid: int = 0  # how many of the thing's detections were, so far
    travel: float = 0  # how far the thing has come, over its own width or height, whichever is less
    is_rest: bool = False  # it is of the place where the thing stopped, which may turn out empty


@dataclass(eq=False)
class _Thing:
    last: Detection
    time: float
    sighting: Sighting
    origin: np.ndarray
    host: "_Thing | None" = None  # a larger thing, of which it may be only a part
    pinned: np.ndarray | None = None  # how it looked as it came to rest

    def next_sighting(self) -> Sighting:
        """Gives the one that has ended."""
        ended = self.sighting
        self.sighting = replace(ended, path=ended.path[-1:], clarity=-1, crop=None)
        return ended

    def is_within(self, other: "_Thing") -> bool:
        box, around = self.last.box, other.last.box
        return bool(areas(box) < STIR * areas(around) and overlaps(box, around) > 0.6 * areas(box))


def sightings_in(stills: Iterable[Still]) -> Iterator[Sighting]:
    moving: list[_Thing] = []
    resting: list[_Thing] = []
    count = 0
    for still in stills:
        for thing in [thing for thing in moving if still.time - thing.time > LOST_AFTER]:
            moving.remove(thing)
            if thing.host:
                continue
            place = _resting_place(thing, still)
            yield thing.next_sighting()
            if place is not None:  # somebody who fell, or a car that parked, looks different from now on
                thing.sighting.is_rest = True
                _see(thing, replace(thing.last, box=place, is_whole=False), still)
                resting.append(thing)

        owners = _match(moving, still)
        for row, each in enumerate(still.detections):
            if (owner := owners.get(row)) is None:
                moving.append(owner := _Thing(each, still.time, Sighting(count := count + 1), centres(each.box)))
                owner.host = next(filter(owner.is_within, resting + moving), None)
            elif still.time - owner.sighting.path[0][0] > LONGEST and not owner.host:
                yield owner.next_sighting()
            _see(owner, each, still)
            if owner.host and (owner.sighting.travel > 2 or not owner.is_within(owner.host)):
                owner.host = None
        for thing in list(resting):
            if not _rests_on(thing, still, [other.last.box for other in moving if not other.host]):
                resting.remove(thing)
                yield thing.sighting
    yield from (thing.sighting for thing in moving + resting if not thing.host)


def _match(things: list[_Thing], still: Still) -> dict[int, _Thing]:
    """By how well a detection overlaps where a thing should now be, and by the tracks that they share."""
    if not things or not still.detections:
        return {}
    expected = np.array([each.last.box + np.tile(each.last.velocity, 2) * (still.time - each.time) for each in things])
    boxes = np.array([each.box for each in still.detections])
    shared, one, other = overlaps(expected[:, None], boxes), areas(expected)[:, None], areas(boxes)
    has_parts = np.array([[bool(thing.last.parts & each.parts) for each in still.detections] for thing in things])
    scores = shared / (one + other - shared) + 0.4 * shared / np.minimum(one, other) + 0.4 * has_parts
    velocities = np.array([each.velocity for each in still.detections])
    scores -= 0.4 * (np.array([thing.last.velocity for thing in things]) @ velocities.T < 0)
    scores[scores < LEAST_MATCH] = 0
    pairs = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
    return {int(column): things[row] for row, column in pairs if scores[row, column]}


def _see(thing: _Thing, each: Detection, still: Still) -> None:
    sighting, box = thing.sighting, each.box
    thing.last, thing.time = each, still.time
    sighting.path.append((still.time, *box.tolist()))
    sighting.solid += each.is_solid
    sighting.points = max(sighting.points, each.points)
    sighting.travel = max(sighting.travel, float(np.hypot(*(centres(box) - thing.origin)) / sizes(box).min()))
    crowding = sum(overlaps(other.box, box) for other in still.detections if other is not each) / areas(box)
    clarity = float(np.sqrt(areas(box)) * min(each.points, 30) ** 0.25 / (1 + crowding))
    clarity *= (1 if each.is_whole and each.is_solid else 0.6) * (1 if _is_inside(box, still) else 0.5)
    if clarity > sighting.clarity:
        sighting.clarity, sighting.view = clarity, sighting.path[-1]
        sighting.crop = crop(still.picture, box, LEAST_SIDE, CROP_PIXELS, REST_ZOOM if sighting.is_rest else ZOOM)
        sighting.picture = crop(still.picture, box, LEAST_SIDE, CROP_PIXELS, SHOWN_ZOOM)


def _resting_place(thing: _Thing, still: Still) -> np.ndarray | None:
    """Its box, if it has stopped in view. As it stops only parts of it move, so that is its largest box there."""
    last, boxes = thing.last.box, np.array(thing.sighting.path)[-8:, 1:]
    box = boxes[np.argmax(areas(boxes) * (overlaps(boxes, last) > 0.6 * areas(last)))]
    has_stopped = np.hypot(*thing.last.velocity) < 1.5 * sizes(box).max() and _is_inside(last, still)
    is_real = thing.sighting.solid >= 2 or (len(boxes) >= 4 and thing.sighting.points >= 30)
    is_taken = any(overlaps(each.box, box) > STIR * areas(box) for each in still.detections)
    return box if is_real and has_stopped and not is_taken else None


def _rests_on(thing: _Thing, still: Still, moving: list[np.ndarray]) -> bool:
    """If it still looks as it did, its path grows. Whether what moves there next is the same thing, looks will tell."""
    box, path = thing.last.box, thing.sighting.path
    if any(overlaps(box, other) > areas(box) / 3 for other in moving) or still.time - path[0][0] > LONGEST_REST:
        return False
    rows, columns = still.picture.shape[:2]
    left, top, right, bottom = np.rint(box * rows).clip(0, (columns - 1, rows - 1) * 2).astype(int)
    now = cv2.resize(still.picture[top : bottom + 1, left : right + 1], (12, 12), interpolation=cv2.INTER_AREA)
    thing.pinned = now if thing.pinned is None else thing.pinned
    if still.time > thing.time and np.mean(difference(now, thing.pinned) > CHANGED) < MOST_CHANGED:
        thing.time = still.time
        path.append((still.time, *box.tolist()))
    return still.time - thing.time <= 2 * LOST_AFTER


def _is_inside(box: np.ndarray, still: Still) -> bool:
    rows, columns = still.picture.shape[:2]
    return bool(box[:2].min() > EDGE and box[2] < columns / rows - EDGE and box[3] < 1 - EDGE)
