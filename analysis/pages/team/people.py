"""Users, their roles and their tokens."""

from django.contrib.auth.models import User
from django.db.models import Prefetch
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from analysis.access import require_administrator
from analysis.models import ApiToken, Camera, Grant, Role
from analysis.pages.camera import camera_context

TABS = [("people", "Users"), ("all-tokens", "API tokens")]
ROLES = [
    (Role.VIEWER, "Watches clips, segments and verdicts."),
    (Role.REVIEWER, "Also gives verdicts, and uploads clips to review."),
    (Role.ADMIN, "Also uploads normal footage, changes settings, deletes, and gives roles."),
]


def people_page(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    grants = Prefetch("grants", Grant.objects.select_related("camera").order_by("camera__name"))
    people = User.objects.prefetch_related(grants).order_by("-is_active", Lower("username"))
    return render(request, "team/people.html", {"tabs": TABS, "people": people})


def person_page(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request.user)
    person = get_object_or_404(User, pk=pk)
    grants = {grant.camera_id: grant for grant in person.grants.all()}
    context = {
        "person": person,
        "roles": ROLES,
        "cameras": [(camera, grants.get(camera.pk)) for camera in Camera.objects.only("name").order_by("name")],
        "tokens": person.api_tokens.order_by("-pk"),
    }
    return render(request, "team/person.html", context)


def tokens_page(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    tokens = ApiToken.objects.select_related("user").order_by("-pk")
    return render(request, "team/all_tokens.html", {"tabs": TABS, "tokens": tokens})


def camera_access_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = camera_context(request, pk, Role.ADMIN)
    context |= {
        "roles": ROLES,
        "grants": context["camera"].grants.select_related("user").order_by(Lower("user__username")),
        # A camera's admin types a name that they know, and is not shown who else uses the site.
        "names": User.objects.filter(is_active=True, is_superuser=False) if request.user.is_superuser else [],
    }
    return render(request, "team/camera_access.html", context)
