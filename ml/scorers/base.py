"""The interface of a scorer, which learns from the features of normal clips and scores those of any stream."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from ml.formats.archive import Arrays
from ml.formats.features import Chunk, Features
from ml.formats.result import Boxes
from ml.runtime.progress import Progress
from ml.scene.backgrounds import Backgrounds
from ml.scene.registration import Registration
from ml.scene.zones import Zones
from ml.scorers.calibration import Calibration
from ml.scorers.settings import Training


@dataclass(frozen=True)
class Setup:
    """What a scorer is told about the stream in hand."""

    width: int
    height: int
    threshold: float
    zones: Zones
    registration: Registration


@dataclass
class Scored:
    """Final scores for the next run of frames."""

    scores: np.ndarray  # one for each frame, 0 to 1
    boxes: Boxes = field(default_factory=Boxes.empty)
    # What is odd in those frames, for ml.events.reasons: aligned rows, sorted by their "frame" column.
    evidence: Arrays = field(default_factory=dict)
    motion_only: bool = False  # it would have used appearance, and could not


class OnlineScorer(Protocol):
    """Scores one stream in bounded memory, with the same result wherever its chunks are cut."""

    def update(self, chunk: Chunk) -> Scored:
        """Frames may wait up to a second for what follows them. After the last chunk, none waits."""


class Scorer(ABC):
    """What was learned from one camera's normal footage. Scoring leaves it unchanged, so it serves many clips."""

    calibration: Calibration
    backgrounds = Backgrounds.empty()  # which a moved camera is registered to

    @classmethod
    @abstractmethod
    def fit(cls, clips: Sequence[Features], training: Training, progress: Progress) -> Self:
        """Learn what is normal, and the calibration from footage held out. Raises ModelError if it cannot."""

    @abstractmethod
    def start(self, setup: Setup) -> OnlineScorer: ...

    @abstractmethod
    def state(self) -> tuple[dict[str, Any], Arrays]:
        """All that `from_state` needs: a JSON-able document, and arrays."""

    @classmethod
    @abstractmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self: ...

    def summary(self) -> dict[str, Any]:
        """JSON-able facts for the camera's page: "notes" and "motion_map", where the scorer has them."""
        return {}
