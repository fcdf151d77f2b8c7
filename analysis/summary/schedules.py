"""Sending summaries. A delivery and the schedule's advance are one transaction, so each goes out once."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis.address import site_address
from analysis.alerts import outbox
from analysis.alerts.messages import Item, News, title_of
from analysis.errors import Conflict
from analysis.models import Camera, Delivery, Destination, SummarySchedule
from analysis.selectors.coverage import GAP
from analysis.services import audit
from analysis.summary import periods, wording
from analysis.summary.facts import Summary, by_default, summarise
from ml.video.wall_clock import in_words

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
NAMED = 5  # incidents in a message
WAIT_FOR_FOOTAGE = timedelta(minutes=5)  # the period's last minutes are still being recorded and scored when it ends


@transaction.atomic
def create_schedule(*, destination: Destination, user: User, weekdays: list[int], **when: Any) -> SummarySchedule:
    """Asking for the same again gives the same one."""
    list(Destination.objects.select_for_update(no_key=True).filter(pk=destination.pk))
    schedule = SummarySchedule(destination=destination, weekdays=sorted(set(weekdays)), **when)
    same_time = destination.summary_schedules.filter(time=schedule.time, time_zone=schedule.time_zone)
    for other in same_time:
        if other.weekdays == schedule.weekdays:
            return other
        if set(other.weekdays) & set(weekdays):
            raise Conflict(f"It already gets a summary then: {in_short(other)}.")
    schedule.covered_until, schedule.due_at = _around(schedule, timezone.now())
    schedule.save()
    audit.record(user=user, action="destination.scheduled", target=destination.name, summary=in_short(schedule))
    return schedule


@transaction.atomic
def delete_schedule(*, schedule: SummarySchedule, user: User) -> None:
    target = schedule.destination.name
    audit.record(user=user, action="destination.unscheduled", target=target, summary=in_short(schedule))
    schedule.delete()


def in_short(schedule: SummarySchedule) -> str:
    days = "Every day" if len(schedule.weekdays) == len(DAYS) else ", ".join(DAYS[day] for day in schedule.weekdays)
    return f"{days} at {schedule.time:%H:%M} ({schedule.time_zone})"


def send_due() -> None:
    """After time switched off, one summary covers all that was missed."""
    now = timezone.now()
    for schedule in SummarySchedule.objects.filter(due_at__lte=now).select_related("destination"):
        destination = schedule.destination
        before, following = _around(schedule, now)
        deliveries = []
        if destination.enabled and (cameras := _cameras_of(destination)):
            after = max(schedule.covered_until, before - periods.LONGEST)
            summary = summarise(cameras, periods.Period(after, before, ZoneInfo(schedule.time_zone)))
            if now < before + WAIT_FOR_FOOTAGE and _is_still_coming(summary):
                continue
            deliveries = outbox.deliveries_of(_news(summary), [destination])
        with transaction.atomic():
            unsent = SummarySchedule.objects.filter(pk=schedule.pk, due_at=schedule.due_at)
            if unsent.update(covered_until=before, due_at=following):
                Delivery.objects.bulk_create(deliveries)


def _around(schedule: SummarySchedule, moment: datetime) -> tuple[datetime, datetime]:
    """Its last time up to this moment, and its next. A time that summer time repeats or skips still comes once."""
    zone = ZoneInfo(schedule.time_zone)
    days = (moment.astimezone(zone).date() + timedelta(days=ahead) for ahead in range(-8, 9))
    times = [periods.at(day, schedule.time, zone) for day in days if day.weekday() in schedule.weekdays]
    return max(each for each in times if each <= moment), min(each for each in times if each > moment)


def _cameras_of(destination: Destination) -> list[Camera]:
    return by_default(Camera.objects.all()) if destination.all_cameras else list(destination.cameras.order_by("name"))


def _is_still_coming(summary: Summary) -> bool:
    return any(
        each.seconds["pending"] or (each.camera.has_source and each.cover.states[-1] == GAP) for each in summary.cameras
    )


def _news(summary: Summary) -> News:
    period, path, remarks = summary.period, wording.path_of(summary), wording.remarks(summary)
    headline = f"{wording.headline(summary)}: {wording.period_in_words(period)}"
    incidents, lines = [], []
    for each in summary.ranked().select_related("camera")[:NAMED]:
        assert each.started_at
        camera = each.camera
        lines.append(f"{title_of(each)}: {camera.name}, {in_words(each.started_at, camera.zone)}")
        facts = {"id": each.pk, "camera": camera.pk, "kind": each.kind, "label": each.label or None}
        began = each.started_at.astimezone(camera.zone).isoformat()
        incidents.append(facts | {"started_at": began, "reason": each.reason, "verdict": each.verdict or None})
    data = {
        "after": period.after.astimezone(period.zone).isoformat(),
        "before": period.before.astimezone(period.zone).isoformat(),
        "headline": wording.headline(summary),
        "all_clear": summary.all_clear,
        "remarks": remarks,
        "counts": summary.counts,
        "incidents": incidents,
        "cameras": [
            {"id": each.camera.pk, "name": each.camera.name, "seconds": each.seconds} for each in summary.cameras
        ],
        "url": site_address() + path,
    }
    # The remarks go first, since a service with a limit of length drops the last lines.
    return News(Delivery.SUMMARY, [Item(headline, data)], headline, path, [*remarks, *lines])
