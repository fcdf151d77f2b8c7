"""How tall a person is at each place in the picture, which sets the size of crops and of what is worth one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.tracking.geometry import sizes

FEWEST_BOXES = 8
UPRIGHT = 1.6  # height over width


def is_upright(box: np.ndarray) -> bool:
    width, height = sizes(box)
    return bool(UPRIGHT * width < height < 3 * UPRIGHT * width)


@dataclass(frozen=True)
class PersonHeight:
    """A line over the rows, in picture heights."""

    at_middle: float = 0.18
    slope: float = 0.15

    @classmethod
    def fit(cls, boxes: np.ndarray) -> Self:
        """From upright boxes. Many are only parts, so the line lies above most."""
        if len(boxes) < FEWEST_BOXES:
            return cls()
        depth, height = (boxes[:, 1] + boxes[:, 3]) / 2 - 0.5, sizes(boxes)[:, 1]
        # Perspective makes the slope a multiple of the height at the middle: none from above, twice at most.
        fits = [(taper, height / np.maximum(1 + taper * depth, 0.2)) for taper in np.linspace(0.25, 2, 8)]
        taper, at_middle = min(fits, key=lambda fit: np.mean(abs(np.log(fit[1] / np.median(fit[1])))))
        tall = float(np.quantile(at_middle, 0.75))
        return cls(tall, float(taper * tall))

    def at(self, box: np.ndarray) -> float:
        return max(self.at_middle + self.slope * float((box[1] + box[3]) / 2 - 0.5), 0.4 * self.at_middle)
