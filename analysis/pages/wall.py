"""Every live camera at once."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from natsort import natsorted, ns

from analysis.access import cameras_for


def wall_page(request: HttpRequest) -> HttpResponse:
    visible = cameras_for(request.user)
    streams = visible.exclude(stream_url="").select_related("source")
    cameras = natsorted(streams, key=lambda camera: camera.name, alg=ns.IGNORECASE)
    first = None if cameras else visible.filter(synthetic=False, watch_folder="").order_by("pk").first()
    return render(request, "cameras/wall.html", {"cameras": cameras, "first": first})
