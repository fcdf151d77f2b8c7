"""The one way from video to scores, which the commands, the worker and the evaluation all take."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.formats.features import Chunk, ClipFacts, Features
from ml.formats.result import Result
from ml.runtime.errors import ModelError
from ml.runtime.progress import Progress, part_of, quiet
from ml.scene.view import learn_views
from ml.scorers.base import Scoring
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.registry import features_kind, scorer_class
from ml.scorers.settings import LabelledInterval, Tuning, Zones
from ml.streaming.assembly import FEWEST_FRAMES, SHORTEST_SECONDS, Assembly, too_short, too_short_note
from ml.streaming.listener import Listener
from ml.streaming.pictures import LivePictures
from ml.streaming.reading import read_clip

__all__ = ["ClipFacts", "Listener", "extract", "rescore", "score", "train"]

PROVISIONAL_NOTE = "Provisional: with no normal footage to learn from, this clip was scored against itself."
_DEFAULT_TUNING = Tuning()


def extract(
    video_path: Path, features_out: Path, *, scorer: str = DEFAULT_SCORER, listener: Listener | None = None
) -> ClipFacts:
    """Decode a clip once, and keep what this scorer needs of it for training or scoring."""
    listener = listener or Listener()
    return _extract(video_path, features_out, scorer, listener, listener.progress)


def train(
    features: Sequence[Path],
    *,
    scorer: str = DEFAULT_SCORER,
    seed: int = 0,
    lessons: Sequence[LabelledInterval] = (),
    zones: Zones = (),
    progress: Progress = quiet,
    names: Sequence[str] = (),
) -> Model:
    """Learn what is normal. `names` are what the model's notes call the clips."""
    if not features:
        raise ModelError("There is no normal footage to learn from.")
    progress("Learning", 0.0)
    clips, clip_names, notes = [], [], []
    for number, path in enumerate(features):
        clip, name = _open(path, scorer), names[number] if names else f"Clip {number + 1}"
        if too_short(clip.facts):
            notes.append(f"{name} is too short to learn from, and was left out.")
        else:
            clips.append(clip)
            clip_names.append(name)
    if not clips:
        raise ModelError(
            f"The normal footage is too short: a clip needs {FEWEST_FRAMES} frames and {SHORTEST_SECONDS} s."
        )
    views, kept, view_notes = learn_views(clips, clip_names)
    trained = scorer_class(scorer).fit(kept, seed=seed, lessons=lessons, zones=zones, progress=progress)
    return Model(scorer, trained, views, sum(clip.facts.footage_seconds for clip in kept), notes + view_notes)


def score(
    video_path: Path,
    model: Model | None,
    *,
    features_out: Path | None = None,
    tuning: Tuning = _DEFAULT_TUNING,
    listener: Listener | None = None,
    scorer: str = DEFAULT_SCORER,
) -> tuple[Result, ClipFacts]:
    """Score a clip as it is decoded. Without a model, `scorer` learns from the clip itself first."""
    listener = listener or Listener()
    if model is None:
        with TemporaryDirectory() as scratch:
            path = features_out or Path(scratch, "features")
            facts = _extract(video_path, path, scorer, listener, part_of(listener.progress, 0, 0.5))
            return _against_itself(path, tuning, listener, part_of(listener.progress, 0.5, 1), scorer), facts

    live = LivePictures(listener)
    with read_clip(video_path, model.scorer, features_out, listener.progress, "Scoring", live.look) as opened:
        reading, chunks = opened
        video = reading.video
        scoring = _scoring(model, tuning, video.width, video.height)
        listener.opened(video.width, video.height, video.expected_duration, scoring.threshold)
        live.opened(video.width, video.height)
        assembly = Assembly(model, scoring, listener, live)
        assembly.run(chunks)
    facts = reading.facts()
    return assembly.result(facts), facts


def rescore(
    features_path: Path, model: Model | None, *, tuning: Tuning = _DEFAULT_TUNING, progress: Progress = quiet
) -> Result:
    """What `score` would give, from a clip's stored features."""
    if model is None:
        kind = Features(features_path).kind
        scorer = next(name for name in (DEFAULT_SCORER, "pca") if features_kind(name) == kind)
        return _against_itself(features_path, tuning, Listener(), progress, scorer)
    return _rescore(_open(features_path, model.scorer), model, tuning, Listener(), progress)


def _extract(video_path: Path, features_out: Path, scorer: str, listener: Listener, progress: Progress) -> ClipFacts:
    live = LivePictures(listener)
    with read_clip(video_path, scorer, features_out, progress, "Reading", live.look) as (reading, chunks):
        video = reading.video
        listener.opened(video.width, video.height, video.expected_duration, None)
        live.opened(video.width, video.height)
        for chunk in chunks:
            live.scored(chunk.end_frame)
    return reading.facts()


def _rescore(features: Features, model: Model, tuning: Tuning, listener: Listener, progress: Progress) -> Result:
    facts = features.facts

    def reported() -> Iterator[Chunk]:
        for chunk in features.chunks():
            progress("Scoring", chunk.first_frame / facts.frames)
            yield chunk

    assembly = Assembly(model, _scoring(model, tuning, facts.width, facts.height), listener)
    assembly.run(reported())
    return assembly.result(facts)


def _against_itself(path: Path, tuning: Tuning, listener: Listener, progress: Progress, scorer: str) -> Result:
    features = Features(path)
    if too_short(features.facts):
        return _unjudged(features, listener, too_short_note(features.facts))
    try:
        model = train([path], scorer=scorer, zones=tuning.zones, progress=part_of(progress, 0, 0.8))
    except ModelError as error:
        return _unjudged(features, listener, f"This clip is too short or too still to judge against itself. {error}")
    result = _rescore(features, model, tuning, listener, part_of(progress, 0.8, 1))
    return replace(result, provisional=True, notes=[*result.notes, PROVISIONAL_NOTE])


def _unjudged(features: Features, listener: Listener, why: str) -> Result:
    facts = features.facts
    scores = np.zeros(facts.frames, np.float32)
    listener.scores(0, features.times, scores)
    notes = [*facts.notes, why]
    return Result(
        facts.width, facts.height, 0.5, notes, features.times, scores, provisional=True, judgement="too_short"
    )


def _scoring(model: Model, tuning: Tuning, width: int, height: int) -> Scoring:
    return Scoring(width, height, float(model.trained.calibration.threshold_for(tuning.budget)), tuning.zones)


def _open(path: Path, scorer: str) -> Features:
    features = Features(path)
    if features.kind != features_kind(scorer):
        raise ModelError(f"The {scorer} scorer reads {features_kind(scorer)}, but {path.name} holds {features.kind}.")
    return features
