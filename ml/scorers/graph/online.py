"""Scores tracks chunk by chunk, holding back the last second and keeping a few more for context."""

from typing import TYPE_CHECKING

import numpy as np

from ml.formats.features import Chunk
from ml.scorers.base import Scored, Setup
from ml.scorers.graph.boxes import LONGEST_STEP, frame_boxes, steadied, whole_things
from ml.scorers.graph.crowd import crowd_evidence
from ml.scorers.graph.cues import FORESIGHT, MEMORY, Cue
from ml.scorers.graph.curve import SMOOTHING_REACH, frame_curve
from ml.scorers.graph.edges import agreement, neighbours_of
from ml.scorers.graph.footage import Ignored, Stretch

if TYPE_CHECKING:
    from ml.scorers.graph.scorer import GraphScorer

CONTEXT = LONGEST_STEP + SMOOTHING_REACH + MEMORY + 0.1  # seconds

# In log-odds.
BOXED_WITHIN = 3.0  # under the threshold, so that an incident always has a box, and it doesn't blink
CLEARLY = 1.0


class OnlineGraphScorer:
    def __init__(self, scorer: "GraphScorer", setup: Setup) -> None:
        self._scorer, self._setup = scorer, setup
        self._ignored = Ignored(setup.zones, setup.width / setup.height)
        self._held = Stretch.empty()
        self._first_frame, self._times = 0, np.zeros(0)  # the frames that have no score yet

    def update(self, chunk: Chunk) -> Scored:
        held = self._held = Stretch.join([self._held, Stretch.of(chunk.arrays).without(self._ignored)])
        times = self._times = np.concatenate([self._times, chunk.times])
        # A frame's score smooths the analysed frames around it, whose cues look ahead in their turn.
        horizon = chunk.arrays.get("horizon", held.times).max(initial=0)
        unsettled = held.times[held.times + FORESIGHT + 0.021 >= horizon].min(initial=horizon)
        ready = len(times) if chunk.last else int(np.searchsorted(times, unsettled - SMOOTHING_REACH, side="right"))
        if not ready:
            return Scored(np.zeros(0, np.float32))
        scored = self._score(times[:ready])
        needed = max(np.searchsorted(held.times, times[ready - 1] - CONTEXT) - 1, 0)
        self._held = held.between(held.frames[needed], held.frames[-1])
        self._first_frame, self._times = self._first_frame + ready, times[ready:]
        return scored

    def _score(self, times: np.ndarray) -> Scored:
        held, setup, scale = self._held, self._setup, self._scorer.calibration.scale
        frames = self._first_frame + np.arange(len(times))
        logits, cues = self._scorer.motion.judge(held.tracks)
        scores = scale(frame_curve(held, logits, times))
        if scale(logits + BOXED_WITHIN).max(initial=0) <= setup.threshold:
            return Scored(scores)

        tracks, logits = steadied(held.tracks, logits)
        odd = np.flatnonzero(self._is_odd(logits))
        if not len(odd):
            return Scored(scores)
        things, parts = whole_things(tracks[odd])
        odd = odd[parts]
        their_scores = scale(logits[odd])
        boxes = frame_boxes(things, their_scores, held.frames, frames, times, (setup.width, setup.height))
        with_neighbours = agreement(neighbours_of(held.tracks)[0], held.tracks.velocity)
        evidence = things.arrays | {"score": their_scores, "cues": cues[odd], "agreement": with_neighbours[odd]}
        evidence |= crowd_evidence(held.tracks, cues[:, Cue.PACE], things.frame)
        new = (things.frame >= frames[0]) & (things.frame <= frames[-1])
        return Scored(scores, boxes, {name: column[new] for name, column in evidence.items()})

    def _is_odd(self, logits: np.ndarray) -> np.ndarray:
        """Each frame's oddest track if it is nearly over the threshold, and others if they are clearly so."""
        step = np.searchsorted(self._held.frames, self._held.tracks.frame)
        oddest = np.full(len(self._held.frames), -np.inf)
        np.maximum.at(oddest, step, logits)
        margin = np.where(logits == oddest[step], BOXED_WITHIN, -CLEARLY)
        return self._scorer.calibration.scale(logits + margin) > self._setup.threshold
