"""Reading a clip's per-frame result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from analysis import storage
from analysis.errors import Conflict, Lost, Refused
from analysis.models import Clip
from ml.formats.result import Boxes, Result
from ml.runtime.errors import InputError
from ml.scorers.graph.overlay import overlay as graph_overlay

ROUNDING = 1e-4  # seconds; a time that went through JSON still names its own frame


@contextmanager
def reading(key: str) -> Iterator[Path]:
    """A file that a job made. If it is missing or cannot be read, that is raised as Lost."""
    try:
        yield storage.fetch(key)
    except Refused:
        raise
    except (FileNotFoundError, InputError) as error:
        raise Lost(key) from error


@lru_cache(maxsize=3)
def load_result(key: str) -> Result:
    with reading(key) as path:
        return Result.load(path)


def result_of(clip: Clip, scorer: str | None = None) -> Result:
    """The clip's own result, or its curve under another scorer."""
    if clip.purpose == Clip.Purpose.NORMAL:
        raise Conflict("This is normal footage: the camera learns from it, and does not score it.")
    if clip.status == Clip.Status.FAILED:
        raise Conflict(f"This clip has no scores. {clip.error}")
    if clip.status != Clip.Status.DONE:
        raise Conflict("This clip has not been scored yet.")
    key = clip.curves.filter(scorer=scorer).values_list("result_key", flat=True).first() if scorer else clip.result_key
    if not key:
        raise Conflict(f"This clip has no {scorer} curve yet.")
    return load_result(key)


def frame_at(times: np.ndarray, time: float) -> int:
    """The frame on show at this time."""
    return max(0, int(np.searchsorted(times, time + ROUNDING, side="right")) - 1)


def summary(clip: Clip, result: Result) -> dict[str, Any]:
    """What the `score` command writes, with no frames or boxes, and with the quieted alarms listed apart."""
    whole = replace(result, times=result.times[:0], scores=result.scores[:0], boxes=Boxes.empty()).as_json()
    rows = clip.segments.exclude(alarm_index=None)
    quieters = dict(rows.exclude(quieted_by=None).values_list("alarm_index", "quieted_by"))
    stored = list(clip.segments.values_list("alarm_index", "first_frame", "last_frame", "incident"))
    own = {index: incident for index, *_, incident in stored}

    def incident_of(index: int, alarm: dict[str, Any]) -> int | None:
        """One reviewed segment may stand for several alarms."""
        first, last = alarm["first_frame"], alarm["last_frame"]
        return own.get(index) or min(stored, key=lambda row: max(row[1] - last, first - row[2]), default=[None])[-1]

    alarms = [(index, alarm | {"incident": incident_of(index, alarm)}) for index, alarm in enumerate(whole["segments"])]
    return whole | {
        "caveat": clip.caveat,
        "segments": [alarm for index, alarm in alarms if index not in quieters],
        "quieted": [alarm | {"quieted_by": quieters[index]} for index, alarm in alarms if index in quieters],
    }


def timeline(
    clip: Clip, *, start: float, buckets: int, end: float | None = None, scorer: str | None = None
) -> dict[str, Any]:
    """The highest frame of each bucket, so that no peak is lost however far the timeline is zoomed out."""
    result = result_of(clip, scorer)
    first, stop = _window(result, start, result.times[-1] if end is None else end)
    times, scores = result.times[first:stop], result.scores[first:stop]
    if len(times) > buckets:
        # The outer two frames may lie far outside the window, beyond a gap.
        edges = np.searchsorted(times, np.linspace(times[1], times[-2], buckets, endpoint=False))
        bounds = np.unique([0, *edges, len(times) - 1, len(times)])
        highest = [low + scores[low:high].argmax() for low, high in pairwise(bounds)]
        times, scores = times[highest], scores[highest]
    return {"duration": clip.duration, "threshold": result.threshold, **curve_json(times, scores)}


def overlay(clip: Clip, *, start: float, end: float, graph: bool) -> dict[str, Any]:
    """All that a player draws over this stretch."""
    result = result_of(clip)
    first, stop = _window(result, start, end)
    graphs = []
    if graph and (tracks := clip.feature_keys.get("tracks")):
        with reading(tracks) as path:
            graphs = graph_overlay(path, first, stop - 1)
    return {
        "first_frame": first,
        **curve_json(result.times[first:stop], result.scores[first:stop]),
        "boxes": result.boxes.between(first, stop - 1).as_json(),
        "graph": graphs,
    }


def curve_json(times: np.ndarray, scores: np.ndarray) -> dict[str, list[float]]:
    return {"times": times_json(times), "scores": scores_json(scores)}


def times_json(times: np.ndarray) -> list[float]:
    return np.round(times, 6).tolist()


def scores_json(scores: np.ndarray) -> list[float]:
    return np.round(scores.astype(np.float64), 7).tolist()


def _window(result: Result, start: float, end: float) -> tuple[int, int]:
    """From the frame on show at `start` to the first one after `end`, as a slice's bounds."""
    first = frame_at(result.times, start)
    return first, min(len(result.times), max(first, frame_at(result.times, end)) + 2)
