"""A camera's alarms and verdicts, day by day."""

from datetime import date
from typing import Any

from django.db.models import Count, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from analysis.models import Camera, Clip, Segment, Verdict

DAYS = 90
_COUNTS = ("alarms", "false_alarms", "confirmed", "quieted")


def trend(camera: Camera) -> list[dict[str, Any]]:
    """The last days that have footage, oldest first. A clip counts on the day that it starts."""
    scored = camera.clips.filter(purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE)
    counts = (
        Segment.objects.filter(clip__in=scored)
        .values("clip")
        .annotate(
            raised=Count("pk", filter=Q(quieted_by=None)),
            dismissed=Count("pk", filter=Q(verdict=Verdict.FALSE_ALARM)),
            upheld=Count("pk", filter=Q(verdict=Verdict.CONFIRMED)),
            hidden=Count("quieted_by"),
        )
        .values_list("clip", "raised", "dismissed", "upheld", "hidden")
    )
    of_clip = {clip: numbers for clip, *numbers in counts}
    days: dict[date, dict[str, Any]] = {}
    zone = timezone.get_current_timezone()
    for pk, starts_at, seconds in scored.values_list("pk", Coalesce("recorded_at", "created_at"), "footage_seconds"):
        day = starts_at.astimezone(zone).date()
        total = days.setdefault(day, {"day": day, "hours": 0.0} | dict.fromkeys(_COUNTS, 0))
        total["hours"] += seconds / 3600
        for name, number in zip(_COUNTS, of_clip.get(pk, ()), strict=False):
            total[name] += number
    return [days[day] for day in sorted(days)[-DAYS:]]
