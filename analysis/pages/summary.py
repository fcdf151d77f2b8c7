"""What happened over a period."""

from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework.exceptions import ValidationError

from analysis import access
from analysis.alerts.messages import title_of
from analysis.api import incident_serializers
from analysis.api.period_summary import read_choice
from analysis.errors import Refused
from analysis.models import Camera, Destination, Evidence, Job, SummarySchedule
from analysis.models.segment import gravity
from analysis.pages import summary_charts
from analysis.selectors.times import moment_url
from analysis.summary import periods, schedules, wording
from analysis.summary.facts import CameraSummary, Summary, last_footage, summarise

LISTED_STRETCHES = 12
BUSY_HOURS = 3


def summary_page(request: HttpRequest) -> HttpResponse:
    user, query = request.user, request.GET
    exports = access.visible(user, Evidence.objects.filter(requested_by=user.pk)).order_by("-pk")
    context: dict[str, Any] = {
        "all_cameras": access.cameras_for(user).order_by("folded_name").only("name"),
        "presets": periods.NAMES,
        "camera_query": urlencode({"camera": query.getlist("camera")}, doseq=True),
        "typed": {name: query.get(name, "")[:16] for name in ("after", "before")},
        "exports": exports.prefetch_related(Prefetch("jobs", Job.objects.order_by("pk")))[:20],
    }
    if user.is_superuser:
        planned = SummarySchedule.objects.select_related("destination").order_by("pk")
        context["schedules"] = [(each, schedules.in_short(each)) for each in planned]
        context |= {"destinations": Destination.objects.order_by("name"), "days": schedules.DAYS}
    try:
        cameras, given = read_choice(user, query)
        limit = given.pop("limit")
        context |= {"chosen": [camera.pk for camera in cameras], "zone": periods.zone_of(cameras)}
        context["preset"] = "" if given.keys() & {"after", "before"} else given["period"]
        context |= _shown(summarise(cameras, periods.chosen(context["zone"], **given)), cameras, limit)
    except ValidationError:
        context["error"] = "That is no period or list of cameras. Choose them again."
    except Refused as error:
        context["error"] = str(error)
    return render(request, "reports/summary.html", context)


def _shown(summary: Summary, cameras: list[Camera], limit: int) -> dict[str, Any]:
    period, seconds = summary.period, summary.seconds
    after, before = (each.astimezone(period.zone) for each in (period.after, period.before))
    incidents = list(summary.ranked().select_related("camera")[:limit])
    thumbnails = {each["id"]: each["thumbnail"] for each in incident_serializers.shown([each.pk for each in incidents])}
    # The queue reads times on each camera's own clock, to the minute.
    shares_clock = all(camera.zone == period.zone for camera in cameras)
    edges = {"recorded_after": after, "recorded_before": before + timedelta(seconds=59)} if shares_clock else {}
    in_queue: dict[str, Any] = {name: f"{edge:%Y-%m-%dT%H:%M}" for name, edge in edges.items()}
    is_empty = seconds["gap"] == sum(seconds.values())
    latest = last_footage(cameras) if is_empty else None
    return {
        "summary": summary,
        "path": wording.path_of(summary),
        "typed": {"after": f"{after:%Y-%m-%dT%H:%M}", "before": f"{before:%Y-%m-%dT%H:%M}"},
        "period": wording.period_in_words(period),
        "headline": wording.headline(summary),
        "remarks": wording.remarks(summary),
        "tone": "alarm" if summary.count else "good" if summary.all_clear else "warning",
        # Rounded down, since 100% must mean all of it.
        "judged": int(100 * seconds["judged"] / sum(seconds.values())) if cameras else 0,
        "queue_query": urlencode(in_queue | ({"camera": cameras[0].pk} if len(cameras) == 1 else {})),
        "incidents": [(each, title_of(each), gravity(each.kind), thumbnails.get(each.pk)) for each in incidents],
        "cameras": [_camera(each) for each in summary.cameras],
        "last_day": latest and _whole_day(latest.astimezone(period.zone).date()),
    }


def _whole_day(day: date) -> tuple[date, str]:
    return day, urlencode({"after": f"{day}T00:00", "before": f"{day + timedelta(days=1)}T00:00"})


def _camera(each: CameraSummary) -> dict[str, Any]:
    pk = each.camera.pk
    busy = sorted((hour for hour in each.hours if hour.is_busy), key=lambda hour: -(hour.activity or 0))
    return {
        "camera": each.camera,
        "url": moment_url(pk, each.period.after),
        "strip": summary_charts.strip(each),
        "key": [(state, wording.STATES[state][0], length) for state, length in each.seconds.items() if length],
        "blind": [
            (one, wording.STATES[one.state][0], (one.end - one.start).total_seconds(), moment_url(pk, one.start))
            for one in each.blind[:LISTED_STRETCHES]
        ],
        "blind_count": each.blind_count,
        "chart": summary_charts.activity_chart(each),
        "busy": [(hour.start, moment_url(pk, hour.start)) for hour in busy[:BUSY_HOURS]],
    }
