"""The page on which one clip is watched and its segments are judged."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import access
from analysis.api.clips import ClipSerializer
from analysis.models import Clip, Role
from analysis.queue import scheduling
from ml.scorers.names import SCORERS


def clip_page(request: HttpRequest, pk: int) -> HttpResponse:
    clip = access.clip_for(request.user, pk)
    if clip.status == Clip.Status.QUEUED or clip.playback == Clip.Playback.PENDING:  # else spare the write lock
        scheduling.hurry(clip)
    can_review = access.can(request.user, clip.camera, Role.REVIEWER)
    context = {
        "clip": clip,
        "clip_document": ClipSerializer(clip).data,  # saves the timeline a round trip
        "can_review": can_review,
        "can_manage": access.can(request.user, clip.camera, Role.ADMIN),
        "can_retry": access.can(request.user, clip.camera, access.role_to_upload(clip.purpose)),
        "other_scorers": [name for name in SCORERS if name != clip.camera.scorer and not clip.former_view_id],
        "access": {"user": request.user.get_username(), "reviewable_cameras": [clip.camera_id] if can_review else []},
    }
    return render(request, "review/clip.html", context)
