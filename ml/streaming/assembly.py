"""From a scorer's stream to a clip's result: a score for every frame, then segments, boxes and notes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ml.events.incidents import find_spans
from ml.formats.archive import Arrays
from ml.formats.features import Chunk, ClipFacts
from ml.formats.result import Boxes, Judgement, Result, Segment
from ml.scene.view import WRONG_VIEW_REASON, ViewWatch, wrong_view_note
from ml.scorers.base import Description, Scored, Scoring
from ml.scorers.model import Model
from ml.streaming.listener import Listener
from ml.streaming.pictures import LivePictures
from ml.video.frame_times import end_of
from ml.video.notes import counted

SHORTEST_SECONDS = 1.5
FEWEST_FRAMES = 10
LOWEST_RATE = 4.5  # frames a second


def too_short(facts: ClipFacts) -> bool:
    return facts.footage_seconds < SHORTEST_SECONDS or facts.frames < FEWEST_FRAMES


def too_short_note(facts: ClipFacts) -> str:
    return (
        f"This clip is too short to judge ({counted(facts.frames, 'frame')}, {facts.footage_seconds:.1f} s): "
        f"it takes at least {FEWEST_FRAMES} frames and {SHORTEST_SECONDS} s."
    )


class Assembly:
    """Scores one clip. Its memory grows only by a time and a score for each frame, and by what is flagged."""

    def __init__(self, model: Model, scoring: Scoring, listener: Listener, live: LivePictures | None = None) -> None:
        self._model = model
        self._scoring = scoring
        self._listener = listener
        self._live = live
        self._view = ViewWatch(model.views)
        self._times = array("d")
        self._scores = array("f")
        self._boxes: list[Boxes] = []
        self._evidence: list[Arrays] = []
        self._published = 0

    def run(self, chunks: Iterable[Chunk]) -> None:
        last_boxes = Boxes.empty()
        for scored in self._model.trained.score(self._watched(chunks), self._scoring):
            last_boxes = self._add(scored, last_boxes)
            self._publish(min(scored.end_frame, self._view.settled_until))
        self._view.finish()
        self._publish(len(self._times))

    def result(self, facts: ClipFacts) -> Result:
        times, scores = np.array(self._times), np.array(self._scores, np.float32)
        wrong = self._view.wrong(0, len(times))
        spans = find_spans(times, scores, self._scoring.threshold)
        evidence = _joined(self._evidence)
        segments = [self._segment(first, last, times, scores, wrong, evidence) for first, last in spans]

        boxed = np.zeros(len(times), bool)
        for segment in segments:
            boxed[segment.first_frame : segment.last_frame + 1] = True
        boxes = Boxes.join(self._boxes)

        notes = list(facts.notes)
        judgement: Judgement = "ok"
        if too_short(facts):
            judgement = "too_short"
            notes.append(too_short_note(facts))
        elif (rate := facts.frames / facts.footage_seconds) < LOWEST_RATE:
            notes.append(
                f"At {rate:.2g} frames a second, movement can hardly be followed, so incidents may be missed: "
                "export at 5 or more."
            )
        if wrong.any():
            judgement = "wrong_view" if wrong.mean() > 0.5 else judgement
            notes.append(wrong_view_note(self._view.stretches, times))
        return Result(
            facts.width,
            facts.height,
            self._scoring.threshold,
            notes,
            times,
            scores,
            segments,
            boxes[(boxed & ~wrong)[boxes.frame]],
            judgement=judgement,
        )

    def _watched(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            self._times.frombytes(chunk.times.tobytes())
            self._view.add(chunk)
            yield chunk

    def _add(self, scored: Scored, last_boxes: Boxes) -> Boxes:
        """Give each frame the score and boxes of the last analysed one; return the boxes to carry on."""
        first = len(self._scores)
        if scored.end_frame == first:
            return last_boxes
        analysed = np.concatenate([[first - 1], scored.frames])
        held = np.searchsorted(analysed, np.arange(first, scored.end_frame), side="right") - 1
        scores = np.concatenate([self._scores[-1:] or [0.0], scored.scores])[held]
        self._scores.frombytes(scores.astype(np.float32).tobytes())
        if scored.end_frame <= self._view.settled_until and self._view.wrong(first, scored.end_frame).all():
            return Boxes.empty()  # in another view everything is odd, and hours of that would fill the memory
        if len(scored.evidence.get("frame", ())):
            self._evidence.append(scored.evidence)
        if not len(last_boxes) and not len(scored.boxes):
            return last_boxes
        boxes = _repeated(Boxes.join([last_boxes, scored.boxes]), analysed[held], first)
        self._boxes.append(boxes)
        if self._live:
            self._live.scored(scored.end_frame, boxes[scores[boxes.frame - first] > self._scoring.threshold])
        return boxes.between(scored.end_frame - 1, scored.end_frame - 1)

    def _publish(self, end_frame: int) -> None:
        first = self._published
        if end_frame <= first:
            return
        scores = np.array(self._scores[first:end_frame], np.float32)
        # What a scorer makes of another view means nothing. One flat stretch at the top gives one segment.
        scores[self._view.wrong(first, end_frame)] = 1.0
        self._scores[first:end_frame] = array("f", scores.tobytes())
        self._published = end_frame
        self._listener.scores(first, np.array(self._times[first:end_frame]), scores)
        if self._live:
            self._live.scored(end_frame)

    def _segment(
        self,
        first: int,
        last: int,
        times: np.ndarray,
        scores: np.ndarray,
        wrong: np.ndarray,
        evidence: Arrays,
    ) -> Segment:
        end = end_of(times, last)
        peak_frame = first + int(scores[first : last + 1].argmax())
        if wrong[first : last + 1].any():
            description = Description(WRONG_VIEW_REASON, "view", None)
        else:
            start, stop = np.searchsorted(evidence.get("frame", ()), [first, last + 1])
            description = self._model.trained.describe({name: rows[start:stop] for name, rows in evidence.items()})
        return Segment(
            int(first), int(last), float(times[first]), end, float(scores[peak_frame]), int(peak_frame), *description
        )


def _repeated(boxes: Boxes, sources: np.ndarray, first_frame: int) -> Boxes:
    """For the frames from `first_frame` on, the boxes of the frame that `sources` names for each."""
    starts = np.searchsorted(boxes.frame, sources)
    counts = np.searchsorted(boxes.frame, sources, side="right") - starts
    rows = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return replace(boxes[rows], frame=first_frame + np.repeat(np.arange(len(sources)), counts))


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in (parts[0] if parts else ())}
