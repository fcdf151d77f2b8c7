"""Passing a clip's scores and annotated frames on while it is being scored."""

import time

import numpy as np

from analysis import events
from analysis.jobs.attempt import Attempt
from analysis.models import Clip, LiveScores
from ml.runtime.progress import Progress
from ml.streaming.listener import ProgressListener
from ml.video.stills import to_jpeg

PICTURE_SECONDS = 0.25  # sockets are woken no more often than this


class FirstPicture(ProgressListener):
    """For a clip that is done before anyone can connect: they should still see a frame."""

    def __init__(self, clip: Clip, progress: Progress) -> None:
        super().__init__(progress)
        self._clip, self._has_shown = clip, False

    def wants_picture(self) -> bool:
        return not self._has_shown

    def picture(self, frame_index: int, bgr: np.ndarray) -> None:
        self._has_shown = True
        events.show_picture(self._clip.folder, to_jpeg(bgr))


class LiveFeed(FirstPicture):
    """Scores go to the database, so that a reloaded page loses none; only the newest frame goes to the broker."""

    def __init__(self, attempt: Attempt, clip: Clip) -> None:
        super().__init__(clip, attempt.progress)
        self._attempt = attempt
        self._stage, self._share = "Reading", 0.0
        self._unsent: list[tuple[np.ndarray, np.ndarray]] = []
        self._frames_sent = 0
        self._asked_at = 0.0

    def opened(self, width: int, height: int, expected_duration: float | None, threshold: float | None) -> None:
        with self._attempt.reporting(self._stage, self._share):
            clip = Clip.objects.filter(pk=self._clip.pk)
            clip.update(width=width, height=height, duration=expected_duration, threshold=threshold)

    def progress(self, stage: str, share: float) -> None:
        self._stage, self._share = stage, share
        if self._unsent and self._attempt.is_time_to_report():
            self._send()
        super().progress(stage, share)

    def scores(self, first_frame: int, times: np.ndarray, scores: np.ndarray) -> None:
        self._unsent.append((times, scores))
        if first_frame == 0:
            self._send()

    def wants_picture(self) -> bool:
        if not self._has_shown:
            return True
        if time.monotonic() - self._asked_at < PICTURE_SECONDS:
            return False
        self._asked_at = time.monotonic()
        return events.is_watched(self._clip.pk)

    def _send(self) -> None:
        times, scores = (np.concatenate(column) for column in zip(*self._unsent, strict=True))
        with self._attempt.reporting(self._stage, self._share):
            LiveScores.objects.bulk_create(
                LiveScores(
                    clip=self._clip,
                    claim=self._attempt.job.claim,
                    first_frame=self._frames_sent + start,
                    times=times[start : start + LiveScores.MAX_FRAMES].astype("<f8").tobytes(),
                    scores=scores[start : start + LiveScores.MAX_FRAMES].astype("<f4").tobytes(),
                )
                for start in range(0, len(times), LiveScores.MAX_FRAMES)
            )
        self._frames_sent += len(times)
        self._unsent = []
