"""A paved yard in colour, drawn well enough for the appearance model to know a person and a suitcase."""

from functools import cache

import cv2
import numpy as np

from tests.clips import encode
from tests.ml.scenes import texture

WIDTH, HEIGHT, RATE = 480, 270, 10
PACE = 55  # pixels a second
MIDDLE = 240
SKIN, SHIRT, JEANS, DARK = (140, 170, 220), (50, 50, 190), (130, 80, 40), (30, 28, 28)


@cache
def ground():
    picture = cv2.cvtColor(texture(3, HEIGHT, WIDTH, 3) // 8 + 135, cv2.COLOR_GRAY2BGR)
    random = np.random.default_rng(0)
    picture[:80] = (120, 140, 165)
    for _ in range(150):
        x, y = random.integers((WIDTH, 72))
        cv2.rectangle(picture, (x, y), (x + random.integers(6, 26), y + 7), random.integers(50, 220, 3).tolist(), -1)
    for x, y in random.integers((0, 225), (WIDTH, HEIGHT), (90, 2)):
        cv2.circle(picture, (x, y), int(random.integers(2, 8)), (40, int(random.integers(70, 170)), 50), -1)
    return picture


def person(picture, x, y=205, stride=0.0, fallen=0.0):
    """Stands at (x, y), and turns about that point as `fallen` goes from 0 to 1."""
    turn = cv2.getRotationMatrix2D((0, 0), -82 * fallen, 1)[:, :2]
    swing = 11 * np.sin(stride) + 8 * fallen

    def line(colour, thickness, *points):
        corners = (np.array(points) @ turn.T + (x, y)) * 16
        cv2.polylines(picture, [corners.round().astype(np.int32)], False, colour, thickness, cv2.LINE_AA, 4)

    for side in (-1, 1):
        line(JEANS, 7, (2 * side, -38), (side * (3 + swing / 2) + 2, -20), (side * (3 + swing), -3))
        line(DARK, 4, (side * (3 + swing), 0), (side * (3 + swing) + 5, 0))
        hand = (side * (9 + swing / 2 + 10 * fallen), -38 - 22 * fallen * (side > 0))
        line(SHIRT, 5, (6 * side, -62), (side * (10 + 6 * fallen), -50), hand)
        line(SKIN, 4, hand, hand)
    line(SHIRT, 13, (0, -60), (0, -43))
    line(DARK, 12, (0, -76), (0, -76))
    line(SKIN, 9, (1, -74), (1, -72))


def suitcase(picture, x, y=205):
    x = round(x)
    cv2.rectangle(picture, (x - 6, y - 50), (x + 6, y - 34), DARK, 2)
    cv2.rectangle(picture, (x - 12, y - 36), (x + 12, y - 5), (110, 50, 25), -1)
    cv2.rectangle(picture, (x - 12, y - 36), (x + 12, y - 5), (70, 30, 15), 2)
    for side in (-1, 1):
        cv2.line(picture, (x + 4 * side, y - 32), (x + 4 * side, y - 9), (160, 100, 60), 1)
        cv2.circle(picture, (x + 8 * side, y - 2), 3, DARK, -1)


def parking(at):
    """A van drives up, and stops with its nose at the middle of the yard."""

    def draw(picture, time):
        nose = round(MIDDLE + 5 + 2 * PACE * min(time - at, 0))
        body = np.array([(-190, 195), (-190, 115), (-55, 115), (-28, 150), (0, 160), (0, 195)]) + np.array([nose, 0])
        cv2.fillPoly(picture, [body], (235, 235, 235), cv2.LINE_AA)
        for left, right in ((-180, -140), (-132, -92), (-84, -52)):
            cv2.rectangle(picture, (nose + left, 124), (nose + right, 150), (90, 70, 50), -1)
        for wheel in (-150, -38):
            cv2.circle(picture, (nose + wheel, 195), 16, DARK, -1, cv2.LINE_AA)
            cv2.circle(picture, (nose + wheel, 195), 7, (170, 170, 170), -1, cv2.LINE_AA)

    return draw


def walking(middle, y=205):
    """Passes the middle of the yard at this time."""
    return lambda picture, time: person(picture, MIDDLE + PACE * (time - middle), y, 6 * (time - middle))


def falling(at, until=np.inf):
    """Walks to the middle, falls, and lies there. At `until`, gets up and walks on."""

    def draw(picture, time):
        walked = min(time - at, 0) + max(time - until - 1, 0)
        person(
            picture,
            MIDDLE + PACE * walked,
            205,
            6 * walked,
            np.interp(time - at, (0, 0.8), (0, 1)) * np.interp(time - until, (0, 1), (1, 0)),
        )

    return draw


def leaving_a_suitcase(at, waits=0.0):
    """Wheels it to the middle, waits beside it, and walks on without it."""

    def draw(picture, time):
        walked = min(time - at, 0) + max(time - at - waits, 0)
        suitcase(picture, MIDDLE - 30 + PACE * min(time - at, 0))
        person(picture, MIDDLE + PACE * walked, 205, 6 * walked)

    return draw


def yard(path, seconds, *figures, change=lambda picture, time: picture):
    pictures = []
    for time in np.arange(round(seconds * RATE)) / RATE:
        picture = ground().copy()
        for draw in figures:
            draw(picture, time)
        pictures.append(change(picture, time))
    return encode(path, pictures, rate=RATE, options={"g": "300", "preset": "ultrafast"})
