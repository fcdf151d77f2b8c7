"""Whole moving things in a clip's stills, found with no model of the camera."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from ml.formats.features import Features
from ml.scorers.graph.footage import Stretch
from ml.tracking.foreground import FLOOD, Foreground, aligned, cleaned, difference, median, shrink, tolerance
from ml.tracking.geometry import OUTWARDS, areas, overlaps, sizes, union
from ml.tracking.stills import INTERVAL, StillReader
from ml.tracking.table import lengths
from ml.tracking.tracks import Tracks

WINDOW, AROUND = 12.0, 3.0  # seconds that share a background, and that are read before and after any movement
SAMPLES = 7  # stills, of which the background is the median
ALIKE = 0.5  # the share of the speed by which the velocities of one thing's parts may differ
AGREEING = 0.6  # the share of a blob's points that must move alike for it to be one thing
NEAR = 0.15  # the gap between two parts of one thing, as a share of each part's size
MOST_GROWTH = 12  # a blob's box, over that of the tracks on it
MOST_TRACKS = 80  # in one still; rain and leaves can give hundreds


@dataclass
class Detection:
    box: np.ndarray  # left, top, right, bottom in picture heights
    velocity: np.ndarray
    parts: set[int]  # its tracks' ids
    points: int
    is_whole: bool  # its box is that of a blob of its own
    is_solid: bool  # it hides what is behind it


@dataclass
class Still:
    time: float
    picture: np.ndarray
    detections: list[Detection]


def stills_of(features: Features) -> Iterator[Still]:
    """The stills in which something moves, and those just before and after. The others are not even decoded."""
    reader = StillReader(features.facts.width, features.facts.height)
    tracks, done = Tracks.empty(), -np.inf
    earlier: list[np.ndarray] = []
    for chunk in features.chunks():
        reader.add(chunk)
        tracks = Tracks.join([tracks, Stretch.of(chunk.arrays).tracks])
        while len(tracks):
            start = max(done, tracks.time[0] - AROUND)
            if not chunk.last and chunk.times[-1] < start + WINDOW + AROUND:  # tracks are stored a moment late
                break
            earlier = earlier if start == done else []
            reader.seek(start)
            end = min(start + WINDOW, tracks.time[-1] + AROUND)
            moments = np.arange(start, end, INTERVAL / 2) + INTERVAL / 2
            window = [(reader.time or 0.0, reader.picture().copy()) for moment in moments if reader.seek(moment)]
            earlier = yield from _detect_in(window, tracks, earlier)
            done = moments[-1]
            # One that is kept has the next window follow on, and so show whatever has just come to rest.
            tracks = tracks[tracks.time > done - AROUND + INTERVAL]
        else:
            reader.seek(chunk.times[0] - 2 * AROUND)
    if np.isfinite(done):  # to see what has stayed
        reader.seek(np.inf)
        if reader.time is not None:
            yield Still(float(chunk.times[-1]), reader.picture(), [])


def _detect_in(
    window: list[tuple[float, np.ndarray]], tracks: Tracks, earlier: list[np.ndarray]
) -> Generator[Still, None, list[np.ndarray]]:
    """Returns its stills made small, which help the next window to its background."""
    if not window:
        return earlier
    small = [shrink(picture) for _, picture in window]
    known = earlier + small
    chosen = np.unique(np.linspace(0, len(known) - 1, SAMPLES).round().astype(int))
    background = median([known[row] for row in chosen])
    allowed = tolerance(background)
    for (time, picture), shrunk in zip(window, small, strict=True):
        present = _tracks_at(tracks, time)
        yield Still(time, picture, _detect(present, _foreground(shrunk, background, allowed)) if len(present) else [])
    return small


def _tracks_at(tracks: Tracks, time: float) -> Tracks:
    """Each track of about this time, moved to where it then was."""
    near = tracks[abs(tracks.time - time) <= INTERVAL / 2]
    near = near[np.argsort(abs(near.time - time), kind="stable")]
    near = near[np.unique(near.id, return_index=True)[1]]
    near.box = near.box + np.tile(near.velocity, 2) * (time - near.time)[:, None]
    return near[np.argsort(-near.points, kind="stable")[:MOST_TRACKS]]


def _foreground(picture: np.ndarray, background: np.ndarray, allowed: np.ndarray) -> Foreground:
    differs = difference(picture, background) > allowed
    if differs.mean() > 0.1:  # the exposure may have changed, or the camera shaken
        gain = np.median((picture[::9, ::9] + np.float32(8)) / (background[::9, ::9] + np.float32(8)))
        background = cv2.convertScaleAbs(background, alpha=float(gain))
        picture = aligned(picture, background)
        differs = difference(picture, background) > allowed
    return Foreground(picture, background, [], cleaned(differs & (differs.mean() < 1.5 * FLOOD)))


def _detect(tracks: Tracks, foreground: Foreground) -> list[Detection]:
    blobs, speed = foreground.blobs, tracks.speed
    apart = lengths((tracks.velocity[:, None] - tracks.velocity).reshape(-1, 2)).reshape(len(tracks), -1)
    alike = apart < ALIKE * np.maximum(speed[:, None], speed)
    grown = tracks.box + OUTWARDS * NEAR * tracks.size.min(axis=1, keepdims=True)
    under = np.array([row if filled > 0.15 else -1 for row, filled in map(blobs.under, tracks.box)])
    free, found = np.ones(len(tracks), bool), []

    def add(rows: np.ndarray, box: np.ndarray, *, is_whole: bool, is_solid: bool) -> None:
        velocity = np.average(tracks.velocity[rows], axis=0, weights=tracks.points[rows])
        parts, points = set(tracks.id[rows].tolist()), int(tracks.points[rows].sum())
        found.append(Detection(box, velocity, parts, points, is_whole, is_solid))
        free[rows] = False

    solid = {row: foreground.is_solid(row) for row in np.unique(under[under >= 0]).tolist()}
    for row, is_solid in solid.items():
        on = np.flatnonzero(under == row)
        parts, blob = union(tracks.box[on]), blobs.boxes[row]
        agreeing = (alike[np.ix_(on, on)] @ tracks.points[on]).max() / tracks.points[on].sum()
        fits = overlaps(blob, parts) > areas(parts) / 3 and areas(blob) < MOST_GROWTH * areas(parts)
        if fits and (agreeing >= AGREEING or sizes(blob)[1] > 1.5 * sizes(blob)[0]):  # one person's limbs disagree
            add(on, foreground.without_shadow(row), is_whole=True, is_solid=is_solid)

    rest = np.flatnonzero(free)
    touching = (overlaps(grown[rest, None], grown[rest]) > 0) & alike[np.ix_(rest, rest)]
    count, groups = connected_components(touching, directed=False)
    for rows in (rest[groups == number] for number in range(count)):
        add(rows, union(tracks.box[rows]), is_whole=False, is_solid=any(solid.get(row) for row in under[rows].tolist()))
    return _without_parts(found)


def _without_parts(found: list[Detection]) -> list[Detection]:
    """Clothes that match the ground break a person up. What lies on something larger and moves with it is its part."""
    kept: list[Detection] = []
    for each in sorted(found, key=lambda each: -areas(each.box)):
        for whole in kept:
            speed = max(np.hypot(*whole.velocity), np.hypot(*each.velocity))
            is_alike = np.hypot(*(whole.velocity - each.velocity)) < ALIKE * speed
            reach = whole.box + OUTWARDS * np.tile([0.1, 0.4], 2) * sizes(whole.box).min()
            is_on = overlaps(whole.box, each.box) > 0.8 * areas(each.box)
            width = min(whole.box[2], each.box[2]) - max(whole.box[0], each.box[0])
            is_in_line = overlaps(reach, each.box) > 0 and width > 0.6 * sizes(each.box)[0]
            if (is_on and (is_alike or whole.is_whole)) or (is_alike and is_in_line and _is_part(each, whole)):
                whole.box = union(np.array([whole.box, each.box]))
                whole.parts |= each.parts
                whole.points += each.points
                break
        else:
            kept.append(each)
    return kept


def _is_part(each: Detection, whole: Detection) -> bool:
    """Two cars in one lane are in line too, but each is wider than a person."""
    width, height = sizes(union(np.array([whole.box, each.box])))
    is_upright = sizes(whole.box)[1] > 1.1 * sizes(whole.box)[0] and height < 4.5 * width
    return bool(is_upright or not (whole.is_whole and each.is_whole))
