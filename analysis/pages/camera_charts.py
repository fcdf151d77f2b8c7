"""The shapes of a camera's two charts, for templates to write as SVG."""

import math
from collections.abc import Iterator
from typing import Any

FEWEST_SLOTS = 14  # so that a day or two of footage does not make a bar as wide as the page
MOST_DATE_LABELS = 4
BAR_WIDTH = 0.7  # of its slot
MAIN_DIRECTION = 0.4  # of the commonest direction's weight; rarer ones get no arrow
QUIET_CELL = 0.03  # of the busiest cell's traffic; quieter ones get no arrow


def trend_chart(days: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Alarms an hour as one stacked bar a day. Positions are in percent of the chart, from its top left."""
    days = [day | _fates(day) for day in days if day["hours"]]
    if not days:
        return None
    top = round_up(max((day["alarms"] + day["quieted"]) / day["hours"] for day in days) / 2) * 2
    slot = 100 / max(len(days), FEWEST_SLOTS)
    label_every = math.ceil(100 / slot / MOST_DATE_LABELS)
    for index, day in enumerate(days):
        day["x"] = (index + (1 - BAR_WIDTH) / 2) * slot
        day["middle"] = (index + 0.5) * slot
        day["labelled"] = (len(days) - 1 - index) % label_every == 0
        day["parts"] = list(_stack(day, top))
    ticks = [(100 - 50 * step, f"{top * step / 2:,g}") for step in range(3)]
    return {"days": days, "ticks": ticks, "width": BAR_WIDTH * slot}


def _fates(day: dict[str, Any]) -> dict[str, float]:
    return {
        "dismissed": day["false_alarms"],
        "waiting": day["alarms"] - day["false_alarms"] - day["confirmed"],
        "seconds": day["hours"] * 3600,
    }


def _stack(day: dict[str, Any], top: float) -> Iterator[tuple[str, float, float]]:
    y = 100.0
    for fate in ("dismissed", "waiting", "confirmed", "quieted"):
        if height := 100 * day[fate] / day["hours"] / top:
            y -= height
            yield fate, y, height


def round_up(value: float) -> float:
    """The next round number, for an axis."""
    power = 10.0 ** math.floor(math.log10(value or 1))
    return next(step * power for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * power >= value)


def motion_chart(motion_map: dict[str, Any] | None) -> dict[str, Any] | None:
    """Where things move, which way and how fast, in units of one cell of the map."""
    cells = [cell for cell in motion_map["cells"] if cell["share"] > 0] if motion_map else []
    if not motion_map or not cells:
        return None
    busiest = max(cell["share"] for cell in cells)
    busy = [cell for cell in cells if cell["share"] >= QUIET_CELL * busiest]
    fastest = max(cell["speed"] for cell in busy) or 1
    return {
        "rows": motion_map["rows"],
        "columns": motion_map["columns"],
        "cells": [(cell["column"], cell["row"], 0.65 * math.sqrt(cell["share"] / busiest)) for cell in cells],
        "arrows": "".join(
            _arrow(cell["column"] + 0.5, cell["row"] + 0.5, angle, length=0.2 + 0.24 * cell["speed"] / fastest)
            for cell in busy
            for angle in _main_angles(cell["directions"])
        ),
    }


def _main_angles(weights: list[float]) -> Iterator[float]:
    """The peaks among equal bins of direction, of which the first points right and the next turn clockwise."""
    for index, weight in enumerate(weights):
        is_peak = weight > weights[index - 1] and weight >= weights[(index + 1) % len(weights)]
        if is_peak and weight >= MAIN_DIRECTION * max(weights):
            yield math.tau * index / len(weights)


def _arrow(x: float, y: float, angle: float, length: float) -> str:
    def step(turn: float, distance: float) -> str:
        return f"{distance * math.cos(angle + turn):.3f} {distance * math.sin(angle + turn):.3f}"

    barb, spread = 0.13, 0.55
    return f"M{x} {y}l{step(0, length)}m{step(spread, -barb)}l{step(spread, barb)}l{step(-spread, -barb)}"
