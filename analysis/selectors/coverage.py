"""What a camera recorded and judged over a period, and how much moved. It reads one index, and no files.

Moments are seconds since 1970, as `datetime.timestamp()` gives them.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Case, FloatField, Func, Max, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Least

from analysis.models import Camera, Clip
from ml.formats.activity import NO_FOOTAGE, Activity
from ml.video.recordings import SLACK

# Where clips overlap, the first of these that holds is the state.
STATES = (
    "judged",
    "partial",  # judged in part, by motion only, or against itself
    "normal",  # footage that the camera learns from, and does not search
    "pending",  # still to be read or scored
    "unjudged",  # it failed, or was of another view, too short or too small
    "gap",  # nothing was recorded, or nothing whose time is known
)
JUDGED, PARTIAL, NORMAL, PENDING, UNJUDGED, GAP = range(len(STATES))
UNREAD_SECONDS = 1.0  # stands for the length of a clip that has not been opened yet
LONGEST_CLIP = 400 * 86_400.0  # seconds, with its gaps. A damaged header may claim any length
LONG_SECONDS = 300
AT_ONCE = 500


class Epoch(Func):
    """A time as seconds since 1970, which is many times quicker to fetch than a datetime."""

    template = "EXTRACT(EPOCH FROM %(expressions)s)::float8"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **options: Any) -> Any:
        return self.as_sql(compiler, connection, template="(julianday(%(expressions)s) - 2440587.5) * 86400")


@dataclass(frozen=True)
class Stretch:
    start: datetime
    end: datetime
    state: str


@dataclass(frozen=True)
class Coverage:
    """The period, cut into stretches: number `i` lasts from `edges[i]` to `edges[i + 1]`, in `STATES[states[i]]`."""

    edges: np.ndarray
    states: np.ndarray
    _clips: np.ndarray  # a row for each: id, start, end and movement

    def stretches(self) -> list[Stretch]:
        moments = [moment_of(edge) for edge in self.edges.tolist()]
        return [Stretch(*each) for each in zip(moments, moments[1:], (STATES[n] for n in self.states), strict=False)]

    def totals(self) -> dict[str, float]:
        """The seconds in each state."""
        return {state: float(seconds[0]) for state, seconds in self.seconds(self.edges[[0, -1]]).items()}

    def seconds(self, edges: np.ndarray) -> dict[str, np.ndarray]:
        """For each state, its seconds between each two of these rising moments."""
        lengths = np.diff(self.edges)
        return {name: _spread(self.edges, lengths * (self.states == n), edges) for n, name in enumerate(STATES)}

    def movement(self, edges: np.ndarray) -> np.ndarray:
        """Between each two of these rising moments, the seconds that things moved for, summed over the things.

        Divided by the seconds of footage, it is how many things were moving on average.
        """
        ids, starts, ends, amounts = self._clips.T
        # What an earlier clip shows too counts only once.
        own = np.maximum(starts, np.maximum.accumulate(np.append(-np.inf, ends))[:-1])
        ids, starts, ends, amounts, own = (each[own < ends] for each in (ids, starts, ends, amounts, own))
        amounts = amounts * (ends - own) / (ends - starts)
        # Only a long clip that lies across an edge is worth reading second by second.
        is_cut = np.searchsorted(edges, own, side="right") != np.searchsorted(edges, ends)
        is_cut &= (amounts > 0) & (ends - own > min(np.diff(edges).min(), LONG_SECONDS))
        whole = np.column_stack([np.zeros_like(amounts), amounts * ~is_cut]).ravel()[1:]
        total = _spread(np.column_stack([own, ends]).ravel(), whole, edges)
        activities = activities_of(ids[is_cut])
        for pk, start, first, end in zip(ids[is_cut], starts[is_cut], own[is_cut], ends[is_cut], strict=True):
            if activity := activities.get(pk):
                low, high = np.searchsorted(edges, [first, end]).tolist()
                low = max(low - 1, 0)
                within = edges[low : high + 1].clip(first) - start
                total[low:high] += _spread(activity.edges, activity.amounts, within)
        return total


def coverage(camera: Camera, after: datetime, before: datetime) -> Coverage:
    seam = timedelta(seconds=SLACK)
    clips = clips_between(camera, after - seam, before + seam).order_by("recorded_at")
    columns = ("pk", Epoch("recorded_at"), _length(), "footage_seconds", Coalesce("movement", 0.0), _state())
    ids, starts, lengths, footage, amounts, states = as_array(clips.values_list(*columns), len(columns)).T
    starts = starts.round(3)
    ends = starts + lengths

    # A row for each run of footage: start, end and state. A clip with gaps of its own has several.
    broken = activities_of(ids[(footage > 0) & (lengths - footage > SLACK)])
    is_whole = ~np.isin(ids, list(broken))
    parts = [np.column_stack([starts, ends, states])[is_whole]]
    for pk, start, state in zip(ids[~is_whole], starts[~is_whole], states[~is_whole], strict=True):
        spans = start + broken[pk].spans(broken[pk].counts != NO_FOOTAGE)
        parts.append(np.column_stack([spans, np.full(len(spans), state)]))
    edges, found = _flattened(np.concatenate(parts), after.timestamp(), before.timestamp())
    return Coverage(edges, found, np.column_stack([ids, starts, ends, amounts]))


def clips_between(camera: Camera, after: datetime, before: datetime) -> QuerySet[Clip]:
    """Those that show some of this period."""
    longest = camera.clips.aggregate(longest=Max("duration", default=0))["longest"] + UNREAD_SECONDS
    near = camera.clips.filter(
        recorded_at__gte=after - timedelta(seconds=min(longest, LONGEST_CLIP)), recorded_at__lt=before
    )
    return near.alias(end=clip_end()).filter(Q(recorded_at__gte=after) | Q(end__gt=after.timestamp()))


def clip_end() -> Any:
    return Epoch("recorded_at") + _length()


def activities_of(ids: np.ndarray) -> dict[int, Activity]:
    """Of those clips that have one."""
    found: dict[int, Activity] = {}
    for first in range(0, len(ids), AT_ONCE):
        clips = Clip.objects.filter(pk__in=ids[first : first + AT_ONCE].astype(np.int64).tolist())
        found |= {pk: Activity.decode(bytes(stored)) for pk, stored in clips.values_list("pk", "activity") if stored}
    return found


def moment_of(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def as_array(rows: QuerySet[Any, Any], columns: int) -> np.ndarray:
    """Rows of numbers, without Django's conversion of each, which takes longer than the query."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        return np.fromiter(chain.from_iterable(cursor.fetchall()), np.float64).reshape(-1, columns)


