"""Follows things that stay in one place, which point tracking loses since it follows only what travels."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ml.tracking.foreground import FEWEST_PIXELS, BackgroundModel, Blobs, Foreground
from ml.tracking.geometry import OUTWARDS, areas, overlaps, sizes
from ml.tracking.scale import PersonHeight

# In seconds.
AT_REST, ON_THE_SPOT = 1.5, 5.0  # how long a pixel must be unchanged, or only covered, to have settled
GRACE, LONG_GRACE = 2.0, 20.0  # that something may go unseen; and if it is pinned and may only be hidden
MEMORY = 12.0  # of how things got where they are

MOST = 24
UNCHANGED, MOTIONLESS = 0.6, 0.9  # correlations: with its pinned template, and from one still to the next
UNDISTURBED = 0.95  # the first of those for a suspect, whose loose box holds scenery too
ACTIVE = 0.22  # the share of it that changes from still to still
TOPPED = 0.12  # a share of the room above it
LOWERED = 0.72  # of its height when upright
SMALLEST, JOINED = 0.03, 0.2  # in a person's height: the least area, squared; the gap between parts of one thing
BODY = 1.3  # the longest that one is, in a person's height
GROWTH = 3.0  # a blob with this many times a thing's area is not that thing alone


class Glimpse(NamedTuple):
    """How a box looked in one still."""

    box: np.ndarray
    gray: np.ndarray

    def is_as_before(self, foreground: Foreground) -> bool:
        """By correlation, which ignores changes of light."""
        return _correlation(foreground.gray(self.box), self.gray) > MOTIONLESS


@dataclass(eq=False)
class Stationary:
    id: int  # negative, apart from the ids of moving tracks
    box: np.ndarray  # left, top, right, bottom in picture heights
    pixels: np.ndarray  # flat indices
    since: float
    seen_at: float
    moved_at: float  # when it last stirred
    reshaped_at: float  # when its box last did
    active: float = 0.0  # seconds in which much of it changed from still to still, less those in which little did
    active_since: float = 0.0  # when that last was 0
    arrived: bool = False  # it was seen to come here
    is_suspect: bool = False  # a search found somebody lying here, and the background here is only painted in
    stood: float = 0.0  # its height when it was last upright, if nothing has parted from it since
    stood_at: float = -np.inf
    origin: Glimpse | None = None  # the first, if it was there from the start
    is_topped: bool = False  # there is foreground where its head was, so it may be only the legs
    last: Glimpse | None = None  # in the last still
    template: tuple[np.ndarray, np.ndarray] | None = None  # its box when it was pinned, with it and without
    likeness: float = 1.0  # to that template
    is_gone: bool = False  # its box looks as it did without it
    is_absorbed: bool = False  # it is part of the background, and followed by its template alone

    @property
    def is_lowered(self) -> bool:
        return bool(sizes(self.box)[1] < LOWERED * self.stood and not self.is_topped)

    @property
    def is_as_pinned(self) -> bool:
        return self.template is not None and (self.likeness > UNDISTURBED or not self.is_suspect)

    @property
    def grace(self) -> float:
        return GRACE if self.template is None or self.is_gone else LONG_GRACE

    def is_scenery(self, foreground: Foreground, is_known: bool = False) -> bool:
        """What is known to be a thing may blend in with the scene for a while, so it is only tested for being a gap."""
        return foreground.is_scenery(self.box, self.pixels, only_gaps=is_known or self.is_lowered)

    def follow(self, foreground: Foreground, model: BackgroundModel, time: float, seconds: float) -> None:
        """Note whether it has stirred since the last still."""
        has_stirred = self.last is not None and not self.last.is_as_before(foreground)
        self.last = Glimpse(self.box, foreground.gray(self.box))
        self.moved_at = time if has_stirred else self.moved_at
        above = np.array([self.box[0], self.box[3] - self.stood, self.box[2], self.box[1] - 0.01])
        self.is_topped = above[1] < above[3] and foreground.mask[foreground.blobs.window(above)].mean() > TOPPED
        if self.origin is None and self.since <= model.began + 0.01 and not self.arrived:
            self.origin = self.last
        elif self.origin and self.arrived and self.origin.is_as_before(foreground):
            self.arrived, self.stood = False, 0.0  # somebody has only passed it
        changing = np.mean((model.rested.ravel()[self.pixels] == 0) & foreground.mask.ravel()[self.pixels])
        self.active = max(0, self.active + seconds * (1 if has_stirred and changing > ACTIVE else -0.5))
        self.active_since = self.active_since if self.active > seconds else time - seconds

    def pin(self, foreground: Foreground) -> None:
        """Hold it as it is now for as long as it looks the same, whatever the light does to the foreground."""
        self.template = foreground.gray(self.box), foreground.gray(self.box, of_background=True)

    def compare(self, foreground: Foreground) -> bool:
        """Whether it is pinned and looks as it did."""
        if self.template is None:
            return False
        now = foreground.gray(self.box)
        self.likeness, to_empty = (_correlation(now, each) for each in self.template)
        self.is_gone = to_empty > max(UNCHANGED, self.likeness)
        return self.likeness > UNCHANGED and not self.is_gone


class StationaryTracker:
    def __init__(self, person: PersonHeight) -> None:
        self._person = person
        self.things: list[Stationary] = []
        self._next_id = -1
        self._history: deque[tuple[float, np.ndarray, np.ndarray]] = deque()  # times, with blobs' boxes and areas

    def update(self, model: BackgroundModel, foreground: Foreground, time: float) -> None:
        blobs = foreground.blobs
        seconds = min(time - self._history[-1][0], AT_REST) if self._history else 0.0
        solid = blobs.areas >= FEWEST_PIXELS
        self._history.append((time, blobs.boxes[solid], blobs.areas[solid]))
        while self._history[0][0] < time - MEMORY:
            self._history.popleft()
        settled = foreground.mask & ((model.rested >= AT_REST) | (model.occupied >= ON_THE_SPOT))
        if not (self.things or settled.any()):
            return

        unchanged = [thing for thing in self.things if thing.compare(foreground)]
        for thing in self.things:
            if thing in unchanged or (not thing.is_absorbed and foreground.mask.ravel()[thing.pixels].mean() > 0.3):
                thing.seen_at = time
        followed = free = [thing for thing in self.things if not thing.is_absorbed]
        for box, pixels in _candidates(foreground, settled, model.occupied >= AT_REST, self._person):
            touched = [thing for thing in free if _shared(thing.box, box) > 0.3]
            if not touched:
                if not any(_shared(thing.box, box) > 0.7 for thing in followed):
                    self._begin(model, foreground, box, pixels, time)
                continue
            free = [thing for thing in free if thing not in touched]
            is_alone = len(pixels) < GROWTH * sum(len(thing.pixels) for thing in touched)
            if (is_alone or sizes(box).max() < BODY * self._person.at(box)) and not set(touched) & set(unchanged):
                heir = max(touched, key=lambda thing: overlaps(thing.box, box))
                has_changed = overlaps(heir.box, box) < 0.7 * max(areas(heir.box), areas(box))
                heir.box, heir.pixels, heir.seen_at, heir.template = box, pixels, time, None
                self.things = [thing for thing in self.things if thing is heir or thing not in touched]
                if has_changed:
                    heir.moved_at = heir.reshaped_at = time
                    self._trace(heir)
        self.things = [thing for thing in self.things if time - thing.seen_at <= thing.grace]
        self._absorb_specks(model, foreground)
        for thing in self.things:
            thing.follow(foreground, model, time, seconds)
            if self._has_parted(thing, time):
                thing.stood = 0.0

    def suspect(self, box: np.ndarray, foreground: Foreground, time: float) -> None:
        """Follow what is in a box by how it looks now, since a painted background shows it only in part."""
        if any(_shared(thing.box, box) > 0.3 for thing in self.things):
            return
        pixels = np.arange(foreground.mask.size).reshape(foreground.mask.shape)[foreground.blobs.window(box)].ravel()
        self.things.append(Stationary(self._next_id, box, pixels, time, time, -np.inf, time, is_suspect=True))
        self.things[-1].pin(foreground)
        self._next_id -= 1

    def dismiss(self, thing: Stationary, model: BackgroundModel, foreground: Foreground) -> None:
        """Let it become part of the scene."""
        self.things.remove(thing)
        others = np.concatenate([thing.pixels[:0], *(other.pixels for other in self.things)])
        model.absorb(foreground.picture, np.setdiff1d(thing.pixels, others))

    def absorb(self, thing: Stationary, model: BackgroundModel, foreground: Foreground) -> None:
        """Go on following something large, but as background, so that whoever falls beside it stands out."""
        thing.pin(foreground)
        thing.is_absorbed = True
        model.absorb(foreground.picture, thing.pixels)

    def _absorb_specks(self, model: BackgroundModel, foreground: Foreground) -> None:
        specks = model.rested > (MEMORY if self.things else ON_THE_SPOT)
        for thing in self.things:
            specks[foreground.blobs.window(thing.box + OUTWARDS * JOINED * self._person.at(thing.box))] = False
        if specks.any():
            model.absorb(foreground.picture, np.flatnonzero(specks))

    def _begin(
        self, model: BackgroundModel, foreground: Foreground, box: np.ndarray, pixels: np.ndarray, time: float
    ) -> None:
        since = time - float(np.median(model.occupied.ravel()[pixels]))
        thing = Stationary(self._next_id, box, pixels, since, time, since, since)
        self._trace(thing)
        if thing.is_scenery(foreground):
            model.absorb(foreground.picture, pixels)
        elif len(self.things) < MOST * (2 if thing.is_lowered else 1):
            self.things.append(thing)
            self._next_id -= 1

    def _trace(self, thing: Stationary) -> None:
        """Follow its blob back in time, to see whether it came from elsewhere and how tall it stood."""
        box, height, present = thing.box, self._person.at(thing.box), self._history[-1][1]
        for time, boxes, counts in reversed(self._history):
            could_be_it = (counts < 2 * GROWTH * len(thing.pixels)) | (sizes(boxes).max(axis=1) < BODY * height)
            shared = overlaps(boxes, box + OUTWARDS * JOINED * height) * could_be_it
            if not shared.any():
                return
            box, count = boxes[shared.argmax()], counts[shared.argmax()]
            thing.arrived |= bool(overlaps(box, thing.box) < 0.3 * areas(box) and count > len(thing.pixels) / 2)
            across, down = sizes(box).tolist()
            is_near = overlaps(box, thing.box + OUTWARDS * height / 2) > 0
            is_still_there = (overlaps(present, box) > 0.7 * np.maximum(areas(present), areas(box))).any()
            is_another = is_still_there and overlaps(box, thing.box) < areas(box) / 2
            if down > 1.2 * across and 0.6 * height < down < 1.6 * height and is_near and not is_another:
                thing.stood, thing.stood_at = max(thing.stood, down), max(thing.stood_at, time)
                thing.arrived |= thing.is_lowered

    def _has_parted(self, thing: Stationary, time: float) -> bool:
        """Whether whoever stood here may be the one who is now walking beside it."""
        if not thing.is_lowered or time - thing.stood_at > ON_THE_SPOT:
            return False
        boxes = self._history[-1][1]
        near, on = (overlaps(boxes, thing.box + OUTWARDS * reach * thing.stood) > 0 for reach in (1, 0.1))
        across, down = sizes(boxes).T
        return bool((near & ~on & (down > LOWERED * thing.stood) & (down > across)).any())


def _candidates(
    foreground: Foreground, settled: np.ndarray, lingering: np.ndarray, person: PersonHeight
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The box and pixels of each thing that has settled, the largest first."""
    if not settled.any():
        return []
    whole, rows = foreground.blobs, len(settled)
    # Somebody who stands with restless arms is one thing. A bag with a crowd passing it is not the crowd.
    is_settled = GROWTH * np.bincount(whole.labels[settled], minlength=len(whole.areas) + 1)[1:] > whole.areas
    blobs = Blobs.of(settled | (lingering & np.r_[False, is_settled].take(whole.labels)))
    boxes, counts = blobs.boxes.tolist(), blobs.areas.tolist()
    left = np.argsort(-blobs.areas, kind="stable")[: 4 * MOST].tolist()
    found = []
    while left and counts[left[0]] >= FEWEST_PIXELS / 2:
        parts = [left.pop(0)]
        edges, height = boxes[parts[0]], person.at(blobs.boxes[parts[0]])
        # Clothes that match the ground break a person into parts, which together are no larger than one.
        limbs = [row for row in left if counts[row] > counts[parts[0]] / 6]
        while limb := next(((row, both) for row in limbs if (both := _joined(edges, boxes[row], height))), None):
            row, edges = limb
            parts.append(row)
            limbs.remove(row)
            left.remove(row)
        if sum(counts[row] for row in parts) >= max(FEWEST_PIXELS, SMALLEST * (height * rows) ** 2):
            window = blobs.window(box := np.array(edges))
            y, x = np.nonzero(np.isin(blobs.labels[window], np.add(parts, 1)))
            found.append((box, (y + window[0].start) * settled.shape[1] + x + window[1].start))
    return found


def _joined(box: list[float], other: list[float], height: float) -> list[float] | None:
    """The box around both, if they may be parts of somebody this tall."""
    if max(other[0] - box[2], box[0] - other[2], other[1] - box[3], box[1] - other[3]) >= JOINED * height:
        return None
    left, top, right, bottom = both = [*map(min, box[:2], other[:2]), *map(max, box[2:], other[2:])]
    return both if max(right - left, bottom - top) <= max(BODY * height, box[2] - box[0], box[3] - box[1]) else None


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED).item())


def _shared(one: np.ndarray, other: np.ndarray) -> float:
    return float(overlaps(one, other) / min(areas(one), areas(other)))
