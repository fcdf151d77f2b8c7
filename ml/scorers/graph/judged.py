"""Tracks with all that the scorer has made of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ml.appearance.labels import EMBEDDING
from ml.scorers.graph.cues import Cue
from ml.tracking.tracks import Tracks

if TYPE_CHECKING:
    from ml.appearance.looks import Look  # it loads torch, which reading a clip does without


@dataclass(kw_only=True)
class Judged(Tracks):
    log_odds: np.ndarray
    cues: np.ndarray  # [n, cue]
    agreement: np.ndarray  # see ml.scorers.graph.edges
    label: np.ndarray  # a place in ml.appearance.labels.LABEL_NAMES
    embedding: np.ndarray  # [n, EMBEDDING]; zeros if it had no look
    is_new: np.ndarray  # it is of a kind that the camera has not seen
    stay: np.ndarray  # a way of ml.scene.census.Stay, or 0 while it moves
    stayed: np.ndarray  # for how many seconds

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        count = len(tracks)
        return cls(
            **{name: column.copy() for name, column in tracks.arrays.items()},
            log_odds=np.zeros(count),
            cues=np.zeros((count, len(Cue)), np.float32),
            agreement=np.zeros(count, np.float32),
            label=np.zeros(count, np.int8),
            embedding=np.zeros((count, EMBEDDING), np.float16),
            is_new=np.zeros(count, bool),
            stay=np.zeros(count, np.int8),
            stayed=np.zeros(count, np.float32),
        )

    @classmethod
    def zeros(cls, count: int) -> Self:
        columns = Tracks.empty().arrays.items()
        return cls.of(Tracks(**{name: np.zeros((count, *empty.shape[1:]), empty.dtype) for name, empty in columns}))

    def name(self, rows: int | np.ndarray, look: "Look | None") -> None:
        if look:
            self.label[rows], self.embedding[rows] = look.label_number, look.embedding
