"""Whether the site can work: the database takes a write, the broker answers and the disk has room."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.sessions.models import Session
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from redis import Redis, RedisError

from analysis.storage import room

LOCK_WAIT_MS = 5000


def database_takes_writes() -> bool:
    """A full, read-only or locked database still reads. The row written is an expired session that signs nobody in."""
    try:
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_MS}")  # the connection ends with the request
        Session.objects.update_or_create(session_key="healthz", defaults={"expire_date": timezone.now()})
    except DatabaseError:
        return False
    return True


def broker_answers() -> bool:
    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as broker:
            return bool(broker.ping())
    except RedisError:
        return False


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    parts = {"database": database_takes_writes(), "broker": broker_answers()}
    if room.spare_bytes() < room.SLICE_BYTES:  # uploads and jobs stop a little short of the reserve
        parts["disk"] = False
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
