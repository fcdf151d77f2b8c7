"""What a watched folder has brought, and when the next file is due."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from analysis.models import Source, WatchedFile
from analysis.sources import pace


def _footage(source: Source) -> QuerySet[WatchedFile]:
    files = WatchedFile.objects.filter(camera=source.camera_id, seen_at__gte=source.set_at)
    return files.exclude(error=WatchedFile.NO_VIDEO)


def last_arrival(source: Source) -> datetime | None:
    return _footage(source).filter(error="").order_by("-seen_at").values_list("seen_at", flat=True).first()


def allowed_pause(source: Source) -> timedelta:
    last = last_arrival(source) or timezone.now()
    recent = _footage(source).filter(error="", seen_at__gt=last - pace.REMEMBERED)
    return pace.allowed_pause(list(recent.order_by("seen_at").values_list("seen_at", flat=True).distinct()))


def refused_files(source: Source) -> QuerySet[WatchedFile]:
    return _footage(source).exclude(error="").order_by("-seen_at", "name")
