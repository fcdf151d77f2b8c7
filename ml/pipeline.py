"""The library's entry points. Each treats a file, or files that follow on, as a finite `Stream`."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.appearance import weights
from ml.formats.features import ClipFacts, Features, FeaturesFile
from ml.formats.result import Judgement, Result
from ml.runtime.errors import ModelError
from ml.runtime.progress import Progress, part_of, quiet
from ml.scene.view import learn_views
from ml.scene.zones import Zones
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.registry import features_kind, scorer_class
from ml.scorers.settings import FEWEST_UNSORTED_SECONDS, LabelledInterval, Training, Tuning
from ml.streaming.clip_result import CAVEATS, ClipResults, tell_alike, unfit
from ml.streaming.listener import Listener
from ml.streaming.reading import Reader
from ml.streaming.scoring import Scoring
from ml.streaming.stream import Stream

__all__ = [
    "ClipFacts",
    "Listener",
    "Model",
    "Reader",
    "Stream",
    "Tuning",
    "extract",
    "rescore",
    "rescore_recording",
    "score",
    "train",
]

PROVISIONAL_NOTE = "Provisional: with no normal footage to learn from, this {} was scored against itself."
_DEFAULT_TUNING = Tuning()

Footage = Path | Sequence[Path]  # the features of a clip, or of clips that follow on


def extract(
    video_path: Path, features_out: Path, *, scorer: str = DEFAULT_SCORER, listener: Listener | None = None
) -> ClipFacts:
    """Decode a clip once, and keep what this scorer needs of it for training or scoring."""
    return Reader(scorer, _DEFAULT_TUNING).read(video_path, video_path, features_out, listener=listener, last=True)


def train(
    features: Sequence[Footage],
    *,
    scorer: str = DEFAULT_SCORER,
    seed: int = 0,
    lessons: Sequence[LabelledInterval] = (),
    zones: Zones = (),
    progress: Progress = quiet,
    names: Sequence[str] = (),
    unsorted: Set[Path] = frozenset(),
    share: float = 1.0,
) -> Model:
    """Learn what is normal. `lessons` are reviewers' verdicts, and `names` what the model's notes call the clips.

    The `unsorted` ones among the features may hold incidents, and are a sample of this `share` of such footage.
    """
    model = _train(features, scorer, Training(seed, lessons, zones, unsorted=unsorted, share=share), progress, names)
    is_unsorted = all((each if isinstance(each, Path) else each[0]) in unsorted for each in features)
    return replace(model, provisional=is_unsorted and model.seconds < FEWEST_UNSORTED_SECONDS)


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
    if model is not None:
        fetch_weights(model.scorer, listener.progress)
        reader = Reader(model, tuning)
        facts = reader.read(video_path, video_path, features_out, listener=listener, last=True)
        return reader.results[video_path], facts
    with TemporaryDirectory() as scratch:
        path, reading = features_out or Path(scratch, "features"), part_of(listener.progress, 0, 0.5)
        facts = Reader(scorer, tuning).read(path, video_path, path, listener=listener, progress=reading, last=True)
        [result] = _against_itself([path], tuning, part_of(listener.progress, 0.5, 1), scorer)
    listener.scores(0, result.times, result.scores)
    return result, facts


def rescore(
    features_path: Path, model: Model | None, *, tuning: Tuning = _DEFAULT_TUNING, progress: Progress = quiet
) -> Result:
    """What `score` would give, from a clip's stored features."""
    return rescore_recording([features_path], model, tuning=tuning, progress=progress)[0]


def rescore_recording(
    paths: Sequence[Path],
    model: Model | None,
    *,
    wanted: int | None = None,
    tuning: Tuning = _DEFAULT_TUNING,
    progress: Progress = quiet,
    scorer: str | None = None,
) -> list[Result]:
    """A result for each of these clips that follow on, or for the first `wanted`, from their stored features.

    Without a model, `scorer` learns from the recording itself first.
    """
    if model is None:
        kind = FeaturesFile(paths[0]).kind
        scorer = scorer or next(name for name in (DEFAULT_SCORER, "pca") if features_kind(name) == kind)
        return _against_itself(paths, tuning, progress, scorer)[:wanted]
    fetch_weights(model.scorer, progress)
    results: list[Result] = []
    for result in _results_of(_open(paths, model.scorer), model, tuning, progress):
        results.append(result)
        if len(results) == wanted:
            break
    tell_alike(results)
    return results


