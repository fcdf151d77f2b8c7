"""Who changed what."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import access
from analysis.api.audit import AuditFilter
from analysis.models import AuditEvent, Role
from analysis.pages.team.listing import newest_first
from ml.video.notes import counted

CAMERA_TOPICS = [
    ("verdict", "Verdicts"),
    ("segment", "Segments"),
    ("clip", "Clips"),
    ("camera", "Cameras"),
    ("model", "Models"),
    ("role", "Roles"),
]
SITE_TOPICS = [("user", "Users"), ("token", "Tokens"), ("destination", "Alerts")]
# The others read well as they are: "Clip deleted".
DEEDS = {"camera.training": "Training asked for", "user.link_made": "Password link made"}
SPANS = ("frames", "frames_before")  # pairs that are no [before, after]


def audit_page(request: HttpRequest) -> HttpResponse:
    user = request.user
    cameras = list(access.cameras_for(user, Role.ADMIN).order_by("name").values_list("pk", "name"))
    if not (user.is_superuser or cameras):
        raise PermissionDenied("The audit trail is for the admins of a camera.")
    listing = newest_first(request, access.visible(user, AuditEvent.objects.all(), Role.ADMIN), AuditFilter)
    names = User.objects.order_by("username").values_list("username", "username")
    context = {
        "listing": listing,
        "events": [(event, _deed(event.action), _remarks(event.details)) for event in listing.rows],
        "cameras": cameras,
        "topics": CAMERA_TOPICS + SITE_TOPICS if user.is_superuser else CAMERA_TOPICS,
        "names": names if user.is_superuser else [],
    }
    return render(request, "team/audit.html", context)


def _deed(action: str) -> str:
    return DEEDS.get(action) or action.replace(".", " ").replace("_", " ").capitalize()


def _remarks(details: dict[str, Any]) -> list[tuple[str, str]]:
    remarks = []
    for name, value in details.items():
        if name in SPANS:
            text = "–".join(map(str, value))
        elif isinstance(value, list):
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
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, ""):
        return "none"
    return value.replace("_", " ") if name == "verdict" else str(value)
