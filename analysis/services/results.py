"""Making a new result a clip's own, without disturbing what reviewers have decided."""

from collections.abc import Iterator

from django.db.models import F

from analysis import events, signals
from analysis.models import Clip, Job, Segment
from analysis.queue.scheduling import enqueue
from analysis.selectors.cameras import has_blind_spot, learned_footage
from analysis.selectors.matching import matches
from analysis.services import feedback, incidents, marks, sightings, trash, views
from ml.events.incidents import URGENT
from ml.events.likeness import shows_the_same
from ml.formats import result as ml

LEARNED_AS_NORMAL = "The model learned this clip as normal"
BLIND_SPOT = "A removed zone is still ignored"
MOVED_NOTE = "The camera has moved"  # the camera has one notice of it, in place of a note on each clip
MORE_MAY_FOLLOW = 0.5  # seconds, so that one round of grouping serves a batch of results


def publish_result(*, clip: Clip, result: ml.Result, key: str, tuning_revision: int, is_news: bool = False) -> None:
    """Call under the camera's lock. `tuning_revision` is the camera's as it was when scoring began.

    `is_news` says that it was scored again for new footage next to it, so that what it now shows is worth an alert.
    """
    is_first, was_guess = clip.revision == 0, _is_guess(clip)
    was_unjudged, had_moved = clip.judgement not in Clip.JUDGED, clip.moved
    if clip.revision:
        trash.throw_superseded(clip.result_key)
        trash.throw_superseded(clip.renders_folder, is_folder=True)
    clip.result_key, clip.tuning_revision = key, tuning_revision
    clip.revision += 1
    clip.model_number = clip.view.model.number if clip.view.model and not result.provisional else None
    clip.threshold, clip.provisional, clip.judgement = result.threshold, result.provisional, result.judgement
    clip.reading_notes = [note for note in result.notes if not note.startswith(MOVED_NOTE)]
    clip.moved, clip.caveat = result.moved, ". ".join(_caveats(clip, result))
    if clip.caveat and clip.judgement == Clip.Judgement.OK:
        clip.judgement = Clip.Judgement.PARTIAL
    clip.save()
    if is_first or (clip.moved and not had_moved):
        views.note_position(clip, is_first=is_first)
    # Alarms are news the first time, and when a real model replaces a guess. Later, only urgent ones are.
    is_news |= is_first or (was_guess and not _is_guess(clip)) or (was_unjudged and clip.judgement in Clip.JUDGED)

    if result.segments or clip.segments.exists():  # most of a recorder's files have none
        _publish_segments(clip, result, is_first, is_news)
    elif clip.camera.sightings.exists():
        sightings.hand_over(clip)
    marks.clip_scored(clip, is_first=is_first)
    if tuning_revision != clip.camera.tuning_revision:
        enqueue(Job.Kind.RESCORE, camera_id=clip.camera_id)
    events.changed(clip.camera_id, clip.pk)
    events.segments_changed(clip.camera_id, clip.pk)


def _publish_segments(clip: Clip, result: ml.Result, is_first: bool, is_news: bool) -> None:
    known = list(clip.segments.filter(kind__in=URGENT))
    fresh = reconcile(clip, result)
    sightings.hand_over(clip)
    urgent = [each for each in clip.segments.filter(kind__in=URGENT) if not _is_among(each, known)]
    raised = [each for each in dict.fromkeys([*urgent, *(fresh if is_news else [])]) if each.quieted_by_id is None]
    if is_first and clip.judgement == Clip.Judgement.WRONG_VIEW:  # the view has an alert of its own
        raised = [segment for segment in raised if segment.kind != Segment.WRONG_VIEW]
    if raised:
        signals.alarms_raised.send(Clip, clip=clip, segments=raised)
    if result.segments:
        enqueue(Job.Kind.GROUP, camera_id=clip.camera_id, delay=MORE_MAY_FOLLOW)
        if (is_news or raised) and clip.playback == Clip.Playback.READY:
            request_thumbnails(clip)


