"""The seam between the pipeline and a scorer. Nothing here loads torch.

An extractor turns frames into chunks of arrays, knowing nothing of any model. A scorer learns from the chunks of
normal clips, and turns those of any clip into scores. The pipeline does the rest for all of them: reading, storage,
the check of the view, filling in the frames that were not analysed, segments and live pictures.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ml.formats.archive import Arrays
from ml.formats.features import Chunk, Features
from ml.formats.result import Boxes
from ml.runtime.progress import Progress
from ml.scorers.calibration import Calibration
from ml.scorers.settings import LabelledInterval, Zones
from ml.video.reader import Frame


class Extractor(ABC):
    """Measures one clip. Its module must not load torch, so that reading a clip starts at once."""

    deflate: ClassVar[bool] = False  # whether its arrays are large and compress well
    # If it looks only at the first frame of every so many seconds, the reader may leave others undecoded.
    interval: ClassVar[float | None] = None
    # While the scene is still: when its picture last changed, and the time before which no frame is needed.
    still_since: float | None = None
    resting_until = 0.0

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height

    @abstractmethod
    def add(self, frame: Frame) -> None:
        """Called with every decoded frame, in order. It chooses which to analyse."""

    @abstractmethod
    def take(self, last: bool) -> Arrays:
        """What was measured since the last call: a chunk's `arrays`. With `last`, hold nothing back."""


@dataclass(frozen=True)
class Scoring:
    """What a scorer is told about the clip in hand."""

    width: int
    height: int
    threshold: float
    zones: Zones = ()


@dataclass
class Scored:
    """Final scores for the next run of decoded frames, which ends just before `end_frame`.

    A frame that is not listed has the score and boxes of the last that was, or 0 and none at the start of a clip.
    """

    end_frame: int
    frames: np.ndarray  # the analysed frames of the run, rising
    scores: np.ndarray  # theirs, 0 to 1
    boxes: Boxes = field(default_factory=Boxes.empty)  # on listed frames; only those inside a segment are kept
    # Aligned rows, sorted by their "frame" column, that `describe` is later given for each segment. They are held
    # in memory, so list only what is odd.
    evidence: Arrays = field(default_factory=dict)


class Description(NamedTuple):
    reason: str
    kind: str
    signature: Any


class Scorer(ABC):
    """What was learned from one camera's normal footage. Scoring leaves it unchanged, so it serves many clips."""

    calibration: Calibration

    @classmethod
    @abstractmethod
    def fit(
        cls,
        clips: Sequence[Features],
        *,
        seed: int,
        lessons: Sequence[LabelledInterval],
        zones: Zones,
        progress: Progress,
    ) -> Self:
        """Learn what is normal, and the calibration from footage held out. Raises ModelError if it cannot."""

    @abstractmethod
    def score(self, chunks: Iterable[Chunk], scoring: Scoring) -> Iterator[Scored]:
        """Score a clip as its chunks arrive, in bounded memory. The last run ends where the last chunk does."""

    @abstractmethod
    def describe(self, evidence: Arrays) -> Description:
        """Say why a segment was flagged, from the evidence rows of its frames."""

    @abstractmethod
    def state(self) -> tuple[dict[str, Any], Arrays]:
        """All that `from_state` needs: a JSON-able document, and arrays."""

    @classmethod
    @abstractmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self: ...

    def summary(self) -> dict[str, Any]:
        """JSON-able facts for the camera's page: "notes" and "motion_map", where the scorer has them."""
        return {}
