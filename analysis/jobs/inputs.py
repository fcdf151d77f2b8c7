"""Fetching what the pipeline needs of a camera or a clip."""

from functools import lru_cache
from pathlib import Path

from analysis import storage
from analysis.jobs.attempt import Attempt
from analysis.models import Camera, Clip
from analysis.services import trash
from ml import pipeline
from ml.runtime.progress import Progress
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER, SCORERS
from ml.scorers.settings import Tuning


@lru_cache(maxsize=8)
def load_model(key: str) -> Model:
    return Model.load(storage.fetch(key))


def model_in_force(camera: Camera) -> Model | None:
    return load_model(camera.model.key) if camera.model else None


def scorer_in_force(camera: Camera) -> str:
    """Without a model a clip is scored against itself, which only the default scorer does quickly."""
    return camera.model.scorer if camera.model else DEFAULT_SCORER


def tuning_of(camera: Camera) -> Tuning:
    return Tuning(budget=camera.alarm_budget, zones=camera.zones)


class _Reporting(pipeline.Listener):
    def __init__(self, report: Progress) -> None:
        self._report = report

    def progress(self, stage: str, share: float) -> None:
        self._report(stage, share)


def features_of(attempt: Attempt, clip: Clip, scorer: str, progress: Progress) -> Path:
    """The clip's stored features for this scorer. It is decoded only if no scorer has needed that kind before."""
    kind = SCORERS[scorer]
    if kind not in clip.feature_keys:
        path = attempt.scratch / kind
        pipeline.extract(storage.fetch(clip.original_key), path, scorer=scorer, listener=_Reporting(progress))
        key = attempt.keep(path, clip.folder, kind)
        with attempt.publishing(last=False):
            clip.refresh_from_db(fields=["feature_keys"])
            add_features(clip, kind, key)
            clip.save(update_fields=["feature_keys"])
    return storage.fetch(clip.feature_keys[kind])


def add_features(clip: Clip, kind: str, key: str) -> None:
    trash.throw_superseded(clip.feature_keys.get(kind, ""))
    clip.feature_keys[kind] = key