def request_thumbnails(clip: Clip) -> None:
    """Ahead of time only if the queue will show one: an incident of many files has the picture of its strongest."""
    if clip.segments.filter(incident__lead=F("pk")).exists():
        enqueue(Job.Kind.THUMBNAILS, camera_id=clip.camera_id, clip_id=clip.pk)


def _is_guess(clip: Clip) -> bool:
    return clip.provisional or LEARNED_AS_NORMAL in clip.caveat


def _is_among(segment: Segment, others: list[Segment]) -> bool:
    return any(
        each.kind == segment.kind and each.first_frame <= segment.last_frame and each.last_frame >= segment.first_frame
        for each in others
    )


def _caveats(clip: Clip, result: ml.Result) -> Iterator[str]:
    """What scoring left unjudged, and what the camera's model could not have flagged."""
    if result.caveat:
        yield result.caveat
    model = clip.view.model
    if model and result.judgement in Clip.JUDGED:
        if learned_footage(model.pk).filter(sha256=clip.sha256).exists():
            yield LEARNED_AS_NORMAL
        if has_blind_spot(model, clip.view):
            yield BLIND_SPOT


def reconcile(clip: Clip, result: ml.Result) -> list[Segment]:
    """Bring the clip's segments in line with the result, and return those that are new.

    A reviewed segment stays as it is, but for its signature. A waiting one keeps its id while an alarm overlaps it.
    """
    is_blind = ml.MOTION_ONLY in result.caveat  # so its silence about an urgent segment proves nothing
    existing = [each for each in clip.segments.all() if each.is_reviewed or not (is_blind and each.kind in URGENT)]
    clip.segments.update(alarm_index=None)
    flagged = [(each.first_frame, each.last_frame, each.kind) for each in result.segments]
    matched = list(matches(flagged, existing, result.times))
    signatures = {segment.pk: segment.signature for segment in existing}
    flagged_again: dict[Segment, int] = {}
    alarms = []
    for index, (alarm, segment) in enumerate(zip(result.segments, matched, strict=True)):
        if segment and segment.is_reviewed:
            flagged_again.setdefault(segment, index)
        else:
            alarms.append(segment or Segment(clip=clip, camera=clip.camera))
            _describe(alarms[-1], alarm, index, result)

    gone = {segment for segment in existing if not (segment.is_reviewed or segment.found_by_id)} - set(matched)
    Segment.objects.filter(pk__in=[segment.pk for segment in gone]).delete()
    for segment, index in flagged_again.items():
        # So that the verdict is compared with other segments as the present model measures them.
        if shows_the_same(segment.signature, result.segments[index].signature):
            segment.signature = result.segments[index].signature
        segment.alarm_index = index
        segment.save(update_fields=["alarm_index", "signature"])
    changed = [each.pk for each in existing if each in gone or each.signature != signatures[each.pk]]
    feedback.ungroup(clip.camera_id, changed)
    quieters = feedback.quieters(clip, [segment.signature for segment in alarms])
    for segment, quieter in zip(alarms, quieters, strict=True):
        segment.quieted_by_id = quieter
    fresh = [segment for segment in alarms if segment.pk is None]
    for segment in alarms:
        if segment.pk is not None:
            segment.refresh_from_db(fields=["group"])
            segment.save()
    Segment.objects.bulk_create(fresh)
    if existing or fresh:
        incidents.join_clip(clip, [segment.incident_id for segment in gone])
    return fresh


def _describe(segment: Segment, alarm: ml.Segment, index: int, result: ml.Result) -> None:
    has_moved = (segment.first_frame, segment.last_frame) != (alarm.first_frame, alarm.last_frame)
    # So that a verdict meant for what it was before is refused.
    if segment.pk and (has_moved or (alarm.kind in URGENT and alarm.kind != segment.kind)):
        segment.revision += 1
    segment.label = alarm.label or ""
    for name in ("first_frame", "last_frame", "peak", "peak_frame", "reason", "kind", "signature"):
        setattr(segment, name, getattr(alarm, name))
    segment.peak_time = float(result.times[alarm.peak_frame])
    segment.alarm_index, segment.found_by = index, None
    segment.place(start=alarm.start, end=alarm.end)
