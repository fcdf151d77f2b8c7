"""Removing old clips, for the cameras that ask for it."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from analysis.locks import Gone, lock_camera
from analysis.models import Camera, Clip, Segment
from analysis.services.clips import delete_clip


def remove_expired_clips() -> None:
    for camera in Camera.objects.exclude(retention_days=None):
        for clip in _expired(camera):
            with suppress(Gone), transaction.atomic():
                # A verdict may have come, or the setting gone, since the list was made.
                if _expired(lock_camera(camera.pk)).filter(pk=clip.pk).exists():
                    delete_clip(clip=clip, user=None)


def _expired(camera: Camera) -> QuerySet[Clip]:
    """Age counts from the upload, so an old archive is not removed as it arrives. Any verdict keeps a clip."""
    if camera.retention_days is None:
        return Clip.objects.none()
    return camera.clips.filter(
        purpose=Clip.Purpose.REVIEW,
        status__in=[Clip.Status.DONE, Clip.Status.FAILED],
        created_at__lt=timezone.now() - timedelta(days=camera.retention_days),
    ).exclude(Exists(Segment.objects.filter(clip=OuterRef("pk")).exclude(verdict="")))
