"""Creating, changing and deleting cameras."""

import unicodedata
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from analysis import events
from analysis.errors import Conflict
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, Job
from analysis.queue.scheduling import enqueue
from analysis.services import audit, learning, sources, times, trash

DEMO_NAME = "Demo walkway (synthetic)"


@transaction.atomic
def create_camera(*, name: str, user: User | None, **settings: Any) -> Camera:
    camera = Camera(name=name, **settings)
    _save(camera)
    sources.start_anew(camera)
    source = {name: sources.audited(name, settings[name]) for name in sources.SETTINGS if settings.get(name)}
    audit.record(user=user, action="camera.created", target=camera.name, camera=camera, **source)
    return camera


@transaction.atomic
def create_demo(*, user: User) -> Camera:
    """The demo's camera. Asking again returns the same one, and draws its clips again if they are gone."""
    camera = Camera.objects.filter(synthetic=True).first() or create_camera(name=DEMO_NAME, user=user, synthetic=True)
    if not camera.clips.filter(purpose=Clip.Purpose.REVIEW).exists():
        enqueue(Job.Kind.DEMO, camera_id=camera.pk)
    return camera


@transaction.atomic
def update_camera(*, camera: Camera, user: User, seen: dict[str, Any] | None = None, **settings: Any) -> Camera:
    """`seen` has settings as the caller last saw them, so that nobody's change is overwritten unawares."""
    camera = lock_camera(camera.pk)
    changes = {name: [getattr(camera, name), new] for name, new in settings.items() if getattr(camera, name) != new}
    if not changes:
        return camera
    for name, (old, new) in changes.items():
        if name in (seen := seen or {}) and seen[name] != sources.shown(name, old):
            raise Conflict(f"The setting “{name}” has been changed since you saw it, so nothing was saved.")
        setattr(camera, name, new)
    _save(camera)
    audit.record(user=user, action="camera.changed", target=camera.name, camera=camera, **sources.audited_all(changes))
    if changes.keys() & sources.SETTINGS:
        sources.start_anew(camera)
    learning.settings_changed(camera, changes.keys())
    if changes.keys() & times.SETTINGS:
        times.date_all_again(camera)
        events.segments_changed(camera.pk)
    events.changed(camera.pk)
    return camera


@transaction.atomic
def delete_camera(*, camera: Camera, user: User) -> None:
    camera = lock_camera(camera.pk)
    folders = [clip.folder for clip in camera.clips.only("camera", "uid")]
    audit.record(user=user, action="camera.deleted", target=camera.name, camera=camera, clips=len(folders))
    trash.throw_folders([camera.folder, *folders])
    events.changed(camera.pk)
    camera.delete()


def _save(camera: Camera) -> None:
    camera.name = unicodedata.normalize("NFC", camera.name)
    try:
        with transaction.atomic():
            camera.save()
    except IntegrityError:
        raise Conflict(f"There is already a camera named “{camera.name}”.") from None
