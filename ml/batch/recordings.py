"""Sorts files into recordings, cuts long ones into pieces to share out, and numbers the incidents of them all."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ml.runtime.errors import VideoError
from ml.runtime.progress import Progress
from ml.scene.view import SAME_VIEW, KnownViews, ViewSampler
from ml.video.dating import UNSETTLED, Clues, date_clips
from ml.video.dating_on_disk import full_path
from ml.video.reader import open_video
from ml.video.recordings import LEAD_IN, LOOK_AHEAD, SLACK, Span, covering, recordings

PIECE_SECONDS = 1800
PIECE_FILES = 10  # at least, since a piece reads a whole file before its own


@dataclass(frozen=True)
class File:
    path: Path
    start: float | None = None  # Unix time
    seconds: float = 0.0  # as its header says
    look: np.ndarray | None = field(default=None, compare=False)  # a thumbnail of its first frame


class Piece(NamedTuple):
    """Files of a recording, with those that are read around them for their sake."""

    own: tuple[File, ...]
    before: tuple[File, ...] = ()
    after: tuple[File, ...] = ()

    def part(self, first: int, end: int) -> "Piece":
        earlier = covering(reversed(self.before + self.own[:first]), LEAD_IN)
        later = covering(self.own[end:] + self.after, LOOK_AHEAD)
        return Piece(self.own[first:end], tuple(reversed(earlier)), tuple(later))


class Flagged(NamedTuple):
    """A segment, with its incident's id among its piece's."""

    piece: Piece
    file: File
    incident: int
    start: float
    end: float


def recordings_among(paths: Sequence[Path], zone: tzinfo, progress: Progress) -> list[tuple[File, ...]]:
    """Every file in one recording, in the order of `paths`. One without a time is a recording by itself."""
    if len(paths) == 1:
        return [(File(paths[0]),)]
    files, clues, sizes = [], [], []
    for done, path in enumerate(paths):
        progress("Dating", done / len(paths))
        file, clue, size = File(path), Clues(full_path(path)), None
        with suppress(VideoError, OSError), open_video(path) as video:
            clue, size = Clues(clue.path, video.header_time, video.expected_duration), (video.width, video.height)
            (sampler := ViewSampler()).add(next(iter(video)))
            file = File(path, None, video.expected_duration or 0, sampler.take()["thumbnails"])
        files.append(file)
        clues.append(clue)
        sizes.append(size)
    starts = date_clips(clues, zone)
    if any(start.order == UNSETTLED for start in starts):  # which day it is does not change what follows on
        either = date_clips(clues, zone, "dmy")
        starts = [other if start.order == UNSETTLED else start for start, other in zip(starts, either, strict=True)]
    spans = {}
    for place, (start, clue, size) in enumerate(zip(starts, clues, sizes, strict=True)):
        if start.at and size:
            files[place] = replace(files[place], start=start.at.timestamp())
            spans[place] = Span(start.at.timestamp(), clue.duration, clue.path, size)
    found = [[place] for place in range(len(files)) if place not in spans]
    for places in recordings(spans):
        found.append(places[:1])
        for before, place in pairwise(places):
            # Two cameras' folders may hold times that happen to meet.
            if paths[before].parent != paths[place].parent and not _look_alike(files[before], files[place]):
                found.append([])
            found[-1].append(place)
    return [tuple(files[place] for place in places) for places in sorted(found)]


def pieces_of(recording: tuple[File, ...]) -> list[Piece]:
    """They do not depend on the number of cores, so that the results do not."""
    count = max(1, min(int(sum(file.seconds for file in recording) // PIECE_SECONDS), len(recording) // PIECE_FILES))
    edges = [len(recording) * number // count for number in range(count + 1)]
    return [Piece(recording).part(first, end) for first, end in pairwise(edges)]


def number_incidents(segments: Iterable[Flagged]) -> dict[tuple[Path, int], int]:
    """An id from 1 on for each file's incidents. Pieces and overlapping exports that show one event share it."""
    ordered = sorted(segments, key=lambda each: ((each.file.start or 0) + each.start, each.file.path))
    leaders: dict[tuple[Path, int], tuple[Path, int]] = {}

    def leader(segment: Flagged) -> tuple[Path, int]:
        key = own = segment.piece.own[0].path, segment.incident
        while key in leaders:
            key = leaders[key]
        if key != own:
            leaders[own] = key
        return key

    near: list[tuple[float, Flagged]] = []
    for each in ordered:
        if each.file.start is not None:
            near = [(end, other) for end, other in near if end + SLACK > each.file.start + each.start]
            for _, other in near:
                is_other = other.piece is not each.piece and leader(other) != leader(each)
                if is_other and _look_alike(other.file, each.file):
                    leaders[leader(each)] = leader(other)
            near.append((each.file.start + each.end, each))
    numbers: dict[tuple[Path, int], int] = {}
    return {(each.file.path, each.incident): numbers.setdefault(leader(each), len(numbers) + 1) for each in ordered}


def _look_alike(one: File, other: File) -> bool:
    assert one.look is not None and other.look is not None
    return bool(KnownViews(one.look, SAME_VIEW).likeness(other.look)[0] >= SAME_VIEW)
