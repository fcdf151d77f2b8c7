"""Makes a clip's entries from its features. It decodes no video, and needs no model of the camera."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from ml.appearance.looks import Look, Ration, encoder, shares_of
from ml.formats.features import Features
from ml.runtime.device import with_cpu_fallback
from ml.runtime.progress import Progress, quiet
from ml.search.detections import Still, stills_of
from ml.search.entries import WIDTH, Entry
from ml.search.following import Sighting, sightings_in
from ml.search.passages import HIDDEN, Passage, join_up, pairs_in_reach

STAGE = "Making it searchable"
JPEG_QUALITY = 75
MANY_POINTS = 8
BRIEF = 3.0  # seconds; so short an end of a passage is not worth a look of its own, unless it is clearer
LIKELY_NOTHING, SURELY_NOTHING = 0.5, 0.8  # shares of a look


def entries_of(features_path: Path, can_look: bool, progress: Progress = quiet) -> list[Entry]:
    features = Features(features_path)
    duration = max(features.facts.duration, 1e-3)

    def reported(still: Still) -> Still:
        progress(STAGE, still.time / duration)
        return still

    # Rain and leaves give doubtful sightings without end, and a look costs more than all else here.
    doubtful, entries = Ration(3.0, 8, 8), []
    latest: dict[int, Entry] = {}  # by thing
    for sighting in sightings_in(map(reported, stills_of(features))):
        if sighting.crop is None or not _may_be_a_thing(sighting):
            continue
        before = latest.pop(sighting.thing, None)
        is_brief = not sighting.is_rest and sighting.path[-1][0] - sighting.path[0][0] < BRIEF
        if before and is_brief and sighting.clarity < 1.25 * before.clarity:
            before.path = np.array([*before.path, *sighting.path[1:]])
            continue
        if not can_look:
            look, is_kept = None, not sighting.is_rest and (sighting.solid >= 1 or sighting.travel > 1.5)
        elif sighting.solid >= 2 or doubtful.take(sighting.path[-1][0]):
            progress(STAGE, sighting.path[-1][0] / duration)
            look = _look_at(sighting.crop)
            is_kept = _shows_a_thing(sighting, look)
        else:
            continue
        if is_kept:
            entries.append(_entry(sighting, look))
            latest[sighting.thing] = entries[-1]
    return _joined(entries)


def _may_be_a_thing(sighting: Sighting) -> bool:
    if sighting.solid:
        return len(sighting.path) >= 2 or sighting.points >= 2 * MANY_POINTS
    return len(sighting.path) >= 3 and (sighting.travel > 1.5 or sighting.points >= MANY_POINTS)


def _shows_a_thing(sighting: Sighting, look: Look) -> bool:
    """Small or dark figures often read as nothing, so that alone drops nothing solid that travels."""
    if sighting.is_rest or sighting.solid < 2:
        return look.nothing < LIKELY_NOTHING
    travels = sighting.solid >= 3 and sighting.travel > 1
    return (look.share("nuisance") if travels else look.nothing) < SURELY_NOTHING


def _look_at(crop: np.ndarray) -> Look:
    vector = with_cpu_fallback(lambda device: encoder(device).embed(crop))
    return Look(shares_of(vector[None])[0], vector)


def _entry(sighting: Sighting, look: Look | None = None) -> Entry:
    assert sighting.picture is not None
    picture = cv2.imencode(".jpg", sighting.picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
    entry = Entry(sighting.thing, np.array(sighting.path), np.array(sighting.view), sighting.clarity, picture)
    entry.is_rest = sighting.is_rest
    if look:
        entry.vector, entry.label = look.embedding, look.label
        entry.clarity *= 1 - look.nothing / 2
    return entry


def _joined(entries: list[Entry]) -> list[Entry]:
    """With the things that are one passer-by in one passage, whose label goes to its entries that have none."""
    things = {thing: row for row, thing in enumerate(dict.fromkeys(entry.passage for entry in entries))}
    parts: list[list[Passage]] = [[] for _ in things]
    for entry in entries:
        vectors = np.zeros((0, WIDTH)) if entry.vector is None else entry.vector[None]
        parts[things[entry.passage]].append(Passage(entry.path[[0, 1, -1]] if entry.is_rest else entry.path, vectors))
    passages = [Passage.join(each) for each in parts]
    owners = join_up(passages, pairs_in_reach(passages, HIDDEN))
    labels: dict[int, Counter[str]] = {owner: Counter() for owner in owners}
    for entry in entries:
        entry.passage = owners[things[entry.passage]]
        labels[entry.passage].update([entry.label] if entry.label else [])
    for entry in entries:
        entry.label = entry.label or max(labels[entry.passage], key=labels[entry.passage].__getitem__, default=None)
    return _with_rests_cut(sorted(entries, key=lambda entry: entry.path[0, 0]))


def _with_rests_cut(entries: list[Entry]) -> list[Entry]:
    """Somebody who creeps on leaves an empty place behind, which looks the same for ever."""
    next_moves: dict[int, float] = {}
    for entry in reversed(entries):
        if entry.is_rest:
            entry.path = entry.path[entry.path[:, 0] <= max(next_moves.get(entry.passage, np.inf), entry.view[0])]
        else:
            next_moves[entry.passage] = entry.path[0, 0]
    return entries
