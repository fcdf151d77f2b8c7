"""Takes the census of a camera's normal footage, by watching a bounded sample of it as scoring would."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ml.appearance.looks import Look
from ml.formats.features import Features
from ml.runtime.progress import Progress
from ml.scene.backgrounds import Backgrounds, spread
from ml.scene.census import Census, Stay
from ml.scene.registration import IDENTITY
from ml.scorers.graph.footage import Ignored, Stretch
from ml.scorers.objects.moving import MovingObjects
from ml.scorers.objects.sight import Sight
from ml.scorers.objects.stays import Stays
from ml.tracking.foreground import FEWEST_PIXELS
from ml.tracking.scale import PersonHeight
from ml.tracking.tracks import Tracks

MOST_SECONDS, MOST_PLACES = 900.0, 40  # of footage, and the places that it is taken from
PASSAGE = 8.0  # about how many seconds something takes to pass
_NONE_ODD = np.zeros(0, np.intp)


def take_census(
    clips: Sequence[Features], backgrounds: Backgrounds, ignored: Ignored, can_look: bool, progress: Progress
) -> Census:
    places = [(clip, frames) for clip, frames in spread(clips, MOST_PLACES) if clip.version > 1]
    if not places:
        return Census()
    seconds = MOST_SECONDS / len(places)
    boxes = []
    for number, (clip, frames) in enumerate(places):
        progress("Learning", 0.2 * number / len(places))
        sight = Sight(clip.facts.width, clip.facts.height, PersonHeight(), False)
        for tracks, is_new_still in _watch(sight, clip, frames, min(seconds, 30), backgrounds, ignored):
            boxes += _travelling(sight, tracks) if is_new_still else []
    person = PersonHeight.fit(np.array(boxes).reshape(-1, 4))

    labels: Counter[str] = Counter()
    stays: dict[tuple[int, int, Stay], tuple[int, float, float, float]] = {}
    passers = 0.0
    for number, (clip, frames) in enumerate(places):
        progress("Learning", 0.2 + 0.8 * number / len(places))
        sight = Sight(clip.facts.width, clip.facts.height, person, can_look)
        moving, staying = MovingObjects(sight), Stays(sight)
        seen: dict[int, Look | None] = {}
        for tracks, is_new_still in _watch(sight, clip, frames, seconds, backgrounds, ignored):
            if len(tracks):
                seen |= {each.id: each.look for each in moving.update(tracks, _NONE_ODD, is_new_still) if each}
            if is_new_still:
                passers += len(_travelling(sight, tracks)) * 0.5 / PASSAGE
                staying.update()
                for each in staying.present:
                    assert each.way
                    x, y = sight.place(each.thing.box).tolist()
                    # One person down, lying across many files or stirring now and then, must not look like a habit.
                    is_urgent = each.way in (Stay.DOWN, Stay.LEFT)
                    if each.thing.arrived or not is_urgent:
                        stays[number, 0 if is_urgent else each.thing.id, each.way] = (
                            int(each.way),
                            x,
                            y,
                            sight.time - each.since,
                        )
        labels.update(look.label for look in seen.values() if look and look.label)
    return Census(person, passers, dict(labels) if can_look else None, list(stays.values()))


def _watch(
    sight: Sight, clip: Features, frames: range, seconds: float, backgrounds: Backgrounds, ignored: Ignored
) -> Iterator[tuple[Tracks, bool]]:
    """Each analysed frame's tracks, and whether it has a new foreground, from the first whole still on."""
    began = None
    for chunk in clip.chunks(frames.start):
        sight.add(chunk)
        stretch = Stretch.of(chunk.arrays).without(ignored)
        for frame, time in zip(stretch.frames.tolist(), stretch.times.tolist(), strict=True):
            is_new_still = sight.seek(time, IDENTITY, backgrounds)
            if sight.has_stills:
                began = time if began is None else began
                if time - began > seconds or frame >= frames.stop:
                    return
                yield stretch.between(frame, frame).tracks, is_new_still


def _travelling(sight: Sight, tracks: Tracks) -> list[np.ndarray]:
    """The boxes of the blobs that have tracks on them."""
    if not len(tracks) or sight.is_flooded:
        return []
    blobs = sight.foreground.blobs
    rows = {row for row, filled in map(blobs.under, tracks.box[tracks.points > 4]) if filled > 0.3}
    return [sight.foreground.without_shadow(row) for row in sorted(rows) if blobs.areas[row] >= FEWEST_PIXELS]
