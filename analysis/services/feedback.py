"""Sorts a camera's segments into groups that are alike, and lets a false alarm quiet the rest of its group.

A group has the id of its leader, the member that every other is like. It never spans two of the camera's views.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Q, QuerySet

from analysis.models import Camera, Clip, Job, Segment, Verdict
from analysis.queue.scheduling import enqueue
from analysis.services import incidents
from ml.events import likeness

BATCH = 5000  # ids in one statement
GROUPED_AT_ONCE = 2000  # under the camera's lock

Changes = dict[int | None, list[int]]  # a column's new value, and the segments to get it


@dataclass
class Verdicts:
    """The ids of one group's decided segments."""

    dismissed: list[int] = field(default_factory=list)
    confirmed: list[int] = field(default_factory=list)

    def quieters(self, signatures: Sequence[Any]) -> list[int | None]:
        """The false alarm that quiets each of these members. What is as near to a confirmed incident stays."""
        if not (self.dismissed and self.confirmed):
            return [next(iter(self.dismissed), None)] * len(signatures)
        decided = _signatures([*self.confirmed, *self.dismissed])
        ids = [pk if pk in self.dismissed else None for pk in decided]
        return [None if at is None else ids[at] for at in likeness.nearest(signatures, list(decided.values()))]


def quieters(clip: Clip, signatures: Sequence[Any]) -> list[int | None]:
    """For each of a result's signatures, the id of the false alarm that quiets it."""
    segments = _of_view(clip.camera_id, clip.former_view_id)
    decided = segments.filter(verdict__in=Verdict.values)
    if not signatures or not decided.filter(verdict=Verdict.FALSE_ALARM).exists():
        return [None] * len(signatures)
    leaders = segments.filter(pk__in=decided.values("group"), group=F("pk"))
    loose: dict[int, Any] = dict(sorted(decided.exclude(group__in=leaders).values_list("pk", "signature")))
    new = {-1 - index: signature for index, signature in enumerate(signatures)}  # ids that no segment has
    # Groups without a verdict matter only in that an earlier one may take a segment first.
    groups = _groups(leaders, loose | new)
    if loose or (latest := max(groups[pk] for pk in new)) > 0:
        groups = _groups(_leaders(segments if loose else segments.filter(pk__lte=latest)), loose | new)
    verdicts = _verdicts(decided.filter(Q(group__in={groups[pk] for pk in new}) | Q(pk__in=loose)), groups)
    return [verdicts[groups[pk]].quieters([signature])[0] for pk, signature in new.items()]


def ungroup(camera_id: int, ids: Sequence[int]) -> None:
    """Call when these segments' signatures change. The groups that they led are formed anew."""
    segments = Segment.objects.filter(camera=camera_id)
    released = Segment.objects.filter(Q(pk__in=ids) | Q(group__in=ids)).update(group=None) if ids else 0
    if released:
        is_quieting = segments.filter(verdict=Verdict.FALSE_ALARM).exists()
        enqueue(Job.Kind.FEEDBACK if is_quieting else Job.Kind.GROUP, camera_id=camera_id)


def release_leaderless(camera: Camera) -> bool:
    """Under the camera's lock, ungroup the segments whose leader is gone, and say whether there were any."""
    released = 0
    for segments in _views(camera):
        released += segments.exclude(group=None).exclude(group__in=_leaders(segments)).update(group=None)
    return released > 0


def group_some(camera: Camera) -> bool:
    """Under the camera's lock, give a batch of segments their groups, and say whether any was left to give."""
    for segments in _views(camera):
        if loose := sorted(segments.filter(group=None).values_list("pk", flat=True))[:GROUPED_AT_ONCE]:
            groups = _groups(_leaders(segments), _signatures(loose))
            for group, members in _batches(_changes((pk, None, groups[pk]) for pk in loose)):
                members.update(group=group)
            incidents.follow_feedback(Segment.objects.filter(pk__in=loose))
            return True
    # Footage sent to the wrong camera comes by the folder, and should take one decision.
    wrong_views = camera.segments.filter(kind=Segment.WRONG_VIEW)
    first = wrong_views.order_by("pk").values_list("pk", flat=True).first()
    if first is None or not wrong_views.exclude(group=first).update(group=first):
        return False
    camera.incidents.filter(kind=Segment.WRONG_VIEW).exclude(group=first).update(group=first)
    return True


