"""When a camera learns from footage that nobody has sorted: as a pile grows, and as its source goes on."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.dispatch import receiver
from django.utils import timezone

from analysis import signals
from analysis.models import Camera, Clip, Excerpt, Job, Pile
from analysis.queue.order import uploads_in_flight
from analysis.queue.scheduling import MORE_MAY_FOLLOW, enqueue, hold_for_model
from analysis.selectors.learning import (
    DAY,
    is_settled,
    learns_unsorted,
    moment_of,
    new_source_clips,
    pile_of,
    unsorted_clips,
)
from analysis.services import trash
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.settings import EXCERPT_SECONDS, FEWEST_UNSORTED_SECONDS

# In seconds.
LONG_CLIP = 120  # a pile by itself
HEAD_START = 1200  # that a model made from other footage is worth, when the camera gets a source
FIRST_DAYS_WAIT = 4 * 3600  # the most between trainings, so that dusk and dawn are soon known
DAILY = 20 * 3600  # not 24 hours, so that a disk with room for only a few still shows each in turn
AFTER_FIRST_DAY = 3600  # of judged footage, before losing the view is again a reason to learn
MOST_KEPT_SECONDS = 3600

MOST_KEPT = 600
KEPT_FOR = timedelta(days=30)
MOST_REFRESHED_MODELS = 7


def clip_came(camera: Camera, clip: Clip) -> None:
    """Call under the camera's lock for a new clip to review. Learning again each time the pile doubles costs little."""
    if (camera.has_source and is_settled(camera)) or not learns_unsorted(camera):
        return
    trainings = set(camera.jobs.filter(kind=Job.Kind.TRAIN, status__in=Job.ACTIVE).values_list("status", flat=True))
    pile = pile_of(camera)
    if Job.Status.QUEUED in trainings:
        is_due = True  # which puts it off a little, for the rest of the batch
    elif pile is None or not (camera.model_id or trainings):
        others = unsorted_clips(camera).exclude(pk=clip.pk)
        # The clip's own upload is still open, so it takes two.
        is_due = camera.has_source or others.exists() or uploads_in_flight().filter(camera=camera).count() > 1
    else:
        is_due = _has_outgrown(camera, pile)
    if is_due:
        _train(camera, holds_queued=Job.Status.QUEUED not in trainings)


def _has_outgrown(camera: Camera, pile: Pile) -> bool:
    if pile.seconds >= DAY:
        return False
    new = unsorted_clips(camera).filter(pk__gt=pile.last_clip).aggregate(size=Sum("size", default=0))["size"]
    growth = 1 + new / max(pile.size, 1)
    if pile.seconds < FEWEST_UNSORTED_SECONDS:
        return growth >= 1.5 or growth * pile.seconds >= FEWEST_UNSORTED_SECONDS
    return growth >= 2


def _train(camera: Camera, *, holds_queued: bool) -> None:
    enqueue(Job.Kind.TRAIN, camera_id=camera.pk, scorer=camera.scorer, delay=MORE_MAY_FOLLOW)
    if holds_queued:
        hold_for_model(camera.jobs.all())


@receiver(signals.clip_finished)
def _clip_finished(clip: Clip, **_: Any) -> None:
    camera = clip.camera
    if (clip.status, clip.purpose, camera.scorer) != (Clip.Status.DONE, Clip.Purpose.REVIEW, DEFAULT_SCORER):
        return
    if camera.model_id is None and clip.footage_seconds >= LONG_CLIP and not pile_of(camera):
        if learns_unsorted(camera) and not camera.jobs.filter(kind=Job.Kind.TRAIN, status__in=Job.ACTIVE).exists():
            _train(camera, holds_queued=True)
    elif clip.origin != Clip.Origin.UPLOAD and camera.has_source and is_settled(camera) and _is_stale(camera, clip):
        enqueue(Job.Kind.REFRESH, camera_id=camera.pk, scorer=camera.scorer)


