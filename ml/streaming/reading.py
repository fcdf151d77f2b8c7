"""Reads files one after another into a `Recording`, while a listener watches."""

import os
from collections.abc import Hashable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ml.formats.features import ClipFacts
from ml.formats.result import Boxes, Result
from ml.runtime.atomic_write import written_whole
from ml.runtime.errors import VideoError
from ml.runtime.progress import Progress
from ml.scorers.model import Model
from ml.scorers.registry import extractor_class
from ml.scorers.settings import Tuning
from ml.streaming.listener import Listener, LivePictures
from ml.streaming.recording import Recording
from ml.streaming.scoring import Update
from ml.video.reader import Video, open_video

FRAMES_BETWEEN_REPORTS = 32
FRAMES_BETWEEN_LOOKS_AHEAD = 16


class Reader:
    """Each file carries on from the one before, unless the reader was closed in between or their sizes differ.

    Given only a scorer's name, it extracts that scorer's features and has no results.
    """

    def __init__(self, scorer: str | Model, tuning: Tuning, recording: Recording | None = None) -> None:
        self.recording = recording
        self.results: dict[Any, Result] = {}  # by the names given to `read`, in order, as they become final
        self._scorer, self._tuning = scorer, tuning
        self._incidents = self._earlier_incidents = 0  # so that ids go on rising from one recording to the next

    def read(
        self,
        name: Hashable,
        path: Path,
        features_out: Path | None = None,
        *,
        listener: Listener | None = None,
        progress: Progress | None = None,
        last: bool = False,
    ) -> ClipFacts:
        """The features file appears only on success. A VideoError ends the recording before this file."""
        listener = listener or Listener()
        try:
            with ExitStack() as stack:
                video = self._open(path, stack)
                if self.recording is None or self.recording.size != (video.width, video.height):
                    self.close()
                    self.recording = Recording(video.width, video.height, self._scorer, self._tuning)
                self.recording.begin(name, stack.enter_context(written_whole(features_out)) if features_out else None)
                facts = self._play(self.recording, video, listener, progress or listener.progress, last)
        except VideoError:
            self.close()
            raise
        self._collect()
        if last:
            self.close()
        return facts

    def look_ahead(self, *paths: Path) -> None:
        """Close, after reading just so much of the next files as makes the results so far final."""
        recording = self.recording
        with suppress(VideoError):
            for path in paths if recording else ():
                assert recording
                with ExitStack() as stack:
                    if not recording.awaited:
                        break
                    video = self._open(path, stack)
                    if recording.size != (video.width, video.height) or self._settles(recording, video):
                        break
        self.close()

    def close(self) -> None:
        if self.recording:
            if self.recording.awaited:
                self.recording.close()
            self._collect()
        self.recording, self._earlier_incidents = None, self._incidents

    def _open(self, path: Path, stack: ExitStack) -> Video:
        name = self._scorer.scorer if isinstance(self._scorer, Model) else self._scorer
        return stack.enter_context(open_video(path, interval=extractor_class(name).interval, gpu=_gpu_present()))

    def _play(
        self, recording: Recording, video: Video, listener: Listener, progress: Progress, last: bool
    ) -> ClipFacts:
        stream, first_frame, start = recording.stream, recording.first_frame, recording.start
        threshold = stream.scoring.threshold if stream.scoring else None
        listener.opened(video.width, video.height, video.expected_duration, threshold)
        pictures = LivePictures(listener, video.width, video.height)

        def tell(update: Update | None, frames_read: int) -> None:
            if update is None:
                pictures.show(frames_read, Boxes.empty())
            elif len((own := update.part(first_frame)).times):
                listener.scores(own.first_frame, own.times - start, own.scores)
                flagged = own.scores[own.boxes.frame - own.first_frame] > threshold
                pictures.show(own.first_frame + len(own.times), own.boxes[flagged])

        video.demand.start = start
        for frame in video:
            if stream.is_due:
                tell(recording.advance(), frame.index)
            if frame.index % FRAMES_BETWEEN_REPORTS == 0:
                progress("Scoring" if stream.scoring else "Reading", video.share_read)
            recording.add(frame)
            video.demand.not_before = stream.extractor.resting_until
            pictures.offer(frame)
        known = {name: getattr(video, name) for name in ("notes", "recorded_at", "damaged", "unread")}
        facts, update = recording.end(last, **known)
        tell(update, facts.frames)
        return facts

    def _settles(self, recording: Recording, video: Video) -> bool:
        video.demand.start = recording.start
        recording.begin(_AHEAD)
        for frame in video:
            recording.add(frame)
            video.demand.not_before = recording.stream.extractor.resting_until
            if (frame.index + 1) % FRAMES_BETWEEN_LOOKS_AHEAD == 0:
                recording.advance()
                self._collect()
                if not recording.awaited:
                    return True
        recording.end()
        self._collect()
        return set(recording.awaited) <= {_AHEAD}

    def _collect(self) -> None:
        assert self.recording
        for name, result in self.recording.results():
            if name != _AHEAD:
                ids = [self._earlier_incidents + (each.incident or 0) for each in result.segments]
                segments = [replace(each, incident=number) for each, number in zip(result.segments, ids, strict=True)]
                self.results[name] = replace(result, segments=segments)
                self._incidents = max(self._incidents, *ids, 0)


_AHEAD = ("ahead",)  # the name of a file that is read only for the sake of those before it


def _gpu_present() -> bool:
    """Told from the driver's device files (Linux, WSL), since reading does not load torch."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and (Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists())
