"""Jobs that read and score clips."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from analysis import signals
from analysis.errors import DiskFull, Lost
from analysis.jobs import inputs, weights
from analysis.jobs.attempt import Attempt, ModelLost
from analysis.jobs.live import LiveFeed
from analysis.models import Camera, Clip, FormerView, Job, Segment
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.selectors.results import load_result
from analysis.services import activity, times
from analysis.services.clips import mend_playback
from analysis.services.results import publish_result
from ml import pipeline
from ml.formats.result import Result
from ml.runtime.errors import InputError, ModelError
from ml.runtime.progress import Progress, quiet
from ml.scorers.names import SCORERS
from ml.tracking.activity import measure_activity
from ml.video.dating_on_disk import clues_in

RESCORING = "Scoring past clips again"
RESCORING_TURN_SECONDS = 2  # then other jobs get their turn
MOST_IN_A_TURN = 200
NEWEST_CLIPS = 10  # these are rescored first, whether or not they hold waiting segments


def process_clip(attempt: Attempt) -> None:
    """Decode a clip once: keep its features and, unless it is normal footage, score it."""
    clip = attempt.clip
    camera, feed = clip.camera, LiveFeed(attempt, clip)
    video, features = inputs.original_of(clip), attempt.scratch / "features"
    result, former = None, clip.former_view
    if clip.purpose == Clip.Purpose.NORMAL:
        scorer = camera.scorer
        facts = pipeline.extract(video, features, scorer=scorer, listener=feed)
    else:
        scorer = inputs.scorer_in_force(clip.view)
        weights.wait_for(attempt, scorer)
        model, tuning = inputs.model_in_force(clip.view), inputs.tuning_of(camera, former=former)
        result, facts = pipeline.score(video, model, features_out=features, tuning=tuning, listener=feed)
        result, former = _in_own_view(camera, clip, features, result, attempt.progress)
        result_key = keep_result(attempt, clip, result)
    header_time = facts.recorded_at and clues_in(video).header  # the facts have lost whether it named a zone
    moved = measure_activity(features)
    features_key = attempt.keep(features, clip.folder, SCORERS[scorer])

    with attempt.publishing():
        states.show_on_clip(attempt.job, Clip.Status.DONE)
        if facts.damaged:
            mend_playback(clip)
        clip = attempt.clip
        clip.width, clip.height, clip.frames, clip.duration = facts.width, facts.height, facts.frames, facts.duration
        clip.footage_seconds = facts.footage_seconds
        activity.note(clip, moved)
        times.note_header(clip, header_time)
        clip.reading_notes, clip.progress, clip.former_view = facts.notes, 1, former
        inputs.add_features(clip, SCORERS[scorer], features_key)
        clip.save()
        times.date_clip(clip, clip.camera)
        if result is not None:
            publish_result(clip=clip, result=result, key=result_key, tuning_revision=camera.tuning_revision)
        signals.clip_finished.send(Clip, clip=clip)


def rescore_camera(attempt: Attempt) -> None:
    """One turn at bringing clips up to the camera's present model, budget and zones, from their stored features."""
    camera = Camera.objects.select_related("model").get(pk=attempt.job.camera_id)
    scored = camera.clips.filter(Clip.SCORED).order_by("-pk")
    is_behind = Q(former_view=None) | Q(tuning_revision__lt=F("former_view__tuning_revision"))
    stale = scored.filter(is_behind, tuning_revision__lt=camera.tuning_revision)
    urgent = _urgent(scored, stale)
    share = 1 - stale.count() / max(scored.count(), 1)
    turn_ends = time.monotonic() + RESCORING_TURN_SECONDS
    unchanged = Camera.objects.filter(pk=camera.pk, tuning_revision=camera.tuning_revision)

    def pass_over(clip: Clip, cause: object) -> None:
        """One bad clip must not hold the others back, nor pass for all clear on its old scores."""
        notes = [*clip.reading_notes, f"This clip could not be scored again, and keeps its older scores. {cause}"]
        with attempt.holding():
            row = stale.filter(pk=clip.pk)
            row.filter(judgement=Clip.Judgement.OK).update(judgement=Clip.Judgement.PARTIAL)
            row.update(tuning_revision=camera.tuning_revision, reading_notes=notes, caveat="Could not be scored again")

    def in_order() -> Iterator[Clip]:
        for clips in (*urgent, stale):
            yield from clips[:MOST_IN_A_TURN]

    for clip in islice(in_order(), MOST_IN_A_TURN):
        if attempt.job.attempts >= states.MAX_ATTEMPTS:
            inputs.model_in_force(camera)  # a fault in the model is not this clip's
            pass_over(clip, "The worker failed on it several times.")
            break
        try:
            _rescore(attempt, camera, clip, lambda *_: attempt.progress(RESCORING, share))
        except (ModelLost, DiskFull):
            raise
        except InputError as error:
            pass_over(clip, error)
        if time.monotonic() >= turn_ends or not unchanged.exists():
            break

    with attempt.publishing():
        if stale.exists():
            priority = Job.Priority.SOON if any(clips.exists() for clips in urgent) else Job.Priority.BACKGROUND
            priority = Job.Priority.IDLE if attempt.job.priority == Job.Priority.IDLE else priority
            following = enqueue(Job.Kind.RESCORE, camera_id=camera.pk, priority=priority)
            Job.objects.filter(pk=following.pk).update(stage=RESCORING, progress=share)


