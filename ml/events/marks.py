"""Tells what a reviewer's mark shows, and finds its like in stored features, however low the scorer rated it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ml.appearance import weights
from ml.appearance.looks import Look
from ml.events.incidents import LONGEST_DIP
from ml.events.likeness import are_alike
from ml.events.measuring import measure
from ml.events.reasons import KINDS, NOTABLE
from ml.events.signature import OddTrack, Signature, packed, signature_of, tracks_of
from ml.formats.features import Chunk, Features
from ml.runtime.progress import Progress, quiet
from ml.scene.view import ViewWatch
from ml.scene.zones import Zones
from ml.scorers.graph.footage import Ignored, Stretch
from ml.scorers.graph.judged import Judged
from ml.scorers.graph.scorer import GraphScorer
from ml.scorers.model import Model
from ml.scorers.objects.sight import Sight
from ml.tracking.stationary import StationaryTracker
from ml.tracking.stills import WHOLE_EVERY

# In seconds.
WINDOW = 30.0  # of footage that is held at once
LONGEST_MARK = 60.0  # of a longer one, only the start is watched
BRIEFEST, STILL_FOR = 0.5, 3.0  # that something must move for, or stay for

MOST_THINGS = 6  # that move and that stay, each, which get looks in one window
MOST_NORMAL_CLIPS = 6  # a window of each shows what is ordinary
LOW = 0.7  # of a person's height: somebody who lies, or a bag
ORDINARY = 2  # like things in those


@dataclass
class Thing:
    track: OddTrack
    first_frame: int
    last_frame: int
    oddness: float
    boxes: dict[int, np.ndarray] = field(default_factory=dict)  # where to look at it in the picture, by frame
    looks: list[Look] = field(default_factory=list)

    def seen(self) -> "Thing":
        if not self.looks:
            return self
        look = Look.mean(self.looks)
        return replace(self, track=replace(self.track, label=look.label, look=packed(look.embedding)))


@dataclass
class Find:
    mark: int  # the index of the signature that it is like
    first_frame: int
    last_frame: int
    signature: Signature
    label: str | None


def signature_of_mark(
    path: Path, first: int, last: int, model: Model, normal: Sequence[Path], zones: Zones, progress: Progress = quiet
) -> Signature | None:
    """The oddest thing that moves in these frames and the oddest that stays, unless the normal clips show its like."""
    features = Features(path)
    last = min(last, _frame_after(features, first, LONGEST_MARK))
    things = sorted(_Watch(features, model, zones, None, progress).things(first, last), key=lambda it: -it.oddness)
    # What stays must do so for much of the mark, or it only paused.
    things = [it for it in things if it.track.kind != "stay" or it.last_frame - it.first_frame >= (last - first) / 4]
    subjects = []
    for stays in (False, True):
        ranked = [thing.track for thing in things if (thing.track.kind == "stay") == stays and thing.oddness > -np.inf]
        # Below the oddest, only a name tells what the reviewer meant from whoever happened to pass.
        subjects += ranked[:1] + [track for track in ranked[1:] if track.label not in (None, "person")]
    likes = np.zeros(len(subjects), int)
    for clip in map(Features, normal[:MOST_NORMAL_CLIPS] if subjects else ()):
        for thing in _Watch(clip, model, zones, subjects, progress).things(0, _frame_after(clip, 0, WINDOW)):
            likes += [are_alike(thing.track, subject) for subject in subjects]
    rare = [subject for subject, count in zip(subjects, likes, strict=True) if count < ORDINARY]
    moving = [subject for subject in rare if subject.kind != "stay"][:1]
    # Beside something that moves oddly, whoever stands is only a bystander.
    staying = [it for it in rare if it.kind == "stay" and (not moving or it.height < LOW * _person_at(model, it))][:1]
    return signature_of(staying + moving) if rare else None


def find_alike(
    path: Path, marks: Sequence[Signature], model: Model, zones: Zones, progress: Progress = quiet
) -> list[Find]:
    """The stretches of a clip that show something like one of the marks, in order and apart."""
    features = Features(path)
    wanted = [(index, track) for index, mark in enumerate(marks) for track in tracks_of(mark)]
    watch = _Watch(features, model, zones, [track for _, track in wanted], progress)
    finds: list[Find] = []
    for thing in sorted(watch.things(0, features.facts.frames - 1), key=lambda it: it.first_frame):
        mark = next((index for index, track in wanted if _may_be_alike(thing.track, track)), None)
        if mark is None:
            continue
        if finds and thing.first_frame <= _frame_after(features, finds[-1].last_frame, LONGEST_DIP):
            finds[-1].last_frame = max(finds[-1].last_frame, thing.last_frame)
        else:
            finds.append(
                Find(mark, thing.first_frame, thing.last_frame, signature_of([thing.track]), thing.track.label)
            )
    return finds


def _may_be_alike(one: OddTrack, other: OddTrack) -> bool:
    """Unlike quieting, a search can do without a label: a small figure is named in one clip and not in the next."""
    return are_alike(replace(one, label=one.label or other.label), replace(other, label=other.label or one.label))


def _person_at(model: Model, track: OddTrack) -> float:
    assert isinstance(model.trained, GraphScorer)
    return model.trained.census.person.at(np.array([track.x, track.y] * 2))


def _frame_after(features: Features, frame: int, seconds: float) -> int:
    """The last frame within these seconds of that one, or the first frame there is."""
    times = features.times
    return max(int(np.searchsorted(times, times[min(frame, len(times) - 1)] + seconds, side="right")) - 1, 0)


class _Watch:
    """Plays a clip's features once. Looks are costly, so with `wanted` only what behaves like one of those gets any."""

    def __init__(
        self, features: Features, model: Model, zones: Zones, wanted: Sequence[OddTrack] | None, progress: Progress
    ) -> None:
        assert isinstance(model.trained, GraphScorer)
        width, height = features.facts.width, features.facts.height
        self._features, self._scorer, self._wanted, self._progress = features, model.trained, wanted, progress
        self._ignored = Ignored(zones, width / height)
        self._view = ViewWatch(model.views, self._scorer.backgrounds, width, height)
        self._sight = Sight(width, height, self._scorer.census.person, weights.find() is not None)
        self._stationary = StationaryTracker(self._scorer.census.person)
        self._staying: dict[tuple[int, float], Thing] = {}  # by id, and when it took its present shape

    def things(self, first: int, last: int) -> Iterator[Thing]:
        # Stills can be read only from a whole one, and what lies in these frames may have come before them.
        for window in self._windows(_frame_after(self._features, first, -WHOLE_EVERY - WINDOW / 2), last):
            stretch = Stretch.join([Stretch.of(chunk.arrays) for chunk in window])
            moving = self._moving(stretch, first, last)
            most_staying = len(self._staying) + MOST_THINGS
            for frame, time in zip(stretch.frames.tolist(), stretch.times.tolist(), strict=True):
                self._progress("Looking for what was marked", frame / self._features.facts.frames)
                is_new = self._sight.seek(time, self._view.registration.at(frame), self._scorer.backgrounds)
                if is_new and not self._sight.is_flooded:
                    self._stationary.update(self._sight.background, self._sight.foreground, self._sight.time)
                    if first <= frame <= last:
                        self._note_staying(frame, time, most_staying)
                for thing in moving if is_new and self._sight.can_look else ():
                    self._look_at_moving(thing, frame)
            yield from self._in_view(moving)
        yield from self._in_view(list(self._staying.values()))

    def _windows(self, first: int, last: int) -> Iterator[list[Chunk]]:
        window: list[Chunk] = []
        for chunk in self._features.chunks(first, _frame_after(self._features, last, WINDOW / 10)):
            if window and len(chunk.times) and chunk.times[0] - window[0].times[0] >= WINDOW:
                yield window
                window = []
            self._view.add(chunk)
            self._sight.add(chunk)
            window.append(chunk)
        yield window

    def _moving(self, stretch: Stretch, first: int, last: int) -> list[Thing]:
        registration = self._view.registration
        tracks = Judged.of(self._ignored.without(registration.apply(stretch.tracks)))
        tracks.log_odds, tracks.cues = self._scorer.motion.judge(tracks)
        tracks = tracks[(tracks.frame >= first) & (tracks.frame <= last)]
        things = []
        for own in (tracks[tracks.id == track] for track in np.unique(tracks.id)):
            if np.ptp(own.time) < BRIEFEST:
                continue
            weight = own.points * np.exp(own.log_odds / 2)  # as in a segment, its oddest moments count most
            cues = np.average(own.cues, 0, weight)
            notable, leading = max((cues[cue] / bar, cue) for cue, bar in NOTABLE.items())
            track = measure(own.arrays, weight, KINDS[leading] if notable >= 1 else "movement", None)
            if self._is_wanted(track):
                boxes = dict(zip(own.frame.tolist(), registration.apply(own, inverse=True).box, strict=True))
                things.append(Thing(track, min(boxes), max(boxes), float(np.log(weight.sum())), boxes))
        return sorted(things, key=lambda thing: -thing.oddness)[:MOST_THINGS]

    def _look_at_moving(self, thing: Thing, frame: int) -> None:
        """Three times, spread over its way. At its ends it is often half out of the picture."""
        share = (frame - thing.first_frame) / (thing.last_frame - thing.first_frame)
        if frame in thing.boxes and share >= (0.15, 0.45, 0.7, np.inf)[len(thing.looks)]:
            thing.looks.append(self._sight.look(thing.boxes[frame]))

    def _note_staying(self, frame: int, time: float, most: int) -> None:
        for each in self._stationary.things:
            if thing := self._staying.get((each.id, each.reshaped_at)):
                thing.last_frame = frame
                thing.oddness += 1
            elif time - each.reshaped_at >= STILL_FOR and len(self._staying) < most:
                row = Judged.zeros(1)
                row.frame[:], row.box[:] = frame, each.box
                row = self._view.registration.apply(row)
                track = measure(row.arrays, np.ones(1), "stay", None)
                if len(self._ignored.without(row)) and self._is_wanted(track):
                    looks = [self._sight.look(each.box)] if self._sight.can_look else []
                    # A patch of sunlight stays too, but it neither arrives nor has a name.
                    oddness = 0 if each.arrived or (looks and looks[0].label) else -np.inf
                    since = int(np.searchsorted(self._features.times, each.reshaped_at))
                    self._staying[each.id, each.reshaped_at] = Thing(track, since, frame, oddness, looks=looks)

    def _is_wanted(self, track: OddTrack) -> bool:
        return self._wanted is None or any(
            are_alike(replace(track, label=each.label, look=each.look), each) for each in self._wanted
        )

    def _in_view(self, things: list[Thing]) -> Iterator[Thing]:
        return (it.seen() for it in things if not self._view.wrong(it.first_frame, it.last_frame + 1).any())
