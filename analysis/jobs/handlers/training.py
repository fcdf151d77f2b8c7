"""Jobs that train a model."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Prefetch, QuerySet

from analysis.errors import Conflict
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.jobs.handlers.scoring import keep_result
from analysis.models import Camera, Clip, ModelVersion, Segment, Verdict
from analysis.selectors.cameras import normal_clips
from analysis.selectors.results import load_result
from analysis.selectors.sensitivity import touched
from analysis.services import learning, trash
from ml import pipeline
from ml.formats.result import Result
from ml.runtime.progress import Progress, part_of
from ml.scorers.model import Model
from ml.scorers.settings import LabelledInterval

FOR_COMPARISON = "It was trained to compare scorers."


def train_camera(attempt: Attempt) -> None:
    fields = _train(attempt, attempt.progress)
    with attempt.publishing() as camera:
        version = learning.add_version(camera=camera, **fields)
        if not version.held_reason:
            learning.activate(version=version, user=None)


def score_curve(attempt: Attempt) -> None:
    """Score a clip with the camera's newest model of another scorer, training one if there is none."""
    clip, scorer = attempt.clip, attempt.job.scorer
    version = ModelVersion.objects.filter(camera=clip.camera, scorer=scorer).order_by("number").last()
    progress: Progress = attempt.progress
    if version is None:
        fields = _train(attempt, part_of(progress, 0, 0.9)) | {"held_reason": FOR_COMPARISON}
        with attempt.publishing(last=False) as camera:
            version = learning.add_version(camera=camera, **fields)
        progress, clip = part_of(progress, 0.9, 1), attempt.clip
    features = inputs.features_of(attempt, clip, scorer, part_of(progress, 0, 0.3))
    model, tuning = inputs.load_model(version.key), inputs.tuning_of(clip.camera)
    result = pipeline.rescore(features, model, tuning=tuning, progress=part_of(progress, 0.3, 1))
    key = keep_result(attempt, clip, result)
    with attempt.publishing():
        curve = clip.curves.get(scorer=scorer)
        trash.throw_superseded(curve.result_key)
        curve.model, curve.result_key, curve.status = version, key, Clip.Status.DONE
        curve.save()


def _train(attempt: Attempt, progress: Progress) -> dict[str, Any]:
    """Train the job's scorer, try it on the camera's verdicts, and return the fields of its ModelVersion."""
    camera, scorer = attempt.job.camera, attempt.job.scorer
    # In an order that the order of upload does not change, so that the same footage gives the same model.
    normal = list(normal_clips(camera).filter(status=Clip.Status.DONE).order_by("name", "sha256"))
    if not normal:
        raise Conflict("None of this camera's normal clips could be read.")
    reading = part_of(progress, 0, 0.05)
    features = [inputs.features_of(attempt, clip, scorer, reading) for clip in normal]
    model = pipeline.train(
        features,
        names=[clip.name for clip in normal],
        scorer=scorer,
        lessons=list(_lessons(attempt, camera, reading)),
        zones=camera.zones,
        progress=part_of(progress, 0.05, 0.95),
    )
    comparison, lost = _compare(attempt, camera, model, part_of(progress, 0.95, 1))
    path = attempt.scratch / "model"
    model.save(path)
    return {
        "scorer": scorer,
        "summary": model.summary(),
        "comparison": comparison,
        "held_reason": f"It would lose {lost} confirmed incident{'s' if lost > 1 else ''}." if lost else "",
        "key": attempt.keep(path, camera.folder, path.name),
    }


def _judged_clips(camera: Camera) -> QuerySet[Clip]:
    """The scored clips that hold verdicts, with just those segments. Another view says nothing about this one."""
    judged = Segment.objects.filter(camera=camera).exclude(verdict="").exclude(kind=Segment.WRONG_VIEW).order_by("pk")
    clips = camera.clips.filter(pk__in=judged.values("clip"), purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE)
    return clips.order_by("pk").prefetch_related(Prefetch("segments", judged))


def _lessons(attempt: Attempt, camera: Camera, progress: Progress) -> Iterator[LabelledInterval]:
    for clip in _judged_clips(camera).filter(judgement__in=Clip.JUDGED):
        features = inputs.features_of(attempt, clip, attempt.job.scorer, progress)
        for segment in clip.segments.all():
            yield LabelledInterval(
                features, segment.first_frame, segment.last_frame, segment.verdict == Verdict.CONFIRMED
            )


def _compare(attempt: Attempt, camera: Camera, model: Model, progress: Progress) -> tuple[dict[str, Any], int]:
    """How many judged segments are flagged now and would be by `model`, and how many incidents it would lose."""
    totals: Counter[str] = Counter()
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    lost = 0
    clips = list(_judged_clips(camera))
    for done, clip in enumerate(clips):

        def report(_stage: str, _share: float, done: int = done) -> None:
            progress("Trying it on the verdicts", done / len(clips))

        features = inputs.features_of(attempt, clip, model.scorer, report)
        new = pipeline.rescore(features, model, tuning=inputs.tuning_of(camera), progress=report)
        segments = list(clip.segments.all())
        flags = zip(segments, _flagged(segments, load_result(clip.result_key)), _flagged(segments, new), strict=True)
        for segment, was, would_be in flags:
            totals[segment.verdict] += 1
            before[segment.verdict] += was
            after[segment.verdict] += would_be
            # Holding a first model would leave the camera with none, so a provisional result sets no bar.
            lost += segment.verdict == Verdict.CONFIRMED and was and not would_be and not clip.provisional
    return {**_tally(totals), "before": _tally(before), "after": _tally(after)}, lost


def _flagged(segments: list[Segment], result: Result) -> list[bool]:
    alarms = [(alarm.first_frame, alarm.last_frame) for alarm in result.segments]
    return touched([(segment.first_frame, segment.last_frame) for segment in segments], alarms).tolist()


def _tally(counts: Counter[str]) -> dict[str, int]:
    return {"false_alarms": counts[Verdict.FALSE_ALARM], "confirmed": counts[Verdict.CONFIRMED]}
