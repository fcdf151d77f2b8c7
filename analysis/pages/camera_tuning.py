"""A camera's Sensitivity, Zones, Model and Settings pages."""

from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.models import Role
from analysis.pages.camera import camera_context
from analysis.pages.camera_charts import motion_chart, trend_chart
from analysis.pages.camera_source import source_context
from analysis.selectors.cameras import flaws, withdrawn_footage
from analysis.selectors.times import zone_names
from analysis.selectors.trend import trend

VERSIONS_A_PAGE = 10

SCORER_DESCRIPTIONS = {
    "graph": {
        "title": "Graph of tracks",
        "text": "Recommended. Says what it saw, and why it is odd. It alone finds a person down or a left object.",
    },
    "graph-lstm": {
        "title": "Graph and LSTM autoencoder",
        "text": "Flags runs of frames that it cannot rebuild. Much slower to train without a GPU.",
    },
    "stacked-ae": {
        "title": "Stacked-frame autoencoder",
        "text": "A plainer network that rebuilds runs of frames. Much slower to train without a GPU.",
    },
    "pca": {
        "title": "Principal components",
        "text": "A simple baseline to compare the others with.",
    },
}


def sensitivity_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = camera_context(request, pk)
    camera = context["camera"]
    return render(request, "cameras/sensitivity.html", context | {"trend": trend_chart(trend(camera))})


def zones_page(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "cameras/zones.html", camera_context(request, pk))


def model_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = camera_context(request, pk)
    camera = context["camera"]
    versions = camera.versions.select_related("former_view").annotate(seconds=F("summary__seconds")).order_by("-number")
    versions = versions.annotate(withdrawn=Exists(withdrawn_footage(OuterRef("pk"), camera.pk)))
    context["versions"] = page = Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page"))
    context["flawed_versions"] = [(each, flaws(each, camera, is_footage_withdrawn=each.withdrawn)) for each in page]
    if camera.model:
        context |= {
            "motion": motion_chart(camera.model.summary["motion_map"]),
            "new_verdicts": camera.segments.filter(verdict_at__gt=camera.model.created_at).count(),
        }
    return render(request, "cameras/model.html", context)


def settings_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = camera_context(request, pk, Role.ADMIN)
    context |= {"scorers": SCORER_DESCRIPTIONS, "clip_count": context["camera"].clips.count()}
    context["zone_names"] = sorted(zone_names() | {context["camera"].time_zone})
    return render(request, "cameras/settings.html", context | source_context(context["camera"], request.user))
