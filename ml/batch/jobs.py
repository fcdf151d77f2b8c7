"""The pipeline's steps as jobs for ml.batch.parallel: files in, files out."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from ml import pipeline
from ml.batch.parallel import run_batch
from ml.batch.recordings import File, Flagged, Piece, number_incidents, pieces_of
from ml.formats.result import Result
from ml.runtime.atomic_write import written_whole
from ml.runtime.errors import InputError, VideoError
from ml.runtime.progress import Progress, part_of
from ml.scorers.model import Model
from ml.scorers.settings import Tuning
from ml.streaming.clip_result import tell_alike
from ml.streaming.listener import ProgressListener
from ml.streaming.reading import Reader
from ml.video.recordings import follows_on

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class ExtractJob:
    clip: Path
    features: Path
    scorer: str


@dataclass(frozen=True, eq=False)
class PieceJob:
    piece: Piece
    outs: Mapping[Path, Path]  # what to write for each of its own files
    scorer: str  # used only without a model
    model: Path | None = None
    tuning: Tuning = field(default_factory=Tuning)

    def of(self, piece: Piece) -> "PieceJob":
        return replace(self, piece=piece, outs={file.path: self.outs[file.path] for file in piece.own})


@dataclass(frozen=True)
class Scoreline:
    """All that is said of a scored clip beside its file."""

    segments: list[tuple[int, float, float]]  # each one's incident, start and end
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


def extract_recordings(
    recordings: Sequence[tuple[File, ...]],
    folder: Path,
    scorer: str,
    report: Callable[[float], None],
    processes: int | None = None,
) -> tuple[list[dict[Path, Path]], dict[Path, InputError]]:
    """Extract features into a folder. Gives each recording's files with their features, and the files that failed."""
    files = [file for recording in recordings for file in recording]
    outs = {file.path: folder / f"{number}.features" for number, file in enumerate(files)}
    whole = PieceJob(Piece(()), outs, scorer)
    jobs = [whole.of(Piece(piece.own, piece.before[-1:])) for each in recordings for piece in pieces_of(each)]
    outcomes = {file.path: outcome for _, file, outcome in _run_pieces(_extract_piece, jobs, report, processes)}
    return _unbroken(outcomes, outs), {path: each for path in outs if isinstance(each := outcomes[path], InputError)}


def score_recordings(
    recordings: Sequence[tuple[File, ...]],
    outs: Mapping[Path, Path],
    model: Path | None,
    scorer: str,
    tuning: Tuning,
    report: Callable[[float], None],
    processes: int | None = None,
) -> Iterator[tuple[Path, Scoreline | InputError]]:
    """Write each file's result as JSON, and give it as it finishes. Without a model a recording is its own baseline."""
    whole = PieceJob(Piece(()), outs, scorer, model, tuning)
    jobs = [whole.of(piece) for each in recordings for piece in (pieces_of(each) if model else [Piece(each)])]
    flagged = []
    try:
        for job, file, outcome in _run_pieces(_score_piece, jobs, report, processes):
            if isinstance(outcome, Scoreline):
                flagged += [Flagged(job.piece, file, *segment) for segment in outcome.segments]
            yield file.path, outcome
    finally:  # only now is it known which pieces show the same incident
        ids = number_incidents(flagged)
        for path in {path for (path, own), number in ids.items() if own != number}:
            document = json.loads(outs[path].read_bytes())
            for segment in document["segments"]:
                segment["incident"] = ids[path, segment["incident"]]
            _write(outs[path], document)


