"""Stores what a run has read and scored, in one transaction: no clip is done before those that it changes are."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Q

from analysis import events, signals
from analysis.errors import Lost
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.jobs.reading import Reading, Run, stream_name
from analysis.models import Camera, Clip, FormerView, Job, LiveScores
from analysis.queue import states
from analysis.selectors.results import load_result
from analysis.services import readings, recordings, times, trash
from analysis.services.clips import mend_playback
from analysis.services.results import publish_result
from ml.formats.activity import Activity
from ml.formats.result import Result
from ml.tracking.activity import measure_activity
from ml.video.dating_on_disk import clues_in

SAME_SCORE = 1e-5
SAME_LENGTH = 0.5  # seconds by which a header may be off without changing any clip's time


@dataclass
class _Kept:
    reading: Reading
    key: str
    activity: Activity
    header: datetime | None


def keep_result(attempt: Attempt, clip: Clip, result: Result) -> str:
    path = attempt.scratch / "result"
    result.save(path)
    return attempt.keep(path, clip.folder, path.name)


def publish_run(
    attempt: Attempt, run: Run, kind: str, results: dict[int, tuple[Result, FormerView | None]], tuning_revision: int
) -> None:
    """`results` are in order of time, each with the former view whose model gave it."""
    own = {each.clip.pk: each for each in run.readings}
    scored = Clip.objects.in_bulk(results.keys() - own.keys()) | {pk: each.clip for pk, each in own.items()}
    result_keys = {
        pk: keep_result(attempt, scored[pk], result)
        for pk, (result, _) in results.items()
        if pk in scored and ((pk in own and own[pk].job_id) or _differs(scored[pk], result, tuning_revision))
    }
    kept = [_keep(attempt, each, kind) for each in run.readings]
    head, last = attempt.clip, run.readings[-1].clip
    stream_key = attempt.keep(run.stream, f"{last.folder}/renders", stream_name(head)) if run.stream else ""
    unused = {*result_keys.values(), *(each.key for each in kept), stream_key}

    with attempt.publishing() as camera:
        clips = _note_readings(attempt, camera, kept, kind, stream_key)
        for pk, (_, former) in results.items():
            if former and pk in clips:
                Clip.objects.filter(pk=pk).update(former_view=former)
        is_news = any(_is_news(attempt.job, each) for each in run.readings)
        current = camera.clips.filter(Q(status=Clip.Status.DONE, purpose=head.purpose) | Q(pk__in=clips))
        rows = current.in_bulk({*result_keys, *clips})
        for pk, key in result_keys.items():
            if pk in rows and (pk in clips or pk not in own):
                result = results[pk][0]
                publish_result(clip=rows[pk], result=result, key=key, tuning_revision=tuning_revision, is_news=is_news)
        for pk, clip in rows.items():
            unused -= {clip.result_key, clip.stream_key, *clip.feature_keys.values()}
            if pk in clips and own[pk].job_id:
                signals.clip_finished.send(Clip, clip=clip)
                if pk not in result_keys:
                    events.changed(camera.pk, pk)
        _check_joins(attempt, run, rows, results)
    trash.throw_files(filter(None, unused))  # of clips that were deleted or cancelled meanwhile


def _is_news(job: Job, reading: Reading) -> bool:
    """Whether it is new footage, or newly joined: two workers may each have seen too little of an incident."""
    is_joined = reading.previous_id not in (None, reading.clip.previous_id)
    return not reading.clip.revision or (is_joined and job.priority != Job.Priority.BACKGROUND)


def _differs(clip: Clip, result: Result, tuning_revision: int) -> bool:
    """Whether a clip that was read for another's sake now has another result."""
    with suppress(Lost):
        if clip.result_key and clip.tuning_revision >= tuning_revision:
            old = load_result(clip.result_key)
            outlines = [
                (
                    each.judgement,
                    each.provisional,
                    len(each.scores),
                    [(it.start, it.end, it.kind) for it in each.segments],
                )
                for each in (old, result)
            ]
            return outlines[0] != outlines[1] or not np.allclose(old.scores, result.scores, 0, SAME_SCORE)
    return True


def _keep(attempt: Attempt, reading: Reading, kind: str) -> _Kept:
    clip, header = reading.clip, None
    if reading.facts.recorded_at:  # the facts have lost whether it named a zone
        is_known = clip.header_time not in ("", Clip.HEADER_UNREAD)
        header = datetime.fromisoformat(clip.header_time) if is_known else clues_in(inputs.original_of(clip)).header
    moved = measure_activity(reading.features)
    return _Kept(reading, attempt.keep(reading.features, clip.folder, kind), moved, header)


def _note_readings(attempt: Attempt, camera: Camera, kept: list[_Kept], kind: str, stream_key: str) -> set[int]:
    """Save the clips that are still as they were planned for, and return their ids."""
    ids = {pk for each in kept for pk in (each.reading.clip.pk, each.reading.previous_id) if pk}
    rows = camera.clips.in_bulk(ids)
    along = [each.reading.job_id for each in kept if each.reading.job_id]
    jobs = {attempt.job.pk, *states.finish_along(attempt.job, along)}
    saved, to_date = set(), []
    for each in kept:
        reading, clip = each.reading, rows.get(each.reading.clip.pk)
        if clip is None or clip.purpose != reading.clip.purpose:
            continue
        if reading.job_id not in jobs if reading.job_id else clip.status != Clip.Status.DONE:
            continue
        if reading.facts.damaged:
            mend_playback(clip)
            clip.refresh_from_db()
        header, claimed = clip.header_time, reading.clip.duration
        readings.note_facts(clip, reading.facts, each.activity)
        times.note_header(clip, each.header)
        inputs.add_features(clip, kind, each.key)
        trash.throw_files(filter(None, [clip.stream_key]))
        clip.previous_id = reading.previous_id if reading.previous_id in rows else None
        clip.stream_key = stream_key if each is kept[-1] else ""
        clip.save()
        saved.add(clip.pk)
        if header != clip.header_time or claimed is None or abs(claimed - reading.facts.duration) > SAME_LENGTH:
            to_date.append(clip)
        if clip.stream_key:
            readings.forget_old_streams(clip, spent=ids)
    LiveScores.objects.filter(clip=attempt.job.clip_id or 0).delete()
    for clip in to_date:
        if len(to_date) > 1:  # dating one may have moved the others
            clip.refresh_from_db()
        times.date_clip(clip, camera)
    return saved


def _check_joins(
    attempt: Attempt, run: Run, rows: dict[int, Clip], results: dict[int, tuple[Result, FormerView | None]]
) -> None:
    """Clips may have come, moved or been read by another worker meanwhile."""
    camera_id, last = attempt.job.camera_id, run.readings[-1]
    if run.lost_after:  # it keeps its result, and is not asked for again
        Clip.objects.filter(pk=run.lost_after.pk).update(previous=rows.get(last.clip.pk))
    for pk in dict.fromkeys([run.readings[0].clip.pk, last.clip.pk]):
        if pk in rows and (moment := rows[pk].recorded_at):
            # A clip that this check had read again is not asked for twice, whatever comes of it.
            recordings.rejoin_near(camera_id, moment, but=attempt.job.clip_id if run.readings[0].clip.frames else None)
    segments = results[last.clip.pk][0].segments if last.clip.pk in results else []
    if run.left_after and segments and segments[-1].last_frame == last.facts.frames - 1:
        # An incident goes on past the clips that were read again, into one that knows nothing of it.
        following = Clip.objects.filter(pk=run.left_after.pk).exclude(segments__first_frame=0)
        recordings.read_again(camera_id, following.values_list("pk", flat=True))
