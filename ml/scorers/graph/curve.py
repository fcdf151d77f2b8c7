"""From the log-odds of each track to a raw score for every frame."""

import numpy as np

from ml.scorers.graph.footage import Stretch

CALM = -8.0  # the log-odds of a track that is not odd at all
# The raw score of a frame without an odd track. Any lower, and a moment in which the tracker loses a rider would drag
# the frames around it down.
FLOOR = -1.0
SMOOTHING = 0.2  # seconds, as a Gaussian's deviation
SMOOTHING_REACH = 0.4
POWER = -0.3  # of the mean of the odds. Under 0, so that a very odd moment does not spill into calm ones


def frame_curve(stretch: Stretch, logits: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The log-odds that any track is odd, smoothed over the analysed frames around each of `times`."""
    odds = np.exp(np.clip(logits, CALM, 50)) - np.exp(CALM)
    step = np.searchsorted(stretch.frames, stretch.tracks.frame)
    anyone = np.log(np.bincount(step, odds, len(stretch.frames)) + np.exp(FLOOR))
    first = np.searchsorted(stretch.times, times - SMOOTHING_REACH)
    end = np.searchsorted(stretch.times, times + SMOOTHING_REACH)
    steps = first[:, None] + np.arange((end - first).max(initial=0))
    gaps = stretch.times.take(steps, mode="clip") - times[:, None]
    weights = np.exp(-0.5 * (gaps / SMOOTHING) ** 2) * (steps < end[:, None])
    powers = np.exp(POWER * (anyone.take(steps, mode="clip") - FLOOR))
    return FLOOR + np.log(((weights * powers).sum(axis=1) + 1e-9) / (weights.sum(axis=1) + 1e-9)) / POWER