def _is_stale(camera: Camera, clip: Clip) -> bool:
    """A new camera learns again each time that it has seen four times as much, and after its first day daily."""
    if camera.jobs.filter(kind__in=[Job.Kind.TRAIN, Job.Kind.REFRESH], status__in=Job.ACTIVE).exists():
        return False
    pile = pile_of(camera) or Pile(camera=camera, last_clip=clip.pk - 1, size=0, seconds=HEAD_START)
    if pile.until is None:
        pile.until = moment_of(clip)
        pile.save()
    if clip.judgement == Clip.Judgement.WRONG_VIEW:
        # Dusk or snow may have taken the picture away by degrees. If so, the last judged footage is like it.
        judged = new_source_clips(camera, pile).filter(judgement__in=Clip.JUDGED)
        return _seconds_of(judged) >= (AFTER_FIRST_DAY if pile.seconds >= DAY else FEWEST_UNSORTED_SECONDS)
    footage, watched = since(pile, clip)
    wait = DAILY if pile.seconds >= DAY else min(3 * pile.seconds, FIRST_DAYS_WAIT)
    return footage >= EXCERPT_SECONDS and watched >= wait


def since(pile: Pile, newest: Clip) -> tuple[float, float]:
    """The seconds of footage that have come since, and those watched: recorders leave out stillness, and disks fill."""
    footage = _seconds_of(new_source_clips(newest.camera, pile))
    return footage, max(footage, (moment_of(newest) - pile.until).total_seconds() if pile.until else 0)


def _seconds_of(clips: QuerySet[Clip]) -> float:
    return clips.aggregate(seconds=Sum("footage_seconds", default=0))["seconds"]


def note_pile(camera: Camera, newest: Clip, *, size: int, seconds: float) -> None:
    until = None if newest.origin == Clip.Origin.UPLOAD else moment_of(newest)
    facts = {"last_clip": newest.pk, "until": until, "size": size, "seconds": seconds}
    Pile.objects.update_or_create(camera=camera, defaults=facts)


def thin_out(camera: Camera) -> None:
    """Bring the camera's excerpts within their bounds. The oldest of the hour of the day that has most go first."""
    kept = list(camera.excerpts.order_by("recorded_at", "pk"))
    seconds: Counter[int] = Counter()
    for excerpt in kept:
        seconds[excerpt.recorded_at.hour] += round(excerpt.seconds)
    while seconds.total() > MOST_KEPT_SECONDS or len(kept) > MOST_KEPT:
        [(hour, _)] = seconds.most_common(1)
        oldest = next(excerpt for excerpt in kept if excerpt.recorded_at.hour == hour)
        seconds[hour] -= round(oldest.seconds)
        kept.remove(oldest)
        drop([oldest])


def drop(excerpts: Iterable[Excerpt]) -> None:
    for excerpt in excerpts:
        trash.throw_superseded(excerpt.key)
        excerpt.delete()


def withdraw(clip: Clip) -> None:
    """A person is deleting it, so nothing of it may stay behind."""
    drop(clip.camera.excerpts.filter(clips=clip))


def forget(camera: Camera) -> None:
    """What the locked camera has seen says nothing about what it will see."""
    drop(camera.excerpts.all())
    Pile.objects.filter(camera=camera).delete()


def drop_old_excerpts() -> None:
    """They hold pictures, so they keep to their camera's retention too."""
    now = timezone.now()
    for pk, days in Camera.objects.values_list("pk", "retention_days"):
        age = KEPT_FOR if days is None else min(KEPT_FOR, timedelta(days=days))
        with transaction.atomic():
            drop(Excerpt.objects.filter(camera=pk, created_at__lt=now - age))


def drop_old_models(camera: Camera) -> None:
    """Of those that it made by itself, which would otherwise pile up at one a day."""
    spare = camera.versions.filter(is_refreshed=True, former_view=None).exclude(pk=camera.model_id or 0)
    for version in spare.order_by("-number")[MOST_REFRESHED_MODELS - 1 :]:
        trash.throw_superseded(version.key)
        version.delete()
