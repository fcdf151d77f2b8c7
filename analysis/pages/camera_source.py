"""What a camera's Settings page says of its source, and of the room for its footage."""

from typing import Any

from django.conf import settings

from analysis.access import Visitor
from analysis.models import Camera, Source
from analysis.selectors import folders
from analysis.selectors.room import room_of
from analysis.services import sources
from ml.video.notes import counted

REFUSALS_NAMED = 5


def source_context(camera: Camera, user: Visitor) -> dict[str, Any]:
    context: dict[str, Any] = {}
    if room := room_of(camera):
        context["room"] = {
            "used": _size(room.used),
            "limit": _size(room.limit),
            "share": min(room.used / max(room.limit, 1), 1),
            "fits": room.days and _length(room.days * 86400),
            "is_squeezed": room.limit < 0.99 * (camera.footage_limit_gb or 0) * 10**9,
            "is_overfull": room.used > 1.1 * room.limit,
        }
    source: Source | None = getattr(camera, "source", None)
    if source and camera.watch_folder:
        refused = folders.refused_files(source)
        context["folder"] = {
            "last_arrival": folders.last_arrival(source),
            "allowed_pause": _length(folders.allowed_pause(source).total_seconds()),
            "refused": refused[:REFUSALS_NAMED],
            "refused_count": refused.count(),
        }
    if user.is_superuser:
        context["saved_source"] = {name: sources.shown(name, getattr(camera, name)) for name in sources.SETTINGS}
        context["watch_roots"] = settings.WATCH_ROOTS
    return context


def _size(count: int) -> str:
    unit, name = next(
        each for each in ((10**12, "TB"), (10**9, "GB"), (10**6, "MB")) if count >= each[0] or each[1] == "MB"
    )
    return f"{count / unit:.1f}".removesuffix(".0") + f" {name}"


def _length(seconds: float) -> str:
    for unit, name in (86400, "day"), (3600, "hour"):
        if seconds >= 2 * unit:
            return counted(int(seconds / unit), name)
    return counted(max(round(seconds / 60), 1), "minute")
