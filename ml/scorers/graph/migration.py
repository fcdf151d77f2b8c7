"""Brings the tracks and motion models that version 0.2.0 stored up to date, as they are opened."""

from typing import Any

import numpy as np

from ml.formats.archive import Arrays, prefixed, under
from ml.scene.ground_plane import FLAT
from ml.scorers.graph.cues import Cue
from ml.tracking.extractor import INTERVAL

MODEL_VERSION = 3
SWAY_GAIN = 1.16  # 0.2.0 measured sway without Bessel's correction, and so this much lower
HEADING_GAIN = 1.5  # and counted the passes on a narrower range of headings

# Each input of a 0.2.0 network, in order: the scale that it had, and its value as a sum of today's inputs and a
# constant. The sixth was the track's age, and the seventh another measure of the gait seen.
CROWD, CONSTANT = len(Cue), len(Cue) + 1
OLD_INPUTS: list[tuple[float, dict[int, float]]] = [
    (3, {Cue.PACE: 1}),
    (2, {Cue.GLIDE: 1}),
    (1.2, {Cue.PLACE: 1}),
    (1.2, {Cue.HEADING: 1}),
    (1, {Cue.POINTS: 1}),
    (1, {Cue.GAIT_SEEN: 1, Cue.POINTS: -1, CONSTANT: -1.5}),
    (0.7, {Cue.GAIT_SEEN: 1, CONSTANT: -1.8}),
    (2, {Cue.NEAR: 1}),
    (3, {CROWD: 1}),
]


def current_columns(tracks: Arrays) -> Arrays:
    if "steps" in tracks:
        return tracks
    return tracks | {"steps": np.maximum(tracks["seen"] / INTERVAL, 1), "sway": SWAY_GAIN * tracks["sway"]}


def current_model(document: dict[str, Any], arrays: Arrays, blank: Arrays) -> Arrays:
    """A motion model's arrays in today's layout. `blank` are the weights of today's networks, for their shapes."""
    version = document.get("version", 1)
    arrays = _from_version_1(arrays, blank) if version < 2 else arrays
    return _from_version_2(arrays) if version < 3 else arrays


def _from_version_2(arrays: Arrays) -> Arrays:
    """Its prior took headings in the picture, and knew no surfaces."""
    prior = {
        "passes": arrays["usual.passes"] * HEADING_GAIN,
        "typical": arrays["usual.typical"] * (1, HEADING_GAIN),
        "compass": FLAT,
        "stature": np.array(0.0),
        "trodden": np.zeros((1, 1)),
    }
    return arrays | prefixed("usual", prior)


def _from_version_1(arrays: Arrays, blank: Arrays) -> Arrays:
    trends = arrays["usual.trends"].copy()
    trends[1, 0] += np.log(SWAY_GAIN)

    # Today's network holds the old one: with zero weights on all that is new, it computes the same.
    old, weights = under("networks", arrays), {name: np.zeros_like(each) for name, each in blank.items()}
    for name, values in old.items():
        weights[name][tuple(map(slice, values.shape))] = values
    conversion = np.zeros((len(OLD_INPUTS), CONSTANT + 1))
    for row, (scale, parts) in zip(conversion, OLD_INPUTS, strict=True):
        row[list(parts)] = scale * np.array(list(parts.values()))
    for network in {name.partition(".")[0] for name in old}:
        converted = old[f"{network}.embed.0.weight"] @ conversion
        weights[f"{network}.embed.0.weight"][:, :CONSTANT] = converted[:, :CONSTANT]
        weights[f"{network}.embed.0.bias"] += converted[:, CONSTANT]
        weights[f"{network}.least"][:], weights[f"{network}.greatest"][:], weights[f"{network}.scale"][:] = -1, 5, 1
    return arrays | {"usual.trends": trends} | prefixed("networks", weights)
