"""An upload's life in the database: begun, kept alive, made a clip, or given up."""

from datetime import datetime, timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from analysis import access
from analysis.errors import Refused
from analysis.locks import lock_camera
from analysis.models import Clip, Upload
from analysis.services.clips import Outcome, add_clip, clean_name, path_of
from analysis.storage.room import require_room
from analysis.uploads import parts

LIFETIME = timedelta(hours=24)  # since the last byte arrived
GONE = "There is no such upload. It may have expired: send the file again."


def begin(*, user: User, camera_id: int, name: str, purpose: str, length: int, folder: str = "") -> Upload:
    if purpose not in Clip.Purpose.values:
        raise Refused("The purpose must be review or normal.")
    camera = access.camera_for(user, camera_id, access.role_to_upload(purpose))
    if not length:
        raise Refused("The file is empty.")
    require_room(length)
    folder = path_of(folder, "name").rpartition("/")[0]
    with transaction.atomic():
        camera = lock_camera(camera.pk)
        upload = Upload.objects.create(
            user=user, camera=camera, name=clean_name(name), folder=folder, purpose=purpose, length=length
        )
        parts.create(upload.pk)
    return upload


def upload_for(user: User, upload_id: UUID) -> Upload:
    """Only its sender may touch an upload, and only while they still have the role that it takes."""
    upload = Upload.objects.filter(pk=upload_id, user=user).first()
    if upload is None:
        raise Http404(GONE)
    upload.camera = access.camera_for(user, upload.camera_id, access.role_to_upload(upload.purpose))
    return upload


def expiry(upload: Upload) -> datetime:
    return upload.touched_at + LIFETIME


def touch(upload: Upload) -> None:
    upload.touched_at = timezone.now()
    if not Upload.objects.filter(pk=upload.pk).update(touched_at=upload.touched_at):
        raise Http404(GONE)


def finish(upload: Upload, part: parts.Part | None) -> None:
    """Make a whole upload a clip. Whatever step a crash interrupts, calling this again completes it."""
    row = Upload.objects.filter(pk=upload.pk)
    if part is not None and part.path.exists():
        upload.sha256 = part.sha256()
        row.update(sha256=upload.sha256)
        upload.clip, outcome = add_clip(
            camera=upload.camera,
            source=part.path,
            name=upload.name,
            folder=upload.folder,
            purpose=upload.purpose,
            user=upload.user,
            sha256=upload.sha256,
        )
        upload.duplicate = outcome == Outcome.KNOWN
        row.update(clip=upload.clip, duplicate=upload.duplicate)
        return
    # The file has been handed over already, and only noting that was cut short.
    upload.clip = upload.camera.clips.filter(sha256__in=row.values("sha256"), purpose=upload.purpose).first()
    if upload.clip is None:
        raise Http404(GONE)
    row.update(clip=upload.clip)


def discard(upload: Upload) -> None:
    """Forget the upload. A clip that it has become stays."""
    Upload.objects.filter(pk=upload.pk).delete()
    (parts.folder() / str(upload.pk)).unlink(missing_ok=True)
