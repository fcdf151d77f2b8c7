"""The list of cameras."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from natsort import natsorted, ns

from analysis.access import cameras_for, visible
from analysis.models import Clip
from analysis.selectors.cameras import overviews


def dashboard_page(request: HttpRequest) -> HttpResponse:
    cameras = natsorted(cameras_for(request.user), key=lambda camera: camera.name, alg=ns.IGNORECASE)
    clips = dict(visible(request.user, Clip.objects.all()).values_list("camera").annotate(Count("pk")))
    cards = [(overview, clips.get(overview.camera.pk, 0)) for overview in overviews(cameras, request.user)]
    waiting = sum(overview.waiting for overview, _ in cards)
    return render(request, "cameras/dashboard.html", {"cards": cards, "waiting": waiting})