def _urgent(scored: QuerySet[Clip], stale: QuerySet[Clip]) -> tuple[QuerySet[Clip], ...]:
    """The stale clips that people look at: the newest, then those with segments that wait for a verdict."""
    waiting = Segment.objects.filter(clip=OuterRef("pk"), verdict="", quieted_by=None)
    return stale.filter(pk__in=list(scored.values_list("pk", flat=True)[:NEWEST_CLIPS])), stale.filter(Exists(waiting))


def mend_clip(attempt: Attempt) -> None:
    """Make the clip's features again if they are lost or damaged, and its result in any case."""
    clip = attempt.clip
    if clip.status == Clip.Status.DONE:
        for scorer in {kind: scorer for scorer, kind in SCORERS.items() if kind in clip.feature_keys}.values():
            inputs.features_of(attempt, clip, scorer, attempt.progress)
        if clip.purpose == Clip.Purpose.REVIEW:
            _rescore(attempt, clip.camera, clip, attempt.progress)


def mended_result(attempt: Attempt, clip: Clip) -> Result:
    """The clip's result, which is made again first if it is lost or damaged."""
    try:
        return load_result(clip.result_key)
    except Lost:
        _rescore(attempt, Camera.objects.get(pk=clip.camera_id), clip, quiet)
        clip.refresh_from_db(fields=["result_key"])
        return load_result(clip.result_key)


def keep_result(attempt: Attempt, clip: Clip, result: Result) -> str:
    path = attempt.scratch / "result"
    result.save(path)
    return attempt.keep(path, clip.folder, path.name)


def _in_own_view(
    camera: Camera, clip: Clip, features: Path, result: Result, progress: Progress
) -> tuple[Result, FormerView | None]:
    """Footage of a view that the camera once had is no wrong view, however late it arrives."""
    if result.judgement == Clip.Judgement.WRONG_VIEW and clip.former_view is None:
        for view in camera.former_views.exclude(model=None).order_by("-pk"):
            with suppress(ModelLost, ModelError):  # its scorer may read another kind of features
                model, tuning = inputs.model_in_force(view), inputs.tuning_of(camera, former=view)
                other = pipeline.rescore(features, model, tuning=tuning, progress=progress)
                if other.judgement in Clip.JUDGED:
                    return other, view
    return result, clip.former_view


def _rescore(attempt: Attempt, camera: Camera, clip: Clip, progress: Progress) -> None:
    view = clip.former_view or camera
    model, tuning = inputs.model_in_force(view), inputs.tuning_of(camera, former=clip.former_view)
    weights.wait_for(attempt, inputs.scorer_in_force(view))
    features = inputs.features_of(attempt, clip, inputs.scorer_in_force(view), progress)
    result = pipeline.rescore(features, model, tuning=tuning, progress=progress)
    result, former = _in_own_view(camera, clip, features, result, progress)
    key = keep_result(attempt, clip, result)
    with attempt.holding() as locked:
        current = locked.clips.filter(Clip.SCORED, pk=clip.pk).first()
        if current is not None:
            if former != clip.former_view:
                current.former_view = former
            with attempt.publishing(last=False):
                publish_result(clip=current, result=result, key=key, tuning_revision=camera.tuning_revision)
    attempt.drop_unpublished()
