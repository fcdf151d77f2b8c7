"""Taking clips in, changing them and deleting them."""

import re
import unicodedata
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from enum import Enum, auto
from itertools import filterfalse
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from analysis import events, storage
from analysis.errors import Conflict
from analysis.evidence import requests as evidence
from analysis.locks import Gone, lock_camera
from analysis.models import Camera, Clip, Job, Removal, Verdict
from analysis.queue import states
from analysis.queue.scheduling import MORE_MAY_FOLLOW, enqueue, hold_for_batch
from analysis.selectors.cameras import normal_clips
from analysis.services import audit, incidents, indexing, learning, mending, piles, sightings, times, trash
from analysis.storage.room import full_disk_explained
from analysis.storage.temporary import link_or_copy
from ml.video.names import FOLDERS_READ


class Outcome(Enum):
    ADDED = auto()
    RESTORED = auto()  # the camera had the clip, but its original was lost or damaged
    KNOWN = auto()


def add_clip(
    *,
    camera: Camera,
    source: Path,
    name: str,
    purpose: str,
    user: User | None,
    sha256: str | None = None,
    folder: str = "",
    recorded_at: datetime | None = None,
    header_time: datetime | None = None,
    origin: str = Clip.Origin.UPLOAD,
    uid: uuid.UUID | None = None,
    publish: Callable[[Clip], None] | None = None,
) -> tuple[Clip, Outcome]:
    """Store a file as a clip and queue its work, or return the clip that the camera already has of it.

    `folder` is where the file lay, which may tell its time. `recorded_at` overrules that and the file's `header_time`.
    A live camera has scored its clip already: `publish` takes the place of the job, with files stored under `uid`.
    Sending a file again mends its clip: a lost original is put back, and work that failed is tried again.
    `source` is removed, but only once the clip is safe, so that a call cut short can be made again.
    """
    sha256 = sha256 or storage.checksum(source)
    twins = camera.clips.filter(sha256=sha256, purpose=purpose)
    clip, outcome = twins.first(), Outcome.KNOWN
    if clip is None:
        new = Clip(
            camera=camera,
            uid=uid or uuid.uuid4(),
            name=clean_name(name),
            purpose=purpose,
            sha256=sha256,
            size=source.stat().st_size,
            origin=origin,
            uploaded_by=user,
            path=path_of(folder, name),
            given_at=times.given_moment(recorded_at, camera),
        )
        times.note_header(new, header_time)
        try:
            trash.throw_unless_claimed(new.original_key)
            _store_original(source, new)
            with transaction.atomic():
                camera = lock_camera(camera.pk)
                clip = twins.first() or _accept(new, camera, publish)
        finally:
            trash.give_up([new.original_key])
        if clip is new:
            outcome = Outcome.ADDED
    else:
        if origin == Clip.Origin.UPLOAD:  # a person wants it kept, wherever it first came from
            twins.update(origin=origin)
        if not _original_is_whole(clip):
            _restore_original(source, clip, user)
            outcome = Outcome.RESTORED
        with suppress(Conflict):  # raised if nothing has failed
            retry_clip(clip=clip)
        times.adopt_path(clip, path_of(folder, name))
        clip.refresh_from_db()
    source.unlink(missing_ok=True)
    return clip, outcome


def clean_name(name: str) -> str:
    """The name without what a database, header or terminal would trip over."""
    printable = "".join(letter for letter in name if unicodedata.category(letter) not in ("Cc", "Cs"))
    return unicodedata.normalize("NFC", printable).strip()[:255] or "clip"


def path_of(folder: str, name: str) -> str:
    """The name after as many of its folders as can tell a time."""
    parts = filter(None, re.split(r"[/\\]", f"{folder}/{name}"))
    return "/".join(map(clean_name, list(parts)[-FOLDERS_READ - 1 :]))


def _store_original(source: Path, clip: Clip) -> None:
    with full_disk_explained(), storage.scratch() as scratch:
        storage.put(link_or_copy(source, scratch / "original"), clip.original_key)


