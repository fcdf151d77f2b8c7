"""Puts the measurements of a segment's odd tracks into words, and into its signature."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ml.appearance.labels import LABEL_NAMES, LABELS
from ml.events.incidents import URGENT
from ml.events.measuring import measure
from ml.events.signature import OddTrack, signature_of
from ml.formats.archive import Arrays
from ml.scene.census import Stay
from ml.scorers.graph.crowd import crowd_reason
from ml.scorers.graph.cues import Cue

# How large each cue is when it is worth a mention, which also puts them on one scale.
NOTABLE = {Cue.PACE: 0.3, Cue.GLIDE: 0.7, Cue.PLACE: 2.2, Cue.HEADING: 2.0}
KINDS = {Cue.PACE: "speed", Cue.GLIDE: "gait", Cue.PLACE: "place", Cue.HEADING: "direction"}
LARGE = 1.3
CONTRARY = -0.5  # as an agreement with its neighbours
MINOR = 0.1  # a track with less than this share of the leading one's evidence is a fragment of it, or noise
AMPLE = 25.0  # unless it has this much: about a second of a clear, solid track
FAINT = 0.25  # as MINOR, for one that is real but poorly seen
MOST_IN_SIGNATURE = 24


class Description(NamedTuple):
    reason: str
    kind: str
    signature: Any
    label: str | None = None


@dataclass
class Suspect:
    """One odd track, averaged over its time in the segment."""

    reason: str
    label: str | None
    measured: OddTrack
    is_faint: bool


def describe(evidence: Arrays) -> Description:
    if not len(evidence.get("frame", ())):
        return Description("Unusual movement", "movement", None)
    if "error" in evidence:
        return _unfamiliar(evidence)
    suspects = _suspects(evidence)
    # A part that had no look of its own may lead, so a named suspect that is no mere glimpse speaks before it.
    first = next((each for each in suspects if each.label and not each.is_faint), suspects[0])
    first = suspects[0] if suspects[0].measured.kind in URGENT else first
    # A glimpse of something without a name is most often a fragment, and would set its segment apart from all others.
    tracks = [each.measured for each in suspects if each is first or each.measured.label or not each.is_faint]
    may_be_crowd = first.measured.kind not in URGENT and first.label not in ("vehicle", "boat")
    if may_be_crowd and (crowd := crowd_reason(evidence)):
        return Description(crowd, "crowd", signature_of(replace(each, kind="crowd") for each in tracks), first.label)
    return Description(first.reason, first.measured.kind, signature_of(tracks), first.label)


def _unfamiliar(evidence: Arrays) -> Description:
    """The volume scorers know only where their reconstruction failed, and by how many times the usual error."""
    worst = evidence["error"].argmax()
    places = evidence["place"][evidence["frame"] == evidence["frame"][worst]].tolist()
    reason = f"unfamiliar motion: {evidence['error'][worst]:.1f}× the usual reconstruction error"
    return Description(reason, "pattern", signature_of(OddTrack("pattern", *place) for place in places))


def _suspects(evidence: Arrays) -> list[Suspect]:
    """The most telling first."""
    _, owner = np.unique(evidence["id"], return_inverse=True)
    weight = evidence["score"].astype(float) ** 2 * np.sqrt(evidence["points"])
    totals = np.bincount(owner, weight)
    urgency = np.zeros(len(totals))
    np.maximum.at(urgency, owner, 2 * (evidence["stay"] == Stay.DOWN) + (evidence["stay"] == Stay.LEFT))
    telling = [
        n
        for n in np.lexsort((-totals, -urgency))[:MOST_IN_SIGNATURE]
        if urgency[n] or totals[n] >= min(MINOR * totals.max(), AMPLE)
    ]
    faint = totals < min(FAINT * totals.max(), 1.5 * AMPLE)
    return [
        _suspect({name: rows[owner == n] for name, rows in evidence.items()}, weight[owner == n], bool(faint[n]))
        for n in telling
    ]


def _suspect(own: Arrays, weights: np.ndarray, faint: bool) -> Suspect:
    cues = np.average(own["cues"], 0, weights)
    votes = np.bincount(own["label"], weights * (own["label"] > 0) * np.linspace(1, 2, len(weights)))
    label = LABEL_NAMES[votes.argmax()]
    if own["stay"].any():
        kind, label, reason = _stay(own, label)
    elif label and np.average(own["is_new"], 0, weights) > 0.5 and cues[Cue.PACE] < NOTABLE[Cue.PACE]:
        kind, reason = "new_kind", f"{LABELS[label]}, which this camera has not seen before"
    elif np.average(own["agreement"], 0, weights) < CONTRARY and all(cues[cue] < NOTABLE[cue] for cue in NOTABLE):
        kind, reason = "direction", _sentence(label, ["against the flow of those around it"])
    else:
        kind, reason = _kind(cues), _sentence(label, _phrases(cues, named=bool(label)))
    is_glimpsed = faint and not own["stay"].any() and np.average(own["label"] > 0, 0, weights) < 0.5
    return Suspect(reason, label, measure(own, weights, kind, None if is_glimpsed else label), faint)


def _sentence(label: str | None, phrases: list[str]) -> str:
    words = "; ".join(phrases)
    return f"{LABELS[label]}, {words}" if label else words[0].upper() + words[1:]


def _stay(own: Arrays, label: str | None) -> tuple[str, str | None, str]:
    """The kind, label and reason for something that stayed, by the gravest way in which it did."""
    way = next(way for way in (Stay.DOWN, Stay.LEFT, Stay.ACTIVE, Stay.PARKED, Stay.STANDING) if way in own["stay"])
    seconds = own["stayed"][own["stay"] == way].max()
    long = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    if way == Stay.DOWN:
        return "person_down", "person", f"A person has been lying on the ground for {long}"
    if way == Stay.LEFT:
        return "left_object", "luggage", f"A bag has been left alone for {long}"
    if way == Stay.ACTIVE:
        return "activity", "person", f"A person has kept moving on one spot for {long}"
    return "stay", label, f"{LABELS[label]} stops and stays for {long}" if label else f"Stops and stays for {long}"


def _ranked(cues: np.ndarray) -> list[Cue]:
    """The leading cue, and then any other that is notable."""
    ranked = sorted(NOTABLE, key=lambda cue: -cues[cue] / NOTABLE[cue])
    return [cue for cue in ranked if cue == ranked[0] or cues[cue] >= NOTABLE[cue]]


def _is_large(cues: np.ndarray) -> bool:
    """A group that walks together is large too, but it sways."""
    return bool(cues[Cue.BULK] >= LARGE and cues[Cue.GLIDE] >= NOTABLE[Cue.GLIDE] / 2)


def _kind(cues: np.ndarray) -> str:
    return "size" if _is_large(cues) else KINDS[_ranked(cues)[0]]


def _phrases(cues: np.ndarray, named: bool) -> list[str]:
    words = {
        Cue.PACE: f"{'at ' * named}{np.exp(cues[Cue.PACE]):.1f}× the usual speed here",
        Cue.GLIDE: f"{'gliding' if named else 'glides'} along without the usual sway",
        Cue.PLACE: "in a place where little usually moves",
        Cue.HEADING: "against the usual direction",
    }
    size = [f"{np.exp(cues[Cue.BULK]):.0f}× the usual size"] if _is_large(cues) else []
    return (size + [words[cue] for cue in _ranked(cues)])[:3]
