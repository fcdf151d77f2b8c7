"""One stream through clips that follow on, with a features file and a result for each."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from ml.formats.archive import Arrays
from ml.formats.features import Chunk, ClipFacts, FeaturesWriter
from ml.formats.result import Result
from ml.scorers.model import Model
from ml.scorers.registry import features_kind
from ml.scorers.settings import Tuning
from ml.streaming import snapshot
from ml.streaming.clip_result import ClipResults
from ml.streaming.scoring import Update
from ml.streaming.stream import Stream
from ml.video.frame_times import end_of, frame_lengths
from ml.video.reader import Frame
from ml.video.timestamps import TICKS_PER_SECOND

FEWEST_STORED_FRAMES = 64  # in a chunk of a features file, however often the stream advances


class Recording:
    """For each clip: `begin`, `add` its frames and `advance` as with a `Stream`, and `end`.

    A clip's features are whole when it ends. Its result needs a second or so of the next clip, or `close`.
    """

    def __init__(self, width: int, height: int, scorer: str | Model, tuning: Tuning | None = None) -> None:
        self.size, self.stream = (width, height), Stream(width, height, scorer, tuning)
        self.first_frame, self.start = 0, 0.0  # of the clip in hand, or between clips of the next
        self._kind = features_kind(scorer.scorer if isinstance(scorer, Model) else scorer)
        self._results = ClipResults(self.stream.scoring.threshold) if self.stream.scoring else None
        self._times: list[np.ndarray] = []  # of the clip in hand, by chunk
        self._has_frames = False
        self._writer: FeaturesWriter | None = None
        self._unwritten: list[Chunk] = []
        self._checksum: int | None = None
        self._opening: Arrays | None = None
        self._is_closed = False

    def begin(self, name: Hashable, features: BinaryIO | None = None) -> None:
        self._writer = FeaturesWriter(features, self._kind, after=self._checksum) if features else None
        self._opening = self.stream.opening() if features else None
        if self._results:
            self._results.begin(name)

    def add(self, frame: Frame) -> None:
        # As the reader rounds, since a frame that lies on the edge of a window must fall the same way in any file.
        if frame.time != (time := round(frame.time * TICKS_PER_SECOND) / TICKS_PER_SECOND):
            frame = replace(frame, time=time)
        if not self._has_frames:
            self.start, self._has_frames = frame.time, True
        self.stream.add(frame)

    def advance(self) -> Update | None:
        """The scores that are now final, in the stream's frame numbers and times."""
        return self._advance(last=False)

    def end(self, last: bool = False, **known: Any) -> tuple[ClipFacts, Update | None]:
        """End the clip, and with `last` the recording. `known` are those of its facts that the frames do not tell."""
        update = self._advance(last)
        times = _in_ticks(np.concatenate(self._times) - self.start)
        duration, footage = end_of(times, len(times) - 1), float(frame_lengths(times).sum())
        facts = replace(ClipFacts(*self.size, len(times), duration, footage, notes=[], recorded_at=None), **known)
        self._checksum = None
        if self._writer:
            self._writer.add(Chunk.join(self._unwritten))
            ending = None if last else self.stream.ending()
            self._checksum = self._writer.finish(facts, times, self.start, self._opening, ending)
        if self._results:
            self._results.end(facts, times)
        self.first_frame, self.start = self.first_frame + len(times), float(_in_ticks(np.array(self.start + duration)))
        self._times, self._has_frames, self._writer, self._unwritten = [], False, None, []
        return facts, update

    def close(self) -> Update | None:
        """End the recording. A clip that has not ended gets no result, and has only served those before it."""
        self._writer = None
        return None if self._is_closed else self._advance(last=True)

    @property
    def awaited(self) -> list[Any]:
        """The names of the clips that have ended, and whose results have not been taken."""
        return self._results.awaited if self._results else []

    def results(self) -> list[tuple[Any, Result]]:
        """Each result that has become final, once, with its clip's name."""
        return self._results.take(self._is_closed) if self._results else []

    def save(self, path: Path) -> None:
        """Between clips: store the state, without the model, so that another process can carry on.

        The clips' names must be plain numbers or strings.
        """
        self._opening = self.stream.opening()  # which leaves the last still encoded, and so much smaller
        snapshot.save(self, path, self.stream.scoring.model if self.stream.scoring else None)

    @classmethod
    def resume(cls, path: Path, model: Model | None) -> Self:
        """`model` must be the one that the recording was begun with."""
        return snapshot.load(path, model)

    def _advance(self, last: bool) -> Update | None:
        chunk, update = self.stream.advance(last)
        self._is_closed = last
        self._times.append(chunk.times)
        if self._writer:
            # The newest chunk is held, since one without frames can be stored only as a part of another.
            if len(chunk.times) and sum(len(each.times) for each in self._unwritten) >= FEWEST_STORED_FRAMES:
                self._writer.add(Chunk.join(self._unwritten))
                self._unwritten = []
            self._unwritten.append(chunk)
        if self._results and update:
            self._results.add(update)
        return update


def _in_ticks(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * TICKS_PER_SECOND) / TICKS_PER_SECOND
