"""Trains on a labelled set and scores its test clips, once for each seed."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ml import pipeline
from ml.batch.jobs import extract_all
from ml.evaluation.metrics import Figures, measure
from ml.evaluation.sets import LabelledSet
from ml.formats.features import Features
from ml.formats.result import Result
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress, part_of, quiet
from ml.scorers.registry import scorer_class
from ml.scorers.settings import Tuning

LOWEST_THRESHOLD = Tuning(budget=1e9)


@dataclass(frozen=True)
class Run:
    seed: int
    figures: Figures
    results: list[Result]


@dataclass(frozen=True)
class Evaluation:
    labelled: LabelledSet
    scorer: str
    runs: list[Run]
    notes: list[str]


@dataclass(frozen=True)
class _Extracted:
    features: list[Path]
    seconds: float
    cpu_seconds: float


def evaluate(
    labelled: LabelledSet,
    scorer: str,
    seeds: Sequence[int] = (0,),
    progress: Progress = quiet,
    processes: int | None = None,
) -> Evaluation:
    """Labels are read only by the metrics: they choose no weights and no threshold."""
    pipeline.fetch_weights(scorer)
    scorer_class(scorer)  # loaded now, so that importing torch is not timed as training
    with TemporaryDirectory() as train_folder, TemporaryDirectory() as test_folder:
        test = _extract(labelled.test, Path(test_folder), scorer, part_of(progress, 0, 0.1), processes)
        for path, truth in zip(test.features, labelled.truths, strict=True):
            truth.check_fits(Features(path).times)
        train = _extract(labelled.train, Path(train_folder), scorer, part_of(progress, 0.1, 0.2), processes)
        runs = []
        for number, seed in enumerate(seeds):
            start, end = (0.2 + 0.8 * done / len(seeds) for done in (number, number + 1))
            run, notes = _run(labelled, scorer, seed, train, test, part_of(progress, start, end))
            runs.append(run)
    return Evaluation(labelled, scorer, runs, notes)


def _extract(clips: Sequence[Path], folder: Path, scorer: str, progress: Progress, processes: int | None) -> _Extracted:
    started, cpu_seconds = time.perf_counter(), 0.0
    outcomes = extract_all(clips, folder, scorer, partial(progress, "Reading"), processes)
    for job, outcome in outcomes:
        if isinstance(outcome, InputError):  # figures for the remaining clips would pass for the whole set's
            raise InputError(f"{job.clip}: {outcome}")
        cpu_seconds += outcome
    return _Extracted([job.features for job, _ in outcomes], time.perf_counter() - started, cpu_seconds)


def _run(
    labelled: LabelledSet, scorer: str, seed: int, train: _Extracted, test: _Extracted, progress: Progress
) -> tuple[Run, list[str]]:
    started, cpu_started = time.perf_counter(), time.process_time()
    names = [clip.name for clip in labelled.train]
    model = pipeline.train(train.features, scorer=scorer, seed=seed, progress=part_of(progress, 0, 0.9), names=names)
    trained, cpu_trained = time.perf_counter(), time.process_time()

    progress("Scoring", 0.9)
    results = [pipeline.rescore(path, model) for path in test.features]
    scoring_cpu_seconds = test.cpu_seconds + time.process_time() - cpu_trained

    progress("Measuring", 0.95)
    every_box = [
        pipeline.rescore(path, model, tuning=LOWEST_THRESHOLD) if truth.masks else result
        for path, truth, result in zip(test.features, labelled.truths, results, strict=True)
    ]
    figures = measure(results, labelled.truths, every_box) | {
        "training_seconds": train.seconds + trained - started,
        "training_cpu_seconds": train.cpu_seconds + cpu_trained - cpu_started,
        "frames_per_second": sum(len(result.times) for result in results) / scoring_cpu_seconds,
    }
    clips_with: dict[str, list[str]] = {}
    for truth, result in zip(labelled.truths, results, strict=True):
        for note in result.notes:
            clips_with.setdefault(note, []).append(truth.name)
    notes = [
        note if len(names) == len(results) else f"{', '.join(names)}: {note}" for note, names in clips_with.items()
    ]
    return Run(seed, figures, results), [*model.summary()["notes"], *notes]