def quieting_changes(camera_id: int) -> Changes:
    """Slow, so call it outside a transaction. A segment whose edges were moved has a reviewer's eye on it."""
    segments = Segment.objects.filter(camera=camera_id, signature__isnull=False)
    verdicts = _verdicts(segments.filter(verdict__in=Verdict.values).exclude(group=None), {})
    waiting = segments.filter(verdict="", detected_frames__isnull=True, origin=Segment.Origin.DETECTED)
    members: dict[Any, list[tuple[int, int | None]]] = defaultdict(list)
    for pk, group, quieter in waiting.exclude(group=None).values_list("pk", "group", "quieted_by"):
        members[group].append((pk, quieter))
    rows = []
    for group, own in members.items():
        is_contested = verdicts[group].dismissed and verdicts[group].confirmed
        signatures = _signatures([pk for pk, _ in own]) if is_contested else {}
        found = verdicts[group].quieters([signatures.get(pk) for pk, _ in own])
        rows += [(pk, old, new) for (pk, old), new in zip(own, found, strict=True)]
    return _changes(rows)


def apply_quieting(camera_id: int, changes: Changes) -> None:
    """Call under the camera's lock. What has changed meanwhile has queued another round."""
    dismissed = set(Segment.objects.filter(camera=camera_id, verdict=Verdict.FALSE_ALARM).values_list("pk", flat=True))
    for quieter, segments in _batches(changes):
        segments.filter(verdict="").update(quieted_by=quieter if quieter in dismissed else None)
    for _, segments in _batches({None: [pk for ids in changes.values() for pk in ids]}):
        incidents.follow_feedback(segments)


def _of_view(camera_id: int, former_view_id: int | None) -> QuerySet[Segment]:
    return Segment.objects.filter(camera=camera_id, clip__former_view=former_view_id, signature__isnull=False)


def _views(camera: Camera) -> list[QuerySet[Segment]]:
    return [_of_view(camera.pk, view) for view in (None, *camera.former_views.values_list("pk", flat=True))]


def _leaders(segments: QuerySet[Segment]) -> QuerySet[Segment]:
    return segments.filter(pk__in=Segment.objects.filter(group=F("pk")).values("pk"))  # read from an index alone


def _groups(leaders: QuerySet[Segment], loose: Mapping[int, Any]) -> dict[int, int]:
    """The group that each of these ids, with its signature, joins or begins."""
    known: dict[int, Any] = dict(leaders.order_by("pk").values_list("pk", "signature"))
    ids = [*known, *loose]
    firsts = likeness.group_alike([*known.values(), *loose.values()], leading=len(known))
    return {pk: ids[first] for pk, first in zip(ids, firsts, strict=True)}


def _verdicts(decided: QuerySet[Segment], regrouped: Mapping[int, int]) -> defaultdict[int, Verdicts]:
    # A signature covers all that was detected, and the part trimmed away may have been trimmed for being real.
    trimmed = {each.pk for each in decided.filter(detected_frames__isnull=False) if each.is_trimmed}
    verdicts: defaultdict[int, Verdicts] = defaultdict(Verdicts)
    for pk, group, verdict, inherits in decided.order_by("pk").values_list("pk", "group", "verdict", "inherits"):
        own = verdicts[regrouped.get(pk, group or pk)]
        if verdict == Verdict.CONFIRMED:
            own.confirmed.append(pk)
        elif pk not in trimmed and not inherits:  # nobody has looked at a part that came later
            own.dismissed.append(pk)
    return verdicts


def _signatures(ids: list[int]) -> dict[int, Any]:
    """In the order of the ids."""
    found = {pk: each for _, batch in _batches({None: ids}) for pk, each in batch.values_list("pk", "signature")}
    return {pk: found.get(pk) for pk in ids}


def _changes(rows: Iterable[tuple[int, int | None, int | None]]) -> Changes:
    """From each segment's id, old value and new one."""
    changes: Changes = defaultdict(list)
    for pk, old, new in rows:
        if new != old:
            changes[new].append(pk)
    return changes


def _batches(changes: Changes) -> Iterator[tuple[int | None, QuerySet[Segment]]]:
    for value, ids in changes.items():
        for start in range(0, len(ids), BATCH):
            yield value, Segment.objects.filter(pk__in=ids[start : start + BATCH])
