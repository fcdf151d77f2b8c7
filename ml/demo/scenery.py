"""Everything in the demo that stands still: paving, lawns, a building, trees, benches and lamps."""

from functools import cache

import cv2
import numpy as np

from ml.demo.lens import Colour, Lens, Stroke, points_of, tint

HALF_WIDTH = 3.2  # of the walkway, metres
WALL = 10.5  # how far back the building stands
GROUND = (-20, -9, 26, 12)  # left, near, right and far edge of the ground that is drawn
TEXELS = 48  # a metre
IRON: Colour = (58, 54, 50)


@cache
def backdrop(width: int, height: int) -> np.ndarray:
    """The empty scene, drawn at twice the size so that its edges come out smooth. Copy it before drawing on it."""
    random = np.random.default_rng(7)
    lens = Lens(2 * width, 2 * height)
    texel_to_world = np.array([[1 / TEXELS, 0, GROUND[0]], [0, 1 / TEXELS, GROUND[1]], [0, 0, 1]])
    picture = cv2.warpPerspective(
        _ground(random),
        lens.matrix[:, [0, 1, 3]] @ texel_to_world,
        (2 * width, 2 * height),
        borderMode=cv2.BORDER_REFLECT,
    )
    building = _building(random)
    lens.paint(picture, building, points_of(building), shadow=False)
    things = [_foliage(random, (x, WALL - 0.8, 0.4), (0.9, 0.4, 0.45), 130) for x in np.arange(-13, 24, 1.3)]
    things += [_tree(random, x, y) for x, y in [(-7.8, 7.4), (-1.2, 7.9), (6.4, 7.2), (14.2, 7.6)]]
    things += [_bench(x) for x in (-5.2, 3.0, 10.2)] + [_lamp(x) for x in (-2.6, 7.6)]
    things += [_foliage(random, (x, -5.9, 0.2), (0.55, 0.4, 0.25), 260, flowers=True) for x in np.arange(1.2, 6, 0.8)]
    for strokes in things:
        lens.paint(picture, strokes, points_of(strokes))
    picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    _label(picture)
    return picture


