"""Sets aside the few blatant anomalies that normal footage may hold, before they are learned as normal.

A clip that is scored against itself depends on this: otherwise its incidents would teach the network to pass them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.scorers.calibration import peaks_of
from ml.scorers.graph.cues import Cue
from ml.scorers.graph.footage import Stretch

MOST_EVENTS = 6  # what happens more often than this is the camera's everyday, however it looks
PATTERN = 3  # verdicts
BLATANT = 0.7  # as a pace: twice the usual speed
SPREADS = 3.0  # or this many times the spread of all tracks' oddness, where speeds vary a lot
STANDS_OUT = 0.15
ENTOURAGE = 0.6  # of the bar; tracks this odd go too while a blatant one is in view, since they are its parts


def screened(stretches: Sequence[Stretch], cues: Sequence[np.ndarray]) -> list[Stretch]:
    """Normal footage without its blatant tracks. `cues` are those of each stretch's tracks."""
    everyone = np.concatenate([_oddness(each)[_solid(each)] for each in cues])
    if not len(everyone):
        return list(stretches)
    peaks = [
        peaks_of(stretch.tracks.time[solid], _oddness(each)[solid])
        for stretch, each in zip(stretches, cues, strict=True)
        if (solid := _solid(each)).any()
    ]
    everyday = np.sort(np.concatenate(peaks))[::-1][MOST_EVENTS:].max(initial=-np.inf)
    lower, upper = np.quantile(everyone, [0.4, 0.7])
    bar = max(BLATANT, upper + SPREADS * (upper - lower), everyday + STANDS_OUT)
    return [_without_blatant(stretch, each, bar) for stretch, each in zip(stretches, cues, strict=True)]


def without_one_offs(dismissed: Sequence[Stretch], cues: Sequence[np.ndarray]) -> tuple[list[Stretch], int]:
    """False alarms to learn from, and how many were too few to go by.

    A network that is told that one cyclist was fine stops seeing skaters too. Until such verdicts make a pattern,
    they act through ml.events.likeness alone, which quiets only what is closely alike.
    """
    cleared = [_without_blatant(stretch, each, BLATANT) for stretch, each in zip(dismissed, cues, strict=True)]
    blatant = sum(after is not before for before, after in zip(dismissed, cleared, strict=True))
    return (cleared, blatant) if blatant < PATTERN else (list(dismissed), 0)


def _oddness(cues: np.ndarray) -> np.ndarray:
    return cues[:, Cue.PACE] + 0.5 * cues[:, Cue.GLIDE].clip(0)


def _solid(cues: np.ndarray) -> np.ndarray:
    """Large enough, and followed for long enough, not to be a slip of the tracker."""
    return (cues[:, Cue.POINTS] > -0.6) & (cues[:, Cue.AGE] > -0.5)


def _without_blatant(stretch: Stretch, cues: np.ndarray, bar: float) -> Stretch:
    moving, oddness = stretch.tracks, _oddness(cues)
    blatant = np.isin(moving.id, moving.id[_solid(cues) & (oddness > bar)])
    if not blatant.any():
        return stretch
    seconds = np.floor(moving.time[blatant])
    parts = np.isin(np.floor(moving.time), [seconds - 1, seconds, seconds + 1]) & (oddness > ENTOURAGE * bar)
    return replace(stretch, tracks=stretch.tracks[~np.isin(stretch.tracks.id, moving.id[blatant | parts])])
