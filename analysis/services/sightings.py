"""Incidents that a live camera opens and grows before any clip holds them. Call under the camera's lock."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from analysis import events, signals
from analysis.models import Camera, Clip, Incident, Segment, Sighting, Verdict
from analysis.models.segment import gravity
from analysis.selectors.joining import REACH, Decision, covers
from analysis.services import feedback, incidents
from ml.formats import result as ml

LONGEST_BREAK = timedelta(seconds=90)  # that an incident is carried across


def report(
    *,
    camera: Camera,
    seen: ml.Segment,
    started_at: datetime,
    ended_at: datetime,
    picture: bytes | None = None,
    break_began: datetime | None = None,
) -> Incident:
    """Open an incident, or bring it up to date. It is known by `started_at`, and needs no closing.

    `break_began` is where the footage ended before a break that this may have lasted through.
    """
    sighting = camera.sightings.filter(started_at=started_at).first() or Sighting(camera=camera, started_at=started_at)
    earlier, was = sighting.incident, _nature(sighting)
    is_dismissed = earlier is not None and earlier.verdict == Verdict.FALSE_ALARM
    if earlier and is_dismissed and gravity(seen.kind):
        is_dismissed = seen.kind == sighting.kind and covers([sighting.signature], seen.signature)
        if not is_dismissed:
            _reopen(sighting, earlier)
    if not is_dismissed:  # or else it keeps the signature that the reviewer saw
        sighting.signature = seen.signature
        [sighting.quieted_by_id] = feedback.quieters(Clip(camera=camera), [seen.signature])
    if break_began and sighting.pk is None:
        sighting.resumes = _cut_off(camera, seen.kind, break_began, started_at)
    sighting.ended_at, sighting.is_recorded, sighting.picture = ended_at, False, picture or sighting.picture
    sighting.kind, sighting.label, sighting.reason, sighting.peak = seen.kind, seen.label or "", seen.reason, seen.peak
    sighting.save()
    if earlier and _nature(sighting) == was and (is_dismissed or earlier.verdict != Verdict.FALSE_ALARM):
        _grow(earlier, sighting)
    else:
        stored = Sighting.objects.filter(pk=sighting.pk)
        incidents.rejoin(camera.pk, incidents.sighting_parts(stored), [earlier.pk] if earlier else [])
    incident = Incident.objects.get(sightings=sighting)
    signals.incident_sighted.send(Incident, incident=incident)
    events.segments_changed(camera.pk)
    return incident


def hand_over(clip: Clip) -> None:
    """Call when the clip's segments have joined their incidents: they replace the sightings that have ended by then."""
    if clip_end := clip.moment_at(clip.duration or 0):
        recorded = Exists(Segment.objects.filter(incident=OuterRef("incident"), kind=OuterRef("kind")))
        ordinary = Exists(Segment.objects.filter(incident=OuterRef("incident")))
        over = clip.camera.sightings.filter(ended_at__lte=clip_end, is_recorded=False)
        urgent = [each.pk for each in over.only("camera", "kind") if gravity(each.kind)]
        _retire(clip.camera_id, over.filter(recorded) | over.filter(ordinary).exclude(pk__in=urgent))


def forget(clip: Clip) -> None:
    """Call when the clip is deleted, since the pictures of what it showed must go too."""
    if clip.recorded_at:
        shown = clip.camera.sightings.filter(ended_at__range=(clip.recorded_at, clip.moment_at(clip.duration or 0)))
        _retire(clip.camera_id, shown)


def _nature(sighting: Sighting) -> tuple[object, ...]:
    return sighting.kind, sighting.label, sighting.quieted_by_id, sighting.is_recorded


def _grow(incident: Incident, sighting: Sighting) -> None:
    """Most reports only say that it goes on, which needs no look at its other parts."""
    if sighting.kind == incident.kind and sighting.peak >= incident.peak:
        incident.reason = sighting.reason
    incident.peak = max(incident.peak, sighting.peak)
    incident.ended_at = max(incident.ended_at or sighting.ended_at, sighting.ended_at)
    incident.length = (incident.ended_at - (incident.started_at or sighting.started_at)).total_seconds()
    incident.save(update_fields=["reason", "peak", "urgency", "ended_at", "length"])


def _retire(camera_id: int, sightings: QuerySet[Sighting]) -> None:
    if found := dict(sightings.values_list("pk", "incident")):
        incidents.keep_verdicts(list(found.values()))
        Sighting.objects.filter(pk__in=found, resumes=None).delete()
        Sighting.objects.filter(pk__in=found).update(is_recorded=True, picture=b"")
        incidents.rejoin(camera_id, [], found.values())


def _reopen(sighting: Sighting, dismissed: Incident) -> None:
    """It has turned into something graver than was dismissed."""
    if dismissed.parts > 1:
        incidents.keep_verdicts([dismissed.pk])
        sighting.incident = None
    else:
        anew = Decision()._asdict() | {"revision": dismissed.revision + 1, "alert": "", "alerted_gravity": None}
        Incident.objects.filter(pk=dismissed.pk).update(**anew)


def _cut_off(camera: Camera, kind: str, break_began: datetime, resumed_at: datetime) -> datetime | None:
    """The end of the incident that ran into the break, if there is one that this can carry on."""
    ended = camera.incidents.filter(ended_at__range=(max(break_began - REACH, resumed_at - LONGEST_BREAK), resumed_at))
    alike = ended.filter(kind=kind) if gravity(kind) else ended.exclude(kind=Segment.WRONG_VIEW)
    return alike.order_by("-ended_at").values_list("ended_at", flat=True).first()
