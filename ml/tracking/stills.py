"""Colour stills of a clip, two a second, so that appearance can be judged later without decoding it again.

A still is stored as the tiles that changed since the one before, stacked into one JPEG. A quiet scene costs little.
"""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from ml.formats.archive import Arrays, prefixed, under
from ml.formats.features import Chunk
from ml.tracking.change import quantile
from ml.video.reader import Frame

INTERVAL = 0.5  # seconds
WHOLE_EVERY = 60.0  # seconds; reading can start only at a whole still
MOST_PIXELS = 1280 * 720
TILE = 32  # whole JPEG blocks, so that tiles do not bleed into each other
SAMPLES = 8  # across a tile, where change is looked for
LEAST_CHANGE = 7  # gray levels
SUDDEN = 0.25  # as a share of the tiles
QUALITY, DAYLIGHT_QUALITY = 80, 65  # figures in colour and good light can spare some detail
DARK, COLOURLESS = 60, 2.0  # a mean gray level, and how much the differences between the channels vary

_MEAN_AND_DIFFERENCES = np.array([[1 / 3, 1 / 3, 1 / 3], [-1, 1, 0], [0, -1, 1]])
_TILE_SAMPLES = np.ones((SAMPLES, SAMPLES), np.uint8)


class Lighting(IntEnum):
    DAY = 0
    NIGHT = 1
    INFRARED = 2

    @classmethod
    def of(cls, picture: np.ndarray) -> "Lighting":
        sample = picture[::16, ::16].astype(np.float32)
        mean, deviation = cv2.meanStdDev(cv2.transform(sample, _MEAN_AND_DIFFERENCES))
        if deviation[1:].max() < COLOURLESS:
            return cls.INFRARED
        return cls.NIGHT if mean[0, 0] < DARK else cls.DAY


def still_size(width: int, height: int) -> tuple[int, int]:
    rows = max(1, round(height * min(1, (MOST_PIXELS / (width * height)) ** 0.5)))
    return max(1, round(rows * width / height)), rows


@dataclass(frozen=True)
class Patch:
    frame: int
    time: float
    tiles: np.ndarray  # [row, column] which of them it replaces
    jpeg: bytes


