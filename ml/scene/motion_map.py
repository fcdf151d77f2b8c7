"""The learned normal motion, as the camera's page draws it."""

from typing import Any

import numpy as np

from ml.scene.motion_prior import MotionPrior

FAINTEST = 1 / 30  # of the busiest cell's traffic


def motion_map(prior: MotionPrior) -> dict[str, Any] | None:
    """Each cell's share of the traffic, its speed in picture heights a second, and eight headings, right first."""
    if prior.deserted:
        return None
    passes, velocities = prior.passes[1::2, 1::2].astype(float), prior.velocities()[1::2, 1::2]
    speeds = np.linalg.norm(velocities, axis=3)
    traffic = passes.sum(axis=2)
    # Each heading's passes are shared between the two eighths that it lies between.
    turns = np.arctan2(velocities[..., 1:], velocities[..., :1]) * 4 / np.pi - np.arange(8)
    eighths = (passes[..., None] * (1 - abs((turns + 4) % 8 - 4)).clip(0)).sum(axis=2)
    cells = [
        {
            "row": row,
            "column": column,
            "share": round(float(traffic[row, column] / traffic.sum()), 5),
            "speed": round(float(np.average(speeds[row, column], weights=passes[row, column])), 4),
            "directions": (eighths[row, column] / traffic[row, column]).round(3).tolist(),
        }
        for row, column in np.argwhere(traffic > FAINTEST * traffic.max(initial=0)).tolist()
    ]
    return {"rows": traffic.shape[0], "columns": traffic.shape[1], "cells": cells}
