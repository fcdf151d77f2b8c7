"""The tracks of some frames as a graph's nodes, ready for the network."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.scene.motion_prior import MotionPrior
from ml.scorers.graph.cues import cues_of
from ml.scorers.graph.edges import neighbours_of
from ml.tracking.table import Table
from ml.tracking.tracks import Tracks


@dataclass
class Nodes(Table):
    """Sorted by frame. Neighbours are given as row offsets, so any choice of whole frames is a graph again."""

    frame: np.ndarray
    cues: np.ndarray  # [n, cue]
    centre: np.ndarray  # [n, 2]
    velocity: np.ndarray  # [n, 2]
    offsets: np.ndarray  # [n, neighbour]
    closeness: np.ndarray  # [n, neighbour]

    @classmethod
    def of(cls, tracks: Tracks, prior: MotionPrior, rows: slice | np.ndarray = slice(None)) -> Self:
        """Of these rows, which are whole frames. The others are only their past and future."""
        cues, tracks = cues_of(tracks, prior)[rows], tracks[rows]
        return cls(tracks.frame, cues, tracks.centre, tracks.velocity, *neighbours_of(tracks))

    def frame_starts(self) -> np.ndarray:
        """The first row of each frame, and then the number of rows."""
        return np.flatnonzero(np.diff(self.frame, prepend=-1, append=-1))
