"""Keeps each clip's start, and its segments' times, in line with what is known of it and of its camera's clock.

A clip is dated among its nearest neighbours as it arrives. Only if that changes one of them is the whole camera redone.
"""

from collections.abc import Sequence
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from analysis import events
from analysis.errors import Refused
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, Job, Segment
from analysis.queue.scheduling import enqueue
from analysis.services import audit, incidents, indexing, recordings
from ml.video import wall_clock
from ml.video.dating import UNSETTLED, Clues, Start, date_clips
from ml.video.names import read_name

SETTINGS = {"time_zone", "clock_offset", "date_order"}
NEIGHBOURS = 6  # on each side
FEW_CLIPS = 100  # a camera with no more is dated again at once, and a larger one by a job
MORE_MAY_FOLLOW = 1.0  # seconds
_CLUES = ("camera", "path", "header_time", "duration", "given_at", "clock_offset", "created_at", "sha256")
_RESULTS = ("recorded_at", "time_source", "time_note", "rival_at", "date_order")  # in the order of Start's fields

Change = tuple[int, Clues, Start]


def date_clip(clip: Clip, camera: Camera) -> None:
    """Set and store the start of a saved clip. Call under the camera's lock."""
    others = camera.clips.exclude(pk=clip.pk).only(*_CLUES, *_RESULTS)
    labels = {f"{each.spelling} {each.order}" for each in read_name(clip.path, clip.created_at.date()) if each.order}
    settled = {label for label in labels if others.filter(date_order=label).exists()}
    [alone] = date_clips([_clues(clip, camera)], camera.zone, camera.date_order, settled)
    near: dict[int, Clip] = {}
    for moment in filter(None, {alone.at, alone.rival, clip.recorded_at}):
        for column in "recorded_at", "rival_at":
            for lookup, order in ("lt", f"-{column}"), ("gte", column):
                rows = others.filter(**{f"{column}__{lookup}": moment}).order_by(order)
                near |= {row.pk: row for row in rows[:NEIGHBOURS]}
    was = clip.date_order
    batch = sorted([clip, *near.values()], key=lambda each: each.pk)
    known = settled | {each.date_order for each in near.values()}
    starts = date_clips([_clues(each, camera) for each in batch], camera.zone, camera.date_order, known)
    own = starts[batch.index(clip)]
    moves_others = any(_start(each) != start for each, start in zip(batch, starts, strict=True) if each is not clip)
    # What decided between its two times may lie beyond these few, so only the whole camera may overturn that.
    if not (moves_others and own.rival and (own.at, own.rival) == (clip.rival_at, clip.recorded_at)):
        earlier = clip.recorded_at
        _store(clip, own)
        if own.at != earlier:
            incidents.join_clip(clip)
            recordings.clip_moved(clip, earlier)
    if moves_others or clip.date_order == UNSETTLED or clip.date_order not in {"", was, *settled}:
        date_all_again(camera)


def note_header(clip: Clip, header: datetime | None) -> None:
    """Release 0.2.0 did not record whether a time was a person's or the file's. One that the file states is its own."""
    if clip.header_time == Clip.HEADER_UNREAD and header and header.astimezone() == clip.given_at:
        clip.given_at = None
    clip.header_time = header.isoformat() if header else ""


def note_clues(clip_id: int, clues: Clues, camera: Camera) -> None:
    """Put a header's time and length to use before the clip is read. Call under the camera's lock."""
    if unread := camera.clips.filter(pk=clip_id, duration=None).first():
        unread.duration = clues.duration
        note_header(unread, clues.header)
        unread.save(update_fields=["duration", "header_time", "given_at"])
        date_clip(unread, camera)


def adopt_path(clip: Clip, path: str) -> None:
    """A file that comes again, now with the folders that date it, gives its clip the time."""
    if path != clip.path and not read_name(clip.path) and read_name(path):
        with transaction.atomic():
            camera = lock_camera(clip.camera_id)
            if camera.clips.filter(pk=clip.pk).update(path=path):
                clip.refresh_from_db()
                date_clip(clip, camera)
                _announce(camera)


