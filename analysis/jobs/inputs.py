"""Fetching what the pipeline needs of a camera or a clip, and mending what turns out lost or damaged."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from analysis import storage
from analysis.errors import DiskFull
from analysis.jobs.attempt import Attempt, ModelLost
from analysis.models import Camera, Clip, FormerView, ModelVersion
from analysis.services import activity, mending, trash
from ml import pipeline
from ml.formats.features import FORMAT, Features
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER, SCORERS
from ml.scorers.settings import Tuning
from ml.tracking.activity import measure_activity

UNREADABLE = (FileNotFoundError, InputError, KeyError, TypeError, ValueError, EOFError)


class OriginalLost(InputError):
    """A clip's own file is missing."""


@lru_cache(maxsize=8)
def load_model(key: str) -> Model:
    try:
        return Model.load(storage.fetch(key))
    except UNREADABLE as error:
        raise ModelLost(mending.remake(key)) from error


def model_in_force(view: Camera | FormerView) -> Model | None:
    return load_model(view.model.key) if view.model else None


def scorer_in_force(view: Camera | FormerView) -> str:
    """Without a model a clip is scored against itself, which only the default scorer does quickly."""
    return view.model.scorer if view.model else DEFAULT_SCORER


def tuning_of(camera: Camera, version: ModelVersion | None = None, former: FormerView | None = None) -> Tuning:
    """A model also ignores the zones that it was trained under: it knows nothing of them, and would flag all there."""
    view = former or camera
    version = version or view.model
    return Tuning(budget=camera.alarm_budget, zones=view.zones + (version.zones if version else []))


class _Reporting(pipeline.Listener):
    def __init__(self, report: Progress) -> None:
        self._report = report

    def progress(self, stage: str, share: float) -> None:
        self._report(stage, share)


def original_of(clip: Clip) -> Path:
    try:
        return storage.fetch(clip.original_key)
    except FileNotFoundError:
        raise OriginalLost(mending.lost_original(clip)) from None


def features_of(attempt: Attempt, clip: Clip, scorer: str, progress: Progress) -> Path:
    """The clip's features for this scorer. Missing, damaged or outdated ones are made again from the original."""
    key = clip.feature_keys.get(SCORERS[scorer])
    stored = whole_features(key) if key else None
    if stored is None:
        return _extract(attempt, clip, scorer, progress)
    if stored.version < FORMAT.version and scorer == DEFAULT_SCORER:  # it has no stills, so it serves for motion only
        attempt.step_back()
        try:
            return _extract(attempt, clip, scorer, progress)
        except DiskFull:
            raise
        except InputError:  # the original is lost or damaged
            pass
    return stored.path


def whole_features(key: str) -> Features | None:
    with suppress(*UNREADABLE):
        features = Features(storage.fetch(key))
        for _ in features.chunks():  # damage shows only on reading, which costs little beside scoring
            pass
        return features
    return None


def _extract(attempt: Attempt, clip: Clip, scorer: str, progress: Progress) -> Path:
    kind = SCORERS[scorer]
    path = attempt.scratch / kind
    facts = pipeline.extract(original_of(clip), path, scorer=scorer, listener=_Reporting(progress))
    if kind == SCORERS[DEFAULT_SCORER]:
        activity.note(clip, measure_activity(path))
    key = attempt.keep(path, clip.folder, kind)
    with attempt.publishing(last=False):
        clip.refresh_from_db(fields=["feature_keys"])
        add_features(clip, kind, key)
        clip.frames, clip.duration, clip.footage_seconds = facts.frames, facts.duration, facts.footage_seconds
        clip.save(update_fields=["feature_keys", "frames", "duration", "footage_seconds", *activity.FIELDS])
    return storage.fetch(key)


def add_features(clip: Clip, kind: str, key: str) -> None:
    trash.throw_superseded(clip.feature_keys.get(kind, ""))
    clip.feature_keys[kind] = key
