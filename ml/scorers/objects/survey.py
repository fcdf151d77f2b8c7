"""Takes the census of a camera's normal footage, by watching a bounded sample of it as scoring would."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set

import numpy as np

from ml.appearance.looks import Look
from ml.formats.features import Features
from ml.runtime.progress import Progress
from ml.scene.backgrounds import Backgrounds, spread
from ml.scene.census import HABIT, Census, Stay
from ml.scene.registration import IDENTITY
from ml.scorers.graph.footage import Ignored, Stretch
from ml.scorers.objects.moving import MovingObjects
from ml.scorers.objects.sight import Sight
from ml.scorers.objects.stature import Stature
from ml.scorers.objects.stays import Stays
from ml.scorers.settings import Training
from ml.tracking.foreground import FEWEST_PIXELS
from ml.tracking.scale import PersonHeight
from ml.tracking.tracks import Tracks

MOST_SECONDS, MOST_PLACES = 900.0, 40  # of footage, and the places that it is taken from
MOST_LOOKS = 150  # after which it watches no further place: where that many stay, less footage tells as much
GOLDEN = 0.618  # steps of this share of a circle are evenly spread, wherever they stop
PASSAGE = 8.0  # about how many seconds something takes to pass
_NONE_ODD = np.zeros(0, np.intp)

Stayed = tuple[int, float, float, float]  # as in Census.stays


def take_census(
    clips: Sequence[Features],
    backgrounds: Backgrounds,
    ignored: Ignored,
    can_look: bool,
    progress: Progress,
    training: Training,
) -> Census:
    places = [(clip, frames) for clip, frames in spread(clips, MOST_PLACES) if clip.version > 1]
    if not places:
        return Census()
    seconds = MOST_SECONDS / len(places)
    boxes, stature = [], Stature(can_look)
    for number, (clip, frames) in enumerate(places):
        progress("Learning", 0.2 * number / len(places))
        sight = Sight(clip.facts.width, clip.facts.height, PersonHeight(), False)
        for tracks, is_new_still in _watch(sight, clip, frames, min(seconds, 30), backgrounds, ignored):
            for row in _travelling(sight, tracks) if is_new_still else ():
                boxes.append(sight.foreground.without_shadow(row))
                stature.add(sight, row, boxes[-1])
    person = stature.person()

    labels: dict[int, Counter[str]] = {}  # at each place that was watched
    stays: dict[tuple[int, int, Stay], Stayed] = {}
    passers, look_count = 0.0, 0
    for number, (clip, frames) in sorted(enumerate(places), key=lambda each: each[0] * GOLDEN % 1):
        if look_count >= MOST_LOOKS:
            break
        progress("Learning", 0.2 + 0.8 * max(len(labels) / len(places), look_count / MOST_LOOKS))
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
        labels[number] = Counter(look.label for look in seen.values() if look and look.label)
        look_count += sight.look_count

    doubted = {number for number, (clip, _) in enumerate(places) if clip.path in training.unsorted}
    # What shows once in a small share of the footage is common in all of it.
    watched = training.share * min(1, MOST_SECONDS / sum(clip.facts.footage_seconds for clip in clips))
    usual = _usual_labels(labels, doubted, HABIT * watched * len(labels) / len(places)) if can_look else None
    usual_stays = _usual_stays([(key[0], stay) for key, stay in stays.items()], doubted, person)
    return Census(person, passers, usual, usual_stays, Census.common_shapes(person, boxes))


def _usual_labels(labels: dict[int, Counter[str]], doubted: Set[int], fewest: float) -> dict[str, int]:
    """A kind of thing is usual if footage that is known to be normal shows it, or enough of the other places do."""
    return {
        label: count
        for label, count in sum(labels.values(), Counter[str]()).items()
        if len(places := {number for number, seen in labels.items() if label in seen}) >= fewest or places - doubted
    }


def _usual_stays(stays: Sequence[tuple[int, Stayed]], doubted: Set[int], person: PersonHeight) -> list[Stayed]:
    """A stay in unsorted footage counts for as long as the like lasted there at other times, and if urgent never."""
    usual = [stay for number, stay in stays if number not in doubted]
    for number, (way, x, y, seconds) in stays:
        if number in doubted and way not in (Stay.DOWN, Stay.LEFT):
            reach = person.at(np.array([x, y, x, y]))
            longest: dict[int, float] = {}
            for other, (its_way, its_x, its_y, its_seconds) in stays:
                if abs(other - number) > 1 and its_way == way and np.hypot(its_x - x, its_y - y) < reach:
                    longest[other] = max(longest.get(other, 0), its_seconds)
            if len(longest) >= HABIT - 1:
                usual.append((way, x, y, min(seconds, sorted(longest.values())[1 - HABIT])))
    return usual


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


def _travelling(sight: Sight, tracks: Tracks) -> list[int]:
    """The rows of the blobs that have tracks on them."""
    if not len(tracks) or sight.is_flooded:
        return []
    blobs = sight.foreground.blobs
    rows = {row for row, filled in map(blobs.under, tracks.box[tracks.points > 4]) if filled > 0.3}
    return [row for row in sorted(rows) if blobs.areas[row] >= FEWEST_PIXELS]
