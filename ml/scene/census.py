"""What the normal footage held: which kinds of thing, and where and for how long they stayed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import product
from typing import Any, Self

import numpy as np

from ml.tracking.geometry import sizes
from ml.tracking.scale import PersonHeight

# A street shows every other label sooner or later, so its absence means something only after many things have passed.
OFF_THE_STREET, ENOUGH_THINGS = ("boat",), 20
LEEWAY = 2.0  # times as long as things stayed in the normal footage
COMMON = 0.01  # the share of travelling things that makes a shape common
HABIT = 3  # stays; fewer may be incidents that slipped into the normal footage


class Stay(IntEnum):
    """The ways of staying in one place. Each has its own dwell times, so that parked cars excuse no loiterer."""

    STANDING = 1
    ACTIVE = 2
    PARKED = 3
    DOWN = 4
    LEFT = 5


# In seconds: how long each may last anywhere, and how much longer on a camera that has seen nobody pass yet.
DWELL = {Stay.STANDING: (15, 100), Stay.ACTIVE: (10, 0), Stay.PARKED: (30, 300), Stay.DOWN: (2, 0), Stay.LEFT: (8, 0)}


def shape_of(person: PersonHeight, box: np.ndarray) -> list[int]:
    """Its width and height beside a person's height, in steps of a fifth or so."""
    return np.rint(np.log(sizes(box) / person.at(box)) / 0.2).astype(int).tolist()


@dataclass(frozen=True)
class Census:
    person: PersonHeight = field(default_factory=PersonHeight)
    passers: float = 0.0  # about how many things went by
    labels: dict[str, int] | None = None  # how many of each were looked at; None if appearance was not used
    stays: list[tuple[int, float, float, float]] = field(default_factory=list)  # the way, x, y and seconds of each
    shapes: list[list[int]] = field(default_factory=list)  # those that are common among what travels; see `shape_of`

    @classmethod
    def common_shapes(cls, person: PersonHeight, boxes: Sequence[np.ndarray]) -> list[list[int]]:
        """Each box also counts for the shapes next to its own."""
        counts = Counter(
            (width + wider, height + taller)
            for width, height in (shape_of(person, box) for box in boxes)
            for wider, taller in product((-1, 0, 1), repeat=2)
        )
        return [list(shape) for shape, count in counts.items() if count >= max(HABIT, COMMON * len(boxes))]

    def may_be_new(self, box: np.ndarray) -> bool:
        """Whether a look at something of this shape could show a new kind. At first only a boat, which is wide, can."""
        width, height = shape = shape_of(self.person, box)
        if self.labels is None or shape in self.shapes:
            return False
        # Where people pass, one with a shadow or a trolley is as wide as tall.
        least_width = height + 2 * ("person" in self.labels)
        return sum(self.labels.values()) >= ENOUGH_THINGS or width >= max(least_width, -1)

    def is_new(self, label: str) -> bool:
        if self.labels is None or label in self.labels:
            return False
        return label in OFF_THE_STREET or sum(self.labels.values()) >= ENOUGH_THINGS

    def dwell_time(self, way: Stay, place: np.ndarray) -> float:
        """The seconds after which staying in this way at [x, y] is odd."""
        least, for_want_of_evidence = DWELL[way]
        stays = np.array([stay for stay in self.stays if stay[0] == way]).reshape(-1, 4)
        is_near = np.linalg.norm(stays[:, 1:3] - place, axis=1) < self.person.at(np.tile(place, 2))
        if way in (Stay.DOWN, Stay.LEFT):
            return np.inf if np.count_nonzero(is_near) >= HABIT else least
        anywhere = np.sort(stays[:, 3])[: 1 - HABIT].max(initial=0) * (way != Stay.ACTIVE)
        longest = max(anywhere, stays[is_near, 3].max(initial=0))
        return max(least + for_want_of_evidence / (1 + self.passers / 2), LEEWAY * longest)

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        return replace(cls(**document), person=PersonHeight(**document.get("person", {})))
