"""Pseudo-anomalies: normal tracks that are made odd, so that the network has something to tell the others from.

These are the scorer's only assumptions about what motion is worth an alarm. How rare each kind is on a given camera,
and so how much it counts there, is what training finds out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.scene.motion_prior import UNSEEN_PASSES
from ml.scorers.graph.cues import Cue, is_solid
from ml.scorers.graph.edges import agreement
from ml.scorers.graph.nodes import Nodes

ODD_SHARE = 0.15  # of tracks, and of the frames with a crowd
# Each kind's weight, and the least by which it raises its cues.
KINDS = {
    "run": (1, {Cue.PACE: 0.65}),
    "ride": (2, {Cue.PACE: 0.45, Cue.GLIDE: 0}),
    "roll": (1, {Cue.GLIDE: 0.5}),
    "drive": (1, {Cue.PACE: 0, Cue.GLIDE: 0.5, Cue.BULK: 1}),
    "stray": (2, {Cue.PLACE: 2.5}),
    "turn": (1, {Cue.HEADING: 2.3}),
}
HASTE = 0.2  # the same for the pace of a crowd that flees
MORE = 0.5  # the mean of the exponentially distributed amount on top, or its share of a least amount over 1

IN_A_STREAM = 0.9  # as an agreement with the neighbours
# Going against a stream is odd only where fewer than this share do, counting some that the footage did not show.
RARELY_CONTRARY, UNSEEN_CONTRARY = 0.02, 20

OWN_PACE = 0.08  # how much anybody's pace varies, however regular the normal footage is

# How far a motion prior that rests on next to no passes is doubted. More passes shrink all of these.
PRIOR_ERROR = 0.25  # the deviation of its usual pace and gait
EXPLORERS = {Cue.PLACE: 8, Cue.HEADING: 0.25}  # the rates at which briefly seen tracks take a new place or heading
SLIPS = 1.5  # and at which their speed is a slip of the tracker
LEGLESS = 0.5  # the rate of tracks whose legs are hidden


def keep_to_streams(footage: Sequence[Nodes]) -> bool:
    """Whether tracks here nearly always go the way of those around them, as in a station's rush hours."""
    agreements = [agreement(each.offsets, each.velocity)[is_solid(each.cues)] for each in footage]
    with_them, against = (sum(int((way * each > IN_A_STREAM).sum()) for each in agreements) for way in (1, -1))
    return against + UNSEEN_CONTRARY < RARELY_CONTRARY * with_them


def with_doubt(nodes: Nodes, passes: float, rng: np.random.Generator) -> Nodes:
    """Normal tracks as new footage may show them, given that the motion prior rests on only so many passes.

    The fewer those are, the more they vary, and so the more it takes for the network to call a track odd.
    """
    cues, counts = nodes.cues.copy(), np.diff(nodes.frame_starts())
    pace, glide = rng.normal(0, PRIOR_ERROR / np.sqrt(1 + passes), (2, len(counts))).repeat(counts, axis=1)
    cues[:, [Cue.PACE, Cue.SPURT, Cue.EARLIER_CROWD]] += pace[:, None]
    cues[:, Cue.GLIDE] += glide
    cues[:, [Cue.PACE, Cue.SPURT]] += rng.normal(0, OWN_PACE, (len(cues), 1))
    never_seen, briefness = np.log1p(passes / UNSEEN_PASSES), np.exp(-2 * cues[:, Cue.GAIT_SEEN])
    for cue, rate in EXPLORERS.items():
        rows = np.flatnonzero(rng.random(len(cues)) < rate * briefness / (2 + passes))
        cues[rows, cue] = np.minimum(rng.exponential(size=len(rows)), never_seen)
    slips = np.flatnonzero(rng.random(len(cues)) < SLIPS * briefness / (2 + passes) ** 2)
    cues[np.ix_(slips, np.array([Cue.PACE, Cue.SPURT]))] = rng.exponential(size=(len(slips), 1))
    # Two who walk side by side are one track of twice the size.
    pairs = rng.random(len(cues)) < 1 / (2 + passes)
    cues[np.ix_(pairs, np.array([Cue.POINTS, Cue.GAIT_SEEN]))] += np.log(2)
    # Somebody whose legs are hidden is half the size, and seems to glide.
    legless = rng.random(len(cues)) < LEGLESS / (2 + passes) ** 2
    cues[legless, Cue.POINTS] -= np.log(2)
    cues[:, Cue.GLIDE] += legless * rng.random(len(cues))
    return replace(nodes, cues=cues)


def add_pseudo_anomalies(nodes: Nodes, rng: np.random.Generator, in_streams: bool = False) -> tuple[Nodes, np.ndarray]:
    """A copy of the nodes with some made odd, and which those are."""
    cues, velocity, counts = nodes.cues.copy(), nodes.velocity.copy(), np.diff(nodes.frame_starts())

    # The measures of far tracks and of barely seen ones are rough, so it takes more to call one of those odd.
    odd = rng.random(len(nodes)) < ODD_SHARE * np.exp(1.5 * cues[:, Cue.NEAR] - 2 * np.exp(-3 * cues[:, Cue.GAIT_SEEN]))
    weights, lifts = zip(*KINDS.values(), strict=True)
    kinds = np.where(odd, rng.choice(np.arange(len(KINDS)).repeat(weights), len(nodes)), -1)
    for kind, its_lifts in enumerate(lifts):
        rows = np.flatnonzero(kinds == kind)
        for cue, least in its_lifts.items():
            cues[rows, cue] = cues[rows, cue].clip(0) + least + rng.exponential(MORE * max(least, 1), len(rows))
    cues[:, [Cue.POINTS, Cue.GAIT_SEEN]] += (cues - nodes.cues)[:, [Cue.BULK]]

    # No cue changes: only the edges show that a track goes against a stream whose own direction varies.
    contrary = in_streams & (agreement(nodes.offsets, velocity) > IN_A_STREAM)
    contrary &= rng.random(len(nodes)) < ODD_SHARE / 2
    velocity[contrary | (cues[:, Cue.HEADING] > nodes.cues[:, Cue.HEADING])] *= -1

    # Most crowds have only just started to flee, and not all in them run equally fast.
    panic, lasted = rng.random((2, len(counts))).repeat(counts, axis=1)
    fleeing = (panic < ODD_SHARE) & (nodes.offsets[:, -1] != 0)
    haste = HASTE + rng.exponential(MORE / 2, len(counts)).repeat(counts)
    cues[:, Cue.PACE] += fleeing * haste * rng.uniform(0, 2, len(nodes))
    cues[:, Cue.EARLIER_CROWD] += fleeing * np.minimum(haste, 1) * lasted**3

    faster = (cues - nodes.cues)[:, Cue.PACE]
    cues[:, Cue.SPURT] += faster
    return replace(nodes, cues=cues, velocity=velocity * np.exp(faster)[:, None]), odd | contrary | fleeing
