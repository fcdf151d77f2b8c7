"""How tall a person is at each place in the picture, which sets the size of crops and of what is worth one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.tracking.geometry import sizes

FEWEST_BOXES = 8
UPRIGHT = 1.6  # height over width


@dataclass(frozen=True)
class PersonHeight:
    """A line over the rows, in picture heights."""

    at_middle: float = 0.18
    slope: float = 0.15

    @classmethod
    def fit(cls, boxes: np.ndarray) -> Self:
        """From the boxes of whole things that travel. Many are parts or pairs, so the line lies above most."""
        width, height = sizes(boxes).T
        upright = (height > UPRIGHT * width) & (height < 3 * UPRIGHT * width)
        if np.count_nonzero(upright) < FEWEST_BOXES:
            return cls()
        depth, height = (boxes[upright, 1] + boxes[upright, 3]) / 2 - 0.5, height[upright]
        # Perspective makes the slope a multiple of the height at the middle: none from above, twice at most.
        fits = [(taper, height / np.maximum(1 + taper * depth, 0.2)) for taper in np.linspace(0.25, 2, 8)]
        taper, at_middle = min(fits, key=lambda fit: np.mean(abs(np.log(fit[1] / np.median(fit[1])))))
        tall = float(np.quantile(at_middle, 0.75))
        return cls(tall, float(taper * tall))

    def at(self, box: np.ndarray) -> float:
        return max(self.at_middle + self.slope * float((box[1] + box[3]) / 2 - 0.5), 0.4 * self.at_middle)
