"""The labels of UCSD Ped1 and Ped2, as their authors distribute them."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ml.evaluation.truth import Interval, Truth
from ml.runtime.errors import InputError
from ml.video.sequences import numbered_frames

MASKS_SUFFIX = "_gt"


def add_labels(script: Path, clips: Sequence[Path], truths: Sequence[Truth]) -> None:
    """The MATLAB script has a line for each clip, Test001 first: `TestVideoFile{end+1}.gt_frame = [5:90, 140:200];`"""
    code = re.sub(r"%.*", "", script.read_text(encoding="latin-1"))
    entries = re.findall(r"gt_frame\s*=\s*\[?([^\];]*)", code)
    for clip, truth in zip(clips, truths, strict=True):
        number = re.search(r"\d+$", truth.name)
        if not number or not 1 <= int(number[0]) <= len(entries):
            raise InputError(f"{script.name} labels {len(entries)} test clips, and {truth.name} is not one of them.")
        truth.incidents = _spans(script, entries[int(number[0]) - 1])
        folder = clip.with_name(truth.name + MASKS_SUFFIX)
        if folder.is_dir():
            truth.masks = partial(_read_masks, folder)


def _spans(script: Path, ranges: str) -> list[Interval]:
    intervals = []
    for part in re.sub(r"\s*:\s*", ":", ranges).replace(",", " ").split():
        if not (ends := re.fullmatch(r"(\d+)(?::(\d+))?", part)):
            raise InputError(f"{script.name}: “{part}” is not a range of frames such as 60:152.")
        intervals.append((int(ends[1]) - 1, int(ends[2] or ends[1]) - 1))  # MATLAB counts from 1
    return intervals


def _read_masks(folder: Path) -> np.ndarray:
    masks = []
    for name in numbered_frames(entry.name for entry in folder.iterdir()):
        content = np.fromfile(folder / name, np.uint8)
        mask = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE) if len(content) else None
        if mask is None:
            raise InputError(f"The mask {folder / name} cannot be read.")
        masks.append(mask > 0)
    return np.array(masks)
