"""Learns motion from footage that nobody has sorted, and so may hold incidents.

Each part is first judged by a prior and a network that the other parts taught. The tracks that stand out are set
aside, and the model is learned again without them, so that they neither become usual nor raise the threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml.runtime.progress import Progress, part_of
from ml.scorers.graph.curve import frame_curve
from ml.scorers.graph.footage import Stretch
from ml.scorers.graph.motion_model import MotionModel

# In log-odds. Both lie well under the threshold, since a like incident in another part lowers an incident's score.
STANDS_OUT = 1.5  # a moment
TAKES_PART = 0.0  # a track in such a moment
APART = 5.0  # seconds between two events
MOST_EVENTS = 12  # whatever else stands out is the camera's everyday, such as rain, and is learned


@dataclass(frozen=True)
class Event:
    peak: float
    stretch: int
    tracks: np.ndarray  # their ids


def learn_unsorted(
    normal: Sequence[Stretch],
    unsorted: Sequence[Stretch],
    dismissed: Sequence[Stretch],
    confirmed: Sequence[Stretch],
    surfaces: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> MotionModel:
    first_round = part_of(progress, 0, 0.5 if unsorted else 1)
    model, judged = MotionModel.learn([*unsorted, *normal], dismissed, confirmed, surfaces, rng, first_round)
    events = [event for number in range(len(unsorted)) for event in _events(number, *judged[number])]
    kept = [stretch for stretch, _ in judged]
    if not events and all(len(one.tracks) == len(other.tracks) for one, other in zip(unsorted, kept, strict=False)):
        return model
    for event in sorted(events, key=lambda event: -event.peak)[:MOST_EVENTS]:
        tracks = kept[event.stretch].tracks
        kept[event.stretch] = replace(kept[event.stretch], tracks=tracks[~np.isin(tracks.id, event.tracks)])
    return MotionModel.learn(kept, dismissed, confirmed, surfaces, rng, part_of(progress, 0.5, 1))[0]


def _events(number: int, stretch: Stretch, log_odds: np.ndarray) -> list[Event]:
    curve, tracks = frame_curve(stretch, log_odds, stretch.times), stretch.tracks
    steps = np.flatnonzero(curve > STANDS_OUT)
    events = []
    for run in np.split(steps, np.flatnonzero(np.diff(stretch.times[steps]) > APART) + 1) if len(steps) else ():
        first, last = stretch.times[run[[0, -1]]]
        takes_part = (tracks.time > first - APART / 2) & (tracks.time < last + APART / 2) & (log_odds > TAKES_PART)
        events.append(Event(float(curve[run].max()), number, np.unique(tracks.id[takes_part])))
    return events
