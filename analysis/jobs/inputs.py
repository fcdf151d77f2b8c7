"""Fetching what the pipeline needs of a camera or a clip, and mending what turns out lost or damaged."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from analysis import storage
from analysis.jobs.attempt import Attempt, ModelLost
from analysis.models import Camera, Clip, ModelVersion
from analysis.services import mending, trash
from ml import pipeline
from ml.formats.features import Features
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER, SCORERS
from ml.scorers.settings import Tuning

UNREADABLE = (FileNotFoundError, InputError, KeyError, TypeError, ValueError, EOFError)


@lru_cache(maxsize=8)
def load_model(key: str) -> Model:
    try:
        return Model.load(storage.fetch(key))
    except UNREADABLE as error:
        raise ModelLost(mending.remake(key)) from error


def model_in_force(camera: Camera) -> Model | None:
    return load_model(camera.model.key) if camera.model else None


def scorer_in_force(camera: Camera) -> str:
    """Without a model a clip is scored against itself, which only the default scorer does quickly."""
    return camera.model.scorer if camera.model else DEFAULT_SCORER


def tuning_of(camera: Camera, version: ModelVersion | None = None) -> Tuning:
    """A model also ignores the zones that it was trained under: it knows nothing of them, and would flag all there."""
    version = version or camera.model
    return Tuning(budget=camera.alarm_budget, zones=camera.zones + (version.zones if version else []))


class _Reporting(pipeline.Listener):
    def __init__(self, report: Progress) -> None:
        self._report = report

    def progress(self, stage: str, share: float) -> None:
        self._report(stage, share)


def original_of(clip: Clip) -> Path:
    try:
        return storage.fetch(clip.original_key)
    except FileNotFoundError:
        raise InputError(mending.lost_original(clip)) from None


def features_of(attempt: Attempt, clip: Clip, scorer: str, progress: Progress) -> Path:
    """The clip's features for this scorer. Missing, damaged or outdated ones are made again from the original."""
    kind = SCORERS[scorer]
    with suppress(*UNREADABLE):
        stored = storage.fetch(clip.feature_keys[kind])
        for _ in Features(stored).chunks():  # damage shows only on reading, which costs little beside scoring
            pass
        return stored
    path = attempt.scratch / kind
    pipeline.extract(original_of(clip), path, scorer=scorer, listener=_Reporting(progress))
    key = attempt.keep(path, clip.folder, kind)
    with attempt.publishing(last=False):
        clip.refresh_from_db(fields=["feature_keys"])
        add_features(clip, kind, key)
        clip.save(update_fields=["feature_keys"])
    return storage.fetch(key)


def add_features(clip: Clip, kind: str, key: str) -> None:
    trash.throw_superseded(clip.feature_keys.get(kind, ""))
    clip.feature_keys[kind] = key
