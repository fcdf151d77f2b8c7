"""Searching the tracks. Packs propose candidates, and the database decides, so a stale pack shows nothing wrong."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, Q

from analysis import storage
from analysis.models import Camera, Clip, Track, TrackPack
from analysis.monitoring.status import appearance_status
from ml.appearance.labels import LABEL_NAMES
from ml.runtime.errors import InputError
from ml.search import areas, queries
from ml.search.entries import read_path, read_vectors
from ml.search.packs import Pack, Rows
from ml.video.wall_clock import instants

ROW_COLUMNS = ("pk", "started", "ended", "label", "cells")
# How many are ranked exactly. The later tries are for when most turn out deleted, or outside the area.
CANDIDATES = (1500, 6000, 24_000)


@dataclass
class Query:
    cameras: Sequence[Camera]
    words: np.ndarray | None = None
    like: Track | None = None
    label: str | None = None  # "" for those with none
    area: np.ndarray | None = None  # left, top, right, bottom, as shares of the picture's sides
    after: datetime | None = None  # with no offset, on each camera's own clock
    before: datetime | None = None

    @cached_property
    def example(self) -> np.ndarray | None:
        return read_vectors([self.like.vector])[0] if self.like else None

    @cached_property
    def vector(self) -> np.ndarray | None:
        return queries.ranking_vector(self.words, self.example)

    def allows(self, rows: Rows, camera: Camera) -> np.ndarray:
        allowed = np.ones(len(rows), bool)
        if self.after:
            allowed &= rows.end >= instants(self.after, camera.zone)[0].timestamp()
        if self.before:
            allowed &= rows.start < instants(self.before, camera.zone)[-1].timestamp()
        if self.label is not None:
            allowed &= rows.label == LABEL_NAMES.index(self.label or None)
        if self.area is not None:
            allowed &= rows.cells & areas.cells_of(self.area[None]) != 0
        return allowed


@dataclass
class Found:
    hits: list[tuple[int, bool]] = field(default_factory=list)  # a track of each passage, and whether it fits well
    lost: list[TrackPack] = field(default_factory=list)


@dataclass(frozen=True)
class Coverage:
    """Counts of the clips that a search may have missed something in."""

    indexing: int
    clips: int | None  # of all, while some are being indexed
    without_appearance: int
    unreadable: int
    undated: int


def rows_of(stored: Sequence[tuple[Any, ...]]) -> Rows:
    """From tuples that begin with ROW_COLUMNS."""
    ids, starts, ends, labels, cells = ([row[column] for row in stored] for column in range(len(ROW_COLUMNS)))
    numbers = np.array([LABEL_NAMES.index(label or None) for label in labels], np.uint8)
    times = np.array(starts, np.float64), np.array(ends, np.float64)
    return Rows(np.array(ids, np.int64), *times, numbers, np.array(cells, np.int64))


def find(query: Query, wanted: int) -> Found:
    """The best so many passages or, with nothing to rank by, the latest."""
    found = Found()
    for most in CANDIDATES:
        ids, are_all, found.lost = _candidates(query, most)
        found.hits = _ranked(query, ids, wanted)
        if are_all or len(found.hits) >= wanted:
            break
    return found


def _candidates(query: Query, most: int) -> tuple[list[int], bool, list[TrackPack]]:
    cameras, lost = {camera.pk: camera for camera in query.cameras}, []
    ids, scores, count = [np.zeros(0, np.int64)], [np.zeros(0)], 0
    for stored in TrackPack.objects.filter(camera__in=query.cameras):
        try:
            pack = Pack.load(storage.fetch(stored.key))
        except (FileNotFoundError, InputError, ValueError):  # the last is for an empty key
            lost.append(stored)
            continue
        allowed = query.allows(pack.rows, cameras[stored.camera_id])
        if query.vector is not None:
            allowed &= pack.along != 0
        if allowed.any():
            estimates = (_recency(pack.rows) if query.vector is None else pack.estimate(query.vector))[allowed]
            best = _highest(estimates, most)
            ids.append(pack.rows.id[allowed][best])
            scores.append(estimates[best])
            count += len(estimates)

    unpacked = Q(pack=None) | Q(pack__in=lost) if lost else Q(pack=None)
    loose = Track.objects.filter(unpacked, camera__in=query.cameras)
    columns = [*ROW_COLUMNS, "camera"] + ["vector"] * (query.vector is not None)
    stored_rows = list(loose.values_list(*columns))
    rows, owners = rows_of(stored_rows), np.array([row[len(ROW_COLUMNS)] for row in stored_rows])
    for pk in np.unique(owners).tolist():
        own = np.flatnonzero((owners == pk) & query.allows(rows, cameras[pk]))
        ids.append(rows.id[own])
        count += len(own)
        if query.vector is None:
            scores.append(_recency(rows[own]))
        else:
            parts = np.array_split(own, len(own) // 2000 + 1)
            scores += [read_vectors([stored_rows[row][-1] for row in part]) @ query.vector for part in parts]
    return np.concatenate(ids)[_highest(np.concatenate(scores), most)].tolist(), count <= most, lost


def _ranked(query: Query, ids: list[int], wanted: int) -> list[tuple[int, bool]]:
    columns = [*ROW_COLUMNS, "camera", "passage", "clarity"] + ["vector"] * (query.vector is not None)
    columns += ["path", "clip__width", "clip__height"] * (query.area is not None)
    stored = list(Track.objects.filter(pk__in=ids).values_list(*columns, named=True))
    rows, owners = rows_of(stored), np.array([row.camera for row in stored])
    allowed = np.zeros(len(rows), bool)
    for camera in query.cameras:
        allowed |= (owners == camera.pk) & query.allows(rows, camera)
    vectors = None if query.vector is None else read_vectors([row.vector for row in stored])
    scores = _recency(rows) if vectors is None else vectors @ query.vector
    allowed &= True if vectors is None else vectors.any(axis=1)

    best: dict[uuid.UUID, int] = {}
    for number in np.lexsort((-rows.id, -scores)).tolist():
        row = stored[number]
        if not allowed[number] or (query.like and row.passage == query.like.passage):
            continue
        if row.passage in best:
            is_better = vectors is None and row.clarity > stored[best[row.passage]].clarity
        else:
            is_better = len(best) < wanted
        if is_better and (query.area is None or _passes(row, query.area)):
            best[row.passage] = number
    chosen = list(best.values())
    fits = (
        [True] * len(chosen) if vectors is None else queries.fits(vectors[chosen], query.words, query.example).tolist()
    )
    return list(zip(rows.id[chosen].tolist(), fits, strict=True))


def _passes(row: Any, area: np.ndarray) -> bool:
    return areas.passes(areas.swept(read_path(row.path), row.clip__width / row.clip__height), area)


def _recency(rows: Rows) -> np.ndarray:
    """Tracks of unknown time come last, by when they were indexed."""
    return np.where(np.isnan(rows.start), -1e10 + rows.id, rows.start)


def _highest(scores: np.ndarray, most: int) -> np.ndarray:
    return np.argpartition(scores, -most)[-most:] if len(scores) > most else np.arange(len(scores))


def coverage(query: Query, *, lacks_words: bool) -> Coverage:
    """While the text model downloads, no clip can be searched in every way."""
    clips, state = Clip.objects.filter(camera__in=query.cameras), Clip.SearchState
    unready = clips.filter(search_state__in=[each for each in state.values if each != state.READY])
    indexing = plain = unreadable = 0
    for search_state, status, count in unready.values_list("search_state", "status").annotate(Count("pk")):
        if search_state == state.FAILED or status == Clip.Status.FAILED:
            unreadable += count
        elif search_state == state.PLAIN and appearance_status().state not in ("ready", "downloading"):
            plain += count
        else:
            indexing += count
    total = clips.count() if indexing or lacks_words else None
    undated = clips.filter(recorded_at=None).count() if query.after or query.before else 0
    return Coverage((total or 0) - unreadable if lacks_words else indexing, total, plain, unreadable, undated)