class StillSampler:
    def __init__(self, width: int, height: int) -> None:
        self._size = still_size(width, height)
        self._shape = tuple(-(-side // TILE) for side in self._size[::-1])
        self._stored = np.zeros(np.multiply(self._shape, SAMPLES), np.uint8)  # the brightness of what is stored
        self._interval, self._taken_at, self._whole_at = -1.0, -np.inf, -np.inf
        self._changed = 1.0  # the share of tiles, at the last still
        self._patches: list[Patch] = []
        self._lighting = [Lighting.DAY]  # as the chunk began, and at each of its stills
        self._latest: np.ndarray | bytes = b""  # the whole of the last still, encoded only when it is asked for

    def add(self, frame: Frame, still_since: float | None) -> None:
        interval, self._interval = self._interval, (frame.time + 0.012) // INTERVAL
        if interval == self._interval or (still_since is not None and still_since <= self._taken_at):
            return
        self._taken_at = frame.time
        columns, rows = (-(-side * SAMPLES // TILE) for side in self._size)
        small = _padded(cv2.resize(frame.luma(rows), (columns, rows)), self._shape, SAMPLES)
        sample = (small[::5, ::5].astype(np.float32) - self._stored[::5, ::5]).ravel()
        noise = quantile(abs(sample - quantile(sample, 0.5)), 0.5)
        greatest = cv2.dilate(cv2.absdiff(small, self._stored), _TILE_SAMPLES, anchor=(0, 0))[::SAMPLES, ::SAMPLES]
        tiles = greatest > max(LEAST_CHANGE, min(6 * noise, 3 * LEAST_CHANGE))
        changed_before, self._changed = self._changed, tiles.mean()
        if not tiles.any() and np.isfinite(self._whole_at):
            return
        # After a bump, faint tiles that were kept would show the old view among the new.
        if frame.time - self._whole_at >= WHOLE_EVERY or self._changed > changed_before + SUDDEN:
            tiles[:], self._whole_at = True, frame.time
        _tiled(self._stored, SAMPLES)[tiles] = _tiled(small, SAMPLES)[tiles]
        picture = _padded(frame.bgr(self._size[1], quickly=True), self._shape, TILE)
        self._lighting.append(Lighting.of(picture))
        jpeg = _encoded(picture, tiles, self._lighting[-1])
        self._latest = jpeg if tiles.all() else picture
        self._patches.append(Patch(frame.index, frame.time, tiles, jpeg))

    def take(self) -> Arrays:
        """For a chunk's `view`."""
        patches, self._patches = self._patches, []
        lighting, self._lighting = self._lighting, self._lighting[-1:]
        return self._arrays(patches, lighting)

    def opening(self, frame: int) -> Arrays:
        """The present still, whole, for footage that begins at this frame to be read without what came before."""
        tiles = np.ones(self._shape, bool)
        if isinstance(self._latest, np.ndarray):
            self._latest = _encoded(self._latest, tiles, self._lighting[-1])
        return self._arrays([Patch(frame, self._taken_at, tiles, self._latest)], 2 * self._lighting[-1:])

    def _arrays(self, patches: list[Patch], lighting: list[Lighting]) -> Arrays:
        arrays: Arrays = {
            "lighting": np.array(lighting, np.int8),
            "frames": np.array([patch.frame for patch in patches], np.int64),
            "tiles": np.array([patch.tiles for patch in patches], bool).reshape(-1, *self._shape),
            "ends": np.cumsum([len(patch.jpeg) for patch in patches], dtype=np.int64),
            "jpegs": np.frombuffer(b"".join(patch.jpeg for patch in patches), np.uint8),
        }
        return prefixed("stills", arrays)


class StillReader:
    """Plays a stream's stills in order, and decodes only when a picture is asked for."""

    def __init__(self, width: int, height: int) -> None:
        self._size = still_size(width, height)
        self._coming: list[Patch] = []
        self._unapplied: list[Patch] = []
        self._canvas: np.ndarray | None = None
        self.time: float | None = None  # of the present still

    def add(self, chunk: Chunk) -> None:
        if stills := under("stills", chunk.view):
            jpegs = np.split(stills["jpegs"], stills["ends"])
            for frame, tiles, jpeg in zip(stills["frames"].tolist(), stills["tiles"], jpegs, strict=False):
                self._coming.append(Patch(frame, float(chunk.times[frame - chunk.first_frame]), tiles, jpeg.tobytes()))

    def seek(self, time: float) -> bool:
        """Move on to the last still up to this time, and say whether that is a new one."""
        before = self.time
        while self._coming and self._coming[0].time <= time:
            patch = self._coming.pop(0)
            if patch.tiles.all():
                self._unapplied = []
            elif self.time is None:
                continue
            self._unapplied.append(patch)
            self.time = patch.time
        return self.time != before

    def picture(self) -> np.ndarray:
        """The present still, as BGR. It is overwritten by the next."""
        for patch in self._unapplied:
            if self._canvas is None:
                self._canvas = np.zeros((*np.multiply(patch.tiles.shape, TILE), 3), np.uint8)
            strip = cv2.imdecode(np.frombuffer(patch.jpeg, np.uint8), cv2.IMREAD_COLOR)
            _tiled(self._canvas, TILE)[patch.tiles] = np.reshape(np.asarray(strip), (-1, TILE, TILE, 3))
        self._unapplied = []
        assert self._canvas is not None
        return self._canvas[: self._size[1], : self._size[0]]


def lighting_at(chunk: Chunk, frames: np.ndarray) -> np.ndarray:
    """The lighting of these frames of a chunk. Features of version 1 count as day."""
    stills = under("stills", chunk.view) or {"frames": np.zeros(0), "lighting": np.array([Lighting.DAY], np.int8)}
    return stills["lighting"][np.searchsorted(stills["frames"], frames, side="right")]


def _encoded(picture: np.ndarray, tiles: np.ndarray, lighting: Lighting) -> bytes:
    strip = _tiled(picture, TILE)[tiles].reshape(-1, TILE, 3)
    quality = DAYLIGHT_QUALITY if lighting == Lighting.DAY else QUALITY
    return cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _padded(picture: np.ndarray, tiles: tuple[int, ...], side: int) -> np.ndarray:
    rows, columns = (count * side for count in tiles)
    picture = picture[:rows, :columns]
    return cv2.copyMakeBorder(picture, 0, rows - picture.shape[0], 0, columns - picture.shape[1], cv2.BORDER_REPLICATE)


def _tiled(picture: np.ndarray, side: int) -> np.ndarray:
    """A view of [tile row, tile column, side, side, ...]."""
    return picture.reshape(picture.shape[0] // side, side, -1, side, *picture.shape[2:]).swapaxes(1, 2)
