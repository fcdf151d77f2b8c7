"""Which of a source's ordinary incidents are worth an alert: its strongest, at the rate that its budget allows."""

from datetime import timedelta

from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from analysis.models import Clip, Incident, Segment, Verdict
from ml.events.incidents import URGENT

DAY = timedelta(days=1)
HISTORY = timedelta(days=14)
LEAST_DAYS = 0.5  # so that a new camera spends half of its budget freely, and keeps the rest for something stronger


def is_from_source(incident: Incident) -> bool:
    return incident.lead is None or incident.lead.clip.origin != Clip.Origin.UPLOAD


def refusal(incident: Incident) -> str:
    """Why the budget allows this incident no alert, or nothing if it does."""
    if _spent(incident) >= incident.camera.alert_budget:
        return Incident.Alert.OVER_BUDGET
    return "" if _is_among_strongest(incident) else Incident.Alert.TOO_WEAK


def _spent(incident: Incident) -> int:
    """In the last 24 hours. A folder's backlog counts apart, so that it does not use up what today needs."""
    since = timezone.now() - DAY
    sent = incident.camera.incidents.filter(alert=Incident.Alert.SENT, alert_at__gt=since, alerted_gravity=0)
    is_old = Q(started_at__lt=since - DAY)
    alike = is_old if incident.started_at and incident.started_at < since - DAY else ~is_old
    return sent.filter(alike).exclude(lead__clip__origin=Clip.Origin.UPLOAD).count()


def _is_among_strongest(incident: Incident) -> bool:
    """Whether the camera has seen stronger ones less often than the budget allows alerts."""
    at = incident.started_at
    rivals = incident.camera.incidents.filter(quieted_by=None).exclude(verdict=Verdict.CONFIRMED)
    rivals = rivals.exclude(kind__in=[*URGENT, Segment.WRONG_VIEW])
    rivals = rivals.filter(ended_at__range=(at - HISTORY, at + HISTORY)) if at else rivals.filter(ended_at=None)
    stronger = Count("pk", filter=Q(peak__gt=incident.peak))
    seen = rivals.aggregate(stronger=stronger, first=Min("ended_at"), last=Max("ended_at"))
    days = (seen["last"] - seen["first"]) / DAY if seen["first"] else 0
    return bool(seen["stronger"] < incident.camera.alert_budget * max(days, LEAST_DAYS))
