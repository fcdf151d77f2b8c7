"""Revises what motion says of each frame's tracks by what the stills show, and adds the things that stand still."""

import numpy as np

from ml.formats.features import Chunk
from ml.scene.backgrounds import Backgrounds
from ml.scene.census import Census, Stay
from ml.scorers.base import Setup
from ml.scorers.graph.curve import CALM
from ml.scorers.graph.judged import Judged
from ml.scorers.objects.moving import MovingObject, MovingObjects
from ml.scorers.objects.sight import Sight
from ml.scorers.objects.stays import Stays

# In log-odds, from the default budget's threshold. Looks do not follow the budget, so that scores don't.
WORTH_A_LOOK = -1.5
NEW_KIND = 2.0
OVERSTAY, URGENT = 4.0, 8.0  # the most for loitering; a person down or a left object

CLEARED = CALM - 1  # the log-odds of a track that is no thing, or is only part of another
SURELY_NEW = 0.7  # the share that a new kind's label needs, over two looks or more and in the latest
LONGEST_PARKED_ALARM = 30.0  # seconds; any longer, and it would hide every incident that follows


class SecondOpinion:
    def __init__(self, setup: Setup, census: Census, can_look: bool) -> None:
        self._census, self._registration = census, setup.registration
        self.sight = Sight(setup.width, setup.height, census.person, can_look)
        self._moving, self._stays = MovingObjects(self.sight, census), Stays(self.sight)

    def add(self, chunk: Chunk) -> None:
        self.sight.add(chunk)

    def revise(self, tracks: Judged, frame: int, time: float, level: float, backgrounds: Backgrounds) -> Judged | None:
        """Change one frame's tracks in place, and return the things in it that have stayed too long, or nearly."""
        is_new_still = self.sight.seek(time, self._registration.at(frame), backgrounds)
        if not self.sight.has_stills:
            return None
        if is_new_still:
            self._stays.update()
        if len(tracks):
            odd = np.flatnonzero(tracks.log_odds > level + WORTH_A_LOOK)
            owners = self._moving.update(tracks, odd[np.argsort(-tracks.log_odds[odd], kind="stable")], is_new_still)
            for each in dict.fromkeys(filter(None, owners)):
                self._revise_object(tracks, np.flatnonzero([owner is each for owner in owners]), each, level)
        return self._overstaying(frame, time, level)

    def _revise_object(self, tracks: Judged, rows: np.ndarray, each: MovingObject, level: float) -> None:
        """Clear its tracks if they are no thing. Otherwise name them, and make one of them if it is seen whole."""
        is_cleared = self._moving.is_cleared(each, tracks.box[rows])
        tracks.log_odds[rows[is_cleared]], rows = CLEARED, rows[~is_cleared]
        if not len(rows):
            return
        tracks.name(rows, each.look)
        first, log_odds = rows[tracks.log_odds[rows].argmax()], np.logaddexp.reduce(tracks.log_odds[rows])
        if each.is_whole:
            tracks.log_odds[rows] = CLEARED
            tracks.id[first], tracks.box[first], tracks.log_odds[first] = each.id, each.box, log_odds
            tracks.points[first] = tracks.points[rows].sum()
        if each.look and each.look.label and self._census.is_new(each.look.label):
            # In a crowd, a rider's label can pass to a walker, so the looks go on and the latest must agree.
            label = each.look.label
            self._moving.look_again(each)
            if each.look_count >= 2 and min(each.look.share_of(label), each.looks[-1].share_of(label)) >= SURELY_NEW:
                tracks.is_new[first] = True
                tracks.log_odds[first] = max(tracks.log_odds[first], level + NEW_KIND)

    def _overstaying(self, frame: int, time: float, level: float) -> Judged | None:
        rows = []
        for each in self._stays.present:
            assert each.way
            stayed, limit = time - each.since, self._census.dwell_time(each.way, self.sight.place(each.thing.box))
            if each.way in (Stay.DOWN, Stay.LEFT):
                rows += [(each, stayed, URGENT)] if stayed >= limit else []
            elif stayed > 0.6 * limit and not (each.way == Stay.PARKED and stayed > limit + LONGEST_PARKED_ALARM):
                rows.append((each, stayed, min(8 * np.log(stayed / limit), OVERSTAY)))
        if not rows:
            return None
        things = Judged.zeros(len(rows))
        things.frame[:], things.time[:] = frame, time
        for row, (each, stayed, excess) in enumerate(rows):
            things.id[row], things.box[row], things.points[row] = each.thing.id, each.thing.box, 12
            things.log_odds[row], things.stay[row], things.stayed[row] = level + excess, each.way, stayed
            things.name(row, each.look)
        return things
