"""What the network is told about each track: how it compares with the motion prior, over its last moments."""

from enum import IntEnum

import numpy as np

from ml.scene.ground_plane import scale_at
from ml.scene.motion_prior import PERSON_POINTS, MotionPrior
from ml.tracking.extractor import INTERVAL
from ml.tracking.table import range_sums, run_bounds
from ml.tracking.tracks import SLACK, Tracks, Trails

# The seconds before and after a frame that its cues are averaged over. A gait takes a few steps to show.
MEMORY = 1.5
FORESIGHT = 0.3

MOST_NOVEL = 5.0
# Every track starts with this many points × seconds of the usual gait, since part of a step can look like gliding.
GAIT_PRIOR = 15.0


class Cue(IntEnum):
    """The columns of the cues. All are logarithms of ratios."""

    PACE = 0  # speed over the usual
    GLIDE = 1  # the usual sway over its own
    BULK = 2  # size over the usual
    PLACE = 3  # how rarely anything passes here
    HEADING = 4  # how rarely anything passes this way
    SPURT = 5  # the pace of this moment alone
    EARLIER_CROWD = 6  # the pace of all tracks in the moments before, against which a crowd's sudden start shows
    POINTS = 7  # this and the next two say how far the others can be trusted
    GAIT_SEEN = 8
    NEAR = 9


def cues_of(tracks: Tracks, prior: MotionPrior) -> np.ndarray:
    """[n, cue] as float32."""
    trails = Trails(tracks)
    pace, sway, bulk = prior.excess(tracks).T
    weight = tracks.points * tracks.seen
    averaged = np.column_stack([pace, bulk, np.minimum(prior.novelty(tracks), MOST_NOVEL)])
    gait_seen = tracks.points * (tracks.steps - 1) * INTERVAL
    gaits_seen, sways = trails.sums(np.column_stack([gait_seen, gait_seen * np.exp(sway)]), MEMORY, FORESIGHT).T

    cues = np.empty((len(tracks), len(Cue)), np.float32)
    cues[:, [Cue.PACE, Cue.BULK, Cue.PLACE, Cue.HEADING]] = trails.means(averaged, weight, MEMORY, FORESIGHT)
    cues[:, Cue.SPURT] = trails.means(pace[:, None], weight, FORESIGHT, FORESIGHT)[:, 0]
    cues[:, Cue.GLIDE] = -np.log((sways + GAIT_PRIOR) / (gaits_seen + GAIT_PRIOR))
    cues[:, Cue.POINTS] = np.log(tracks.points / PERSON_POINTS)
    cues[:, Cue.GAIT_SEEN] = np.log1p(gaits_seen / GAIT_PRIOR)
    cues[:, Cue.NEAR] = np.log(scale_at(prior.ground, tracks.centre))
    first = np.searchsorted(tracks.time, tracks.time - MEMORY - SLACK)
    cues[:, Cue.EARLIER_CROWD] = _mean_pace(range_sums(_votes(pace, cues), first, run_bounds(tracks.frame)[1]))
    return cues


def is_solid(cues: np.ndarray) -> np.ndarray:
    """Whether each track is large enough, and was followed for long enough, not to be a slip of the tracker."""
    return cues[:, Cue.GAIT_SEEN] > 1


def crowd_pace(frame: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """For each track, the present pace of the others in its frame."""
    own = _votes(cues[:, Cue.SPURT], cues)
    return _mean_pace(range_sums(own, *run_bounds(frame)) - own)


def _votes(pace: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """[n, 2] each track's weighted pace, and the weight. No large or very fast track can outvote a crowd."""
    weight = np.exp(np.minimum(cues[:, Cue.POINTS], 0))
    return np.column_stack([weight * np.clip(pace, -0.5, 1), weight])


def _mean_pace(votes: np.ndarray) -> np.ndarray:
    """With hardly any votes, it is the usual pace."""
    return votes[:, 0] / (votes[:, 1] + 2)
