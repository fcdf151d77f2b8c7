"""Jobs that train a model."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import compress
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from analysis.errors import Conflict
from analysis.jobs import inputs, rescoring, weights
from analysis.jobs.attempt import Attempt, ModelLost
from analysis.jobs.handlers.scoring import mended_result
from analysis.jobs.publishing import keep_result
from analysis.jobs.sampling import NO_SAMPLE, Sample, sample_unsorted
from analysis.models import Camera, Clip, Job, ModelVersion, Segment, Verdict
from analysis.selectors.cameras import normal_clips
from analysis.selectors.learning import learns_unsorted, unsorted_clips
from analysis.selectors.matching import touched
from analysis.selectors.recordings import grouped
from analysis.services import learning, piles, trash
from ml import pipeline
from ml.formats.result import Result
from ml.runtime.progress import Progress, part_of
from ml.scorers.model import Model
from ml.scorers.settings import LabelledInterval, Tuning
from ml.video.recordings import name_of

FOR_COMPARISON = "It was trained to compare scorers."
# The verdicts that a camera's unasked trainings learn from, and are tried on. Older ones still quiet what is alike.
RECENT_VERDICTS, MOST_JUDGED_CLIPS = timedelta(days=30), 50
ENOUGH_SECONDS = 600  # for a model to replace one that was learned from more


def train_camera(attempt: Attempt) -> None:
    camera, fields = attempt.job.camera, None
    is_sorted = not (learns_unsorted(camera) and (unsorted_clips(camera).exists() or camera.excerpts.exists()))
    if is_sorted:
        fields = _train(attempt, attempt.progress)
    else:
        sample = sample_unsorted(attempt, camera, part_of(attempt.progress, 0, 0.5))
        if sample.names or _read_normal(camera).exists():  # otherwise each clip will say what is wrong with it
            progress = part_of(attempt.progress, 0.5, 1)
            fields = train_on(attempt, _read_normal(camera), _judged_clips(camera), progress, sample)
    with attempt.publishing() as camera:
        learning.training_finished(camera, learning.add_version(camera=camera, **fields) if fields else None)
        if is_sorted and camera.model and not camera.model.unsorted_seconds:
            piles.forget(camera)


def refresh_model(attempt: Attempt) -> None:
    """Learn from what the camera's source has shown lately. The model judges only what comes after it."""
    camera = attempt.job.camera
    present = camera.model
    if present is None or not camera.has_source:
        return
    sample = sample_unsorted(attempt, camera, part_of(attempt.progress, 0, 0.5))
    if not sample.names:
        return
    recent = _judged_clips(camera).filter(created_at__gt=timezone.now() - RECENT_VERDICTS)
    judged = recent.filter(pk__in=list(recent.reverse().values_list("pk", flat=True)[:MOST_JUDGED_CLIPS]))
    fields = train_on(attempt, _read_normal(camera), judged, part_of(attempt.progress, 0.5, 1), sample)
    with attempt.holding() as camera:
        is_overtaken = (
            camera.model != present or camera.jobs.filter(kind=Job.Kind.TRAIN, status__in=Job.ACTIVE).exists()
        )
        if is_overtaken or fields["summary"]["seconds"] < min(present.summary["seconds"], ENOUGH_SECONDS):
            return
        with attempt.publishing() as camera:
            learning.training_finished(camera, learning.add_version(camera=camera, is_refreshed=True, **fields))
            piles.drop_old_models(camera)


def score_curve(attempt: Attempt) -> None:
    """Score a clip with the camera's newest model of another scorer, training one if there is none."""
    clip, scorer = attempt.clip, attempt.job.scorer
    version = clip.camera.versions.filter(scorer=scorer, former_view=None).order_by("number").last()
    progress: Progress = attempt.progress
    if version is None or _is_lost(version):
        fields = _train(attempt, part_of(progress, 0, 0.9))
        fields["held_reason"] = FOR_COMPARISON
        with attempt.publishing(last=False) as camera:
            version = learning.add_version(camera=camera, **fields)
        progress, clip = part_of(progress, 0.9, 1), attempt.clip
    model, tuning = inputs.load_model(version.key), inputs.tuning_of(clip.camera, version)
    [scored] = rescoring.rescore(attempt, clip, model, tuning, progress)
    key = keep_result(attempt, clip, scored.result)
    with attempt.publishing():
        curve = clip.curves.get(scorer=scorer)
        trash.throw_superseded(curve.result_key)
        curve.model, curve.result_key, curve.status = version, key, Clip.Status.DONE
        curve.save()


def _is_lost(version: ModelVersion) -> bool:
    try:
        inputs.load_model(version.key)
    except ModelLost:
        return True
    return False


def _train(attempt: Attempt, progress: Progress) -> dict[str, Any]:
    camera = attempt.job.camera
    return train_on(attempt, _read_normal(camera), _judged_clips(camera), progress)


def _read_normal(camera: Camera) -> QuerySet[Clip]:
    return normal_clips(camera).filter(status=Clip.Status.DONE)


