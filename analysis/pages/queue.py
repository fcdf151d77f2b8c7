"""The review queue: the incidents of every camera that the user may see."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import access
from analysis.models import Camera, Clip, Role, Segment
from ml.appearance.labels import LABELS
from ml.events.incidents import KINDS
from ml.formats.result import MOTION_ONLY


def queue_page(request: HttpRequest) -> HttpResponse:
    reviewable = access.cameras_for(request.user, Role.REVIEWER).values_list("pk", flat=True)
    cameras = access.cameras_for(request.user).order_by("folded_name").only("name")
    chosen = [camera for camera in cameras if str(camera.pk) == request.GET.get("camera")]
    context = {
        "cameras": cameras,
        "unjudged": _unjudged(chosen or list(cameras)),
        "kinds": KINDS | {"missed": "Marked by a reviewer", Segment.LIKE_MISSED: "Like a marked one"},
        "labels": LABELS,
        "access": {"user": request.user.get_username(), "reviewable_cameras": list(reviewable)},
    }
    return render(request, "review/queue.html", context)


def _unjudged(cameras: list[Camera]) -> list[Any]:
    """Counts, for each camera that has some, of the clips about which an empty queue proves nothing."""
    done = Q(status=Clip.Status.DONE)
    whole = Q(judgement=Clip.Judgement.OK, caveat="")
    clips = Clip.objects.filter(camera__in=cameras, purpose=Clip.Purpose.REVIEW).exclude(
        done & whole, provisional=False
    )
    counts = clips.values("camera", "camera__name").annotate(
        problems=Count("pk", filter=Q(status=Clip.Status.FAILED) | (done & ~whole & ~Q(caveat=MOTION_ONLY))),
        by_motion=Count("pk", filter=done & Q(caveat__contains=MOTION_ONLY)),
        unfinished=Count("pk", filter=Q(status__in=[Clip.Status.QUEUED, Clip.Status.PROCESSING])),
        guessed=Count("pk", filter=done & whole),
    )
    return list(counts.order_by("camera__folded_name"))
