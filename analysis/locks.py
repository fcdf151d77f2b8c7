"""The camera lock. Every write to a camera's rows takes it first, so writes never deadlock or interleave."""

from django.http import Http404

from analysis.models import Camera


class Gone(Http404):
    """What was being worked on has just been deleted."""


def lock_camera(camera_id: int) -> Camera:
    """The camera as it is now, held until the transaction ends. SQLite's transactions are exclusive anyway."""
    camera = Camera.objects.select_for_update(no_key=True).filter(pk=camera_id).first()
    if camera is None:
        raise Gone("The camera has been deleted.")
    return camera
