"""Giving a camera a stream or a watched folder."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from analysis.models import Camera, Source
from analysis.sources import addresses, roots

SETTINGS = {"stream_url", "watch_folder"}
FOR_SITE_ADMINS = {*SETTINGS, "footage_limit_gb"}


def stream_address(camera: Camera, typed: str) -> str:
    """The address to open, with the saved password where the typed one has the mask."""
    try:
        return addresses.parse(typed, saved=camera.stream_url).url
    except ValueError as error:
        raise ValidationError({"stream_url": str(error)}) from None


def checked(camera: Camera, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as they are to be saved, with one source in place of the other. Call it outside a transaction."""
    stream, folder = settings.get("stream_url"), settings.get("watch_folder")
    if stream and folder:
        raise ValidationError("A camera has one source: give a stream_url or a watch_folder.")
    if stream:
        return settings | {"stream_url": stream_address(camera, stream), "watch_folder": ""}
    if folder:
        try:
            return settings | {"stream_url": "", "watch_folder": roots.checked(folder)}
        except ValueError as error:
            raise ValidationError({"watch_folder": str(error)}) from None
    return settings | dict.fromkeys(settings.keys() & SETTINGS, "")


def shown(name: str, value: Any) -> Any:
    return addresses.shown(value) if name == "stream_url" else value


def audited(name: str, value: Any) -> Any:
    """A camera's own admins read its trail, and some makers' paths are tokens, so it gets only the host."""
    return addresses.parse(value).place if name == "stream_url" and value else value


def audited_all(changes: dict[str, list[Any]]) -> dict[str, Any]:
    details: dict[str, Any] = {name: [audited(name, each) for each in pair] for name, pair in changes.items()}
    return details | ({"address": "replaced"} if all(changes.get("stream_url", [""])) else {})


def start_anew(camera: Camera) -> None:
    """Whoever reads the former source loses its lease. A silence that was alerted lasts until the new one is heard."""
    if camera.has_source:
        afresh = {"claim": None, "leased_until": None, "heard_at": None, "trouble": "", "mount": ""}
        source, _ = Source.objects.update_or_create(camera=camera, defaults=afresh | {"set_at": timezone.now()})
        if source.cause:
            Source.objects.filter(pk=source.pk).update(cause=Source.Cause.STOPPED)
    else:
        Source.objects.filter(camera=camera).delete()
