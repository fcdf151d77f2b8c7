"""A camera's alarms and verdicts, day by day."""

from datetime import date
from typing import Any

from django.db.models import Count, F, Q

from analysis.models import Camera, Clip, Incident, Verdict

DAYS = 90
_COUNTS = ("alarms", "false_alarms", "confirmed", "quieted")


def trend(camera: Camera) -> list[dict[str, Any]]:
    """The last days that have footage, oldest first, after a day of None for the clips of unknown time.

    A clip counts on the day that it starts, and an incident with the clip of its strongest segment,
    on the camera's clock.
    """
    scored = camera.clips.filter(Clip.SCORED)
    days: dict[date | None, dict[str, Any]] = {}
    day_of_clip, zone = {}, camera.zone
    newest_first = scored.order_by(F("recorded_at").desc(nulls_first=True))
    for pk, began, seconds in newest_first.values_list("pk", "recorded_at", "footage_seconds").iterator(500):
        day = began and began.astimezone(zone).date()
        if day not in days and len(days.keys() - {None}) == DAYS:
            scored = scored.exclude(recorded_at__lte=began)
            break
        day_of_clip[pk] = days.setdefault(day, {"day": day, "hours": 0.0} | dict.fromkeys(_COUNTS, 0))
        days[day]["hours"] += seconds / 3600

    counts = (
        Incident.objects.filter(lead__clip__in=scored.values("pk"))
        .values("lead__clip")
        .annotate(
            raised=Count("pk", filter=Q(quieted_by=None)),
            dismissed=Count("pk", filter=Q(verdict=Verdict.FALSE_ALARM)),
            upheld=Count("pk", filter=Q(verdict=Verdict.CONFIRMED)),
            hidden=Count("quieted_by"),
        )
        .values_list("lead__clip", "raised", "dismissed", "upheld", "hidden")
    )
    for clip, *numbers in counts:
        if total := day_of_clip.get(clip):  # unless it was scored just now
            for name, number in zip(_COUNTS, numbers, strict=True):
                total[name] += number
    return sorted(days.values(), key=lambda each: each["day"] or date.min)
