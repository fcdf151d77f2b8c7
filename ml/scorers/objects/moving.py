"""Joins tracks into whole moving objects, labels those, and clears tracks that are only light, weather or insects."""

from dataclasses import dataclass, field

import numpy as np

from ml.appearance.looks import Look, Ration
from ml.scene.census import Census
from ml.scorers.objects.sight import Sight
from ml.tracking.foreground import SAME_PLACE
from ml.tracking.geometry import OUTWARDS, areas, overlaps, sizes, union
from ml.tracking.table import lengths
from ml.tracking.tracks import Tracks

LOST_AFTER = 1.0  # seconds without a track
ENTERING = 1.0  # seconds for which a look waits for the whole of it
MOST_LOOKS = 3  # that are averaged
ALIKE = 0.5  # the share of the speed by which the velocities of one object's parts may differ
APART = 0.25  # in a person's height, the most between the parts of an object that is not seen whole
MERGED = 1.4  # times its area at the still before
PLAINLY = 0.8  # a share that outweighs earlier looks, in which a rider was hidden in a crowd
COMPACT = 0.4  # the share of its box that one large object fills
SURELY_NUISANCE, LIKELY_NOTHING = 0.6, 0.4  # shares; the second is enough where nothing solid is seen


@dataclass(eq=False)
class MovingObject:
    id: int
    box: np.ndarray
    velocity: np.ndarray
    time: float
    since: float
    parts: set[int]  # its tracks' ids
    is_whole: bool = False  # its box is that of a blob of its own, without the shadow
    is_coasting: bool = False  # it passed something else at the last still, and kept the box that it had
    is_solid: bool = False  # it has been seen to hide what is behind it
    is_scenery: bool = False  # at the last still, its box showed what the empty scene does
    looks: list[Look] = field(default_factory=list)
    look: Look | None = None  # their mean
    look_due: float = -np.inf
    look_count: int = 0
    was_in_view: bool = False  # it was clear of the picture's edges at a look

    @property
    def is_nothing(self) -> bool:
        """Small or dark figures often read as nothing, so that alone clears no solid object."""
        if not self.look or min(look.nothing + look.share("other") for look in self.looks) < LIKELY_NOTHING:
            return False
        return not self.is_solid or self.look.share("nuisance") > SURELY_NUISANCE


