"""What the reader asks of a place that pictures come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction

import av

from ml.video.clock import Clock, Stamped

Pictures = Iterator[Stamped[av.VideoFrame | None]]  # None stands for a frame whose decoding was skipped


class Source(ABC):
    step: float  # the time between frames that the header claims, or that is assumed
    pixel_aspect: Fraction | None = None
    recorded_at: datetime | None = None
    expected_duration: float | None = None
    has_true_stamps = True  # the format is meant to give every frame the time at which it is shown

    @abstractmethod
    def pictures(self) -> Pictures:
        """Every picture that can be had, in the order shown. Raises VideoError if there is none."""

    @property
    @abstractmethod
    def share_read(self) -> float: ...

    @property
    @abstractmethod
    def damaged(self) -> bool:
        """Whether frames were lost or patched up."""

    @property
    @abstractmethod
    def unread(self) -> str:
        """See `Video.unread`."""

    @abstractmethod
    def notes(self, clock: Clock) -> list[str]: ...
