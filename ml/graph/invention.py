"""Anomalies made from normal movers, so that the network has something to tell them from.

These are the scorer's only assumptions about what is worth an alarm. How rare each kind of behaviour is on a given
camera, and so how much it counts there, is what training finds out.
"""

from dataclasses import replace

import numpy as np

from ml.graph.cues import Cue
from ml.graph.nodes import Nodes

ODD_SHARE = 0.08  # of movers
PANIC_SHARE = 0.03  # of frames
COMPANY = 0.25  # the chance that an odd mover's nearest neighbour does the same, as riders in a pair do
# The share of odd movers that run, ride, roll at a walking pace, are vehicles, trespass, or go the wrong way.
KINDS = {"run": 0.25, "ride": 0.3, "roll": 0.1, "drive": 0.1, "stray": 0.125, "turn": 0.125}
NOVEL = (1.5, 5)
FAST = 0.35
ROLL = 0.6


def invent(nodes: Nodes, rng: np.random.Generator) -> tuple[Nodes, np.ndarray]:
    """A copy of the nodes with some made odd, and which those are."""
    count = len(nodes)
    cues, velocity = nodes.cues.copy(), nodes.velocity.copy()
    # Specks that last a moment are tracking noise far more often than they are anybody.
    solid = 1 / (1 + np.exp(-3 * cues[:, Cue.POINTS] - 1.5 * cues[:, Cue.AGE] - 1.5))
    chosen = np.flatnonzero(rng.random(count) < ODD_SHARE * solid)
    kind = rng.choice(len(KINDS), len(chosen), p=list(KINDS.values()))
    run, ride, roll, drive, stray, turn = (chosen[kind == number] for number in range(len(KINDS)))

    def lift(rows: np.ndarray, cue: Cue, low: float, high: float) -> None:
        """Raise a cue from the usual or above, more often by a little than by a lot."""
        cues[rows, cue] = np.maximum(cues[rows, cue], 0) + low + (high - low) * rng.random(len(rows)) ** 2

    def swerve(rows: np.ndarray, least: float) -> None:
        turned = (velocity[rows] @ [1, 1j]) * np.exp(1j * rng.uniform(least, 2 * np.pi - least, len(rows)))
        velocity[rows] = np.column_stack([turned.real, turned.imag])

    lift(run, Cue.PACE, FAST + 0.1, 2.5)
    lift(ride, Cue.PACE, FAST - 0.1, 2)
    lift(ride, Cue.GLIDE, 0.1, 1.5)
    lift(roll, Cue.GLIDE, ROLL, 2)
    lift(drive, Cue.PACE, 0, 2)
    lift(drive, Cue.GLIDE, 0.3, 2)
    lift(drive, Cue.BULK, 1, 3)
    grown = cues[drive, Cue.BULK] - nodes.cues[drive, Cue.BULK]
    cues[drive, Cue.POINTS] += grown
    cues[drive, Cue.GAIT_SEEN] += grown
    cues[stray, Cue.PLACE] = rng.uniform(*NOVEL, len(stray))
    cues[turn, Cue.HEADING] = rng.uniform(*NOVEL, len(turn))
    swerve(turn, np.pi / 4)

    starts = nodes.frame_starts()
    panicking = (rng.random(len(starts) - 1) < PANIC_SHARE).repeat(np.diff(starts))
    fleeing = np.flatnonzero(panicking & (rng.random(count) < 0.8 * solid))
    lift(fleeing, Cue.PACE, FAST, 1.5)
    swerve(fleeing[::2], 0)
    velocity *= np.exp(cues[:, Cue.PACE] - nodes.cues[:, Cue.PACE])[:, None]

    leaders = chosen[rng.random(len(chosen)) < COMPANY]
    followers = leaders + nodes.offsets[leaders, 0]
    cues[followers], velocity[followers] = cues[leaders], velocity[leaders]

    odd = np.zeros(count, bool)
    odd[np.concatenate([chosen, fleeing, followers])] = True
    return replace(nodes, cues=cues, velocity=velocity), odd
