"""Holding an alert back while files are still arriving, as its incident may be a fragment of another.

A live camera's alerts never wait. Nor does a person down or a left object, unless one just like it has been told of.
"""

from datetime import datetime, timedelta

from django.utils import timezone

from analysis.alerts.budget import is_from_source
from analysis.models import Camera, Clip, Incident
from analysis.models.segment import gravity
from ml.video.recordings import SLACK

QUIET = timedelta(seconds=15)  # with no new file, after which a batch is taken to be whole
EDGE = timedelta(seconds=3)  # of footage on each side, to know that an incident starts and ends where it seems to
NEAR = timedelta(minutes=5)
LONGEST = timedelta(hours=1)
LONGEST_FOR_SOURCE = timedelta(minutes=2)  # where files may never stop arriving


def must_wait(incident: Incident) -> bool:
    start, end, lead = incident.started_at, incident.ended_at, incident.lead
    if not (start and end and lead) or lead.clip.origin == Clip.Origin.STREAM or _is_overdue(incident):
        return False
    if not gravity(incident.kind):
        doubtful = [(start - EDGE, end + EDGE)]
    else:
        told = incident.camera.incidents.filter(alerted_gravity__gte=gravity(incident.kind)).exclude(pk=incident.pk)
        near = told.filter(ended_at__gte=start - NEAR, started_at__lte=end + NEAR).values_list("started_at", "ended_at")
        doubtful = [(min(end, ended), max(start, started)) for started, ended in near if started and ended]
    return any(not _is_scored(incident.camera, *span) for span in doubtful) and is_receiving(incident.camera)


def is_receiving(camera: Camera) -> bool:
    clips = camera.clips.filter(purpose=Clip.Purpose.REVIEW)
    newest = clips.order_by("-pk").values_list("created_at", flat=True).first()
    return bool(newest and newest > timezone.now() - QUIET) or clips.filter(status__in=Clip.UNFINISHED).exists()


def _is_overdue(incident: Incident) -> bool:
    if incident.alert != Incident.Alert.HELD or incident.alert_at is None:
        return False
    return timezone.now() - incident.alert_at > (LONGEST_FOR_SOURCE if is_from_source(incident) else LONGEST)


def _is_scored(camera: Camera, start: datetime, end: datetime) -> bool:
    """Whether scored clips cover all of this time."""
    clips = camera.clips.filter(Clip.SCORED).values_list("recorded_at", "duration")
    before = clips.filter(recorded_at__lte=start).order_by("-recorded_at")[:3]  # a few, since exports may overlap
    reached = start.timestamp()
    for began, seconds in [*before, *clips.filter(recorded_at__gt=start, recorded_at__lt=end).order_by("recorded_at")]:
        if began and began.timestamp() < reached + SLACK:
            reached = max(reached, began.timestamp() + (seconds or 0))
    return reached >= end.timestamp()
