"""Jobs that read and score clips."""

import time

from analysis import signals, storage
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.jobs.live import LiveFeed
from analysis.models import Camera, Clip, Job
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.services.clips import mend_playback
from analysis.services.results import publish_result
from ml import pipeline
from ml.formats.result import Result
from ml.runtime.errors import InputError
from ml.scorers.names import SCORERS

RESCORING_TURN_SECONDS = 3  # then new uploads get their turn


def process_clip(attempt: Attempt) -> None:
    """Decode a clip once: keep its features and, unless it is normal footage, score it."""
    clip = attempt.clip
    camera, feed = clip.camera, LiveFeed(attempt, clip)
    video, features = storage.fetch(clip.original_key), attempt.scratch / "features"
    result = None
    if clip.purpose == Clip.Purpose.NORMAL:
        scorer = camera.scorer
        facts = pipeline.extract(video, features, scorer=scorer, listener=feed)
    else:
        scorer = inputs.scorer_in_force(camera)
        model, tuning = inputs.model_in_force(camera), inputs.tuning_of(camera)
        result, facts = pipeline.score(video, model, features_out=features, tuning=tuning, listener=feed)
        result_key = keep_result(attempt, clip, result)
    features_key = attempt.keep(features, clip.folder, SCORERS[scorer])

    with attempt.publishing():
        states.show_on_clip(attempt.job, Clip.Status.DONE)
        if facts.damaged:
            mend_playback(clip)
        clip = attempt.clip
        clip.width, clip.height, clip.frames, clip.duration = facts.width, facts.height, facts.frames, facts.duration
        clip.footage_seconds = facts.footage_seconds
        clip.recorded_at = clip.recorded_at or facts.recorded_at
        clip.reading_notes, clip.progress = facts.notes, 1
        inputs.add_features(clip, SCORERS[scorer], features_key)
        clip.save()
        if result is not None:
            publish_result(clip=clip, result=result, key=result_key, tuning_revision=camera.tuning_revision)
        signals.clip_finished.send(Clip, clip=clip)


def rescore_camera(attempt: Attempt) -> None:
    """Bring clips up to the camera's present model, budget and zones from their stored features, newest first."""
    camera = Camera.objects.select_related("model").get(pk=attempt.job.camera_id)
    scored = camera.clips.filter(purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE)
    stale = scored.filter(tuning_revision__lt=camera.tuning_revision)
    total, turn_ends = scored.count(), time.monotonic() + RESCORING_TURN_SECONDS

    def pass_over(clip: Clip, cause: object) -> None:
        """One bad clip must not hold the others back."""
        notes = [*clip.reading_notes, f"This clip could not be scored again, and keeps its older scores. {cause}"]
        with attempt.holding():
            stale.filter(pk=clip.pk).update(tuning_revision=camera.tuning_revision, reading_notes=notes)

    share = 0.0
    while time.monotonic() < turn_ends and (clip := stale.last()):
        share = 1 - stale.count() / max(total, 1)
        if attempt.job.attempts >= states.MAX_ATTEMPTS:
            pass_over(clip, "The worker failed on it several times.")
            break
        try:
            _rescore(attempt, camera, clip, share)
        except InputError as error:
            pass_over(clip, error)
        except FileNotFoundError:
            pass_over(clip, "One of its stored files is missing.")

    with attempt.publishing():
        if stale.exists():
            following = enqueue(Job.Kind.RESCORE, camera_id=camera.pk)
            Job.objects.filter(pk=following.pk).update(stage="Scoring past clips again", progress=share)


def keep_result(attempt: Attempt, clip: Clip, result: Result) -> str:
    path = attempt.scratch / "result"
    result.save(path)
    return attempt.keep(path, clip.folder, path.name)


def _rescore(attempt: Attempt, camera: Camera, clip: Clip, share: float) -> None:
    def progress(_stage: str, _share: float) -> None:
        attempt.progress("Scoring past clips again", share)

    features = inputs.features_of(attempt, clip, inputs.scorer_in_force(camera), progress)
    model, tuning = inputs.model_in_force(camera), inputs.tuning_of(camera)
    result = pipeline.rescore(features, model, tuning=tuning, progress=progress)
    key = keep_result(attempt, clip, result)
    with attempt.holding() as locked:
        current = locked.clips.filter(pk=clip.pk, purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE).first()
        if current is not None:
            with attempt.publishing(last=False):
                publish_result(clip=current, result=result, key=key, tuning_revision=camera.tuning_revision)
    attempt.drop_unpublished()
