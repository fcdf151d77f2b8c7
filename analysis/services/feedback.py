"""What verdicts mean for a camera's other segments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from analysis.models import Segment, Verdict
from ml.events import likeness

BATCH = 5000  # ids in one statement

Changes = dict[int | None, list[int]]  # a column's new value, and the segments to get it


def quieters(camera_id: int, signatures: Sequence[Any]) -> list[int | None]:
    """For each signature, the id of the dismissed segment that quiets it."""
    if not signatures:
        return []
    segments = _comparable(camera_id)
    false_alarms = segments.filter(verdict=Verdict.FALSE_ALARM)
    # A signature covers all that was detected, and the part trimmed away may have been trimmed for being real.
    trimmed = [each.pk for each in false_alarms.filter(detected_frames__isnull=False) if each.is_trimmed]
    dismissed: list[tuple[int, Any]] = list(false_alarms.exclude(pk__in=trimmed).values_list("pk", "signature"))
    if not dismissed:
        return [None] * len(signatures)
    confirmed: list[Any] = list(segments.filter(verdict=Verdict.CONFIRMED).values_list("signature", flat=True))
    decided = [*confirmed, *(signature for _, signature in dismissed)]
    ids = [None] * len(confirmed) + [pk for pk, _ in dismissed]
    groups = likeness.group_alike([*decided, *signatures])
    return [
        ids[index] if index is not None and groups[index] == group else None
        for index, group in zip(likeness.nearest(signatures, decided), groups[len(decided) :], strict=True)
    ]


def quieting_changes(camera_id: int) -> Changes:
    """Slow, so call it outside a transaction. A segment whose edges were moved has a reviewer's eye on it."""
    waiting = _comparable(camera_id).filter(verdict="", detected_frames__isnull=True, origin=Segment.Origin.DETECTED)
    rows = list(waiting.values_list("pk", "quieted_by", "signature"))
    return _changes(rows, quieters(camera_id, [signature for _, _, signature in rows]))


def apply_quieting(camera_id: int, changes: Changes) -> None:
    """Call under the camera's lock. What has changed meanwhile has queued another round."""
    dismissed = set(_comparable(camera_id).filter(verdict=Verdict.FALSE_ALARM).values_list("pk", flat=True))
    for quieter, segments in _batches(changes):
        segments.filter(verdict="").update(quieted_by=quieter if quieter in dismissed else None)


def grouping_changes(camera_id: int) -> Changes:
    rows: list[tuple[int, int | None, Any]] = list(_comparable(camera_id).values_list("pk", "group", "signature"))
    firsts = likeness.group_alike([signature for _, _, signature in rows])
    # Footage sent to the wrong camera comes by the folder, and should take one decision.
    wrong_views = Segment.objects.filter(camera=camera_id, kind=Segment.WRONG_VIEW).order_by("pk")
    views: list[tuple[int, int | None, Any]] = list(wrong_views.values_list("pk", "group", "signature"))
    return _changes(rows + views, [rows[first][0] for first in firsts] + [views[0][0] for _ in views])


def apply_grouping(changes: Changes) -> None:
    for group, segments in _batches(changes):
        segments.update(group=group)


def _comparable(camera_id: int) -> QuerySet[Segment]:
    return Segment.objects.filter(camera=camera_id, signature__isnull=False).order_by("pk")


def _changes(rows: Sequence[tuple[int, int | None, Any]], new_values: Sequence[int | None]) -> Changes:
    changes: Changes = defaultdict(list)
    for (pk, old, _), new in zip(rows, new_values, strict=True):
        if new != old:
            changes[new].append(pk)
    return changes


def _batches(changes: Changes) -> Iterator[tuple[int | None, QuerySet[Segment]]]:
    for value, ids in changes.items():
        for start in range(0, len(ids), BATCH):
            yield value, Segment.objects.filter(pk__in=ids[start : start + BATCH])
