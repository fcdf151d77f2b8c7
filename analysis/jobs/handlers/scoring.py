"""Jobs that read and score clips."""

import time
from collections.abc import Iterator
from itertools import islice

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from analysis.errors import DiskFull, Lost
from analysis.jobs import inputs, rescoring, weights
from analysis.jobs.attempt import Attempt, Interrupted, ModelLost
from analysis.jobs.publishing import keep_result, publish_run
from analysis.jobs.reading import Reading, Run
from analysis.models import Camera, Clip, Job, Segment
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.selectors.results import load_result
from analysis.services import times, trash
from analysis.services.results import publish_result
from analysis.storage import looks
from ml import pipeline
from ml.formats.result import Result
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress, part_of, quiet
from ml.scorers.names import SCORERS
from ml.scorers.settings import Tuning
from ml.streaming.clip_result import tell_alike
from ml.video.dating_on_disk import clues_in

RESCORING = "Scoring past clips again"
RESCORING_TURN_SECONDS = 2  # then other jobs get their turn
MOST_IN_A_TURN = 200
NEWEST_CLIPS = 10  # these are rescored first, whether or not they hold waiting segments
PUBLISHED_AT_ONCE = 20  # clips to a transaction, so that uploads and verdicts get in between
OPENED_AT_ONCE = 200


def process_clip(attempt: Attempt) -> None:
    """Decode a clip as part of its recording: keep its features and, unless it is normal footage, score it."""
    clip = _dated(attempt)
    camera, is_review = clip.camera, clip.purpose == Clip.Purpose.REVIEW
    scorer, model = inputs.scorer_in_force(clip.view) if is_review else camera.scorer, None
    if is_review:
        weights.wait_for(attempt, scorer)
        model = inputs.model_in_force(clip.view)
    tuning = inputs.tuning_of(camera, former=clip.former_view)
    run = Run(attempt, clip, model or scorer, tuning)
    with looks.kept_for(clip):
        run.read(for_own_baseline=is_review and model is None)
        if is_review and model is None:
            run.results.update(_against_itself(run.readings, tuning, part_of(attempt.progress, 0.5, 1)))
        else:
            tell_alike(run.results.values())
    own = run.readings if is_review else []
    scored = [rescoring.Scored(each.clip, each.features, run.results[each.clip.pk], clip.former_view) for each in own]
    rescoring.place_in_own_views(camera, scored, attempt.progress)
    results = {pk: (result, clip.former_view) for pk, result in run.results.items()}
    results |= {each.clip.pk: (each.result, each.former_view) for each in scored}
    publish_run(attempt, run, SCORERS[scorer], results, camera.tuning_revision)


def _dated(attempt: Attempt) -> Clip:
    """The job's clip. If only its header tells its time, the others' are read too, and the earliest goes first."""
    clip = attempt.clip
    if clip.recorded_at or clip.duration is not None or not _date_by_header(attempt, clip):
        return clip
    unopened = clip.camera.clips.filter(status=Clip.Status.QUEUED, recorded_at=None, duration=None, pk__gt=clip.pk)
    others = unopened.order_by("pk")[:OPENED_AT_ONCE] if attempt.job.attempts == 1 else ()
    if sum(_date_by_header(attempt, each) for each in others):
        raise Interrupted  # which hands the job back
    return attempt.clip


def _date_by_header(attempt: Attempt, clip: Clip) -> bool:
    attempt.progress("Reading", 0)
    try:
        clues = clues_in(inputs.original_of(clip))
    except inputs.OriginalLost:
        return False
    if clues.header:
        with attempt.holding() as camera:
            times.note_clues(clip.pk, clues, camera)
    return bool(clues.header)


def _against_itself(readings: list[Reading], tuning: Tuning, progress: Progress) -> Iterator[tuple[int, Result]]:
    recordings: list[list[Reading]] = []
    for each in readings:
        recordings += [] if recordings and each.previous_id else [[]]
        recordings[-1].append(each)
    for recording in recordings:
        paths = [each.features for each in recording]
        results = pipeline.rescore_recording(paths, None, tuning=tuning, progress=progress)
        yield from zip((each.clip.pk for each in recording), results, strict=True)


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
            # Some will have been scored along with an earlier one.
            yield from (clip for clip in clips[:MOST_IN_A_TURN] if stale.filter(pk=clip.pk).exists())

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


def _rescore(attempt: Attempt, camera: Camera, clip: Clip, progress: Progress) -> None:
    """The clips next to it that are behind too share its lead-in."""
    view = clip.former_view or camera
    model, tuning = inputs.model_in_force(view), inputs.tuning_of(camera, former=clip.former_view)
    weights.wait_for(attempt, inputs.scorer_in_force(view))
    revision = view.tuning_revision
    run = rescoring.rescore(attempt, clip, model, tuning, progress, lambda each: each.tuning_revision < revision)
    rescoring.place_in_own_views(camera, run, progress)
    for done in range(0, len(run), PUBLISHED_AT_ONCE):
        some, unused = run[done : done + PUBLISHED_AT_ONCE], []
        keys = [keep_result(attempt, each.clip, each.result) for each in some]
        with attempt.publishing(last=False) as locked:
            rows = locked.clips.filter(Clip.SCORED).in_bulk([each.clip.pk for each in some])
            for each, key in zip(some, keys, strict=True):
                current = rows.get(each.clip.pk)
                # If it has been read again meanwhile, that result is the better one.
                if current is None or current.feature_keys != each.clip.feature_keys:
                    unused.append(key)
                    continue
                if each.former_view != each.clip.former_view:
                    current.former_view = each.former_view
                publish_result(clip=current, result=each.result, key=key, tuning_revision=camera.tuning_revision)
        trash.throw_files(unused)
