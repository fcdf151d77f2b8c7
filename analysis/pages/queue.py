"""The review queue: the segments of every camera that the user may see."""

from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import access
from analysis.models import Role
from ml.events.incidents import KINDS


def queue_page(request: HttpRequest) -> HttpResponse:
    reviewable = access.cameras_for(request.user, Role.REVIEWER).values_list("pk", flat=True)
    context = {
        "cameras": access.cameras_for(request.user).order_by(Lower("name")).only("name"),
        "kinds": KINDS | {"missed": "Marked by a reviewer"},
        "access": {"user": request.user.get_username(), "reviewable_cameras": list(reviewable)},
    }
    return render(request, "review/queue.html", context)
