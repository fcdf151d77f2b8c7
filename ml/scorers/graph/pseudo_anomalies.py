"""Anomalies made from normal tracks, so that the network has something to tell them from.

These are the scorer's only assumptions about what is worth an alarm. How rare each kind of behaviour is on a given
camera, and so how much it counts there, is what training finds out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.scorers.graph.cues import MOST_NOVEL, Cue
from ml.scorers.graph.edges import agreement
from ml.scorers.graph.nodes import Nodes

ODD_SHARE = 0.12  # of tracks
RIDER_SHARE = 0.4  # of those that already move as riders do
CONTRARY_SHARE = 0.06  # of those that go with all around them
PANIC_SHARE = 0.12  # of frames
COMPANY = 0.25  # the chance that an odd track's nearest neighbour does the same, as riders in a pair do
# The shares of odd tracks that run, ride, roll at a walking pace, drive, stray off the paths, or go the wrong way.
KINDS = {"run": 0.2, "ride": 0.25, "roll": 0.12, "drive": 0.1, "stray": 0.22, "turn": 0.11}

# The least that each cue is raised by when it alone makes a track odd.
FAST = 0.65
SMOOTH_RIDE = 0.5
NOVEL = 2.5
HASTE = (0.35, 1.2)  # the range that a whole crowd's pace is raised by

IN_A_STREAM = 0.9  # as an agreement
# Going against a stream is odd only where fewer than this share do, counting some that the footage did not show.
RARELY_CONTRARY, UNSEEN_CONTRARY = 0.02, 20

# New footage always shows a little that the normal footage did not. These shares of normal tracks are made to take
# a new path or heading, or to be a speck of bad tracking, which limits how sure the network can be about such things.
NEW_PLACE, NEW_HEADING, BAD_TRACK = 0.03, 0.004, 0.015
NEWEST = 3.6  # anything more novel takes more evidence than chance leaves room for


def is_rider(cues: np.ndarray) -> np.ndarray:
    return cues[:, Cue.PACE] + cues[:, Cue.GLIDE] > 1


def keep_to_streams(footage: Sequence[Nodes]) -> bool:
    """Whether tracks here nearly always go the way of those around them, as in a station's rush hours."""
    with_them, against = 0, UNSEEN_CONTRARY
    for nodes in footage:
        solid = agreement(nodes.offsets, nodes.velocity)[nodes.cues[:, Cue.POINTS] > -0.7]
        with_them += int((solid > IN_A_STREAM).sum())
        against += int((solid < -IN_A_STREAM).sum())
    return against < RARELY_CONTRARY * with_them


def add_pseudo_anomalies(nodes: Nodes, rng: np.random.Generator, in_streams: bool = False) -> tuple[Nodes, np.ndarray]:
    """A copy of the nodes with some made odd, and which those are."""
    count = len(nodes)
    cues, velocity = nodes.cues.copy(), nodes.velocity.copy()
    solid = 1 / (1 + np.exp(-2 * cues[:, Cue.POINTS] - 2))  # a few points are more often noise than anybody

    def some(chance: float | np.ndarray) -> np.ndarray:
        return np.flatnonzero(rng.random(count) < chance)

    def draw(rows: np.ndarray, cue: Cue, low: float, high: float) -> None:
        cues[rows, cue] = rng.uniform(low, high, len(rows))

    def lift(rows: np.ndarray, cue: Cue, low: float, high: float) -> None:
        """Raise a cue from the usual or above, more often by a little than by a lot."""
        cues[rows, cue] = np.maximum(cues[rows, cue], 0) + low + (high - low) * rng.random(len(rows)) ** 2

    def swerve(rows: np.ndarray, least: float) -> None:
        turned = (velocity[rows] @ [1, 1j]) * np.exp(1j * rng.uniform(least, 2 * np.pi - least, len(rows)))
        velocity[rows] = np.column_stack([turned.real, turned.imag])

    for cue, share in ((Cue.PLACE, NEW_PLACE), (Cue.HEADING, NEW_HEADING)):
        explorers = some(share)
        cues[explorers, cue] = rng.triangular(0, 0, NEWEST, len(explorers))
    draw(some(BAD_TRACK * (1 - solid) * (cues[:, Cue.AGE] < -0.5)), Cue.PACE, 0, 2.5)

    # Far tracks are a few pixels, whose measures are rough, so it takes more to call one odd.
    chosen = some(ODD_SHARE * solid * np.exp(1.5 * cues[:, Cue.NEAR]))
    kind = rng.choice(len(KINDS), len(chosen), p=list(KINDS.values()))
    run, ride, roll, drive, stray, turn = (chosen[kind == number] for number in range(len(KINDS)))
    lift(run, Cue.PACE, FAST, 2.5)
    lift(ride, Cue.PACE, FAST - 0.2, 2)
    lift(ride, Cue.GLIDE, 0.1, 1.5)
    lift(roll, Cue.GLIDE, SMOOTH_RIDE, 2)
    lift(drive, Cue.PACE, 0, 2)
    lift(drive, Cue.GLIDE, 0.3, 2)
    lift(drive, Cue.BULK, 1, 3)
    # Where riders are normal, one that is far larger or faster still is not.
    riders = some(RIDER_SHARE * is_rider(nodes.cues) * solid)
    larger, faster = riders[::2], riders[1::2]
    lift(larger, Cue.BULK, 0.7, 2)
    lift(faster, Cue.PACE, 0.5, 1.5)
    for cue in (Cue.POINTS, Cue.GAIT_SEEN):
        cues[:, cue] += cues[:, Cue.BULK] - nodes.cues[:, Cue.BULK]
    draw(stray, Cue.PLACE, NOVEL, MOST_NOVEL)
    draw(turn, Cue.HEADING, NOVEL, MOST_NOVEL)
    swerve(turn, np.pi / 4)
    # No cue changes: only the edges show that a track goes against a stream whose own direction varies.
    contrary = some(in_streams * CONTRARY_SHARE * solid * (agreement(nodes.offsets, nodes.velocity) > IN_A_STREAM))
    swerve(contrary, 3 * np.pi / 4)

    starts = nodes.frame_starts()
    panicking = (rng.random(len(starts) - 1) < PANIC_SHARE).repeat(np.diff(starts))
    fleeing = some(0.85 * panicking)
    haste = rng.uniform(*HASTE, len(starts) - 1).repeat(np.diff(starts))
    cues[fleeing, Cue.PACE] = np.maximum(cues[fleeing, Cue.PACE], -0.3) + haste[fleeing]
    fleeing = fleeing[rng.random(len(fleeing)) < 0.3 + solid[fleeing]]
    swerve(fleeing[::2], 0)
    velocity *= np.exp(cues[:, Cue.PACE] - nodes.cues[:, Cue.PACE])[:, None]

    leaders = chosen[rng.random(len(chosen)) < COMPANY]
    followers = leaders + nodes.offsets[leaders, 0]
    cues[followers], velocity[followers] = cues[leaders], velocity[leaders]

    odd = np.zeros(count, bool)
    odd[np.concatenate([chosen, riders, contrary, fleeing, followers])] = True
    return replace(nodes, cues=cues, velocity=velocity), odd
