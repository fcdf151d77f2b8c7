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
    scored = scored.annotate(began=Coalesce("recorded_at", "created_at"))
    days: dict[date, dict[str, Any]] = {}
    day_of_clip, zone = {}, timezone.get_current_timezone()
    for pk, began, seconds in scored.order_by("-began").values_list("pk", "began", "footage_seconds").iterator(500):
        day = began.astimezone(zone).date()
        if day not in days and len(days) == DAYS:
            scored = scored.filter(began__gt=began)
            break
        day_of_clip[pk] = days.setdefault(day, {"day": day, "hours": 0.0} | dict.fromkeys(_COUNTS, 0))
        days[day]["hours"] += seconds / 3600

    counts = (
        Segment.objects.filter(clip__in=scored.values("pk"))
        .values("clip")
        .annotate(
            raised=Count("pk", filter=Q(quieted_by=None)),
            dismissed=Count("pk", filter=Q(verdict=Verdict.FALSE_ALARM)),
            upheld=Count("pk", filter=Q(verdict=Verdict.CONFIRMED)),
            hidden=Count("quieted_by"),
        )
        .values_list("clip", "raised", "dismissed", "upheld", "hidden")
    )
    for clip, *numbers in counts:
        if total := day_of_clip.get(clip):  # unless it was scored just now
            for name, number in zip(_COUNTS, numbers, strict=True):
                total[name] += number
    return list(reversed(days.values()))
