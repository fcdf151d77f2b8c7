"""Scores one unbroken live recording under one model, and shows and reports what becomes final."""

import threading
from collections import deque
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import BinaryIO

import numpy as np
from django.utils.module_loading import import_string

from analysis.jobs import inputs
from analysis.live.recorder import Part, Reading
from analysis.live.reporter import Report, Reporter
from analysis.live.wall import Tile
from analysis.models import Camera, Segment
from ml.appearance import weights
from ml.events.incidents import Incident
from ml.formats.features import ClipFacts
from ml.formats.result import Boxes
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER
from ml.streaming.listener import PICTURE_ROWS
from ml.streaming.recording import Recording
from ml.streaming.scoring import Update
from ml.video.drawing import draw_boxes
from ml.video.frame import Frame, Layout
from ml.video.stills import to_jpeg

# In seconds of footage. Each advance costs about the same, however few frames it brings.
WARY_STEP, WALL_STEP, BUSY_STEP, IDLE_STEP, BACKLOG_STEP = 0.1, 0.2, 0.4, 2.0, 1.0
BUSY_FOR = 1.5  # after the last movement, by when its scores are final
WARY_FOR = 0.5  # after something was nearly over the threshold
HELD_APART, HELD_APART_IDLE = 0.19, 0.9  # frames that wait for their boxes
MOST_HELD = 16
LONGEST_WAIT_FOR_CLIP, AFTERMATH = timedelta(seconds=15), timedelta(seconds=2)

_loading = threading.Lock()


@cache
def _load_encoder() -> None:
    """Now, so that no alert waits for it. By name, so that only workers that score load torch."""
    import_string("ml.appearance.looks.look_at")(np.zeros((32, 32, 3), np.uint8))


