"""Where alerts go, and the log of their delivery."""

from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.access import require_administrator
from analysis.api.alerts import INCIDENT_KINDS, DeliveryFilter
from analysis.models import AlertEvent, Camera, Delivery, Destination
from analysis.pages.team.listing import newest_first

TABS = [("alerts", "Destinations"), ("alert-log", "Delivery log")]


def destinations_page(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    tried = Delivery.objects.filter(destination=OuterRef("pk"), attempted_at__isnull=False).order_by("-attempted_at")
    rows = Destination.objects.annotate(last=Subquery(tried.values("pk")[:1])).prefetch_related("cameras")
    destinations = list(rows.order_by("pk"))
    last_tries = Delivery.objects.in_bulk([destination.last for destination in destinations])
    pending = Delivery.objects.filter(status=Delivery.Status.PENDING)
    waiting = dict(pending.values_list("destination").annotate(Count("pk")))
    context = {
        "tabs": TABS,
        "rows": [(each, last_tries.get(each.last), waiting.get(each.pk, 0)) for each in destinations],
        "events": AlertEvent.choices,
        "kinds": INCIDENT_KINDS,
        "cameras": Camera.objects.only("name").order_by("name"),
    }
    return render(request, "team/destinations.html", context)


def log_page(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    context = {
        "tabs": TABS,
        "listing": newest_first(request, Delivery.objects.prefetch_related("destination"), DeliveryFilter),
        "destinations": Destination.objects.order_by("name").values_list("pk", "name"),
        "statuses": Delivery.Status.choices,
    }
    return render(request, "team/deliveries.html", context)
