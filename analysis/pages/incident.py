"""The links that name an incident and its picture."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from analysis import access
from analysis.alerts import pictures


def incident_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The queue, with just this one: it plays, and can be decided at once."""
    return redirect(f"{reverse('queue')}?show=all&id={access.incident_for(request.user, pk).pk}")


@login_not_required
@require_safe
@cache_control(private=True, max_age=60)
def alert_picture(request: HttpRequest, token: str) -> HttpResponse:
    """For whoever has the alert: its signed link is the permission."""
    if jpeg := pictures.picture_at(token):
        return HttpResponse(jpeg, content_type="image/jpeg")
    raise Http404
