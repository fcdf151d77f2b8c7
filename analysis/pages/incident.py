"""The link that names an incident."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from analysis import access


def incident_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The queue, with just this one: it plays, and can be decided at once."""
    return redirect(f"{reverse('queue')}?show=all&id={access.incident_for(request.user, pk).pk}")
