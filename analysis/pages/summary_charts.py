"""The shapes of a summary's charts, for its template to write as SVG. Positions are in percent, from the top left."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np

from analysis.pages.camera_charts import round_up
from analysis.selectors.coverage import STATES
from analysis.summary.activity import HOUR, Hour
from analysis.summary.facts import CameraSummary

STRIP_CELLS = 480
MOST_BARS = 8 * 24  # a longer period is folded into the hours of one day
MOST_LABELS = 5


def strip(each: CameraSummary) -> list[tuple[str, float, float, int]]:
    """Each run's state, left edge, width and top. A cell has its best state over its worst, so nothing is too brief."""
    edges = np.linspace(each.period.after.timestamp(), each.period.before.timestamp(), STRIP_CELLS + 1)
    seconds = each.cover.seconds(edges)
    is_there = np.array([(seconds[state] > 0.001) & (each.seconds[state] > 0) for state in STATES])
    best, worst = is_there.argmax(axis=0), len(STATES) - 1 - is_there[::-1].argmax(axis=0)
    runs = []
    for top, states in ((0, np.where(is_there.any(axis=0), best, worst)), (50, worst)):
        left = 0.0
        for state, cells in groupby(states.tolist()):
            width = len(list(cells)) * 100 / STRIP_CELLS
            runs.append((STATES[state], left, width, top))
            left += width
    return runs


def activity_chart(each: CameraSummary) -> dict[str, Any] | None:
    """A bar for each hour, under the same clock as the strip unless it is folded."""
    hours, is_folded = each.hours, len(each.hours) > MOST_BARS
    if all(hour.activity is None for hour in hours):
        return None
    if is_folded:
        hours = _folded(hours)
        edges = np.linspace(0, 100, len(hours) + 1)
    else:
        after, before = each.period.after.timestamp(), each.period.before.timestamp()
        starts = np.array([hour.start.timestamp() for hour in hours])
        edges = 100 * (np.append(starts, starts[-1] + HOUR).clip(after, before) - after) / (before - after)
    top = round_up(max(max(hour.activity or 0, hour.usual or 0) for hour in hours))
    every = next(step for step in (1, 2, 3, 6, 12, 24, 48) if len(hours) / step <= MOST_LABELS)
    bars = [
        {
            "hour": hour,
            "x": left,
            "end": right,
            "width": right - left,
            "height": (height := 100 * (hour.activity or 0) / top),
            "y": 100 - height,
            "usual_y": None if hour.usual is None else 100 - 100 * hour.usual / top,
            "labelled": _is_labelled(hour, every) and left < 90 and (left > 0 or is_folded or len(hours) == 1),
        }
        for hour, left, right in zip(hours, edges.tolist(), edges[1:].tolist(), strict=False)
    ]
    return {
        "bars": bars,
        "top": f"{top:g}",
        "is_folded": is_folded,
        "clock": "H:i" if is_folded else "D H:i",
        "has_usual": any(hour.usual is not None for hour in hours),
    }


def _is_labelled(hour: Hour, every: int) -> bool:
    return hour.start.hour % min(every, 24) == 0 and hour.start.toordinal() % math.ceil(every / 24) == 0


def _folded(hours: list[Hour]) -> list[Hour]:
    by_clock = defaultdict(list)
    for hour in hours:
        by_clock[hour.start.hour].append(hour)
    return [
        replace(
            alike[0],
            seconds=sum(each.seconds for each in alike),
            activity=_mean([each.activity for each in alike]),
            usual=_mean([each.usual for each in alike]),
        )
        for _, alike in sorted(by_clock.items())
    ]


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
