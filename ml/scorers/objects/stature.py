"""Learns how tall people are in the picture. A body is looked for at that size, so a web or a car must not set it."""

import numpy as np

from ml.appearance.looks import SURE, look_at
from ml.scorers.objects.sight import Sight
from ml.tracking.geometry import sizes
from ml.tracking.scale import PersonHeight, is_upright

MOST_LOOKS, FEWEST_PEOPLE = 12, 3
ALIKE = 2.0  # times as tall or as short as those that looks show to be people


class Stature:
    def __init__(self, can_look: bool) -> None:
        self._can_look = can_look
        self._boxes: list[np.ndarray] = []
        self._crops: list[np.ndarray] = []  # of every `_stride`th box
        self._stride = 1

    def add(self, sight: Sight, row: int, box: np.ndarray) -> None:
        """Take a blob that travels, and its box without the shadow."""
        if not (is_upright(box) and sight.shows_whole(box) and sight.foreground.is_solid(row)):
            return
        if len(self._boxes) % self._stride == 0:
            self._crops.append(sight.crop(box))
        self._boxes.append(box)
        if len(self._crops) > MOST_LOOKS:
            self._crops, self._stride = self._crops[::2], 2 * self._stride

    def person(self) -> PersonHeight:
        boxes = np.array(self._boxes).reshape(-1, 4)
        rough = PersonHeight.fit(boxes)
        if not self._can_look or rough == PersonHeight():
            return rough
        looks = map(look_at, self._crops)
        is_person = np.array([look.share_of("person") + look.share("other") > SURE for look in looks])
        if is_person.sum() < FEWEST_PEOPLE:
            return PersonHeight()
        heights = np.log(sizes(boxes)[:, 1] / [rough.at(box) for box in boxes])
        usual = np.median(heights[:: self._stride][is_person])
        return PersonHeight.fit(boxes[abs(heights - usual) < np.log(ALIKE)])
