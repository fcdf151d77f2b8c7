"""Brings the tracks and motion models that version 0.2.0 stored up to date, as they are opened."""

from typing import Any

import numpy as np

from ml.formats.archive import Arrays

MODEL_VERSION = 2
SWAY_GAIN = 1.16  # 0.2.0 measured sway without Bessel's correction, and so this much lower


def current_columns(tracks: Arrays) -> Arrays:
    if "steps" in tracks:
        return tracks
    return tracks | {"steps": np.maximum(10 * tracks["seen"], 1), "sway": SWAY_GAIN * tracks["sway"]}


def current_model(document: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    if "version" in document:
        return document, arrays
    trends = arrays["usual.trends"].copy()
    trends[1, 0] += np.log(SWAY_GAIN)
    return document, arrays | {"usual.trends": trends}
