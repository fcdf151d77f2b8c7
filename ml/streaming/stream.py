"""The core: a camera's frames in, scores and incidents out."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from ml.formats.archive import Arrays
from ml.formats.features import Chunk
from ml.scene.view import ViewSampler
from ml.scorers.model import Model
from ml.scorers.registry import extractor_class, features_kind
from ml.scorers.settings import Tuning
from ml.streaming.scoring import Scoring, Update
from ml.tracking.stills import StillSampler
from ml.video.reader import Frame

# Chunks of a file start short, so that the first scores come soon, and double, so that scorers work in large batches.
FIRST_CHUNK_FRAMES = 32
MOST_CHUNK_FRAMES = 512
MOST_STILL_FRAMES = 4096  # a still scene is read many times faster
MOST_CHUNK_PIXELS = 128 * 1920 * 1080  # about half a second of decoding


class Stream:
    """Takes a camera's frames as they come. Its memory does not grow with the footage.

    `add` each frame, and `advance` whenever results are wanted: after every frame of a live camera, or when
    `is_due` for a file. How often changes the cost, and never the results. Frames are numbered from the first that
    was added, and their times must go on rising from one file to the next.
    """

    def __init__(self, width: int, height: int, scorer: str | Model, tuning: Tuning | None = None) -> None:
        """Given only a scorer's name, it extracts that scorer's features and scores nothing."""
        model = scorer if isinstance(scorer, Model) else None
        name = scorer.scorer if isinstance(scorer, Model) else scorer
        self.extractor = extractor_class(name)(width, height)
        self.scoring = Scoring(width, height, model, tuning or Tuning()) if model else None
        self._view = ViewSampler()
        self._stills = StillSampler(width, height) if features_kind(name) == "tracks" else None
        self._first_frame = 0  # of the chunk in hand
        self._times: list[float] = []

    def add(self, frame: Frame) -> None:
        index = self._first_frame + len(self._times)
        if frame.index != index:
            frame = replace(frame, index=index)
        self._times.append(frame.time)
        if self.extractor.add(frame):
            self._view.add(frame, self.extractor.still_since)
            if self._stills:
                self._stills.add(frame, self.extractor.still_since)

    def advance(self, last: bool = False) -> tuple[Chunk, Update | None]:
        """The features of the frames added since the last call, and all scores that are now final.

        `last` ends the stream: nothing is held back, and an open incident closes.
        """
        view = self._view.take() | (self._stills.take() if self._stills else {})
        chunk = Chunk(self._first_frame, np.array(self._times), self.extractor.take(last), view, last)
        self._first_frame, self._times = chunk.end_frame, []
        return chunk, self.scoring.update(chunk) if self.scoring else None

    @property
    def is_due(self) -> bool:
        """Whether enough frames wait to be worth a batch."""
        waiting, extractor = len(self._times), self.extractor
        if waiting < FIRST_CHUNK_FRAMES:
            return False
        most = MOST_CHUNK_FRAMES if extractor.still_since is None else MOST_STILL_FRAMES
        return waiting >= min(self._first_frame, most, MOST_CHUNK_PIXELS // (extractor.width * extractor.height))

    def ending(self) -> Arrays:
        """Just after `advance`: what the extractor holds back, as it would be if the footage stopped here."""
        return deepcopy(self.extractor).take(last=True)

    def opening(self) -> Arrays | None:
        """Just after `advance`: what a features file that begins here needs of the frames before."""
        return self._stills.opening(self._first_frame) if self._stills and self._first_frame else None
