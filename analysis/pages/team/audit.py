"""Who did what."""

from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django_filters import DateFilter

from analysis import access
from analysis.api.audit import AuditFilter
from analysis.models import AuditEvent, Clip, Role
from analysis.pages.team.listing import newest_first
from analysis.pages.team.status import KINDS
from ml.video.notes import counted

CAMERA_TOPICS = [
    ("verdict", "Verdicts"),
    ("segment", "Segments"),
    ("clip", "Clips"),
    ("export", "Exports"),
    ("camera", "Cameras"),
    ("model", "Models"),
    ("job", "Jobs"),
    ("role", "Roles"),
]
SITE_TOPICS = [("user", "Users"), ("token", "Tokens"), ("destination", "Alerts")]
# The others read well as they are: "Clip deleted".
DEEDS = {
    "camera.times_corrected": "Recording times corrected",
    "camera.training": "Training asked for",
    "camera.view_accepted": "New view accepted",
    "destination.retried": "Alert sent again",
    "destination.scheduled": "Summary scheduled",
    "destination.unscheduled": "Summary no longer sent",
    "export.downloaded": "Export downloaded",
    "export.evidence": "Evidence exported",
    "export.for_sharing": "Blurred copy exported",
    "export.incidents": "Incidents exported",
    "export.original": "Original downloaded",
    "export.segments": "Segments exported",
    "export.video": "Video exported",
    "user.link_made": "Password link made",
    "user.password_changed": "Password changed",
}
RANGES = ("frames", "frames_before")  # [first, last], where other pairs are [before, after]
IDS = ("incident", "clip", "segment")  # shown as links


class DayFilter(AuditFilter):
    first_day = DateFilter("at", "date__gte")
    last_day = DateFilter("at", "date__lte")


def audit_page(request: HttpRequest) -> HttpResponse:
    user = request.user
    cameras = list(access.cameras_for(user, Role.ADMIN).order_by("name").values_list("pk", "name"))
    if not (user.is_superuser or cameras):
        raise PermissionDenied("The audit trail is for the admins of a camera.")
    with timezone.override(_zone(request.GET.get("zone", ""))):
        listing = newest_first(request, access.visible(user, AuditEvent.objects.all(), Role.ADMIN), DayFilter)
    # Only administrators see who else uses the site.
    people = dict(User.objects.order_by("username").values_list("username", "pk")) if user.is_superuser else {}
    named = [event.details.get("clip") for event in listing.rows]
    clips = set(Clip.objects.filter(pk__in=named).values_list("pk", flat=True))
    context = {
        "listing": listing,
        "events": [
            (event, _deed(event.action), _remarks(event.details), _links(event, people, clips))
            for event in listing.rows
        ],
        "cameras": cameras,
        "topics": CAMERA_TOPICS + SITE_TOPICS if user.is_superuser else CAMERA_TOPICS,
        "names": [(name, name) for name in people],
    }
    return render(request, "team/audit.html", context)


def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _links(event: AuditEvent, people: dict[str, int], clips: set[int]) -> dict[str, str | None]:
    """To what still exists, and the reader may open."""

    def page(name: str, pk: int | None) -> str | None:
        return reverse(name, args=[pk]) if pk else None

    details = event.details
    target = {
        "camera": page("camera-settings", event.camera_id),
        "destination": reverse("alerts"),
        "model": page("camera-model", event.camera_id),
        "role": page("camera-access", event.camera_id),
        "token": page("person", people.get(details.get("owner"))),
        "user": page("person", people.get(event.target)),
    }.get(event.action.partition(".")[0])
    if details.get("clip") in clips:
        segment = f"?segment={details['segment']}" if "segment" in details else ""
        target = f"{page('clip', details['clip'])}{segment}"
    elif "incident" in details and "clip" not in details:
        target = page("incident", details["incident"])
    user, camera = page("person", people.get(event.username)), page("camera", event.camera_id)
    return {"target": target, "user": user, "camera": camera}


def _deed(action: str) -> str:
    return DEEDS.get(action) or action.replace(".", " ").replace("_", " ").capitalize()


def _remarks(details: dict[str, Any]) -> list[tuple[str, str]]:
    remarks = []
    for name, value in details.items():
        if name in IDS:
            continue
        if name in RANGES:
            text = "–".join(map(str, value))
        elif isinstance(value, list) and len(value) == 2:
            before, after = (_worded(name, each) for each in value)
            text = "" if value[0] == value[1] else f"{before} → {after}"
        else:
            text = _worded(name, value)
        if text:
            remarks.append((name.replace("_", " ").capitalize(), text))
    return remarks


def _worded(name: str, value: Any) -> str:
    if name == "zones":
        return counted(len(value), "zone")
    if name == "job":
        return KINDS.get(value) or value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, ""):
        return "none"
    return value.replace("_", " ") if name == "verdict" else str(value)