def _length() -> Least:
    return Least(Coalesce("duration", UNREAD_SECONDS), LONGEST_CLIP)


def _state() -> Case:
    return Case(
        When(status__in=Clip.UNFINISHED, then=PENDING),
        When(status=Clip.Status.FAILED, then=UNJUDGED),
        When(purpose=Clip.Purpose.NORMAL, then=NORMAL),
        When(judgement=Clip.Judgement.OK, provisional=False, then=JUDGED),
        When(judgement__in=Clip.JUDGED, then=PARTIAL),
        default=Value(UNJUDGED),
    )


def _flattened(runs: np.ndarray, after: float, before: float) -> tuple[np.ndarray, np.ndarray]:
    """The edges and states of stretches that cover the period once."""
    starts, ends, states = runs[np.argsort(runs[:, 0], kind="stable")].T
    reach = np.maximum.accumulate(ends)
    following = np.append(starts[1:], np.inf)
    ends = np.where((ends == reach) & (following > reach) & (following - reach < SLACK), following, ends)
    edges = np.unique(np.concatenate([[after, before], starts, ends]).clip(after, before))
    found = np.full(len(edges) - 1, GAP)
    for state in np.unique(states)[::-1]:
        begun, ended = (np.searchsorted(np.sort(each[states == state]), edges[:-1], "right") for each in (starts, ends))
        found[begun > ended] = state
    differs = np.diff(found, prepend=-1) != 0
    return edges[np.append(differs, True)], found[differs]


def _spread(edges: np.ndarray, amounts: np.ndarray, new_edges: np.ndarray) -> np.ndarray:
    """Amounts that lie evenly between `edges`, summed between `new_edges`."""
    if not len(amounts):
        return np.zeros(len(new_edges) - 1)
    return np.diff(np.interp(new_edges, edges, np.append(0, amounts.cumsum())))
