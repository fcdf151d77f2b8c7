"""What the camera shows at one moment: the still, its foreground, and the means to look at a part of it."""

import numpy as np

from ml.appearance.crops import crop
from ml.appearance.looks import CLOSE, QUICK, Look, look_at
from ml.formats.features import Chunk
from ml.scene.backgrounds import Backgrounds
from ml.scene.registration import IDENTITY
from ml.tracking.foreground import FLOOD, BackgroundModel, Foreground, shrink
from ml.tracking.geometry import centres, transformed
from ml.tracking.scale import PersonHeight
from ml.tracking.stills import INTERVAL, StillReader

LONGEST_FLOOD = 2.0  # seconds, after which the background is begun anew
CONTEXT = 0.85  # the least side of a crop, in a person's height


class Sight:
    def __init__(self, width: int, height: int, person: PersonHeight, can_look: bool) -> None:
        self.person, self.can_look = person, can_look
        self.homography = IDENTITY
        self.time = -np.inf  # of the foreground
        self.background: BackgroundModel
        self.foreground: Foreground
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
        if self._stills.time is None or not (is_new or time - self.time > INTERVAL - 0.01):
            return False
        is_first = self._picture is None
        if is_new or self._picture is None:
            self._picture = shrink(self._stills.picture())
        elif not self.foreground.mask.any():
            return False
        now = self._stills.time if is_new else time
        if (
            is_first
            or (now - self._clear_at > LONGEST_FLOOD and self.is_flooded)
            or (homography != self.homography).any()
        ):
            self.homography, self._clear_at = homography, now
            self.background = BackgroundModel(self._picture, *learned.for_picture(self._picture, homography))
        self.foreground = self.background.update(self._picture, min(max(now - self.time, 0), 2 * INTERVAL))
        self.time = now
        self._clear_at = self._clear_at if self.is_flooded else now
        return True

    @property
    def is_flooded(self) -> bool:
        return bool(np.count_nonzero(self.foreground.mask) > FLOOD * self.foreground.mask.size)

    def look(self, box: np.ndarray, pixels: int = QUICK, zoom: float = 1) -> Look:
        return look_at(crop(self._stills.picture(), box, CONTEXT * self.person.at(box), pixels, zoom))

    def look_before_and_after(self, box: np.ndarray) -> tuple[Look, Look]:
        """The same crop of the empty scene and of the present one, both at the background's low resolution."""
        least = CONTEXT * self.person.at(box)
        pictures = self.foreground.background, self.foreground.picture
        before, after = (look_at(crop(picture, box, least, CLOSE)) for picture in pictures)
        return before, after

    def place(self, box: np.ndarray) -> np.ndarray:
        """Where a box's centre lies in the learned view."""
        return transformed(centres(box), self.homography)
