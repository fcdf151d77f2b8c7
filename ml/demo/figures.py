"""Those who cross the demo's walkway. Each is drawn as (ahead, away, up) in metres from where it stands."""

from dataclasses import dataclass
from math import cos, pi, sin, tau

import numpy as np

from ml.demo.lens import Colour, Lens, Stroke, points_of, tint

# fmt: off
SHIRTS = [(150, 92, 48), (232, 234, 236), (62, 58, 56), (70, 160, 214), (104, 124, 52), (134, 84, 122),
          (196, 160, 116), (72, 104, 150), (92, 64, 44)]
# fmt: on
TROUSERS = [(92, 62, 44), (50, 46, 46), (128, 96, 68), (104, 132, 152), (84, 82, 84)]
SKINS = [(160, 188, 230), (124, 158, 206), (84, 116, 164), (58, 80, 120)]
HAIR = [(30, 30, 36), (40, 58, 88), (84, 140, 180), (150, 150, 154)]
DARK: Colour = (38, 36, 36)
SPEEDS = {"walker": 1.35, "runner": 4.0, "cyclist": 4.8, "van": 3.6}  # metres a second


@dataclass(frozen=True)
class Figure:
    kind: str  # one of SPEEDS
    middle: float  # the time at which it passes the middle of the view
    lane: float
    velocity: float  # negative to the left
    stature: float
    shirt: Colour
    trousers: Colour
    skin: Colour
    hair: Colour
    has_bag: bool

    @classmethod
    def dressed(cls, random: np.random.Generator, kind: str, middle: float, lane: float, velocity: float) -> "Figure":
        shirt, trousers, skin, hair = (each[random.integers(len(each))] for each in (SHIRTS, TROUSERS, SKINS, HAIR))
        stature = random.uniform(0.94, 1.06)
        return cls(kind, middle, lane, velocity, stature, shirt, trousers, skin, hair, random.random() < 0.4)

    def draw(self, picture: np.ndarray, lens: Lens, time: float) -> None:
        travelled = self.velocity * (time - self.middle)
        if abs(travelled) > 12.5:
            return
        poses = {"walker": self._walking, "runner": self._running, "cyclist": self._cycling, "van": self._driving}
        strokes = poses[self.kind](abs(self.velocity) * (time - self.middle))
        heading = 1 if self.velocity > 0 else -1
        place = (travelled + 0.8, self.lane + 0.12 * sin(travelled / 3 + self.middle), 0)
        lens.paint(picture, strokes, points_of(strokes) * (heading * self.stature, 1, self.stature) + place)

    def _walking(self, distance: float) -> list[Stroke]:
        return self._on_foot(tau * distance / 1.45, swing=0.4, knee=0.75, elbow=0.35, lean=0.03, bounce=0.015)

    def _running(self, distance: float) -> list[Stroke]:
        return self._on_foot(tau * distance / 2.7, swing=0.8, knee=1.7, elbow=1.6, lean=0.16, bounce=0.05)

    def _on_foot(
        self, phase: float, swing: float, knee: float, elbow: float, lean: float, bounce: float
    ) -> list[Stroke]:
        hip = 0.92 + bounce * cos(2 * phase)
        limbs = []
        for away, turn in ((0.09, phase), (-0.09, phase + pi)):
            thigh, arm = swing * sin(turn) + lean, -0.9 * swing * sin(turn)
            leg = _limb((0, away, hip), 0.44, thigh, thigh - knee * max(0.08, cos(turn + 0.5)))
            limbs.append(self._limbs(leg, _limb((lean, 2.2 * away, hip + 0.48), 0.28, arm, arm + elbow), away > 0))
        return limbs[0] + self._trunk((0, hip), (lean, hip + 0.48)) + limbs[1]

    def _cycling(self, distance: float) -> list[Stroke]:
        limbs = []
        for away, turn in ((0.11, distance * 1.5), (-0.11, distance * 1.5 + pi)):
            knee = (0.12 + 0.05 * sin(turn), away, 0.76 + 0.12 * cos(turn))
            leg = [(-0.24, away, 1.02), knee, (-0.05 + 0.17 * sin(turn), away, 0.32 + 0.17 * cos(turn))]
            arm = [(0.08, 2 * away, 1.42), (0.22, 2 * away, 1.2), (0.42, 2 * away, 1.06)]
            limbs.append(self._limbs(leg, arm, away > 0))
        corners = [(-0.05, 0.3), (-0.55, 0.35), (-0.2, 0.82), (-0.05, 0.3), (0.4, 0.86), (-0.2, 0.82)]
        bicycle: list[Stroke] = [
            *((_circle(hub, 0, 0.35, 0.34), 0.055, DARK) for hub in (-0.55, 0.55)),
            ([(ahead, 0, up) for ahead, up in corners], 0.055, (170, 140, 30)),
            ([(0.55, 0, 0.35), (0.37, 0, 1.04), (0.44, 0, 1.06)], 0.05, (170, 140, 30)),
        ]
        return limbs[0] + bicycle + self._trunk((-0.24, 1.02), (0.08, 1.42)) + limbs[1]

    def _driving(self, distance: float) -> list[Stroke]:
        def side(outline: list[tuple[float, float]], colour: Colour) -> Stroke:
            return [(ahead, -0.8, up) for ahead, up in outline], 0, colour

        paint, glass = (226, 228, 230), (96, 78, 60)
        outline = [(-1.9, 0.3), (-1.9, 1.85), (0.85, 1.85), (1.4, 1.15), (1.95, 1.0), (1.95, 0.3)]
        strokes: list[Stroke] = [([(-1.8, -0.7, 0), (1.9, -0.7, 0), (1.9, 0.8, 0), (-1.8, 0.8, 0)], 0, (104, 102, 102))]
        skins = [tint(paint, 0.9), tint(paint, 0.8), tint(paint, 1.04), tint(glass, 1.35), tint(paint, 1.08)]
        for edge, colour in zip((0, 4, 3, 2, 1), skins, strict=True):  # the roof last, since it hides the far end
            (x0, z0), (x1, z1) = outline[edge : edge + 2]
            strokes.append(([(x0, -0.8, z0), (x1, -0.8, z1), (x1, 0.8, z1), (x0, 0.8, z0)], 0, colour))
        strokes += [([(-1.7, away, 1.86), (0.6, away, 1.86)], 0.04, tint(paint, 0.85)) for away in (-0.45, 0, 0.45)]
        strokes += [
            side(outline, paint),
            side([(0.1, 1.15), (0.1, 1.7), (0.78, 1.7), (1.2, 1.15)], glass),
            side([(-1.7, 1.15), (-1.7, 1.7), (-0.95, 1.7), (-0.95, 1.15)], glass),
            side([(-0.83, 1.15), (-0.83, 1.7), (-0.08, 1.7), (-0.08, 1.15)], glass),
            side([(-1.9, 0.78), (-1.9, 0.98), (1.6, 0.98), (1.6, 0.78)], (110, 134, 44)),
            side([(-1.93, 0.28), (-1.93, 0.45), (2, 0.45), (2, 0.28)], (74, 70, 68)),
            side([(1.7, 0.8), (1.7, 0.98), (1.95, 0.95), (1.95, 0.8)], (120, 214, 250)),
            ([(0, -0.8, 0.45), (0, -0.8, 1.8)], 0.02, tint(paint, 0.7)),
        ]
        for axle in (-1.15, 1.2):
            spoke = _circle(axle, -0.82, 0.33, 0.16, distance / 0.33)
            strokes += [(_circle(axle, -0.82, 0.33, 0.33), 0, DARK), (spoke, 0, (176, 174, 172))]
            strokes.append(([spoke[0], spoke[8]], 0.04, DARK))
        return strokes

    def _limbs(self, leg: list[tuple], arm: list[tuple], far_side: bool) -> list[Stroke]:
        light = 0.76 if far_side else 1.0
        ahead, away, up = leg[2]
        return [
            (leg[:2], 0.16, tint(self.trousers, light)),
            (leg[1:], 0.12, tint(self.trousers, light * 0.92)),
            ([leg[2], (ahead + 0.13, away, up - 0.01)], 0.08, DARK if self.has_bag else (226, 228, 230)),
            (arm[1:], 0.075, tint(self.skin, light)),
            (arm[:2], 0.1, tint(self.shirt, light * 0.84)),
        ]

    def _trunk(self, hip: tuple[float, float], shoulder: tuple[float, float]) -> list[Stroke]:
        def along(share: float, ahead: float = 0.0, up: float = 0.0) -> tuple:
            return hip[0] + share * (shoulder[0] - hip[0]) + ahead, 0, hip[1] + share * (shoulder[1] - hip[1]) + up

        strokes: list[Stroke] = [([along(0.45, -0.17), along(0.8, -0.16)], 0.2, tint(self.hair, 1.2))] * self.has_bag
        return [
            *strokes,
            ([along(0), along(0.15)], 0.24, self.trousers),
            ([along(0.28), along(0.88)], 0.28, self.shirt),
            *(([along(band, -0.1), along(band, 0.1)], 0.04, tint(self.shirt, 0.72)) for band in (0.25, 0.55)),
            ([along(1, 0.03, 0.19), along(1, 0.03, 0.24)], 0.19, self.skin),
            ([along(1, -0.04, 0.23), along(1, -0.02, 0.3), along(1, 0.05, 0.32)], 0.12, self.hair),
        ]


def _limb(root: tuple[float, float, float], length: float, upper: float, lower: float) -> list[tuple]:
    """Root, joint and end of a limb whose two parts hang at these angles ahead of straight down."""
    ahead, away, up = root
    joint = (ahead + length * sin(upper), away, up - length * cos(upper))
    return [root, joint, (joint[0] + length * sin(lower), away, joint[2] - length * cos(lower))]


def _circle(ahead: float, away: float, up: float, radius: float, turn: float = 0.0) -> list[tuple]:
    angles = (turn + tau * part / 16 for part in range(17))
    return [(ahead + radius * sin(angle), away, up + radius * cos(angle)) for angle in angles]
