"""Whether a watched folder's recorder writes one picture over and over, as many do when their camera hangs."""

from contextlib import suppress
from datetime import UTC, datetime
from math import inf

from django.conf import settings

from ml.runtime.errors import VideoError
from ml.scene.blindness import BlindnessWatch
from ml.video.reader import open_video

# In seconds of a file.
GLANCE = 1.0
LONGEST_LOOK = 60  # while it seems frozen, for anything that moves


class FreezeWatch:
    """It glances at the start of a new file now and then, which costs a small part of reading them all."""

    def __init__(self) -> None:
        self._blindness = BlindnessWatch(settings.SILENT_SECONDS)
        self._due_at = -inf

    @property
    def frozen_since(self) -> datetime | None:
        blindness = self._blindness
        return datetime.fromtimestamp(blindness.since, UTC) if blindness.cause and blindness.seems_frozen else None

    @property
    def is_lively(self) -> bool:
        return self._blindness.sees

    def add(self, path: str, written_at: float) -> None:
        if written_at < self._due_at:
            return
        seconds = 0.0
        with suppress(VideoError), open_video(path) as video:
            for frame in video:
                if (seconds := frame.time) > (LONGEST_LOOK if self._blindness.seems_frozen else GLANCE):
                    break
                self._blindness.add(frame, written_at + seconds, wrong_view=False)  # scoring judges the view
        self._due_at = written_at + max(min(seconds, LONGEST_LOOK), settings.SILENT_SECONDS)
