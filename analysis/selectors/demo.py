"""The tour on the demo camera's pages."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import Max, Min
from django.urls import reverse

from analysis.alerts.messages import title_of
from analysis.models import Camera
from analysis.selectors.coverage import clip_end, moment_of


def tour(camera: Camera) -> dict[str, Any] | None:
    """Once it has an incident to show."""
    incidents = camera.incidents.exclude(started_at=None).order_by("started_at")
    incident = camera.synthetic and (incidents.exclude(label="").first() or incidents.first())
    if not incident:
        return None
    span = camera.clips.aggregate(after=Min("recorded_at"), before=Max(clip_end()))
    period = {"after": span["after"].isoformat(), "before": moment_of(span["before"]).isoformat()}
    return {
        "incident": incident,
        "title": title_of(incident),
        "timeline": f"{reverse('camera', args=[camera.pk])}?incident={incident.pk}",
        # By label, since a search by words first downloads a model of its own.
        "search": f"{reverse('search')}?camera={camera.pk}&label=vehicle",
        "summary": f"{reverse('summary')}?{urlencode(period | {'camera': camera.pk})}",
    }
