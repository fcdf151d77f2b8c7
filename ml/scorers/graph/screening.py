"""Sets aside the few blatant anomalies that normal footage may hold, before they are learned as normal.

A clip that is scored against itself depends on this: otherwise its incidents would teach the network to pass them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.scorers.calibration import peaks_of
from ml.scorers.graph.cues import Cue, is_solid
from ml.scorers.graph.footage import Stretch

MOST_EVENTS = 6  # what happens more often than this is the camera's everyday, however it looks
PATTERN = 3  # false alarms on blatant tracks, before training takes them for normal
BLATANT = np.log(2)  # as a pace: twice the usual speed


def screened(stretches: Sequence[Stretch], cues: Sequence[np.ndarray]) -> list[Stretch]:
    """Normal footage without its blatant tracks. `cues` are those of each stretch's tracks."""
    everyone = np.concatenate([_oddness(each)[is_solid(each)] for each in cues])
    if not len(everyone):
        return list(stretches)
    peaks = [
        peak
        for stretch, each in zip(stretches, cues, strict=True)
        if (solid := is_solid(each)).any()
        for peak in peaks_of(stretch.tracks.time[solid], _oddness(each)[solid])
    ]
    everyday = max(sorted(peaks)[:-MOST_EVENTS], default=0)
    lower, upper = np.quantile(everyone, [0.4, 0.7])  # where speeds vary a lot, it takes more to stand out
    bar = max(BLATANT, upper + 3 * (upper - lower), everyday + 0.15)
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
    return cues[:, Cue.PACE] + cues[:, Cue.GLIDE].clip(0) / 2


def _without_blatant(stretch: Stretch, cues: np.ndarray, bar: float) -> Stretch:
    """Tracks that are half as odd go too while a blatant one is in view, since they are its parts."""
    tracks, oddness = stretch.tracks, _oddness(cues)
    blatant = np.isin(tracks.id, tracks.id[is_solid(cues) & (oddness > bar)])
    if not blatant.any():
        return stretch
    seconds = np.floor(tracks.time[blatant])
    parts = np.isin(np.floor(tracks.time), [seconds - 1, seconds, seconds + 1]) & (oddness > bar / 2)
    return replace(stretch, tracks=tracks[~np.isin(tracks.id, tracks.id[blatant | parts])])
