"""Has clips read again when what comes before them in their recording has changed. Call under the camera's lock."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from analysis.models import Camera, Clip, Job
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.selectors.recordings import EDGE, Member, recordings_near, recordings_of, sides_of


def misjoined(recordings: Iterable[Sequence[Member]], among: Collection[int] | None = None) -> list[int]:
    """The clips that were read after another than they now follow, and those whose end looked ahead into them."""
    found: dict[int, None] = {}
    for recording in recordings:
        for before, clip in zip([None, *recording], recording, strict=False):
            # An unread clip's own job carries on into the next. A live camera knew best what followed on.
            is_settled = clip.is_read and (before is None or before.is_read) and clip.origin != Clip.Origin.STREAM
            if is_settled and clip.previous_id != (before and before.pk) and (among is None or clip.pk in among):
                found |= dict.fromkeys(filter(None, [clip.previous_id, clip.pk]))
    return list(found)


def misjoined_of(camera: Camera) -> list[int]:
    """In order of time. It needs no lock."""
    undated = camera.clips.filter(recorded_at=None).exclude(previous=None).values_list("previous", "pk")
    return [*misjoined(recordings_of(camera.clips.all())), *(pk for pair in undated for pk in pair)]


def rejoin_near(camera_id: int, moment: datetime, but: int | None = None) -> None:
    """Check the few clips around a moment, except one that has just been given its place."""
    near = recordings_near(camera_id, moment, 2 * EDGE)
    inner = {each.pk for side in sides_of(near, moment) for each in side[:EDGE]} - {but}
    read_again(camera_id, misjoined(near, inner))


def clip_moved(clip: Clip, earlier: datetime | None) -> None:
    """The clip has a new time, or none. `earlier` is the one that it had."""
    if clip.status == Clip.Status.DONE:
        if clip.recorded_at is None and clip.previous_id:
            read_again(clip.camera_id, [clip.previous_id, clip.pk])
        for moment in filter(None, (earlier, clip.recorded_at)):
            rejoin_near(clip.camera_id, moment)


def read_again(camera_id: int, ids: Iterable[int], *, in_background: bool = False) -> None:
    """In the background, which may take hours, they keep their results meanwhile."""
    clips = Clip.objects.filter(pk__in=list(ids)).exclude(feature_keys={}).exclude(origin=Clip.Origin.STREAM)
    priority = Job.Priority.BACKGROUND if in_background else Job.Priority.SOON
    for pk in clips.filter(status=Clip.Status.DONE).order_by("recorded_at").values_list("pk", flat=True):
        job = enqueue(Job.Kind.PROCESS, camera_id=camera_id, clip_id=pk, priority=priority)
        if not in_background:
            states.show_on_clip(job, Clip.Status.QUEUED)
