"""The library's entry points. Each treats a file as a finite `Stream`."""

import os
from collections.abc import Sequence, Set
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.appearance import weights
from ml.formats.features import ClipFacts, Features, FeaturesWriter
from ml.formats.result import Boxes, Judgement, Result
from ml.runtime.atomic_write import written_whole
from ml.runtime.errors import ModelError
from ml.runtime.progress import Progress, part_of, quiet
from ml.scene.view import learn_views
from ml.scene.zones import Zones
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.registry import extractor_class, features_kind, scorer_class
from ml.scorers.settings import LabelledInterval, Training, Tuning
from ml.streaming.clip_result import CAVEATS, result_of, unfit
from ml.streaming.listener import Listener, LivePictures
from ml.streaming.scoring import Scoring, Update
from ml.streaming.stream import Stream
from ml.video.frame_times import end_of, frame_lengths
from ml.video.reader import Video, open_video

__all__ = ["ClipFacts", "Listener", "Model", "Stream", "Tuning", "extract", "rescore", "score", "train"]

PROVISIONAL_NOTE = "Provisional: with no normal footage to learn from, this clip was scored against itself."
FEWEST_UNSORTED_SECONDS = 60  # in any less, an incident may be most of what there is
FRAMES_BETWEEN_REPORTS = 32
_DEFAULT_TUNING = Tuning()


def extract(
    video_path: Path, features_out: Path, *, scorer: str = DEFAULT_SCORER, listener: Listener | None = None
) -> ClipFacts:
    """Decode a clip once, and keep what this scorer needs of it for training or scoring."""
    listener = listener or Listener()
    return _read(video_path, scorer, features_out, _DEFAULT_TUNING, listener, listener.progress)[1]


def train(
    features: Sequence[Path],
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
    return replace(model, provisional=unsorted >= set(features) and model.seconds < FEWEST_UNSORTED_SECONDS)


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
        result, facts = _read(video_path, model, features_out, tuning, listener, listener.progress)
        assert result is not None
        return result, facts
    with TemporaryDirectory() as scratch:
        path = features_out or Path(scratch, "features")
        _, facts = _read(video_path, scorer, path, tuning, listener, part_of(listener.progress, 0, 0.5))
        result = _against_itself(path, tuning, part_of(listener.progress, 0.5, 1), scorer)
    listener.scores(0, result.times, result.scores)
    return result, facts


def rescore(
    features_path: Path, model: Model | None, *, tuning: Tuning = _DEFAULT_TUNING, progress: Progress = quiet
) -> Result:
    """What `score` would give, from a clip's stored features."""
    if model is None:
        kind = Features(features_path).kind
        scorer = next(name for name in (DEFAULT_SCORER, "pca") if features_kind(name) == kind)
        return _against_itself(features_path, tuning, progress, scorer)
    fetch_weights(model.scorer, progress)
    features = _open(features_path, model.scorer)
    facts, updates = features.facts, []
    scoring = Scoring(facts.width, facts.height, model, tuning)
    for chunk in features.chunks():
        progress("Scoring", chunk.first_frame / facts.frames)
        updates.append(scoring.update(chunk))
    return result_of(updates, facts, scoring.threshold)


def fetch_weights(scorer: str, progress: Progress = quiet) -> None:
    """Download the appearance model on first use. If that fails, results say that they are by motion only."""
    if scorer == DEFAULT_SCORER:
        weights.fetch(progress)


def _train(
    features: Sequence[Path], scorer: str, training: Training, progress: Progress, names: Sequence[str]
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


def _read(
    path: Path, scorer: str | Model, features_out: Path | None, tuning: Tuning, listener: Listener, progress: Progress
) -> tuple[Result | None, ClipFacts]:
    """One pass over a clip. There is a result if `scorer` is a model. The features file appears only on success."""
    name, stage = (scorer.scorer, "Scoring") if isinstance(scorer, Model) else (scorer, "Reading")
    with ExitStack() as stack:
        video = stack.enter_context(open_video(path, interval=extractor_class(name).interval, gpu=_gpu_present()))
        stream = Stream(video.width, video.height, scorer, tuning)
        file = stack.enter_context(written_whole(features_out)) if features_out else None
        writer = FeaturesWriter(file, features_kind(name), deflate=stream.extractor.deflate) if file else None
        threshold = stream.scoring.threshold if stream.scoring else None
        listener.opened(video.width, video.height, video.expected_duration, threshold)
        pictures = LivePictures(listener, video.width, video.height)
        chunk_times: list[np.ndarray] = []
        updates: list[Update] = []

        def advance(last: bool) -> None:
            chunk, update = stream.advance(last)
            chunk_times.append(chunk.times)
            if writer:
                writer.add(chunk)
            if update is None:
                pictures.show(chunk.end_frame, Boxes.empty())
                return
            updates.append(update)
            if len(update.times):
                listener.scores(update.first_frame, update.times, update.scores)
            flagged = update.scores[update.boxes.frame - update.first_frame] > threshold
            pictures.show(update.first_frame + len(update.times), update.boxes[flagged])

        for frame in video:
            if stream.is_due:  # before a frame and not after one, so that the last chunk is never empty
                advance(last=False)
            if frame.index % FRAMES_BETWEEN_REPORTS == 0:
                progress(stage, video.share_read)
            stream.add(frame)
            video.demand.not_before = stream.extractor.resting_until
            pictures.offer(frame)
        advance(last=True)
        times = np.concatenate(chunk_times)
        facts = _facts(video, times)
        if writer:
            writer.finish(facts, times)
    return None if threshold is None else result_of(updates, facts, threshold), facts


def _facts(video: Video, times: np.ndarray) -> ClipFacts:
    return ClipFacts(
        width=video.width,
        height=video.height,
        frames=len(times),
        duration=end_of(times, len(times) - 1),
        footage_seconds=float(frame_lengths(times).sum()),
        notes=video.notes,
        recorded_at=video.recorded_at,
        damaged=video.damaged,
        unread=video.unread,
    )


def _against_itself(path: Path, tuning: Tuning, progress: Progress, scorer: str) -> Result:
    features = Features(path)
    if cause := unfit(features.facts):
        return _unjudged(features, *cause)
    try:
        model = _train(
            [path], scorer, Training(zones=tuning.zones, is_own_baseline=True), part_of(progress, 0, 0.8), ()
        )
    except ModelError as error:
        return _unjudged(features, "too_short", f"This clip is too short or too still to judge against itself. {error}")
    result = rescore(path, model, tuning=tuning, progress=part_of(progress, 0.8, 1))
    return replace(result, provisional=True, notes=[*result.notes, PROVISIONAL_NOTE])


def _unjudged(features: Features, judgement: Judgement, why: str) -> Result:
    facts = features.facts
    blank = Result(facts.width, facts.height, 0.5, [*facts.notes, why], features.times, np.zeros(facts.frames, "f4"))
    return replace(blank, provisional=True, judgement=judgement, caveat=CAVEATS[judgement])


def _open(path: Path, scorer: str) -> Features:
    features = Features(path)
    if features.kind != features_kind(scorer):
        raise ModelError(f"The {scorer} scorer reads {features_kind(scorer)}, but {path.name} holds {features.kind}.")
    return features


def _gpu_present() -> bool:
    """Told from the driver's device files (Linux, WSL), since reading does not load torch."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and (Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists())
