"""Turns a scorer's raw numbers into scores from 0 to 1, and a budget of false alarms into a threshold.

Both come from how high the raw scores of held-out normal footage peak, and how often.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from ml.runtime.errors import ModelError

DEFAULT_BUDGET = 10.0  # false alarms an hour
BLOCK_SECONDS = 2.0  # about the length of a false alarm
DOUBTED_PEAKS = 8  # the highest peaks may be real incidents that slipped into the normal footage
PRIOR_PEAKS = 20  # it takes this many to count as much as what a scorer expects
SCALE_SPREADS = 6  # a raw score this many spreads over the default threshold is 0.75
ALARMS_TO_MEASURE = 3  # a rate cannot be measured on footage that should hold fewer alarms than this


@dataclass(frozen=True)
class Calibration:
    seconds: float  # of held-out normal footage
    rates: list[float]  # alarms an hour, rising
    levels: list[float]  # the raw score that normal footage passes at each of those rates, falling
    spread: float  # how far the level rises each time that alarms become e times rarer

    @classmethod
    def fit(
        cls, curves: Iterable[tuple[np.ndarray, np.ndarray]], least_spread: float = 1e-6, most_spread: float = np.inf
    ) -> Self:
        """Learn from the (times, raw scores) of stretches of normal footage that the scorer did not learn from."""
        stretches = [(times, raw) for times, raw in curves if len(times) > 1]
        if not stretches:
            raise ModelError("There is too little normal footage to set a threshold.")
        seconds = float(sum(np.diff(times).clip(max=BLOCK_SECONDS).sum() for times, _ in stretches))
        peaks = np.sort(np.concatenate([peaks_of(times, raw) for times, raw in stretches]))[::-1]
        top = min(DOUBTED_PEAKS, len(peaks) // 4) + 1
        ranks = np.unique(np.geomspace(top, len(peaks), 24).round().astype(int))
        # An exponential tail, measured just below the doubted peaks.
        # In such a tail, each step between neighbouring peaks times its rank is an estimate of the spread.
        steps = -np.diff(peaks[top - 1 : 5 * top])
        spread = steps @ np.arange(top, top + len(steps)) / max(len(steps), 1)
        rates = ranks * 3600 / seconds
        return cls(
            seconds, rates.tolist(), peaks[ranks - 1].tolist(), float(np.clip(spread, least_spread, most_spread))
        )

    def tempered(self, cautious: float, lowest: float) -> Self:
        """For raw scores that mean the same on every camera.

        The fewer peaks were seen, the more the default budget's level leans towards `cautious`. It is never under
        `lowest`, however calm the normal footage, nor under what that footage reached more than a few times.
        """
        peaks, measured = self.rates[-1] * self.seconds / 3600, self.level_for(DEFAULT_BUDGET)
        leaning = measured + (cautious - measured) * PRIOR_PEAKS / (peaks + PRIOR_PEAKS)
        shift = max(leaning, lowest, min(measured, self.levels[0])) - measured
        return replace(self, levels=[level + shift for level in self.levels])

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        return cls(**document)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def scale(self, raw: np.ndarray) -> np.ndarray:
        """Scores from 0 to 1, in the same order as the raw ones. The default budget's threshold is 0.5."""
        distance = (np.asarray(raw, np.float64) - self.level_for(DEFAULT_BUDGET)) / (SCALE_SPREADS * self.spread)
        # Unlike a logistic curve, this one still tells extreme scores apart in single precision.
        return (0.5 + np.arctan(distance) / np.pi).astype(np.float32)

    def level_for(self, budget: float) -> float:
        """The raw score that normal footage is expected to pass `budget` times an hour."""
        # Outside the measured rates, in either direction, the tail goes on as it began.
        beyond = np.log(np.clip(budget, self.rates[0], self.rates[-1]) / budget)
        return float(np.interp(np.log(budget), np.log(self.rates), self.levels) + self.spread * beyond)

    def threshold_for(self, budget: float) -> float:
        return float(self.scale(np.array(self.level_for(budget))))

    def supports(self, budget: float) -> bool:
        return budget * self.seconds / 3600 >= ALARMS_TO_MEASURE

    def shortfall(self, budget: float) -> str | None:
        if self.supports(budget):
            return None
        needed = ALARMS_TO_MEASURE * 3600 / budget
        alarms = f"{float(f'{budget:.2g}'):g} false alarm{'' if budget == 1 else 's'}"
        return (
            f"The threshold is an estimate: a budget of {alarms} an hour "
            f"takes about {_spoken(needed)} of normal footage to measure, and it rests on {_spoken(self.seconds)}."
        )


def peaks_of(times: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """The height of each separate rise in a curve."""
    blocks = (times - times[0]) // BLOCK_SECONDS
    highest = np.maximum.reduceat(np.asarray(raw, np.float64), np.flatnonzero(np.diff(blocks, prepend=-1)))
    # However long an event lasts, it is one alarm.
    around = np.pad(highest, 1, constant_values=-np.inf)
    return highest[(highest >= around[:-2]) & (highest >= around[2:])]


def _spoken(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
