"""Background subtraction on stills: what is in front of the empty scene, and for how long it has been there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ml.tracking.change import quantile
from ml.tracking.geometry import OUTWARDS

PIXELS = 360 * 200  # whatever the clip's size
FEWEST_PIXELS = 24  # of a blob
LEAST_DIFFERENCE, RELATIVE_DIFFERENCE, EDGE_SLACK = 8, 0.1, 0.2  # gray levels; of the brightness; of the local contrast
ADAPTATION = 0.1  # how far the background follows each still
FLOOD = 0.35  # with more foreground than this, the light has changed or something is right before the lens
FAINTEST = 0.6  # the least contrast of an outline, as a gradient of the brightness's logarithm
GHOST = 0.75  # an outline this much weaker than the background's is the gap that something left
SWAY, MOST_SHAKE = 0.025, 0.1  # picture heights that a piece of scenery, or all of it, may be out of place
LEAST_SHIFT = 0.3  # pixels
BLACK, MOST_HAZE = 24, 100  # gray levels: of the darkest parts of a clear picture, and the most that haze adds
SAME_TEXTURE, SAME_PLACE = 0.7, 0.92  # correlations with the background; the second is for what has a bold outline

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def shrink(still: np.ndarray) -> np.ndarray:
    rows, columns = still.shape[:2]
    scale = (PIXELS / (rows * columns)) ** 0.5
    size = max(2, round(columns * scale)), max(2, round(rows * scale))
    while still.shape[1] >= 2 * size[0] and still.shape[0] >= 2 * size[1]:  # much faster than one area scaling
        still = cv2.resize(still, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(still, size, interpolation=cv2.INTER_LINEAR)


def difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The largest of the channels' differences."""
    blue, green, red = cv2.split(cv2.absdiff(one, other))
    return cv2.max(cv2.max(blue, green), red)


def haze_of(picture: np.ndarray) -> float:
    """The gray that fog or a dirty dome lays over everything. Contrast is measured without it."""
    return float(np.clip(quantile(picture[::6, ::6, 1].ravel(), 0.01) - float(BLACK), 0, MOST_HAZE))


def tolerance(background: np.ndarray) -> np.ndarray:
    """How far each pixel may differ and still be background. Edges shift a little from picture to picture."""
    gray = cv2.cvtColor(background, cv2.COLOR_BGR2GRAY)
    contrast = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    haze = haze_of(background)
    least = LEAST_DIFFERENCE * (1 - haze / 255) - RELATIVE_DIFFERENCE * haze
    return cv2.addWeighted(gray, RELATIVE_DIFFERENCE, contrast, EDGE_SLACK, least)


def cleaned(mask: np.ndarray) -> np.ndarray:
    """Without specks, thin lines and small holes."""
    return cv2.morphologyEx(cv2.medianBlur(mask.view(np.uint8), 3), cv2.MORPH_CLOSE, _NEIGHBOURS).view(bool)