def _clouds(random: np.random.Generator, shape: tuple[int, int], grain: int) -> np.ndarray:
    coarse = random.standard_normal((shape[0] // grain + 2, shape[1] // grain + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _ground(random: np.random.Generator) -> np.ndarray:
    left, near, right, far = GROUND
    shape = ((far - near) * TEXELS, (right - left) * TEXELS)
    ground = np.empty((*shape, 3), np.uint8)
    ground[:] = (78, 138, 108)
    first, last = (round((y - near) * TEXELS) for y in (-HALF_WIDTH, HALF_WIDTH))
    ground[first:last] = (160, 170, 177)
    for course, top in enumerate(range(first + 8, last - 20, 29)):
        for start in range(-(course % 2) * 24, shape[1], 48):
            slab = tint((158, 172, 192) if course in (0, 9) else (187, 197, 204), random.uniform(0.965, 1.035))
            cv2.rectangle(ground, (start, top), (start + 46, top + 27), slab, cv2.FILLED)
    ground[first : first + 7] = ground[last - 8 : last] = (205, 212, 216)
    ground[first - 2 : first] = (60, 96, 80)
    texture = 0.03 * _clouds(random, shape, 90) + 0.02 * _clouds(random, shape, 12) + 0.05 * _clouds(random, shape, 2)
    texture[first:last] *= 0.35
    return cv2.multiply(ground, cv2.merge([1 + texture] * 3), dtype=cv2.CV_8U)


def _building(random: np.random.Generator) -> list[Stroke]:
    def panel(left: float, right: float, low: float, high: float, colour: Colour) -> Stroke:
        return [(left, WALL, low), (right, WALL, low), (right, WALL, high), (left, WALL, high)], 0, colour

    strokes = [panel(-18, 40, 0, 9, (128, 146, 184))]
    for course, low in enumerate(np.arange(0, 6.5, 0.2)):
        for left in np.arange(-14 + course % 2 * 0.3, 26, 0.6):
            strokes.append(panel(left, left + 0.56, low, low + 0.16, tint((104, 128, 178), random.uniform(0.93, 1.07))))
    strokes.append(panel(-18, 40, 3.35, 3.6, (200, 210, 218)))
    for low in (1.1, 4.2):
        for left in np.arange(-14, 26, 2.7):
            strokes.append(panel(left - 0.08, left + 1.78, low - 0.1, low + 1.88, (216, 224, 228)))
            for pane in (left, left + 0.88):
                glass = tint((122, 102, 80), random.uniform(0.85, 1.1))
                strokes.append(panel(pane, pane + 0.82, low, low + 1.22, glass))
                strokes.append(panel(pane, pane + 0.82, low + 1.29, low + 1.8, tint(glass, 1.3)))
    return strokes


def _foliage(
    random: np.random.Generator, centre: tuple, radii: tuple, leaves: int, flowers: bool = False
) -> list[Stroke]:
    directions = random.standard_normal((leaves, 3))
    spread = directions / np.linalg.norm(directions, axis=1, keepdims=True) * random.uniform(0.6, 1, (leaves, 1))
    strokes: list[Stroke] = []
    for offset in spread[np.argsort(spread[:, 1] - spread[:, 2])[::-1]]:
        leaf = centre + offset * radii
        colour = tint((56, 112, 74), 1 + 0.32 * offset[2] - 0.2 * offset[0] + random.uniform(-0.12, 0.12))
        size = 0.07 + 0.09 * radii[2]
        if flowers and offset[2] > 0.2 and random.random() < 0.3:
            colour, size = [(235, 238, 244), (214, 150, 170), (110, 206, 240)][random.integers(3)], 0.06
        strokes.append(([leaf, leaf + random.normal(0, size / 3, 3)], size, colour))
    return strokes


def _tree(random: np.random.Generator, x: float, y: float) -> list[Stroke]:
    strokes: list[Stroke] = [([(x, y, 0), (x + 0.05, y, 3)], 0.24, (56, 72, 92))]
    for across, up in [(0, 4.3), (-0.9, 3.4), (0.9, 3.5), (0, 3.2)]:
        strokes += _foliage(random, (x + across, y + (up - 3.6) / 2, up), (1.1, 1.0, 0.85), 520)
    return strokes


def _bench(x: float) -> list[Stroke]:
    y = HALF_WIDTH + 0.5
    strokes: list[Stroke] = [
        ([(end, y, 0), (end, y, 0.42), (end, y + 0.45, 0.42), (end, y + 0.45, 0), (end, y + 0.5, 0.88)], 0.06, IRON)
        for end in (x - 0.7, x + 0.7)
    ]
    for back, up in [(0.5, 0.85), (0.48, 0.68), (0.36, 0.45), (0.18, 0.45), (0, 0.45)]:
        strokes.append(([(x - 0.9, y + back, up), (x + 0.9, y + back, up)], 0.08, tint((76, 122, 168), 1.1 - back / 2)))
    return strokes


def _lamp(x: float) -> list[Stroke]:
    y = HALF_WIDTH + 0.6
    return [
        ([(x, y, 0), (x, y, 0.7)], 0.15, IRON),
        ([(x, y, 0), (x, y, 3.5)], 0.08, IRON),
        ([(x, y, 3.55), (x, y, 3.68)], 0.26, (226, 240, 244)),
        ([(x - 0.2, y, 3.8), (x + 0.2, y, 3.8)], 0.09, IRON),
    ]


def _label(picture: np.ndarray) -> None:
    text, font, scale = "SYNTHETIC DEMO", cv2.FONT_HERSHEY_SIMPLEX, picture.shape[0] / 1000
    (width, height), _ = cv2.getTextSize(text, font, scale, 1)
    left, base, pad = 2 * height, picture.shape[0] - 2 * height, height // 2 + 1
    picture[base - height - pad : base + pad, left - pad : left + width + pad] //= 3
    cv2.putText(picture, text, (left, base), font, scale, (255, 255, 255), 1, cv2.LINE_AA)