def train_on(
    attempt: Attempt, clips: QuerySet[Clip], judged: QuerySet[Clip], progress: Progress, sample: Sample = NO_SAMPLE
) -> dict[str, Any]:
    """Train the job's scorer, try it on the `judged` clips' verdicts, and return the fields of its ModelVersion."""
    camera, scorer = attempt.job.camera, attempt.job.scorer
    # In an order that the order of upload does not change, so that the same footage gives the same model.
    normal = grouped(list(clips.order_by("name", "sha256")))
    if not (normal or sample.names):
        raise Conflict("None of this camera's normal clips could be read.")
    weights.wait_for(attempt, scorer)
    reading = part_of(progress, 0, 0.05)
    features = [[inputs.features_of(attempt, clip, scorer, reading) for clip in each] for each in normal]
    model = pipeline.train(
        [*features, *sample.names],
        names=[*(name_of([clip.name for clip in each]) for each in normal), *sample.names.values()],
        unsorted=set(sample.names),
        share=sample.share,
        scorer=scorer,
        lessons=list(_labelled_intervals(attempt, judged, reading)),
        zones=camera.zones,
        progress=part_of(progress, 0.05, 0.95),
    )
    comparison, lost = _compare(attempt, list(judged), model, part_of(progress, 0.95, 1))
    path = attempt.scratch / "model"
    model.save(path)
    summary = model.summary()
    left_out = {each["index"]: each["reason"] for each in summary.pop("left_out")}
    return {
        "scorer": scorer,
        "zones": camera.zones,
        "footage": {clip.sha256: left_out.get(index, "") for index, each in enumerate(normal) for clip in each},
        "unsorted_seconds": sample.seconds,
        "summary": summary,
        "comparison": comparison,
        "held_reason": f"It would lose {lost} confirmed incident{'s' if lost > 1 else ''}." if lost else "",
        "key": attempt.keep(path, camera.folder, path.name),
    }


def _judged_clips(camera: Camera) -> QuerySet[Clip]:
    """The scored clips that hold verdicts, with just those segments. Another view says nothing about this one."""
    judged = Segment.objects.filter(camera=camera).exclude(verdict="").exclude(kind=Segment.WRONG_VIEW).order_by("pk")
    judged = judged.exclude(verdict=Verdict.FALSE_ALARM, inherits=True)  # nobody has seen those
    clips = camera.clips.filter(Clip.SCORED, pk__in=judged.values("clip"))
    return clips.filter(former_view=None).order_by("pk").prefetch_related(Prefetch("segments", judged))


def _labelled_intervals(attempt: Attempt, judged: QuerySet[Clip], progress: Progress) -> Iterator[LabelledInterval]:
    for clip in judged.filter(judgement__in=Clip.JUDGED):
        features = inputs.features_of(attempt, clip, attempt.job.scorer, progress)
        for segment in clip.segments.all():
            yield LabelledInterval(
                features, segment.first_frame, segment.last_frame, segment.verdict == Verdict.CONFIRMED
            )


def _compare(attempt: Attempt, clips: list[Clip], model: Model, progress: Progress) -> tuple[dict[str, Any], int]:
    """How many judged incidents are flagged now and would be by `model`, and how many confirmed ones it would lose."""
    camera = attempt.job.camera
    verdicts = {segment.incident_id: segment.verdict for clip in clips for segment in clip.segments.all()}
    before = {incident for clip in clips for incident in _flagged(clip, mended_result(attempt, clip))}
    after = _flagged_by(attempt, clips, model, Tuning(camera.alarm_budget, camera.zones), progress)
    lost = {incident for incident in before - after if verdicts[incident] == Verdict.CONFIRMED}
    losing = [clip for clip in clips if any(segment.incident_id in lost for segment in clip.segments.all())]
    if any(camera.awaits_rescoring or clip.tuning_revision < camera.tuning_revision for clip in losing):
        # What the new zones or budget lose with the present model too is no fault of the new one.
        present, tuning = inputs.model_in_force(camera), inputs.tuning_of(camera)
        lost &= _flagged_by(attempt, losing, present, tuning, part_of(progress, 1, 1))
    totals, was, would_be = (_tally(Counter(map(verdicts.__getitem__, each))) for each in (verdicts, before, after))
    return {**totals, "before": was, "after": would_be}, len(lost)


def _flagged_by(
    attempt: Attempt, clips: list[Clip], model: Model | None, tuning: Tuning, progress: Progress
) -> set[int | None]:
    """The incidents of these clips' segments of which the model flags any part."""
    waiting, flagged = {clip.pk: clip for clip in clips}, set()

    def report(_stage: str, _share: float) -> None:
        progress("Trying it on the verdicts", 1 - len(waiting) / len(clips))

    while waiting:
        clip = next(iter(waiting.values()))
        for each in rescoring.rescore(attempt, clip, model, tuning, report, lambda other: other.pk in waiting):
            flagged |= _flagged(waiting.pop(each.clip.pk), each.result)
    return flagged


def _flagged(clip: Clip, result: Result) -> set[int | None]:
    """The incidents of the clip's segments that the result flags. A wrong-view alarm finds none."""
    segments = list(clip.segments.all())
    alarms = [(alarm.first_frame, alarm.last_frame) for alarm in result.segments if alarm.kind != Segment.WRONG_VIEW]
    return {segment.incident_id for segment in compress(segments, touched(segments, alarms))}


def _tally(counts: Counter[str]) -> dict[str, int]:
    return {"false_alarms": counts[Verdict.FALSE_ALARM], "confirmed": counts[Verdict.CONFIRMED]}