def fetch_weights(scorer: str, progress: Progress = quiet) -> None:
    """Download the appearance model on first use. If that fails, results say that they are by motion only."""
    if scorer == DEFAULT_SCORER:
        weights.fetch(progress)


def _train(
    features: Sequence[Footage], scorer: str, training: Training, progress: Progress, names: Sequence[str]
) -> Model:
    if not features:
        raise ModelError("There is no normal footage to learn from.")
    fetch_weights(scorer, progress)
    progress("Learning", 0.0)
    clips = {index: _open(path, scorer) for index, path in enumerate(features)}
    causes = {index: cause for index, clip in clips.items() if (cause := unfit(clip.facts))}
    if len(causes) == len(clips):
        raise ModelError(f"None of the normal footage can be learned from. {causes[0][1]}")
    left_out = {index: f"is {cause.replace('_', ' ')} to learn from" for index, (cause, _) in causes.items()}
    usable = [index for index in clips if index not in causes]
    views, shows_view, view_count = learn_views([clips[index] for index in usable])
    for index in np.compress(~shows_view, usable).tolist():
        left_out[index] = "does not show the same view as the other normal clips"

    kept = [clip for index, clip in clips.items() if index not in left_out]
    trained = scorer_class(scorer).fit(kept, training, progress)
    names = names or [f"Clip {index + 1}" for index in clips]
    notes = [f"{names[index]} {why}, and was left out." for index, why in left_out.items()]
    if view_count > 1:
        notes.append(f"The normal footage shows {view_count} different views. Check that all of it is this camera's.")
    reasons = [{"index": index, "reason": why.removeprefix("is ").capitalize()} for index, why in left_out.items()]
    return Model(scorer, trained, views, sum(clip.facts.footage_seconds for clip in kept), notes, reasons)


def _results_of(features: Features, model: Model, tuning: Tuning, progress: Progress) -> Iterator[Result]:
    facts, chunks = features.facts, features.chunks()
    scoring = Scoring(facts.width, facts.height, model, tuning)
    results = ClipResults(scoring.threshold)
    for file in features.files:
        results.begin(file.path)
        for chunk in islice(chunks, len(file.first_frames)):
            yield from (result for _, result in results.take(is_closed=False))
            progress("Scoring", chunk.first_frame / facts.frames)
            results.add(scoring.update(chunk))
        results.end(file.facts, file.times)
    yield from (result for _, result in results.take(is_closed=True))


def _against_itself(paths: Sequence[Path], tuning: Tuning, progress: Progress, scorer: str) -> list[Result]:
    features, what = Features(paths), "clip" if len(paths) == 1 else "recording"
    if cause := unfit(features.facts):
        return [_unjudged(file, *cause) for file in features.files]
    try:
        training = Training(zones=tuning.zones, is_own_baseline=True)
        model = _train([paths], scorer, training, part_of(progress, 0, 0.8), ())
    except ModelError as error:
        why = f"This {what} is too short or too still to judge against itself. {error}"
        return [_unjudged(file, "too_short", why) for file in features.files]
    results = rescore_recording(paths, model, tuning=tuning, progress=part_of(progress, 0.8, 1))
    return [replace(each, provisional=True, notes=[*each.notes, PROVISIONAL_NOTE.format(what)]) for each in results]


def _unjudged(file: FeaturesFile, judgement: Judgement, why: str) -> Result:
    facts = file.facts
    blank = Result(facts.width, facts.height, 0.5, [*facts.notes, why], file.times, np.zeros(facts.frames, "f4"))
    return replace(blank, provisional=True, judgement=judgement, caveat=CAVEATS[judgement])


def _open(footage: Footage, scorer: str) -> Features:
    features, kind = Features(footage), features_kind(scorer)
    if features.kind != kind:
        raise ModelError(f"The {scorer} scorer reads {kind}, but {features.path.name} holds {features.kind}.")
    return features
