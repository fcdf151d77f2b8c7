"""What the network is told about each track: how it compares with the usual, along its own trail."""

from enum import IntEnum

import numpy as np

from ml.scene.ground_plane import scale_at
from ml.scene.motion_prior import MotionPrior
from ml.tracking.extractor import INTERVAL
from ml.tracking.table import range_sums, run_bounds
from ml.tracking.tracks import Tracks, Trails

# In seconds.
PACE_MEMORY = 1.0
MEMORY = 1.5  # for the slower cues; a gait takes a few steps to show
FORESIGHT = 0.3

MOST_NOVEL = 5.0
GAIT_PRIOR = 15.0  # points × seconds of usual gait that a track starts with; part of a step can look like gliding


class Cue(IntEnum):
    """The columns of the cues. All are logarithms of ratios, and for the first five 0 is usual."""

    PACE = 0  # speed over the usual
    GLIDE = 1  # the usual sway over its own
    BULK = 2  # size over the usual; it names a vehicle in a reason, and the network goes by POINTS
    PLACE = 3  # how rarely anything passes here
    HEADING = 4  # how rarely anything passes this way
    POINTS = 5  # this and the next three say how far the others can be trusted
    AGE = 6
    GAIT_SEEN = 7
    NEAR = 8


def cues_of(tracks: Tracks, prior: MotionPrior) -> np.ndarray:
    """[n, cue] as float32."""
    trails = Trails(tracks)
    pace, sway, bulk = prior.excess(tracks).T
    weight = tracks.points * tracks.seen
    novelty = np.minimum(prior.novelty(tracks), MOST_NOVEL)
    gait_seen = tracks.points * (tracks.steps - 1) * INTERVAL
    summed = [np.ones(len(tracks)), weight, gait_seen, gait_seen * np.exp(sway), weight * bulk]
    age, weights, gaits_seen, sways, bulks, *novelties = trails.sums(
        np.column_stack([*summed, novelty * weight[:, None]]), MEMORY, FORESIGHT
    ).T

    cues = np.empty((len(tracks), len(Cue)), np.float32)
    cues[:, Cue.PACE] = trails.means(pace[:, None], weight, PACE_MEMORY, FORESIGHT)[:, 0]
    cues[:, Cue.GLIDE] = -np.log((sways + GAIT_PRIOR) / (gaits_seen + GAIT_PRIOR))
    cues[:, Cue.BULK] = bulks / weights
    cues[:, Cue.PLACE], cues[:, Cue.HEADING] = novelties / weights
    cues[:, Cue.POINTS] = np.log(tracks.points / 12)
    cues[:, Cue.AGE] = np.log(age / 8)
    cues[:, Cue.GAIT_SEEN] = np.log(gaits_seen / 100 + 0.1)
    cues[:, Cue.NEAR] = np.log(scale_at(prior.ground, tracks.centre))
    return cues


def crowd_pace(frame: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """For each track, the mean pace of the others in its frame. With hardly any others, it is the usual pace."""
    weight = np.exp(np.minimum(cues[:, Cue.POINTS], 0.5))
    own = np.column_stack([weight * np.clip(cues[:, Cue.PACE], -0.5, 1.2), weight])
    others = range_sums(own, *run_bounds(frame)) - own
    return others[:, 0] / (others[:, 1] + 2)
