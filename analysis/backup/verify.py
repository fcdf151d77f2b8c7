"""Checking the site's rows against its files, by reading every one of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from django.db.models import F

from analysis import storage
from analysis.backup import contents, database
from analysis.backup.archive import in_parallel
from analysis.models import Clip, Curve, ModelVersion, Segment
from analysis.services import mending
from ml.formats.features import Features
from ml.formats.result import Result
from ml.runtime.errors import InputError
from ml.scorers.model import Model
from ml.video.container import open_container, packets_of

Check = Callable[[Path], object]  # Raises InputError.


@dataclass(frozen=True)
class Expectation:
    file: contents.StoredFile
    check: Check | None

    def fault(self) -> str | None:
        try:
            with storage.store().original(self.file.key) as path:
                if self.check:
                    self.check(path)
        except FileNotFoundError:
            return f"{self.file.owner}: {self.file.key} is missing."
        except (InputError, OSError) as error:
            return f"{self.file.owner}: {self.file.key} is not whole. {error}"
        except (LookupError, TypeError, ValueError, RuntimeError) as error:  # it reads, but not as what it should be
            return f"{self.file.owner}: {self.file.key} cannot be used ({error!r})."
        return None


def verify() -> list[str]:
    """Every fault found, with what will mend it."""
    if damage := database.faults():
        return [f"The database is damaged: {line}" for line in damage]
    failed = _faults_of(_expectations())
    if failed:
        # On a running site, a file may have been replaced or deleted since its row was read.
        failed = _faults_of([each for each in _expectations() if each.file.key in failed])
    return [*(f"{fault} {_remedy(key, failed)}".strip() for key, fault in failed.items()), *_row_faults()]


def _remedy(key: str, failed: Collection[str]) -> str:
    """Have a clip's file remade from its original. Not models: an unmounted disk would retire them all."""
    if not key.startswith("clips/"):
        return ""
    if f"{key.rpartition('/')[0]}/original" in failed:
        return "Upload or import its file again."
    return mending.remake(key)


def _faults_of(expectations: list[Expectation]) -> dict[str, str]:
    faults = in_parallel(Expectation.fault, expectations, "Checking")
    return {each.file.key: fault for each, fault in zip(expectations, faults, strict=True) if fault}


def _expectations() -> list[Expectation]:
    checks: dict[str, Check] = dict.fromkeys(ModelVersion.objects.values_list("key", flat=True), Model.load)
    checks |= dict.fromkeys(Curve.objects.values_list("result_key", flat=True), Result.load)
    alarms = defaultdict(list)
    for key, index in Segment.objects.exclude(alarm_index=None).values_list("clip__result_key", "alarm_index"):
        alarms[key].append(index)
    reviewed = set(Segment.objects.exclude(verdict="", detected_frames=None).values_list("clip", flat=True))
    for clip in Clip.objects.iterator():
        checks[clip.playback_key] = _check_playback
        checks[clip.original_key] = partial(_check_original, clip)  # Second, as it may be the playback copy too.
        checks[clip.result_key] = partial(_check_result, clip, alarms[clip.result_key], clip.pk in reviewed)
        checks |= dict.fromkeys(clip.feature_keys.values(), _check_features)
    return [Expectation(file, checks.get(file.key)) for file in contents.stored_files()]


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise InputError(complaint)


def _check_original(clip: Clip, path: Path) -> None:
    _require(storage.checksum(path) == clip.sha256, "It differs from the file that was uploaded.")


def _check_playback(path: Path) -> None:
    with open_container(path) as (container, stream):
        frames = sum(1 for packet in packets_of(container, stream) if packet and packet.size)
        _require(frames >= max(stream.frames, 1), f"Only {frames:,} of its {stream.frames:,} frames are there.")


def _check_features(path: Path) -> None:
    features = Features(path)
    _require(sum(len(chunk.times) for chunk in features.chunks()) == len(features.times), "Frames are missing.")


def _check_result(clip: Clip, alarms: list[int | None], is_reviewed: bool, path: Path) -> None:
    result = Result.load(path)
    if clip.status == Clip.Status.DONE:
        _require(len(result.scores) == clip.frames, f"It scores {len(result.scores):,} frames of {clip.frames}.")
    expected = set(range(len(result.segments)))
    # One reviewed segment may stand for several alarms.
    agrees = expected >= set(alarms) if is_reviewed else expected == set(alarms)
    _require(agrees, f"It has {len(expected)} alarms, and the database has {len(alarms)} segments for them.")


def _row_faults() -> Iterator[str]:
    done = Clip.objects.filter(status=Clip.Status.DONE)
    for clip in done.filter(purpose=Clip.Purpose.REVIEW, result_key=""):
        yield f"{contents.describe(clip)} is done but has no result."
    for clip in done.filter(purpose=Clip.Purpose.REVIEW, reading_notes__icontains="could not be scored again"):
        mending.remake(clip.result_key)
        yield f"{contents.describe(clip)} has scores from before its camera's last change. It is being scored again."
    beyond = Segment.objects.filter(clip__in=done, last_frame__gte=F("clip__frames")).select_related("clip")
    for segment in beyond:
        yield f"{contents.describe(segment.clip)}: {segment} lies past its end."
