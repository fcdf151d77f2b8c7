"""The pipeline's steps as jobs for ml.batch.parallel: files in, files out."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ml import pipeline
from ml.batch.parallel import run_batch
from ml.runtime.atomic_write import written_whole
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress
from ml.scorers.model import Model
from ml.scorers.settings import Tuning
from ml.streaming.listener import ProgressListener


@dataclass(frozen=True)
class ExtractJob:
    clip: Path
    features: Path
    scorer: str


@dataclass(frozen=True)
class ScoreJob:
    clip: Path
    out: Path
    model: Path | None
    scorer: str  # used only without a model
    tuning: Tuning


@dataclass(frozen=True)
class Scoreline:
    """All that is said of a scored clip beside its file."""

    segments: int
    notes: list[str]


def clip_stem(clip: Path) -> str:
    return clip.resolve().name if clip.is_dir() else clip.stem


def size_on_disk(clip: Path) -> int:
    """Stands in for the work that a clip will be."""
    try:
        return sum(entry.stat().st_size for entry in clip.iterdir()) if clip.is_dir() else clip.stat().st_size
    except OSError:
        return 0  # its own job will say what is wrong


def extract_all(
    clips: Sequence[Path], folder: Path, scorer: str, report: Callable[[float], None], processes: int | None = None
) -> list[tuple[ExtractJob, float | InputError]]:
    """Extract features into a folder. Gives, in the clips' order, each job with its CPU seconds or its error."""
    jobs = [ExtractJob(clip, folder / f"{number}.features", scorer) for number, clip in enumerate(clips)]
    outcomes = dict(run_batch(_extract, jobs, [size_on_disk(clip) for clip in clips], report, processes))
    return [(job, outcomes[job]) for job in jobs]


def _extract(job: ExtractJob, progress: Progress) -> float:
    started = time.process_time()
    pipeline.extract(job.clip, job.features, scorer=job.scorer, listener=ProgressListener(progress))
    return time.process_time() - started


def score_to_file(job: ScoreJob, progress: Progress) -> Scoreline:
    model = _loaded(job.model, job.model.stat().st_mtime_ns) if job.model else None
    listener = ProgressListener(progress)
    result, _ = pipeline.score(job.clip, model, tuning=job.tuning, listener=listener, scorer=job.scorer)
    job.out.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(job.out) as file:
        file.write(json.dumps(result.as_json()).encode())
    return Scoreline(len(result.segments), result.notes)


@cache
def _loaded(path: Path, modified: int) -> Model:
    return Model.load(path)
