"""A labelled set: normal clips to learn from, and test clips with their truth."""

import unicodedata
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np

from ml.batch.jobs import clip_stem
from ml.evaluation import ucsd
from ml.evaluation.labels import read_labels
from ml.evaluation.truth import Truth
from ml.runtime.errors import InputError
from ml.video.discovery import find_clips
from ml.video.sequences import SEQUENCE_RATE, is_litter


@dataclass(frozen=True)
class LabelledSet:
    name: str
    train: list[Path]
    test: list[Path]
    truths: list[Truth]  # one for each test clip


def open_set(folder: Path) -> LabelledSet:
    if not folder.is_dir():
        raise InputError(f"There is no folder named {folder}.")
    entries = _entries(folder)
    if "train" not in entries or "test" not in entries:
        inner = [path.name for path in entries.values() if path.is_dir() and {"train", "test"} <= _entries(path).keys()]
        hint = f"; name one of the sets in it: {', '.join(sorted(inner))}" if inner else ""
        raise InputError(f"{folder} has no train and test folders{hint}.")

    train, test = _clips(entries["train"]), _clips(entries["test"])
    truths = [Truth(clip_stem(clip), files_a_second=SEQUENCE_RATE if clip.is_dir() else None) for clip in test]
    scripts = [path for name, path in (entries | _entries(entries["test"])).items() if name.endswith(".m")]
    if "labels.csv" in entries:
        _add_labels(entries["labels.csv"], test, truths)
    elif len(scripts) == 1:
        ucsd.add_labels(scripts[0], test, truths)
    else:
        raise InputError(f"{folder} has no labels.csv, nor one UCSD label file such as Test/UCSDped2.m.")

    masks = _entries(entries["masks"]) if "masks" in entries else {}
    for truth in truths:
        if path := masks.get(_key(f"{truth.name}.npz")):
            truth.masks = partial(_read_masks, path)
    return LabelledSet(folder.resolve().name, train, test, truths)


def _key(name: str) -> str:
    """Names as a person would match them. macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFKC", name).casefold()


def _entries(folder: Path) -> dict[str, Path]:
    return {_key(path.name): path for path in folder.iterdir() if not is_litter(path.name)}


def _clips(folder: Path) -> list[Path]:
    return [clip for clip in find_clips([folder]) if not (clip.is_dir() and clip.name.endswith(ucsd.MASKS_SUFFIX))]


def _add_labels(path: Path, clips: Sequence[Path], truths: Sequence[Truth]) -> None:
    by_name: dict[str, list[Truth]] = {}
    for clip, truth in zip(clips, truths, strict=True):
        for name in {_key(clip.name), _key(truth.name)}:
            by_name.setdefault(name, []).append(truth)
    for label in read_labels(path):
        named = by_name.get(_key(PureWindowsPath(label.clip).name), [])  # it parts a path at either slash
        if len(named) != 1:
            problem = "more than one test clip is" if named else "no test clip is"
            raise InputError(f"{label.place}: {problem} called “{label.clip}”.")
        truth, frames = named[0], (label.first_frame, label.last_frame)
        intervals = {"anomaly": truth.incidents, "unsure": truth.unsure}.get(label.label, [])
        if frames not in intervals:  # a row pasted twice is one incident
            intervals.append(frames)
        truth.kinds |= {frames: label.kind} if label.kind else {}
        truth.boxes |= {frames: label.box} if label.box else {}


def _read_masks(path: Path) -> np.ndarray:
    try:
        with np.load(path) as stored:
            return stored["masks"].astype(bool)
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, TypeError) as error:
        raise InputError(f"{path} must be a NumPy .npz file that holds an array called masks.") from error
