"""The trail of who changed what."""

from typing import Any

from django.contrib.auth.models import User

from analysis.models import AuditEvent, Camera


def record(*, user: User | None, action: str, target: str, camera: Camera | None = None, **details: Any) -> None:
    AuditEvent.objects.create(
        username=user.username if user else "",
        camera=camera,
        camera_name=camera.name if camera else "",
        action=action,
        target=target[:300],
        details=details,
    )