def _original_is_whole(clip: Clip) -> bool:
    try:
        with storage.store().original(clip.original_key) as stored:
            return storage.checksum(stored) == clip.sha256
    except OSError:  # missing, or on a bad sector
        return False


def _restore_original(source: Path, clip: Clip, user: User | None) -> None:
    was_damaged = storage.exists(clip.original_key)
    _store_original(source, clip)
    try:
        with transaction.atomic():
            clip = lock_clip(clip)
            _record_upload(clip, user, restored=True)
            indexing.note_restored(clip)
            if was_damaged:  # so its scores and playback copy may have been made from the wrong bytes
                Clip.objects.filter(pk=clip.pk).update(damaged=False)
                _queue_again(clip, Job.Kind.PROCESS)
                _queue_again(clip, Job.Kind.PLAYBACK)
    except Gone:
        storage.remove_folder(clip.folder)
        raise
    if not was_damaged:
        for key in filterfalse(storage.exists, clip.stored_keys):  # its other files may have gone with it
            mending.remake(key)
        if clip.motion_only:  # its features may be of a release that kept no stills
            mending.remake(clip.original_key)


def _record_upload(clip: Clip, user: User | None, **details: Any) -> None:
    details |= {"clip": clip.pk, "purpose": clip.purpose}
    audit.record(user=user, action="clip.uploaded", target=clip.name, camera=clip.camera, **details)


def _accept(clip: Clip, camera: Camera, publish: Callable[[Clip], None] | None) -> Clip:
    clip.save()
    times.date_clip(clip, camera)
    trash.claim([clip.original_key])
    if clip.origin == Clip.Origin.UPLOAD:  # a source's clips would bury what people did
        _record_upload(clip, clip.uploaded_by)
    # It would be scored against itself, and may well be the first of a pile.
    is_alone = clip.purpose == Clip.Purpose.REVIEW and camera.model_id is None and not normal_clips(camera).exists()
    if publish:
        publish(clip)
    else:
        job = enqueue(Job.Kind.PROCESS, camera_id=camera.pk, clip_id=clip.pk, delay=MORE_MAY_FOLLOW if is_alone else 0)
        if clip.recorded_at and clip.origin != Clip.Origin.STREAM:
            hold_for_batch(job)
    enqueue(Job.Kind.PLAYBACK, camera_id=camera.pk, clip_id=clip.pk)
    if clip.purpose == Clip.Purpose.NORMAL:
        learning.footage_changed(camera)
    else:
        piles.clip_came(camera, clip)
    return clip


def lock_clip(clip: Clip) -> Clip:
    """The clip as it is now, under its camera's lock."""
    camera = lock_camera(clip.camera_id)
    current = camera.clips.filter(pk=clip.pk).first()
    if current is None:
        raise Gone("The clip has been deleted.")
    return current


@transaction.atomic
def update_clip(*, clip: Clip, user: User, **facts: Any) -> Clip:
    """Change its `name`, `purpose` or `recorded_at`, of which None means what its name or header says."""
    clip = lock_clip(clip)
    if "recorded_at" in facts:
        facts["recorded_at"] = times.given_moment(facts["recorded_at"], clip.camera)
    changes = {name: [str(getattr(clip, name)), str(new)] for name, new in facts.items() if getattr(clip, name) != new}
    if "name" in changes:
        clip.name = clean_name(facts["name"])
    if "recorded_at" in changes:
        clip.given_at, clip.clock_offset = facts["recorded_at"], None
    clip.save()
    if "recorded_at" in changes:
        times.date_clip(clip, clip.camera)
        events.segments_changed(clip.camera_id, clip.pk)
    if "purpose" in changes:
        _repurpose(clip, facts["purpose"])
    if changes:
        audit.record(user=user, action="clip.changed", target=clip.name, camera=clip.camera, clip=clip.pk, **changes)
        events.changed(clip.camera_id, clip.pk)
    return lock_clip(clip)


