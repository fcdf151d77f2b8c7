"""The trail of who changed what."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, QuerySet
from django.utils import timezone

from analysis.models import AuditEvent, Camera

ONE_DOWNLOAD = timedelta(minutes=10)


def record(*, user: User | None, action: str, target: str, camera: Camera | None = None, **details: Any) -> None:
    """Among the details, a changed value is [before, after]. `incident`, `clip` and `segment` are ids to link to."""
    AuditEvent.objects.create(
        username=user.username if user else "",
        camera=camera,
        camera_name=camera.name if camera else "",
        action=action,
        target=target[:300],
        details=details,
    )


def record_download(*, user: User, action: str, target: str, camera: Camera, **details: Any) -> None:
    """A file that is fetched in several byte ranges counts once."""
    facts: dict[str, Any] = {"action": action, "camera": camera, "target": target[:300]}
    recent = AuditEvent.objects.filter(username=user.username, at__gt=timezone.now() - ONE_DOWNLOAD, **facts)
    if details not in recent.values_list("details", flat=True):
        record(user=user, **facts, **details)


def record_export(*, user: User, target: str, table: str, rows: QuerySet[Any]) -> None:
    """One event for each camera in the file, so that each camera's admins see it."""
    counts = dict(rows.order_by().values_list("camera").annotate(Count("pk")))
    for camera in Camera.objects.filter(pk__in=counts):
        record(user=user, action=f"export.{table}", target=target, camera=camera, **{table: counts[camera.pk]})
