"""The search page. It gets its results through REST."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import access
from analysis.models import Role
from ml.appearance.labels import LABELS


def search_page(request: HttpRequest) -> HttpResponse:
    roles = {
        role: list(access.cameras_for(request.user, role).values_list("pk", flat=True))
        for role in (Role.REVIEWER.value, Role.ADMIN.value)
    }
    cameras = access.cameras_for(request.user).order_by("folded_name").only("name")
    return render(request, "search/search.html", {"cameras": cameras, "labels": LABELS, "roles": roles})
