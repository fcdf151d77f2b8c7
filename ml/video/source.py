"""The interface that a video file and a sequence of images share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction

import av

from ml.runtime.errors import VideoError
from ml.video.timestamps import Clock, Stamped

Pictures = Iterator[Stamped[av.VideoFrame | None]]  # None stands for a frame whose decoding was skipped
NO_SEEKING = "It can be read only from its start."


class Source(ABC):
    step: float  # the time between frames that the header claims, or that is assumed
    pixel_aspect: Fraction | None = None
    header_time: datetime | None = None
    expected_duration: float | None = None
    has_reliable_pts = True  # the format is meant to give every frame the time at which it is shown

    def seek(self, seconds: float) -> None:
        """Before any picture is read, go to a keyframe at or shortly before this time."""
        raise VideoError(NO_SEEKING)

    @abstractmethod
    def pictures(self) -> Pictures:
        """Every picture that can be had, in the order shown. Raises VideoError if there is none."""

    @property
    @abstractmethod
    def share_read(self) -> float: ...

    @property
    def damaged(self) -> bool:
        """See `Video.damaged`."""
        return bool(self.unread)

    @property
    @abstractmethod
    def unread(self) -> str:
        """See `Video.unread`."""

    @abstractmethod
    def notes(self, clock: Clock) -> list[str]: ...
