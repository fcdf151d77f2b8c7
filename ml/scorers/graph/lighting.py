"""Splits footage by its lighting, so that day, night and infrared each get their own normal."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from ml.formats.features import Chunk, Features
from ml.tracking.stills import Lighting, lighting_at

FEWEST_SECONDS = 120.0  # of a lighting, to learn it by itself
MOST_CHUNKS = 2000  # that are read to tell how much there is of each


class LitFeatures(Features):
    """A clip that can be read only for as long as its lighting is one of these."""

    lightings: Sequence[int]

    @classmethod
    def of(cls, clip: Features, lightings: Sequence[int]) -> "LitFeatures":
        lit = cls.__new__(cls)
        vars(lit).update(vars(clip), lightings=lightings)
        return lit

    def chunks(self, first_frame: int = 0, last_frame: int | None = None) -> Iterator[Chunk]:
        return takewhile(lambda chunk: _lighting_of(chunk) in self.lightings, super().chunks(first_frame, last_frame))


def by_lighting(clips: Sequence[Features]) -> dict[Lighting, list[Features]]:
    """The clips to learn each lighting from. The commonest comes first, and takes in those of which there is little."""
    seconds = np.zeros((len(clips), len(Lighting)))
    for row, clip in enumerate(clips):
        count = min(len(clip.first_frames), -(-MOST_CHUNKS // len(clips)))
        for frame in ((np.arange(count) + 0.5) * clip.facts.frames / count).astype(int).tolist():
            seconds[row, _lighting_of(next(clip.chunks(frame, frame)))] += clip.facts.footage_seconds / count
    totals = seconds.sum(axis=0)
    main, *others = map(Lighting, np.argsort(-totals, kind="stable").tolist())
    apart = [lighting for lighting in others if totals[lighting] >= FEWEST_SECONDS]
    if not apart:
        return {main: list(clips)}
    groups = {main: [each for each in Lighting if each not in apart]} | {each: [each] for each in apart}
    return {
        lighting: [LitFeatures.of(clip, group) for clip, own in zip(clips, seconds, strict=True) if own[group].any()]
        for lighting, group in groups.items()
    }


def _lighting_of(chunk: Chunk) -> int:
    return int(lighting_at(chunk, np.array([chunk.end_frame]))[0])
