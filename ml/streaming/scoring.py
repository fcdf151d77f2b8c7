"""The stream's second half, which stored features take too: chunks in, final scores and incidents out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ml.events.evidence import Evidence
from ml.events.incidents import Incident, IncidentTracker
from ml.events.reasons import describe
from ml.formats.features import Chunk
from ml.formats.result import Boxes
from ml.scene.view import WRONG_VIEW_REASON, ViewWatch
from ml.scorers.base import Setup
from ml.scorers.model import Model
from ml.scorers.settings import Tuning
from ml.video.frame_times import NEIGHBOURS, frame_lengths


@dataclass(frozen=True)
class Update:
    """Final results for the next run of frames, which may be empty."""

    first_frame: int
    times: np.ndarray
    scores: np.ndarray
    wrong_view: np.ndarray  # by frame
    boxes: Boxes  # on whatever is over the threshold or near it
    incidents: list[Incident]  # those that opened, grew or closed
    motion_only: bool
    moved_at: float | None  # when the camera was first found to have moved, and was registered to its view
    provisional: bool  # as its model is
    settled_until: int  # the first frame that an incident may yet take in, or let go of

    def part(self, first_frame: int, end_frame: int | None = None) -> "Update":
        """What it has of these frames, numbered from the first of them, and without the incidents."""
        start, stop = max(first_frame - self.first_frame, 0), end_frame and max(end_frame - self.first_frame, 0)
        times, scores, wrong = (column[start:stop] for column in (self.times, self.scores, self.wrong_view))
        first = self.first_frame + start
        boxes = self.boxes.between(first, first + len(times) - 1)
        own: dict[str, Any] = {"times": times, "scores": scores, "wrong_view": wrong, "incidents": []}
        boxes = replace(boxes, frame=boxes.frame - first_frame)
        return replace(self, first_frame=first - first_frame, boxes=boxes, **own)


class Scoring:
    def __init__(self, width: int, height: int, model: Model, tuning: Tuning) -> None:
        self.model = model
        self.threshold = float(model.trained.calibration.threshold_for(tuning.budget))
        self._view = ViewWatch(model.views, model.trained.backgrounds, width, height)
        self._scorer = model.trained.start(Setup(width, height, self.threshold, tuning.zones, self._view.registration))
        self._incidents = IncidentTracker(self.threshold)
        self._evidence = Evidence()
        self._first_frame = 0  # the first that is not final. Times, scores and boxes are held from there on
        self._times, self._scores, self._boxes = np.zeros(0), np.zeros(0, np.float32), Boxes.empty()
        self._earlier_times = np.zeros(0)

    def update(self, chunk: Chunk) -> Update:
        self._view.add(chunk)
        scored = self._scorer.update(chunk)
        self._evidence.add(scored.evidence)
        times = np.concatenate([self._times, chunk.times])
        scores = np.concatenate([self._scores, scored.scores])
        boxes = Boxes.join([self._boxes, scored.boxes])

        first, count = self._first_frame, len(scores)
        if not chunk.last:  # it takes the next few frames to tell a slow frame from a gap
            count = max(0, min(count, self._view.settled_until - first, len(times) - NEIGHBOURS - 1))
        end = first + count
        around = np.concatenate([self._earlier_times, times])
        lengths = frame_lengths(around)[len(self._earlier_times) :][:count]
        self._earlier_times = around[: len(self._earlier_times) + count][-NEIGHBOURS:]
        self._first_frame, self._times, self._scores = end, times[count:], scores[count:]
        self._boxes = boxes[boxes.frame >= end]

        # A score for another view would mean nothing, so those frames get the highest, and make one incident.
        wrong = self._view.wrong(first, end)
        times, scores = times[:count], np.where(wrong, np.float32(1), scores[:count])
        boxes = boxes[boxes.frame < end]
        incidents = self._incidents.update(first, times, lengths, scores, wrong, chunk.last)
        for incident in incidents:
            self._describe(incident)
        self._evidence.keep(self._incidents.pending_since(default=end), end)
        boxes = boxes[~wrong[boxes.frame - first]]
        standing = scored.motion_only, self._view.registration.moved_at, self.model.provisional
        return Update(first, times, scores, wrong, boxes, incidents, *standing, self._incidents.settled_until(end))

    def _describe(self, incident: Incident) -> None:
        if incident.kind == "view":
            incident.reason = WRONG_VIEW_REASON
        else:
            evidence = self._evidence.between(incident.first_frame, incident.last_frame)
            incident.reason, incident.kind, incident.signature, incident.label = describe(evidence)