def _run_pieces(
    work: Callable[[PieceJob, Progress], Mapping[Path, Outcome | InputError]],
    jobs: list[PieceJob],
    report: Callable[[float], None],
    processes: int | None,
) -> Iterator[tuple[PieceJob, File, Outcome | InputError]]:
    """A piece that fails as a whole, as when a file kills its process, is tried again in halves."""
    while jobs:
        weights, halves = [sum(size_on_disk(file.path) for file in job.piece.own) for job in jobs], []
        for job, outcomes in run_batch(work, jobs, weights, report, processes):
            own = job.piece.own
            if not isinstance(outcomes, InputError):
                yield from ((job, file, outcomes[file.path]) for file in own)
            elif len(own) == 1:
                yield job, own[0], outcomes
            else:
                halves += [job.of(Piece(half)) for half in (own[: len(own) // 2], own[len(own) // 2 :])]
        jobs = halves


def _read(
    reader: Reader, piece: Piece, features: Mapping[Path, Path], progress: Progress
) -> dict[Path, bool | InputError]:
    """For each file, whether it carried on from the one before, or why it could not be read."""
    files = piece.before + piece.own
    outcomes: dict[Path, bool | InputError] = {}
    for done, (file, following) in enumerate(zip(files, (*files[1:], *piece.after, None), strict=False)):
        listener = ProgressListener(part_of(progress, done / len(files), (done + 1) / len(files)))
        recording = reader.recording
        try:
            facts = reader.read(file.path, file.path, features.get(file.path), listener=listener, last=not following)
        except VideoError as error:
            outcomes[file.path] = error
            continue
        outcomes[file.path] = recording is not None and recording.size == (facts.width, facts.height)
        # Its header's length was only a claim.
        if following and not follows_on((file.start or 0) + facts.duration, following.start or 0):
            reader.close()
    reader.look_ahead(*(file.path for file in piece.after))
    return outcomes


def _extract_piece(job: PieceJob, progress: Progress) -> dict[Path, bool | InputError]:
    return _read(Reader(job.scorer, job.tuning), job.piece, job.outs, progress)


def _score_piece(job: PieceJob, progress: Progress) -> dict[Path, Scoreline | InputError]:
    if job.model:
        model = _loaded(job.model, job.model.stat().st_mtime_ns)
        pipeline.fetch_weights(model.scorer, progress)
        reader = Reader(model, job.tuning)
        read, results = _read(reader, job.piece, {}, progress), reader.results
        tell_alike(results.values())
    else:
        read, results = _against_itself(job, progress)
    outcomes: dict[Path, Scoreline | InputError] = {}
    for path, out in job.outs.items():
        if isinstance(error := read[path], InputError):
            outcomes[path] = error
            continue
        result = results[path]
        out.parent.mkdir(parents=True, exist_ok=True)
        _write(out, result.as_json())
        outcomes[path] = Scoreline(
            [(each.incident or 0, each.start, each.end) for each in result.segments], result.notes
        )
    return outcomes


def _against_itself(job: PieceJob, progress: Progress) -> tuple[dict[Path, bool | InputError], dict[Path, Result]]:
    with TemporaryDirectory() as scratch:
        features = {path: Path(scratch, str(number)) for number, path in enumerate(job.outs)}
        read = _read(Reader(job.scorer, job.tuning), job.piece, features, part_of(progress, 0, 0.5))
        results: dict[Path, Result] = {}
        for recording in _unbroken(read, features):
            earlier = max((each.incident or 0 for result in results.values() for each in result.segments), default=0)
            scored = pipeline.rescore_recording(
                list(recording.values()), None, tuning=job.tuning, progress=part_of(progress, 0.5, 1), scorer=job.scorer
            )
            for segment in (each for result in scored for each in result.segments):
                segment.incident = earlier + (segment.incident or 0)
            results |= zip(recording, scored, strict=True)
    return read, results


def _unbroken(read: Mapping[Path, bool | InputError], features: Mapping[Path, Path]) -> list[dict[Path, Path]]:
    """The runs of files that carried on from each other, each file with its features."""
    runs: list[dict[Path, Path]] = []
    for path, its_features in features.items():
        if not isinstance(carries_on := read[path], InputError):
            runs += [] if carries_on and runs else [{}]
            runs[-1][path] = its_features
    return runs


def _write(path: Path, document: dict[str, Any]) -> None:
    with written_whole(path) as file:
        file.write(json.dumps(document).encode())


@cache
def _loaded(path: Path, modified: int) -> Model:
    return Model.load(path)