def median(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """By swapping whole pictures, which is several times faster than sorting each pixel."""
    pictures = list(pictures)
    for last in range(len(pictures) - 1, len(pictures) // 2 - 1, -1):
        for row in range(last):
            pair = pictures[row], pictures[row + 1]
            pictures[row], pictures[row + 1] = np.minimum(*pair), np.maximum(*pair)
    return pictures[len(pictures) // 2]


def aligned(picture: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The picture shifted onto the reference to undo shake, if most of it then matches better."""
    one, other = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (picture, reference))
    if 2 * math.hypot(*_shift(cv2.pyrDown(one), cv2.pyrDown(other))) < LEAST_SHIFT / 2:  # as most cameras are steady
        return picture
    x, y = _shift(one, other)
    if not LEAST_SHIFT < np.hypot(x, y) < MOST_SHAKE * len(picture):
        return picture
    moved = cv2.warpAffine(picture, np.array([[1, 0, x], [0, 1, y]]), one.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    before, after = (np.minimum(difference(each, reference), 2 * LEAST_DIFFERENCE).mean() for each in (picture, moved))
    return moved if after < before else picture


def _shift(one: np.ndarray, other: np.ndarray) -> Sequence[float]:
    if min(one.shape) < 2:
        return 0, 0
    window = cv2.createHanningWindow(one.shape[::-1], cv2.CV_32F)
    return cv2.phaseCorrelate(one.astype(np.float32), other.astype(np.float32), window)[0]


@dataclass
class Blobs:
    """Connected parts of a mask."""

    labels: np.ndarray  # by pixel: 0, or 1 more than the blob's row
    boxes: np.ndarray  # [n, 4] left, top, right, bottom in picture heights
    areas: np.ndarray  # in pixels

    @classmethod
    def of(cls, mask: np.ndarray) -> "Blobs":
        x, y, w, h = cv2.boundingRect(mask.view(np.uint8))  # most masks are nearly empty
        labels, window = np.zeros(mask.shape, np.uint16), np.s_[y : y + h + 1, x : x + w + 1]
        _, labels[window], stats, _ = cv2.connectedComponentsWithStats(mask[window].view(np.uint8), ltype=cv2.CV_16U)
        corner, size = stats[1:, :2] + (x, y), stats[1:, 2:4]
        return cls(labels, np.concatenate([corner, corner + size], axis=1) / len(mask), stats[1:, 4])

    def window(self, box: np.ndarray) -> tuple[slice, slice]:
        rows, columns = self.labels.shape
        left, top, right, bottom = (max(0, round(edge)) for edge in (box * rows).tolist())
        left, top = min(left, columns - 1), min(top, rows - 1)
        return slice(top, max(min(bottom, rows), top + 1)), slice(left, max(min(right, columns), left + 1))

    def fill(self, row: int) -> float:
        """The share of its box that a blob fills."""
        return float(self.areas[row] / self.labels[self.window(self.boxes[row])].size)

    def under(self, box: np.ndarray) -> tuple[int, float]:
        """The blob that fills most of a box, and the share that it fills. With none, the share is 0."""
        inside = self.labels[self.window(box)].ravel()
        counts = np.bincount(inside, minlength=2)[1:]
        return int(counts.argmax()), float(counts.max() / max(len(inside), 1))


@dataclass
class Foreground:
    """One still against the background."""

    picture: np.ndarray
    background: np.ndarray
    learned: list[np.ndarray]  # the scene in other light
    mask: np.ndarray

    @cached_property
    def blobs(self) -> Blobs:
        return Blobs.of(self.mask)

    @cached_property
    def haze(self) -> float:
        return haze_of(self.background)

    def gray(self, box: np.ndarray, of_background: bool = False) -> np.ndarray:
        picture = self.background if of_background else self.picture
        return cv2.cvtColor(picture[self.blobs.window(box + OUTWARDS * 0.01)], cv2.COLOR_BGR2GRAY)

    def without_shadow(self, row: int) -> np.ndarray:
        """A blob's box, less any part that only darkens the background and keeps its colour."""
        blobs = self.blobs
        window = blobs.window(blobs.boxes[row])
        ratio = (self.picture[window] + np.float32(4)) / (self.background[window] + np.float32(4))
        lightest, darkest = ratio.max(axis=2), ratio.min(axis=2)
        shadow = (lightest < 1) & (darkest > 0.4) & (lightest < 1.25 * darkest)
        body = cv2.morphologyEx(
            ((blobs.labels[window] == row + 1) & ~shadow).view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS
        )
        if np.count_nonzero(body) < blobs.areas[row] / 3:  # gray clothes look like shadow too
            return blobs.boxes[row]
        x, y, w, h = cv2.boundingRect(body)
        return np.tile(blobs.boxes[row, :2], 2) + np.array([x, y, x + w, y + h]) / len(self.mask)

    def is_solid(self, row: int) -> bool:
        """Whether a blob is compact and hides what is behind it, unlike a strand of web or a patch of light."""
        blobs = self.blobs
        if blobs.areas[row] < FEWEST_PIXELS or blobs.fill(row) < 0.25:
            return False
        return not self.is_scenery(blobs.boxes[row], np.flatnonzero(blobs.labels == row + 1))

    def is_scenery(self, box: np.ndarray, pixels: np.ndarray, only_gaps: bool = False) -> bool:
        """Whether these pixels are the scene relit, uncovered or swayed, and nothing new. This spares most looks."""
        window = self.blobs.window(box + 2 * OUTWARDS / len(self.mask))
        mask = np.zeros(self.mask.shape, np.uint8)
        mask.ravel()[pixels] = 1
        outline = cv2.morphologyEx(mask[window], cv2.MORPH_GRADIENT, _NEIGHBOURS).view(bool)
        if not outline.any():
            return True
        now, before = (_gradients(each[window], self.haze) for each in (self.picture, self.background))
        contrast, old, new = (np.sqrt(2 * np.mean(each[outline] ** 2)) for each in (now, before, now - before))
        if (is_gap := new < FAINTEST or contrast < GHOST * old) or only_gaps:
            return bool(is_gap)
        now, before = (each[outline | mask[window].view(bool)] for each in (now, before))
        shows_through = np.vdot(now, before) > SAME_TEXTURE * np.linalg.norm(now) * np.linalg.norm(before)
        return bool(shows_through or self.likeness(box) > (SAME_PLACE if contrast > old / GHOST**2 else SAME_TEXTURE))

    def likeness(self, box: np.ndarray) -> float:
        """How well what is in a box correlates with the empty scene at or near that place, in any known light."""
        patch, outer = self.gray(box), self.blobs.window(box + OUTWARDS * (0.01 + SWAY))
        scenes = (cv2.cvtColor(each[outer], cv2.COLOR_BGR2GRAY) for each in (self.background, *self.learned))
        return max(float(cv2.matchTemplate(scene, patch, cv2.TM_CCOEFF_NORMED).max()) for scene in scenes)


class BackgroundModel:
    def __init__(
        self, picture: np.ndarray, learned: Sequence[np.ndarray], flutter: np.ndarray | None, time: float
    ) -> None:
        """What differs from all the `learned` backgrounds is foreground from the start, unless that is a flood.

        `flutter` is how much each pixel of the empty scene varies, as water and leaves do.
        """
        self.began = time
        self.flutter = np.zeros(picture.shape[:2], np.uint8) if flutter is None else flutter
        start, relit = picture.copy(), []
        self.is_learned = False  # whether it began from those
        if len(learned):
            light = _light_of(picture)
            relit = [_relit(aligned(each, picture), light) for each in learned]
            unlike = [difference(picture, each) > cv2.add(tolerance(each), self.flutter) for each in relit]
            new = cv2.dilate(cleaned(np.all(unlike, axis=0)).view(np.uint8), _NEIGHBOURS).view(bool)
            # Snow or unknown shadows would be a flood that never ends, in which nobody is seen to fall.
            self.is_learned = bool(new.mean() < FLOOD)
            if self.is_learned:
                start[new] = relit[int(np.argmin([np.count_nonzero(each) for each in unlike]))][new]
        self._learned = relit
        self._background = start.astype(np.float32)
        self._resting = picture.copy()  # each pixel's value when it last changed
        self.occupied = np.zeros(picture.shape[:2], np.float32)  # seconds in the foreground
        self.rested = np.zeros_like(self.occupied)  # of those, without changing

    def update(self, picture: np.ndarray, seconds: float) -> Foreground:
        now, before = (
            cv2.resize(each, (40, 23), interpolation=cv2.INTER_NEAREST) for each in (picture, self._background)
        )
        gains = ((now + np.float32(8)) / (before + 8)).reshape(-1, 3).T
        gain = np.sort(gains)[:, gains.shape[1] // 2]
        if abs(gain - 1).max() > 0.02:  # the exposure has changed
            self._background = (self._background + 8) * gain - 8
        background = cv2.convertScaleAbs(self._background)
        allowed = cv2.add(tolerance(background), self.flutter)
        differs = difference(picture, background) > allowed
        if np.count_nonzero(differs) > 0.04 * differs.size:
            picture = aligned(picture, background)
            differs = difference(picture, background) > allowed
        mask = cleaned(differs)

        self._count(picture, np.flatnonzero(mask), allowed, seconds)
        clear = ~cv2.dilate(mask.view(np.uint8), _NEIGHBOURS).view(bool)
        cv2.accumulateWeighted(picture, self._background, ADAPTATION, clear.view(np.uint8))
        return Foreground(picture, background, self._learned, mask)

    def _count(self, picture: np.ndarray, pixels: np.ndarray, allowed: np.ndarray, seconds: float) -> None:
        """Add the seconds to the foreground's pixels, which are given as flat indices."""
        occupied = self.occupied.take(pixels) + seconds
        self.occupied *= 0.5
        self.occupied.put(pixels, occupied)
        now, before = (each.reshape(-1, 1, 3).take(pixels, axis=0) for each in (picture, self._resting))
        rests = difference(now, before)[:, 0] <= allowed.take(pixels) if len(pixels) else np.zeros(0, bool)
        pixels, self._resting = pixels[rests], picture.copy()
        self._resting.reshape(-1, 1, 3)[pixels] = before[rests]
        rested, self.rested = self.rested.take(pixels) + seconds, np.zeros_like(self.rested)
        self.rested.put(pixels, rested)

    def absorb(self, picture: np.ndarray, pixels: np.ndarray) -> None:
        """Take these pixels, given as flat indices, into the background."""
        where = np.unravel_index(pixels, self.occupied.shape)
        self._background[where], self.occupied[where], self.rested[where] = picture[where], 0, 0


def _gradients(picture: np.ndarray, haze: float) -> np.ndarray:
    """Of the brightness's logarithm, which a change of light leaves alone."""
    logarithm = np.log(np.maximum(picture - np.float32(haze), 0) + 16)
    return np.dstack([cv2.Sobel(logarithm, -1, 1, 0), cv2.Sobel(logarithm, -1, 0, 1)])


def _light_of(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.125, fy=0.125, interpolation=cv2.INTER_AREA) + np.float32(8)


def _relit(background: np.ndarray, light: np.ndarray) -> np.ndarray:
    """The background under another light, which is taken to vary only over distances larger than a person."""
    ratio = np.log(light / _light_of(background))
    smooth = cv2.medianBlur((128 + 40 * ratio).clip(0, 255).round().astype(np.uint8), 19)
    gain = cv2.resize(np.exp((smooth.astype(np.float32) - 128) / 40), background.shape[1::-1])
    return cv2.addWeighted(background * gain, 1, gain, 8, -8.5, dtype=cv2.CV_8U)
