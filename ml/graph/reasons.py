"""Puts the measurements of a segment's odd movers into words, and into its signature."""

from dataclasses import dataclass

import numpy as np

from ml.archive import Arrays
from ml.feedback import OddMover, signature_of
from ml.graph.cues import Cue
from ml.motion.table import lengths
from ml.scorers.base import Description

# How large each cue is when it is worth a mention, which also puts them on one scale.
NOTABLE = {Cue.PACE: 0.3, Cue.GLIDE: 0.55, Cue.PLACE: 1.5, Cue.HEADING: 1.5}
KINDS = {Cue.PACE: "speed", Cue.GLIDE: "gait", Cue.PLACE: "place", Cue.HEADING: "direction"}
LARGE = 1.3
FEWEST_IN_CROWD = 4
MINOR = 0.1  # a mover with less than this share of the leading one's evidence is a fragment of it, or noise
MOST_IN_SIGNATURE = 12


@dataclass
class Suspect:
    """One odd mover, averaged over its time in the segment."""

    weight: float
    cues: np.ndarray
    measured: OddMover


def describe(evidence: Arrays) -> Description:
    if not len(evidence.get("frame", ())):
        return Description("Unusual movement", "movement", None)
    suspects = _suspects(evidence)
    signature = signature_of(suspect.measured for suspect in suspects[:MOST_IN_SIGNATURE])
    if crowd := _crowd_reason(evidence):
        return Description(crowd, "crowd", signature)
    reason = ", ".join(_phrases(suspects[0].cues))
    return Description(reason[0].upper() + reason[1:], suspects[0].measured.kind, signature)


def _suspects(evidence: Arrays) -> list[Suspect]:
    """The most telling first."""
    _, owner = np.unique(evidence["id"], return_inverse=True)
    weight = evidence["score"] * np.sqrt(evidence["points"])
    totals = np.bincount(owner, weight)
    suspects = []
    for number in np.argsort(-totals, kind="stable")[:MOST_IN_SIGNATURE]:
        if totals[number] < MINOR * totals.max():
            break
        own = owner == number
        cues, box, velocity = (
            np.average(evidence[name][own], axis=0, weights=weight[own]) for name in ("cues", "box", "velocity")
        )
        speed = np.average(lengths(evidence["velocity"][own]), weights=weight[own])
        measures = (*(box[:2] + box[2:]) / 2, *(box[2:] - box[:2]), speed, np.arctan2(velocity[1], velocity[0]))
        measured = OddMover(_kind(cues), *(round(float(measure), 4) for measure in measures))
        suspects.append(Suspect(float(totals[number]), cues, measured))
    return suspects


def _ranked(cues: np.ndarray) -> list[Cue]:
    """The leading cue, and then any other that is notable."""
    ranked = sorted(NOTABLE, key=lambda cue: -cues[cue] / NOTABLE[cue])
    return [cue for cue in ranked if cue == ranked[0] or cues[cue] >= NOTABLE[cue]]


def _is_large(cues: np.ndarray) -> bool:
    """A group that walks together is large too, but it sways."""
    return bool(cues[Cue.BULK] >= LARGE and cues[Cue.GLIDE] >= NOTABLE[Cue.GLIDE] / 2)


def _kind(cues: np.ndarray) -> str:
    return "size" if _is_large(cues) else KINDS[_ranked(cues)[0]]


def _phrases(cues: np.ndarray) -> list[str]:
    words = {
        Cue.PACE: f"{np.exp(cues[Cue.PACE]):.1f}× the usual speed here",
        Cue.GLIDE: "glides, with less sway than is usual here",
        Cue.PLACE: "in a place where little usually moves",
        Cue.HEADING: "against the usual direction",
    }
    size = [f"{np.exp(cues[Cue.BULK]):.0f}× the usual size"] if _is_large(cues) else []
    return (size + [words[cue] for cue in _ranked(cues)])[:3]


def _crowd_reason(evidence: Arrays) -> str | None:
    """A sentence if, at some moment, most of a crowd is too fast at once."""
    fast = (evidence["cues"][:, Cue.PACE] >= NOTABLE[Cue.PACE]) & (evidence["points"] >= 8)
    _, first, step, counts = np.unique(evidence["frame"][fast], True, True, True)
    together = (counts >= FEWEST_IN_CROWD) & (counts >= 0.4 * evidence["company"][fast][first])
    if together.sum() < 3:
        return None
    rows = np.flatnonzero(fast)[together[step]]
    velocity = evidence["velocity"][rows]
    unity = lengths((velocity / lengths(velocity)[:, None]).mean(axis=0, keepdims=True))[0]
    pace = np.exp(evidence["cues"][rows, Cue.PACE].mean())
    return f"The crowd {'runs' if unity > 0.7 else 'scatters'}, at {pace:.1f}× the usual speed"