class Judge:
    def __init__(
        self, camera: Camera, model: Model, layout: Layout, first: Part, reporter: Reporter, wall: Tile
    ) -> None:
        self.incident: Incident | None = None  # that is open
        self.has_wrong_view: bool | None = None  # until the first scores are final
        self.wants_clip_at: datetime | None = None  # for the last incident to be played
        self._recording = Recording(layout.width, layout.height, model, inputs.tuning_of(camera))
        self._threshold = float(model.trained.calibration.threshold_for(camera.alarm_budget))
        self._scorer, self._revision = model.scorer, camera.tuning_revision
        self._had_weights = weights.find() is not None
        self._reporter, self._wall, self._origin = reporter, wall, first.start
        self._part = first
        self._features: BinaryIO | None = None
        self._ended: dict[Part, ClipFacts | None] = {}  # whose results are still to come
        self._held: deque[Frame] = deque(maxlen=MOST_HELD)
        self._boxes = Boxes.empty()  # of the frames held
        self._time = self._advanced_at = self._moved_at = 0.0
        self._near_at = -np.inf
        if self._had_weights and model.scorer == DEFAULT_SCORER:
            with _loading:  # or each camera that starts at once would load a copy
                _load_encoder()
        reporter.resume(first.started_at)

    @property
    def is_busy(self) -> bool:
        return self._time - self._moved_at < BUSY_FOR

    @property
    def is_wary(self) -> bool:
        """Whether an incident may be about to open."""
        return bool(self._time - self._near_at < WARY_FOR and not self.incident)

    @property
    def step(self) -> float:
        """How often results are wanted."""
        if self.is_wary:
            return WARY_STEP
        return WALL_STEP if self._wall.watched else BUSY_STEP if self.is_busy else IDLE_STEP

    @property
    def could_see_better(self) -> bool:
        return not self._had_weights and weights.find() is not None

    def begin(self, part: Part) -> None:
        self._part = part
        try:
            self._features = None if part.is_unwritten else part.features.open("wb")
        except OSError:  # the disk is full, and the camera is watched all the same
            self._features = None
        self._recording.begin(part, self._features)

    def add(self, frame: Frame) -> None:
        self._recording.add(frame)
        self._time = frame.time
        if self._recording.stream.extractor.still_since is None:
            self._moved_at = frame.time
        apart = HELD_APART if self.is_busy or self._wall.watched else HELD_APART_IDLE
        if not self._held or frame.time - self._held[-1].time >= apart:
            self._held.append(frame)
        if self._part.waiting and self._time - self._advanced_at >= (BACKLOG_STEP if self.is_busy else IDLE_STEP):
            self._take(self._recording.advance())

    def keep_up(self) -> None:
        """Call when no more frames wait."""
        if self._time - self._advanced_at >= 0.6 * self.step:
            self._take(self._recording.advance())
        self._reporter.send()

    def end(self, is_last: bool, is_damaged: bool) -> None:
        """A damaged file is read again by an ordinary job, which says what was lost and mends it for playback."""
        facts, update = self._recording.end(is_last)
        self._ended[self._part] = facts if self._features and not is_damaged else None
        self._close_features()
        self._take(update)

    def close(self) -> None:
        """Whatever has no result yet is left to ordinary jobs."""
        with suppress(OSError):
            self._close_features()
        for part in self._ended:
            part.skip()

    def _close_features(self) -> None:
        features, self._features = self._features, None
        if features:
            features.close()

    def _moment_at(self, time: float) -> datetime:
        return self._part.moment_at(self._origin + time)

    def _take(self, update: Update | None) -> None:
        assert update
        self._advanced_at = self._time
        if len(update.boxes):
            self._near_at = self._time
            flagged = update.scores[update.boxes.frame - update.first_frame] > self._threshold
            self._boxes = Boxes.join([self._boxes, update.boxes[flagged]])
        end = update.first_frame + len(update.times)
        final = [frame for frame in self._held if frame.index < end]
        for incident in update.incidents:
            if incident.kind != Segment.WRONG_VIEW:  # the camera is then reported as covered
                self._note(incident, final)
        self._reporter.send()
        if len(update.times):
            self.has_wrong_view = bool(update.wrong_view[-1])
            self._reporter.scored_until = self._moment_at(float(update.times[-1]))
            self._show(update, final)
        for _ in final[:-2]:  # an incident opens a moment after its first frame
            self._held.popleft()
        if len(self._boxes) and self._held:
            self._boxes = self._boxes[self._boxes.frame >= self._held[0].index]
        for part, result in self._recording.results():
            facts = self._ended.pop(part)
            part.reading = facts and Reading(facts, result, self._scorer, self._revision)
            part.is_watched = True

    def _note(self, incident: Incident, final: list[Frame]) -> None:
        report = self._reporter.note(incident, self._moment_at(incident.start))
        self.incident = None if incident.closed else incident
        latest = report.started_at + LONGEST_WAIT_FOR_CLIP
        self.wants_clip_at = min(latest, self._moment_at(incident.end) + AFTERMATH) if incident.closed else latest
        if report.wants_picture and (final or self._held):
            self._picture(report, final or [self._held[0]])

    def _picture(self, report: Report, frames: list[Frame]) -> None:
        """The held frame with the oddest box or, if the boxes fall between them, the last with the nearest."""
        boxes = self._boxes
        if report.pictured[0] == report.seen.kind and not len(boxes):
            return
        frame = max(frames[::-1], key=lambda each: boxes.between(each.index, each.index).score.max(initial=0))
        if len(boxes):
            nearest = int(boxes.frame[np.abs(boxes.frame - frame.index).argmin()])
            boxes = boxes.between(nearest, nearest)
        picture = frame.bgr(min(PICTURE_ROWS, frame.layout.height))
        report.picture = to_jpeg(draw_boxes(picture, boxes, frame.layout.width))
        report.pictured = report.seen.kind, report.seen.peak

    def _show(self, update: Update, final: list[Frame]) -> None:
        if final and final[-1].index >= update.first_frame and self._wall.wants_picture:
            frame = final[-1]
            score = round(float(update.scores[frame.index - update.first_frame]), 3)
            boxes = self._boxes.between(frame.index, frame.index)
            self._wall.show(frame, self._moment_at(frame.time), boxes, score, self._threshold, self.incident)
