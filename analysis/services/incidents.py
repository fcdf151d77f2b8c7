"""Keeps a camera's incidents in line with its segments and sightings. Call everything under the camera's lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from analysis.models import Clip, Incident, Job, MergedIncident, Segment, Sighting
from analysis.models.segment import gravity
from analysis.queue.scheduling import enqueue
from analysis.selectors.joining import REACH, Decision, Part, join, segment_parts, summary

AT_ONCE = 500  # incidents
ONE_LOOK = timedelta(minutes=10)  # parts this close share one search for their neighbours
MOVED = 0  # as an incident's `parts`: a clip of it has a new time, and it is yet to be joined again
GROWTH = 0.01  # seconds


def join_clip(clip: Clip, earlier: Collection[int | None] = ()) -> None:
    """Call when the clip's segments have changed. `earlier` are the incidents of those that are gone."""
    rejoin(clip.camera_id, segment_parts(clip.segments.all()), earlier)


def join_segment(segment: Segment) -> None:
    """Call when a stored segment is new or has other edges."""
    rejoin(segment.camera_id, segment_parts(Segment.objects.filter(pk=segment.pk)))
    segment.refresh_from_db(fields=["incident", *Decision._fields, "inherits", "revision"])


def remove(camera_id: int, segments: QuerySet[Segment]) -> int:
    """Delete these segments, and say how many there were. Their verdicts stay with the rest of their incidents."""
    earlier = set(segments.values_list("incident", flat=True))
    if not earlier:
        return 0
    keep_verdicts(segments.exclude(verdict="").values("incident"))
    quieted = Segment.objects.filter(quieted_by__in=segments, incident__parts__gt=1)
    woken = set(quieted.values_list("incident", flat=True))
    count = segments.delete()[0]
    rejoin(camera_id, [], earlier)
    refresh(woken)
    return count


def keep_verdicts(incidents: Any) -> None:
    """Before a part with a verdict leaves these incidents, make it the own of the parts that it was passed on to."""
    Segment.objects.filter(incident__in=incidents, inherits=True).update(inherits=False)


def note_moved(clip: Clip) -> None:
    """Call `join_moved` once all clips have their new times: until then, some lie where others are about to leave."""
    Incident.objects.filter(pk__in=clip.segments.values("incident")).update(parts=MOVED)


def join_moved(camera_id: int, ids: Iterable[int]) -> None:
    rejoin(camera_id, _parts_of(ids))


def moved(camera_id: int) -> list[int]:
    return list(
        Incident.objects.filter(camera=camera_id, parts=MOVED).order_by("started_at").values_list("pk", flat=True)
    )


def rejoin(camera_id: int, changed: Sequence[Part], earlier: Collection[int | None] = ()) -> None:
    """Form the incidents of these parts anew, with those near them and those of the ids in `earlier`."""
    ids = {pk for pk in (*earlier, *(part.incident_id for part in changed), *_near(camera_id, changed)) if pk}
    parts = _parts_of(ids) + [part for part in changed if part.incident_id is None]
    rows = Incident.objects.in_bulk(ids)
    before = {pk: copy(row) for pk, row in rows.items()}
    decisions = {part: (part.decision, part.inherits) for part in parts}
    groups = [members for members in join(parts, cache(_signature)) if not all(each.is_bridge for each in members)]
    heirs = _heirs(groups, rows)
    for index, members in enumerate(groups):
        _store(camera_id, members, heirs[index], [before[pk] for pk in {each.incident_id for each in members} if pk])
    _delete(ids - {own[0].pk for own in heirs.values() if own})
    if judged := [part for part in parts if part.clip_id and decisions[part] != (part.decision, part.inherits)]:
        for part in judged:
            columns = part.decision._asdict() | {"inherits": part.inherits, "quieted_by": None}
            Segment.objects.filter(pk=part.id).update(**columns, revision=F("revision") + 1)
        enqueue(Job.Kind.FEEDBACK, camera_id=camera_id)


def refresh(ids: Iterable[int | None]) -> None:
    """Sum these incidents up again, when their parts are the same but have been quieted or grouped anew."""
    for batch in _batches([pk for pk in ids if pk]):
        members = defaultdict(list)
        for part in _parts_of(batch):
            members[part.incident_id].append(part)
        for row in Incident.objects.filter(pk__in=batch).exclude(parts=MOVED):
            _save(row, summary(members[row.pk]))


def follow_feedback(segments: QuerySet[Segment]) -> None:
    """Call when these segments have been quieted or grouped anew. Most incidents have one, and need no summing."""
    incidents = Incident.objects.filter(pk__in=segments.values("incident"))
    lead = Segment.objects.filter(pk=OuterRef("lead"))
    incidents.filter(parts=1).update(**{name: Subquery(lead.values(name)) for name in ("group", "quieted_by")})
    refresh(incidents.filter(parts__gt=1).values_list("pk", flat=True))


def sighting_parts(sightings: QuerySet[Sighting]) -> list[Part]:
    parts = []
    for each in sightings.select_related("incident").defer("picture", "signature"):
        start = each.resumes or each.started_at
        length = ((each.started_at if each.is_recorded else each.ended_at) - start).total_seconds()
        decision = Decision.of(each.incident) if each.incident else Decision()
        facts = each.kind, each.label, each.reason, each.peak, None if decision.verdict else each.quieted_by_id
        parts.append(Part(each.pk, each.incident_id, start, length, *facts, decision, is_bridge=each.is_recorded))
    return parts