def _repurpose(clip: Clip, purpose: str) -> None:
    if clip.segments.filter(verdict=Verdict.CONFIRMED).exists():
        raise Conflict("This clip holds a confirmed incident, so it is not normal footage.")
    if clip.camera.clips.filter(sha256=clip.sha256, purpose=purpose).exists():
        raise Conflict(f"The camera already has this file as a {purpose} clip.")
    states.cancel(clip.jobs.filter(kind__in=[Job.Kind.PROCESS, Job.Kind.CURVE]))
    incidents.remove(clip.camera_id, clip.segments.filter(verdict=""))
    incidents.keep_verdicts(clip.segments.values("incident"))
    _note_removal(clip)
    Clip.objects.filter(pk=clip.pk).update(purpose=purpose, provisional=False, judgement=Clip.Judgement.OK, caveat="")
    incidents.join_clip(clip)
    _queue_again(clip, Job.Kind.PROCESS)
    learning.footage_changed(clip.camera)
    events.segments_changed(clip.camera_id, clip.pk)


@transaction.atomic
def cancel_clip(*, clip: Clip) -> None:
    clip = lock_clip(clip)
    if not states.cancel(clip.jobs.filter(kind__in=[Job.Kind.PROCESS, Job.Kind.PLAYBACK])):
        raise Conflict("Nothing is being done to this clip.")


@transaction.atomic
def retry_clip(*, clip: Clip) -> None:
    clip = lock_clip(clip)
    if clip.status != Clip.Status.FAILED and clip.playback != Clip.Playback.FAILED:
        raise Conflict("Nothing about this clip has failed.")
    if clip.playback == Clip.Playback.FAILED:
        _queue_again(clip, Job.Kind.PLAYBACK)
    if clip.status == Clip.Status.FAILED:
        _queue_again(clip, Job.Kind.PROCESS)
        if clip.purpose == Clip.Purpose.NORMAL:
            learning.footage_changed(clip.camera)


def mend_playback(clip: Clip) -> None:
    """Only decoding finds damage inside a packet, so a copy made without it may stop a browser. Make another."""
    if Clip.objects.filter(pk=clip.pk, damaged=False).update(damaged=True):
        states.cancel(clip.jobs.filter(kind__in=[Job.Kind.PLAYBACK, Job.Kind.THUMBNAILS]))
        _queue_again(clip, Job.Kind.PLAYBACK)


def _queue_again(clip: Clip, kind: str) -> None:
    states.show_on_clip(enqueue(kind, camera_id=clip.camera_id, clip_id=clip.pk), Clip.Status.QUEUED)


@transaction.atomic
def delete_clip(*, clip: Clip, user: User | None) -> None:
    clip = lock_clip(clip)
    camera = clip.camera
    verdicts = clip.segments.exclude(verdict="").count()
    if user or verdicts or clip.origin == Clip.Origin.UPLOAD:
        audit.record(user=user, action="clip.deleted", target=clip.name, camera=camera, clip=clip.pk, verdicts=verdicts)
    trash.throw_folders([clip.folder])
    if user:  # who wants the footage gone. If it only aged out, an export may be the copy that was meant to last
        evidence.remove(clip.evidence.all())
    events.changed(camera.pk, clip.pk)
    events.segments_changed(camera.pk, clip.pk)
    _note_removal(clip)
    incidents.remove(camera.pk, clip.segments.all())
    sightings.forget(clip)
    if user:
        piles.withdraw(clip)
    indexing.note_leaving(clip)
    clip.delete()
    if verdicts:
        enqueue(Job.Kind.FEEDBACK, camera_id=camera.pk)
    if clip.purpose == Clip.Purpose.NORMAL and clip.status != Clip.Status.FAILED and clip.former_view_id is None:
        learning.footage_changed(camera)
    elif clip.purpose == Clip.Purpose.REVIEW and user:
        learning.unsorted_clip_went(camera)


def _note_removal(clip: Clip) -> None:
    if clip.origin != Clip.Origin.STREAM:  # which never comes again
        Removal.objects.get_or_create(camera_id=clip.camera_id, sha256=clip.sha256, purpose=clip.purpose)
