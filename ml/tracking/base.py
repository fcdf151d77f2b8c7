"""The interface of whatever turns frames into features, knowing nothing of any model."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ml.formats.archive import Arrays
from ml.video.reader import Frame


class Extractor(ABC):
    """Measures one clip. Its module must not load torch, so that reading a clip starts at once."""

    # If it looks only at the first frame of every so many seconds, the reader may leave others undecoded.
    interval: ClassVar[float | None] = None
    # While the scene is still: when its picture last changed, and the time before which no frame is needed.
    still_since: float | None = None
    resting_until = 0.0

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height

    @abstractmethod
    def add(self, frame: Frame) -> bool:
        """Called with every frame, in order. It chooses which to look at, and says whether this was one."""

    @abstractmethod
    def take(self, last: bool) -> Arrays:
        """What was measured since the last call: a chunk's `arrays`. With `last`, hold nothing back."""