def _parts_of(ids: Iterable[int]) -> list[Part]:
    parts = []
    for batch in _batches(list(ids)):
        parts += segment_parts(Segment.objects.filter(incident__in=batch))
        parts += sighting_parts(Sighting.objects.filter(incident__in=batch))
    return parts


def _batches(ids: list[int]) -> Iterator[list[int]]:
    return (ids[start : start + AT_ONCE] for start in range(0, len(ids), AT_ONCE))


def _signature(part: Part) -> Any:
    return (Segment if part.clip_id else Sighting).objects.values_list("signature", flat=True).get(pk=part.id)


def _near(camera_id: int, parts: Sequence[Part]) -> Iterator[int]:
    spans: list[list[datetime]] = []
    for start, end in sorted((part.started_at, part.ended_at) for part in parts if part.started_at and part.ended_at):
        if spans and start <= spans[-1][1] + ONE_LOOK:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    for start, end in spans:
        near = Q(ended_at__gte=start - REACH, started_at__lte=end + REACH)
        yield from Incident.objects.filter(near, camera=camera_id).values_list("pk", flat=True)


def _heirs(groups: Sequence[Sequence[Part]], rows: dict[int, Incident]) -> defaultdict[int, list[Incident]]:
    """For each group, the rows that go to it, oldest first. A row goes with its lead, or else with its first part."""
    places: dict[int, int] = {}
    for index, members in enumerate(groups):
        for part in members:
            pk = part.incident_id
            if pk and (pk not in places or (part.clip_id and part.id == rows[pk].lead_id)):
                places[pk] = index
    heirs = defaultdict(list)
    for pk in sorted(places):
        heirs[places[pk]].append(rows[pk])
    return heirs


def _store(camera_id: int, members: Sequence[Part], own: Sequence[Incident], sources: Sequence[Incident]) -> None:
    """`sources` are the rows that the members were in, and `own` those of them that go nowhere else."""
    columns = summary(members) | _alert_of(sources)
    row = own[0] if own else _new_row(camera_id, members, sources)
    if own and len(sources) > 1:
        columns["revision"] = max(each.revision for each in sources) + 1
    if any(gravity(columns["kind"]) > gravity(each.kind) for each in sources):
        # So that a verdict on any of them, meant for what the incident was before, is refused.
        known = [part.id for part in members if part.clip_id and part.incident_id and not gravity(part.kind)]
        Segment.objects.filter(pk__in=known).update(revision=F("revision") + 1)
    _save(row, columns, is_live=any(not part.clip_id and not part.is_bridge for part in members))
    for model, is_segment in (Segment, True), (Sighting, False):
        for batch in _batches([p.id for p in members if p.incident_id != row.pk and bool(p.clip_id) == is_segment]):
            model.objects.filter(pk__in=batch).update(incident=row)
    if merged := own[1:]:
        MergedIncident.objects.filter(into__in=merged).update(into=row)
        MergedIncident.objects.bulk_create(
            MergedIncident(id=each.pk, into=row, lead_id=each.lead_id) for each in merged
        )


def _new_row(camera_id: int, members: Sequence[Part], sources: Sequence[Incident]) -> Incident:
    row = Incident(camera_id=camera_id)
    if sources:
        row.revision = max(each.revision for each in sources) + 1
        leads = {part.id for part in members if part.clip_id}
        returning = [each for each in MergedIncident.objects.filter(into__in=sources) if each.lead_id in leads]
        if returning:
            row.pk = returning[0].pk
            returning[0].delete()
    return row


def _alert_of(sources: Sequence[Incident]) -> dict[str, Any]:
    """What was told of any part was told of the whole, and what is still to be told is not forgotten."""
    if not sources:
        return {}
    order = {"": 0, Incident.Alert.SENT: 2, Incident.Alert.HELD: 3}
    foremost = max(sources, key=lambda each: order.get(each.alert, 1))
    told = max((each.alerted_gravity for each in sources if each.alerted_gravity is not None), default=None)
    return {"alert": foremost.alert, "alert_at": foremost.alert_at, "alerted_gravity": told}


def _save(row: Incident, columns: dict[str, Any], *, is_live: bool = True) -> None:
    changes = {name: value for name, value in columns.items() if getattr(row, name) != value}
    if not (changes or row._state.adding):
        return
    # What is going on grows by the second, and could never be decided if that counted as a change.
    has_grown = not is_live and columns["length"] > row.length + GROWTH
    if not row._state.adding and (has_grown or "verdict" in changes or gravity(columns["kind"]) > gravity(row.kind)):
        changes.setdefault("revision", row.revision + 1)
    vars(row).update(changes)
    row.save(update_fields=None if row._state.adding else [*changes, "urgency"])


def _delete(ids: Collection[int]) -> None:
    for batch in _batches(list(ids)):
        Sighting.objects.filter(incident__in=batch).delete()  # bridges with nothing left to join
        Incident.objects.filter(pk__in=batch).delete()