def given_moment(moment: datetime | None, camera: Camera) -> datetime | None:
    """A time that somebody gave. With no offset it is on the camera's clock, which must have shown it just once."""
    if moment is None:
        return None
    if wall_clock.was_skipped(moment, camera.zone):
        raise Refused(f"There was no {moment:%H:%M} on that day in {camera.time_zone}: the clocks went forward.")
    first, *second = (each.astimezone(camera.zone) for each in wall_clock.instants(moment, camera.zone))
    if second:
        raise Refused(f"That time came twice. Give {first.isoformat()} or {second[0].isoformat()}.")
    return wall_clock.instants(moment, camera.zone)[0]


@transaction.atomic
def correct_clocks(*, camera: Camera, user: User, chosen: Q, clock_offset: float | None) -> int:
    """Give clips an offset of their own, or with None the camera's again. Returns how many were chosen."""
    camera = lock_camera(camera.pk)
    count = camera.clips.filter(chosen).update(clock_offset=clock_offset)
    if count:
        details = {"clips": count, "clock_offset": clock_offset}
        audit.record(user=user, action="camera.times_corrected", target=camera.name, camera=camera, **details)
        date_all_again(camera)
    return count


def date_all_again(camera: Camera) -> None:
    """Call under the camera's lock."""
    if camera.clips.values("pk")[FEW_CLIPS : FEW_CLIPS + 1]:
        enqueue(Job.Kind.DATE, camera_id=camera.pk, delay=MORE_MAY_FOLLOW)
    else:
        apply(camera, found := changes(camera))
        incidents.join_moved(camera.pk, incidents.moved(camera.pk))
        recordings.read_again(camera.pk, recordings.misjoined_of(camera) if found else ())


def changes(camera: Camera) -> list[Change]:
    """The clips whose stored start is out of date, newest first. It needs no lock."""
    clips = list(camera.clips.only(*_CLUES, *_RESULTS).order_by("pk"))
    clues = [_clues(clip, camera) for clip in clips]
    # A date stays settled when the file that proved its order has been deleted.
    starts = date_clips(clues, camera.zone, camera.date_order, {clip.date_order for clip in clips})
    found = zip(clips, clues, starts, strict=True)
    return [(clip.pk, each, start) for clip, each, start in found if _start(clip) != start][::-1]


def apply(camera: Camera, found: Sequence[Change]) -> None:
    """Call under the camera's lock. A clip that has changed meanwhile has been dated by that change."""
    clips = Clip.objects.only(*_CLUES, *_RESULTS).in_bulk([pk for pk, _, _ in found])
    flagged = set(Segment.objects.filter(clip__in=list(clips)).values_list("clip", flat=True))
    for pk, clues, start in found:
        if pk in clips and _clues(clips[pk], camera) == clues:
            _store(clips[pk], start, has_segments=pk in flagged)
    if found:
        _announce(camera)


def _announce(camera: Camera) -> None:
    events.changed(camera.pk)
    events.segments_changed(camera.pk)


def _clues(clip: Clip, camera: Camera) -> Clues:
    return Clues(
        path=clip.path,
        header=datetime.fromisoformat(clip.header_time) if clip.header_time not in ("", Clip.HEADER_UNREAD) else None,
        duration=clip.duration,
        given=clip.given_at,
        offset=clip.correction(camera),
        today=clip.created_at.date(),
        content=clip.sha256,
    )


def _start(clip: Clip) -> Start:
    return Start(*(getattr(clip, name) for name in _RESULTS))


def _store(clip: Clip, start: Start, *, has_segments: bool = True) -> None:
    columns = dict(zip(_RESULTS, start, strict=True))
    has_moved = start.at != clip.recorded_at
    vars(clip).update(columns)
    Clip.objects.filter(pk=clip.pk).update(**columns)
    if has_moved:
        indexing.note_moved(clip)
    if has_moved and has_segments:
        for pk, seconds in clip.segments.values_list("pk", "start"):
            Segment.objects.filter(pk=pk).update(recorded_at=clip.moment_at(seconds))
        incidents.note_moved(clip)
