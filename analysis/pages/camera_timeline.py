"""A camera's main page: its timeline or, until it has footage of a known time, its clips."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from natsort import natsorted, ns

from analysis import access
from analysis.models import Role
from analysis.pages.camera import camera_context
from analysis.pages.camera_clips import clips_context
from analysis.selectors.timeline import extent
from analysis.selectors.times import open_question
from ml.events.incidents import KINDS


def timeline_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = camera_context(request, pk)
    camera = context["camera"]
    visible = access.cameras_for(request.user).values("id", "name", "time_zone")
    cameras = natsorted(visible, key=lambda each: each["name"], alg=ns.IGNORECASE)
    reviewable = access.cameras_for(request.user, Role.REVIEWER).values_list("pk", flat=True)
    facts = extent(camera) | {"camera": pk, "cameras": cameras, "kinds": KINDS}
    context |= {"question": open_question(camera)} if facts["first"] else clips_context(request, context)
    context |= {
        "facts": facts,
        "other_cameras": [each for each in cameras if each["id"] != pk],
        "access": {"user": request.user.get_username(), "reviewable_cameras": list(reviewable)},
    }
    return render(request, "cameras/timeline.html", context)