class MovingObjects:
    def __init__(self, sight: Sight, census: Census | None = None) -> None:
        """Given a census, only what may be new to it gets a routine look."""
        self.objects: list[MovingObject] = []
        self._sight, self._census = sight, census
        self._for_odd, self._routine = Ration(1.0, 6, 6), Ration(6.0, 3, 1)
        self._last_was_nothing = False

    def update(self, tracks: Tracks, odd: np.ndarray, is_new_still: bool) -> list[MovingObject | None]:
        """Take one frame's tracks, with the rows of the odd ones, the oddest first. Gives each track's object."""
        time = float(tracks.time[0])
        owners: list[MovingObject | None] = [None] * len(tracks)
        self.objects = [each for each in self.objects if time - each.time <= LOST_AFTER]
        for each in sorted(self.objects, key=lambda each: -areas(each.box)):
            self._claim(each, tracks, owners, is_new_still)
        for row in odd.tolist():
            each = owners[row] or self._begin(row, tracks, owners)
            if self._wants_look(each, time) and self._for_odd.take(time):
                self._look(each, time)
                self._last_was_nothing = each.is_nothing
        if is_new_still and self._sight.can_look:
            self._look_at_largest(tracks, owners, time)
        return owners

    def is_cleared(self, each: MovingObject, boxes: np.ndarray) -> np.ndarray:
        """Which of its tracks are no thing, or its shadow. An object that had no look goes by the last that had."""
        is_nothing = each.is_nothing if each.look else self._last_was_nothing and not each.is_solid
        return (is_nothing or each.is_scenery) | (each.is_whole & (overlaps(each.box, boxes) == 0))

    def look_again(self, each: MovingObject) -> None:
        if each.time >= each.look_due and self._for_odd.take(each.time):
            self._look(each, each.time)

    def _begin(self, row: int, tracks: Tracks, owners: list[MovingObject | None]) -> MovingObject:
        track, time = int(tracks.id[row]), float(tracks.time[row])
        each = MovingObject(track, tracks.box[row], tracks.velocity[row], time, time, {track})
        self._claim(each, tracks, owners, refit=True)
        self.objects.append(each)
        return each

    def _claim(self, each: MovingObject, tracks: Tracks, owners: list[MovingObject | None], refit: bool) -> None:
        """Move an object on, and give it the free tracks that were its own or that lie on it and move as it does."""
        time = float(tracks.time[0])
        box = each.box + np.tile(each.velocity, 2) * (time - each.time)
        speed = np.maximum(tracks.speed, np.linalg.norm(each.velocity))
        alike = lengths(tracks.velocity - each.velocity) < ALIKE * speed
        free = np.array([owner is None for owner in owners])
        known = np.array([track in each.parts for track in tracks.id.tolist()])
        inside = overlaps(tracks.box, box) / areas(tracks.box)
        # Along a large object's smooth edges, only the motion across them can be seen.
        is_part = each.is_whole & (inside > 0.9) & (areas(tracks.box) < areas(box) / 6)
        own = free & ((known & (inside > 0)) | is_part | (alike & (inside > 0.3)))
        if not own.any():
            return
        if not each.is_whole or each.is_coasting:  # what only passed it must not take its label along
            first = own & (tracks.id == each.id)
            main = tracks.box[np.argmax((first if first.any() else own) * tracks.points)]
            own &= overlaps(tracks.box, main + OUTWARDS * APART * self._sight.person.at(main)) > 0
        each.box, each.time = box, time
        if refit:
            own |= free & self._fit(each, tracks, own, alike)
        each.velocity = np.average(tracks.velocity[own], axis=0, weights=tracks.points[own])
        each.parts = set(tracks.id[own].tolist())
        for row in np.flatnonzero(own).tolist():
            owners[row] = each

    def _fit(self, each: MovingObject, tracks: Tracks, own: np.ndarray, alike: np.ndarray) -> np.ndarray:
        """Take the box of the blob under its tracks, unless others share that blob. Gives the tracks on the blob."""
        foreground, lag = self._sight.foreground, self._lag(each)
        blobs, parts = foreground.blobs, union(tracks.box[own])
        was_whole, before = each.is_whole and not each.is_coasting, each.box
        each.box, each.is_whole, each.is_coasting = parts, False, False
        row, filled = blobs.under(parts + lag)
        is_on_blob = filled > 0.15 and not self._sight.is_flooded
        each.is_solid = each.is_solid or (
            is_on_blob and not self._sight.flutters_at(parts) and foreground.is_solid(row)
        )
        each.is_scenery = not each.is_solid and foreground.likeness(parts + lag) > SAME_PLACE
        if not is_on_blob:
            return own
        on_blob = overlaps(tracks.box + lag, blobs.boxes[row]) > 0.5 * areas(tracks.box)
        strangers = tracks.points[on_blob & ~alike & ~own].sum() > tracks.points[own | (on_blob & alike)].sum() / 3
        blob, body = blobs.boxes[row], foreground.without_shadow(row)
        if was_whole and (strangers or areas(body) > MERGED * areas(before)):
            each.box, each.is_whole, each.is_coasting = before, True, True
            return own
        # Those who walk together make a blob that is larger than any of them, and has gaps.
        is_large = sizes(blob).max() > max(1.5 * self._sight.person.at(parts), 2 * sizes(parts).max())
        if strangers or (is_large and blobs.fill(row) < COMPACT) or overlaps(blob, parts + lag) < areas(parts) / 2:
            return own
        each.box, each.is_whole = body - lag, True
        return on_blob & alike

    def _wants_look(self, each: MovingObject, time: float) -> bool:
        is_named = each.look is not None and each.look.label not in (None, "person")  # who may yet prove a rider
        is_plain = is_named and each.look is not None and each.look.share_of(each.look.label or "") > PLAINLY
        is_settled = each.look_count >= MOST_LOOKS - is_named - is_plain and not each.is_nothing
        is_settled &= each.was_in_view or not self._sight.shows_whole(each.box)
        # The first part of something to come into view says little, and it is surely a thing.
        is_entering = each.is_solid and time - each.since < ENTERING and not self._sight.shows_whole(each.box)
        return self._sight.can_look and time >= each.look_due and not (is_settled or is_entering or each.is_scenery)

    def _look(self, each: MovingObject, time: float) -> None:
        is_whole_in_view = self._sight.shows_whole(each.box)
        look = self._sight.look(each.box + self._lag(each))
        if is_whole_in_view and not each.was_in_view:  # looks at the part that came in first would only mislead
            each.looks, each.look_count = [], 0
        elif look.label and look.label != "person" and look.share_of(look.label) > PLAINLY:
            each.looks = [it for it in each.looks if it.label == look.label]
        each.was_in_view |= is_whole_in_view
        each.looks = [*each.looks, look][-MOST_LOOKS:]
        each.look = Look.mean(each.looks)
        each.look_due = time + min(0.5 * 2**each.look_count, 4)
        each.look_count = min(each.look_count + 1, 10)

    def _look_at_largest(self, tracks: Tracks, owners: list[MovingObject | None], time: float) -> None:
        """Now and then an ordinary object is looked at too, in case it is of a kind that the camera has not seen."""
        foreground = self._sight.foreground
        blobs, shape = foreground.blobs, foreground.mask.shape
        x, y = (tracks.centre * shape[0]).astype(np.intp).clip(0, (shape[1] - 1, shape[0] - 1)).T
        under = blobs.labels[y, x].astype(np.intp) - 1
        taken = under[[owner is not None for owner in owners]]
        rows = np.flatnonzero((under >= 0) & ~np.isin(under, taken))
        if not len(rows) or self._sight.is_flooded:
            return
        row = int(rows[np.lexsort((tracks.points[rows], blobs.areas[under[rows]]))[-1]])
        box = blobs.boxes[under[row]]
        height = self._sight.person.at(box)
        is_large = sizes(box).max() > (0.5 if self._sight.shows_whole(box) else 2) * height
        if not is_large or (self._census and not self._census.may_be_new(foreground.without_shadow(int(under[row])))):
            return
        if foreground.is_solid(int(under[row])) and self._routine.take(time):
            each = self._begin(row, tracks, owners)
            each.box = each.box if each.is_whole else box - self._lag(each)
            self._look(each, time)

    def _lag(self, each: MovingObject) -> np.ndarray:
        """What to add to its box to find it in the still, which was taken up to a moment before or after."""
        return np.tile(each.velocity, 2) * (self._sight.time - each.time)
