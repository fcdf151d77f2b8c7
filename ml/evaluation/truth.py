"""What really happens in a test clip."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ml.runtime.errors import InputError

Interval = tuple[int, int]  # first and last frame, counted from 0


@dataclass
class Truth:
    name: str
    incidents: list[Interval] = field(default_factory=list)
    unsure: list[Interval] = field(default_factory=list)
    masks: Callable[[], np.ndarray] | None = None  # reads boolean [frames, rows, columns]
    # Set for numbered frames, whose labels count files: one that is unreadable must not shift those after it.
    files_a_second: float | None = None
    # For some incidents: the kind of segment that must report it, and the x, y, w and h that a box must be on.
    kinds: dict[Interval, str] = field(default_factory=dict)
    boxes: dict[Interval, tuple[int, ...]] = field(default_factory=dict)

    def numbers(self, times: np.ndarray) -> np.ndarray:
        """The number by which the labels know each decoded frame."""
        if self.files_a_second:
            return np.rint(times * self.files_a_second).astype(int)
        return np.arange(len(times))

    def anomalous(self, times: np.ndarray) -> np.ndarray:
        return within(self.numbers(times), self.incidents)

    def counted(self, times: np.ndarray) -> np.ndarray:
        """The frames that enter into frame metrics."""
        return ~within(self.numbers(times), self.unsure)

    def check_fits(self, times: np.ndarray) -> None:
        last = int(self.numbers(times)[-1])
        beyond = max((last for _, last in self.incidents + self.unsure), default=0)
        # The last file of a series may be the unreadable one.
        if beyond > last + bool(self.files_a_second):
            raise InputError(f"The labels of {self.name} go up to frame {beyond}, but its frames are 0 to {last}.")


def within(numbers: np.ndarray, intervals: list[Interval]) -> np.ndarray:
    inside = np.zeros(len(numbers), bool)
    for first, last in intervals:
        inside |= (first <= numbers) & (numbers <= last)
    return inside
