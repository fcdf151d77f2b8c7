"""The strip under an exported picture that gives the camera and the clock. It covers none of the footage."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

import cv2
import numpy as np

from ml.video.notes import clock_time
from ml.video.wall_clock import in_words

# OpenCV's own typeface is the more legible, but has only these Latin, Cyrillic, Hebrew and Arabic letters.
BUILT_IN_LETTERS = re.compile("[ -~\u00a0-\u017e\u0400-\u045f\u05d0-\u05ea\u0621-\u064a\u2013\u2014\u2018-\u201e]*")
EVERY_SCRIPT = Path(__file__).with_name("unifont") / "unifont.otf.gz"
WHITE = (255, 255, 255)


@dataclass(frozen=True)
class Caption:
    camera: str
    origin: datetime | None = None  # in UTC, of time 0. If that is unknown, times count from the start of the file
    zone: tzinfo = UTC

    def clock(self, time: float) -> str:
        if self.origin is None:
            return f"Time unknown, {clock_time(time)} into the file"
        return in_words(self.origin + timedelta(seconds=time), self.zone)


class Strip:
    """Draws a caption for pictures of one width. A long name gets a line of its own."""

    def __init__(self, caption: Caption, width: int) -> None:
        self._caption, self._size = caption, max(16, width // 48)
        self._line, self._margin = 2 * round(0.8 * self._size), self._size // 2
        name, room = lettering(caption.camera, self._size), width - 2 * self._margin
        clock_width = lettering(re.sub(r"\d", "0", caption.clock(36000)), self._size).shape[1]
        shares_line = name.shape[1] + 2 * self._size + clock_width <= room
        self._blank = np.zeros((self._line * (1 if shares_line else 2), width, 3), np.uint8)
        self._clock_left = width - self._margin - clock_width if shares_line else self._margin
        paste(name, self._blank[: self._line, self._margin : -self._margin])
        self._clock, self._drawn = "", self._blank
        self.height = len(self._blank)

    def at(self, time: float | None) -> np.ndarray:
        """With no clock, if `time` is None."""
        if time is None:
            return self._blank
        if (clock := self._caption.clock(time)) != self._clock:
            self._clock, self._drawn = clock, self._blank.copy()
            paste(lettering(clock, self._size), self._drawn[-self._line :, self._clock_left :])
        return self._drawn


def card(lines: list[str], width: int, height: int) -> np.ndarray:
    """Lines of text in the middle of a dark picture."""
    picture, size = np.zeros((height, width, 3), np.uint8), max(16, width // 32)
    line = min(2 * size, height // len(lines))
    top = (height - line * len(lines)) // 2
    for number, text in enumerate(lines):
        letters = lettering(text, size)
        left = max(0, (width - letters.shape[1]) // 2)
        paste(letters, picture[top + number * line : top + (number + 1) * line, left:])
    return picture


def lettering(text: str, size: int) -> np.ndarray:
    """One line, white on black."""
    text = " ".join(text.split())
    is_built_in = BUILT_IN_LETTERS.fullmatch(text)
    face, weight = (cv2.FontFace("sans"), 500) if is_built_in else (cv2.FontFace(str(EVERY_SCRIPT)), 0)
    picture = np.zeros((round(1.5 * size), 2 * size * (len(text) + 1), 3), np.uint8)
    cv2.putText(picture, text, (0, round(1.1 * size)), WHITE, face, size, weight)
    return picture[:, : np.flatnonzero(picture.any(axis=(0, 2))).max(initial=0) + 1]


def paste(letters: np.ndarray, place: np.ndarray) -> None:
    """At the left of `place`, in the middle of its height, and smaller if it would not fit."""
    scale = min(1.0, place.shape[1] / letters.shape[1], len(place) / len(letters))
    size = max(1, int(letters.shape[1] * scale)), max(1, int(len(letters) * scale))
    top = (len(place) - size[1]) // 2
    place[top : top + size[1], : size[0]] = cv2.resize(letters, size, interpolation=cv2.INTER_AREA)
