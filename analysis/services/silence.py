"""One alert when a source falls silent, and one when it is back.

The holder of a source's lease says when it hears it. `notice_stopped` finds those that nobody has heard for a while,
so a dead sender and a dead worker are one case. A caller that has lost its lease changes nothing.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from analysis import events, signals
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Source
from analysis.queue import leases

Cause = Source.Cause
BACKLOG = 10  # unfinished clips, from which one that is finished does not tell of the present


def heard(source: Source) -> None:
    """It is sending. Say so every few seconds, while its picture is frozen or covered too."""
    now, held = timezone.now(), leases.held(source)
    as_before = held.filter(heard_at__gte=Source.overdue_before(), trouble="").exclude(cause=Cause.STOPPED)
    if not as_before.update(heard_at=now) and held.update(heard_at=now, trouble=""):
        _change(source, held.filter(cause=Cause.STOPPED), "")
        events.changed(source.camera_id)


def still_heard(sources: Sequence[Source]) -> None:
    """`heard`, in one query, for many that are neither silent nor in trouble."""
    leases.renew_all(sources, heard_at=timezone.now())


def note_trouble(source: Source, trouble: str) -> None:
    """Why it is not being heard, in a sentence that everybody who sees the camera may read."""
    if leases.held(source).exclude(trouble=trouble).update(trouble=trouble):
        events.changed(source.camera_id)


def picture_lost(source: Source, cause: str, since: datetime | None = None) -> None:
    """It sends, but is frozen or covered. Saying so again alerts nobody."""
    _change(source, leases.held(source).filter(cause=""), cause, since)


def picture_back(source: Source, causes: Sequence[str] = (Cause.FROZEN, Cause.COVERED)) -> None:
    _change(source, leases.held(source).filter(cause__in=causes), "")


def judge_folder_by(clip: Clip) -> None:
    """A folder's camera is covered while the newest clip that has been judged does not show its view."""
    source = Source.objects.filter(camera=clip.camera_id).exclude(camera__watch_folder="").first()
    clips = Clip.objects.filter(camera=clip.camera_id, purpose=Clip.Purpose.REVIEW)
    if not source or clip.origin != Clip.Origin.FOLDER or clip.status != Clip.Status.DONE:
        return
    if clip.recorded_at and clips.filter(Clip.SCORED, origin=clip.origin, recorded_at__gt=clip.recorded_at).exists():
        return
    if clip.judgement in Clip.JUDGED:
        picture_back(source, [Cause.COVERED])
    elif clip.judgement == Clip.Judgement.WRONG_VIEW and clips.filter(status__in=Clip.UNFINISHED).count() < BACKLOG:
        picture_lost(source, Cause.COVERED, clip.recorded_at)


def notice_stopped() -> None:
    unheard = Source.objects.annotate(last=Coalesce("heard_at", "set_at"))
    overdue = unheard.filter(cause="", last__lt=Source.overdue_before())
    for source in overdue:
        _change(source, overdue.filter(pk=source.pk), Cause.STOPPED, source.last)


def _change(source: Source, if_among: QuerySet[Source], cause: str, since: datetime | None = None) -> None:
    if not if_among.exists():
        return
    with suppress(Gone), transaction.atomic():
        camera = lock_camera(source.camera_id)
        before = if_among.first()
        since = since or timezone.now()
        if before and if_among.update(cause=cause, silent_since=since if cause else None):
            if cause:
                signals.fell_silent.send(Source, camera=camera, cause=cause, since=since, trouble=before.trouble)
            else:
                signals.came_back.send(Source, camera=camera, cause=before.cause, since=before.silent_since)
            events.changed(camera.pk)
