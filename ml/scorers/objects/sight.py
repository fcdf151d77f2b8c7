"""What the camera shows at one moment: the still, its foreground, and the means to look at a part of it."""

import cv2
import numpy as np

from ml.appearance.crops import crop
from ml.appearance.looks import CLOSE, QUICK, Look, look_at
from ml.formats.features import Chunk
from ml.scene.backgrounds import Backgrounds
from ml.scene.registration import IDENTITY
from ml.scorers.objects.search import bodies_in, painted_out
from ml.tracking.foreground import FLOOD, BackgroundModel, Foreground, shrink
from ml.tracking.geometry import OUTWARDS, centres, sizes, transformed
from ml.tracking.scale import PersonHeight
from ml.tracking.stills import INTERVAL, Lighting, StillReader

LONGEST_FLOOD = 2.0  # seconds, after which the background is begun anew
FLUTTER = 15  # gray levels
EDGE = 0.02  # picture heights
CONTEXT = 0.85  # the least side of a crop, in a person's height
TIGHT = 0.8  # a zoom


class Sight:
    def __init__(self, width: int, height: int, person: PersonHeight, can_look: bool) -> None:
        self.person, self.can_look = person, can_look
        self.homography, self.look_count = IDENTITY, 0
        self.time = -np.inf  # of the foreground
        self.background: BackgroundModel
        self.foreground: Foreground
        self.suspects: list[np.ndarray] = []  # boxes in which somebody may lie from the start, until they are taken up
        self._stills = StillReader(width, height)
        self._picture: np.ndarray | None = None
        self._clear_at = 0.0

    @property
    def has_stills(self) -> bool:
        return self._picture is not None

    def add(self, chunk: Chunk) -> None:
        self._stills.add(chunk)

    def seek(self, time: float, homography: np.ndarray, learned: Backgrounds) -> bool:
        """Move on to the still nearest this time, and say whether there is a new foreground."""
        is_new = self._stills.seek(time + INTERVAL / 2 - 0.01)
        if self._stills.time is None or not (is_new or time - self.time > 0.75 * INTERVAL):
            return False
        is_first = self._picture is None
        if is_new or self._picture is None:
            self._picture = shrink(self._stills.picture())
        elif not self.foreground.mask.any():
            return False
        now = self._stills.time if is_new else time
        has_other_light = now - self._clear_at > LONGEST_FLOOD and not is_first and self.is_flooded
        if is_first or has_other_light or (homography != self.homography).any():
            self.homography, self._clear_at = homography, now
            self._begin_background(self._picture, learned, now, may_search=is_first and self.can_look)
        seconds = 0 if is_first else min(max(now - self.time, 0), 2 * INTERVAL)
        self.foreground = self.background.update(self._picture, seconds)
        self.time = now
        self._clear_at = self._clear_at if self.is_flooded else now
        return True

    def _begin_background(self, picture: np.ndarray, learned: Backgrounds, time: float, may_search: bool) -> None:
        scenes, flutter = learned.for_picture(picture, self.homography)
        if Lighting.of(picture) == Lighting.INFRARED:  # the scene may be known only in colour
            scenes = [cv2.cvtColor(cv2.cvtColor(each, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) for each in scenes]
        self.background = BackgroundModel(picture, scenes, flutter, time)
        if may_search and self.background.is_learned:
            corners = transformed(learned.bodies.reshape(-1, 2), np.linalg.inv(self.homography))
            self.suspects = list(corners.reshape(-1, 4))
        elif may_search:
            bodies = bodies_in(self._stills.picture())
            self.suspects = list(bodies)
            self.background = BackgroundModel(picture, [painted_out(picture, bodies)], flutter, time)

    @property
    def is_flooded(self) -> bool:
        return bool(np.count_nonzero(self.foreground.mask) > FLOOD * self.foreground.mask.size)

    def look(self, box: np.ndarray, pixels: int = QUICK, zoom: float = 1) -> Look:
        self.look_count += 1
        return look_at(self.crop(box, pixels, zoom))

    def crop(self, box: np.ndarray, pixels: int = QUICK, zoom: float = 1) -> np.ndarray:
        return crop(self._stills.picture(), box, CONTEXT * self.person.at(box), pixels, zoom, self.foreground.haze)

    def look_tightly(self, box: np.ndarray, *, alone: bool) -> Look:
        """At something small, without the room for a person. `alone` blurs what is around it, too."""
        self.look_count += 1
        picture = still = self._stills.picture()
        if alone:
            left, top, right, bottom = np.rint((box + OUTWARDS * sizes(box).min() / 4) * len(still)).clip(0).astype(int)
            picture = cv2.blur(still, (len(still) // 8 + 1,) * 2)
            picture[top:bottom, left:right] = still[top:bottom, left:right]
        return look_at(crop(picture, box, 0, QUICK, TIGHT, self.foreground.haze))

    def look_without(self, box: np.ndarray, zoom: float) -> Look:
        """A close look at the same place, with all the foreground given back to the empty scene."""
        still, mask = self._stills.picture(), self.foreground.mask.astype(np.float32)
        size = still.shape[1::-1]
        hole = cv2.resize(cv2.blur(cv2.dilate(mask, np.ones((7, 7), np.uint8)), (3, 3)), size)
        background = cv2.resize(self.foreground.background, size, interpolation=cv2.INTER_CUBIC)
        empty = cv2.blendLinear(background, still.copy(), hole, 1 - hole)
        return look_at(crop(empty, box, CONTEXT * self.person.at(box), CLOSE, zoom, self.foreground.haze))

    def flutters_at(self, box: np.ndarray) -> bool:
        """Whether the empty scene is never still here, so that a blob may be only leaves or waves."""
        return bool(self.background.flutter[self.foreground.blobs.window(box)].mean() > FLUTTER)

    def shows_whole(self, box: np.ndarray) -> bool:
        """Whether a box is clear of the picture's edges."""
        rows, columns = self.foreground.mask.shape
        return bool(box[:2].min() > EDGE and box[2] < columns / rows - EDGE and box[3] < 1 - EDGE)

    def place(self, box: np.ndarray) -> np.ndarray:
        """Where a box's centre lies in the learned view."""
        return transformed(centres(box), self.homography)
