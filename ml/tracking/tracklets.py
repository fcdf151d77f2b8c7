"""What each tracked point did in the moments around each of its sightings."""

from dataclasses import dataclass

import numpy as np

from ml.tracking.table import Table, lengths, range_sums, run_bounds

# In seconds. Windows are set in time, so that the measures do not depend on the frame rate.
PAST = 0.4
FUTURE = 0.3
SHORTEST = 0.18  # briefer tracks are mostly noise
SLOWEST = 0.02  # picture heights a second


@dataclass
class Sightings(Table):
    step: np.ndarray  # which of the analysed frames
    point: np.ndarray  # its id
    position: np.ndarray  # [n, 2] in picture heights
    steadied: np.ndarray  # the same without camera shake, which motion is measured on


@dataclass
class Tracklets(Sightings):
    velocity: np.ndarray  # [n, 2] a second
    seconds: np.ndarray  # that the velocity was measured over
    steps: np.ndarray  # that those seconds hold
    unsteadiness: np.ndarray  # how much its velocity varied, over its speed


def steady_tracklets(sightings: Sightings, times: np.ndarray, steps: range) -> Tracklets:
    """Describe the points that are going somewhere at these steps, sorted by point and then by step.

    `times` are those of all analysed frames. A point is sighted at every step of its life, so that its sighting
    n steps away is n rows away.
    """
    sightings = sightings[np.argsort(sightings.point, kind="stable")]
    step, position = sightings.step, sightings.steadied
    born, died = run_bounds(sightings.point)
    time = times[step]
    rows = np.arange(len(step))
    before, after = rows + _steps_to(times, -PAST)[step], rows + _steps_to(times, FUTURE)[step]
    before, after = np.maximum(before, born), np.minimum(after, died)
    seconds = time[after] - time[before]

    rows = np.flatnonzero((step >= steps.start) & (step < steps.stop) & (seconds >= SHORTEST))
    before, after, seconds = before[rows], after[rows], seconds[rows]
    velocity = (position.take(after, axis=0) - position.take(before, axis=0)) / seconds[:, None]
    speed = lengths(velocity)
    moves = np.diff(position, axis=0)
    effort = range_sums(lengths(moves) ** 2 / np.maximum(abs(np.diff(time)), 1e-3), before, after - 1) / seconds
    variation = np.sqrt(np.maximum(effort - speed**2, 0))
    steady = np.flatnonzero((speed > SLOWEST) & (variation < speed + SLOWEST))
    rows, count = rows[steady], (after - before)[steady]
    return Tracklets(
        step=step[rows],
        point=sightings.point[rows],
        position=sightings.position.take(rows, axis=0),
        steadied=position.take(rows, axis=0),
        velocity=velocity.take(steady, axis=0),
        seconds=seconds[steady],
        steps=count,
        # Bessel's correction. Without it, the few steps of a low frame rate would make every walker seem to glide.
        unsteadiness=variation[steady] / speed[steady] * np.sqrt(count / np.maximum(count - 1, 1)),
    )


def _steps_to(times: np.ndarray, seconds: float) -> np.ndarray:
    """For each step, how many steps away the last one within this many seconds is; at least one."""
    steps = np.arange(len(times))
    if seconds < 0:
        return np.minimum(np.searchsorted(times, times + seconds - 0.02) - steps, -1)
    return np.maximum(np.searchsorted(times, times + seconds + 0.02) - 1 - steps, 1)
