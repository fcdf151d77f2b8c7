"""Scores a stream's tracks chunk by chunk, holding back the last second and keeping a few more for context."""

from typing import TYPE_CHECKING

import numpy as np

from ml.appearance import weights
from ml.formats.features import Chunk
from ml.scorers.base import Scored, Setup
from ml.scorers.calibration import DEFAULT_BUDGET
from ml.scorers.graph.boxes import LONGEST_STEP, frame_boxes, steadied, whole_things
from ml.scorers.graph.crowd import crowd_evidence
from ml.scorers.graph.cues import FORESIGHT, MEMORY, Cue
from ml.scorers.graph.curve import SMOOTHING_REACH, frame_curve
from ml.scorers.graph.edges import agreement, neighbours_of
from ml.scorers.graph.footage import Ignored, Stretch
from ml.scorers.graph.judged import Judged
from ml.scorers.graph.second_opinion import CLEARED, WORTH_A_LOOK, SecondOpinion
from ml.tracking.stills import Lighting, lighting_at

if TYPE_CHECKING:
    from ml.scorers.graph.scorer import GraphScorer

# In log-odds.
BOXED_WITHIN = 3.0  # under the threshold, so that an incident always has a box, and it doesn't blink
CLEARLY = 1.0


class OnlineGraphScorer:
    def __init__(self, scorer: "GraphScorer", setup: Setup) -> None:
        self._scorer, self._setup = scorer, setup
        self._level = scorer.calibration.level_for(DEFAULT_BUDGET)
        self._ignored = Ignored(setup.zones, setup.width / setup.height)
        self._opinion = SecondOpinion(setup, scorer.census, can_look=weights.find() is not None)
        self._tracked = Stretch.empty()  # in the learned view
        self._lit_from, self._lighting = np.array([0]), np.array([Lighting.DAY])  # each lighting, from a frame on
        self._judged_frames, self._judged_times, self._judged = np.zeros(0, np.int64), np.zeros(0), Judged.zeros(0)
        self._first_frame, self._times = 0, np.zeros(0)  # the frames that have no score yet

    def update(self, chunk: Chunk) -> Scored:
        self._opinion.add(chunk)
        frames = np.arange(chunk.first_frame, chunk.end_frame)
        lighting = lighting_at(chunk, frames)
        changes = np.diff(lighting, prepend=self._lighting[-1]) != 0
        self._lit_from, self._lighting = (
            np.r_[self._lit_from, frames[changes]],
            np.r_[self._lighting, lighting[changes]],
        )
        new = Stretch.of(chunk.arrays)
        new.tracks = self._setup.registration.apply(new.tracks)
        tracked = self._tracked = Stretch.join([self._tracked, new.without(self._ignored)])
        times = self._times = np.concatenate([self._times, chunk.times])
        # A frame's score smooths the analysed frames around it, whose cues look ahead in their turn.
        horizon = np.inf if chunk.last else chunk.arrays.get("horizon", tracked.times).max(initial=0)
        unsettled = tracked.times[tracked.times + FORESIGHT + 0.021 >= horizon].min(initial=horizon)
        self._judge((tracked.frames > self._judged_frames.max(initial=-1)) & (tracked.times < unsettled))
        ready = int(np.searchsorted(times, unsettled - SMOOTHING_REACH, side="right"))
        if not ready:
            return Scored(np.zeros(0, np.float32))
        scored = self._score(times[:ready])
        sight = self._opinion.sight
        scored.motion_only = not (sight.can_look and sight.has_stills)
        self._first_frame, self._times = self._first_frame + ready, times[ready:]
        self._forget(times[ready - 1])
        return scored

    def _judge(self, is_settled: np.ndarray) -> None:
        """Give these analysed frames' tracks their final log-odds."""
        if not is_settled.any():
            return
        tracked, registration = self._tracked, self._setup.registration
        frames, times = tracked.frames[is_settled], tracked.times[is_settled]
        rows = np.arange(*np.searchsorted(tracked.tracks.frame, [frames[0], frames[-1] + 1]))
        settled = tracked.tracks[rows]
        lighting = self._lighting[np.searchsorted(self._lit_from, settled.frame, side="right") - 1]
        judged = Judged.of(registration.apply(settled, inverse=True))
        judged.log_odds, judged.cues = self._scorer.judge(tracked.tracks, rows, lighting)
        if judged.log_odds.max(initial=-np.inf) > self._level + WORTH_A_LOOK - BOXED_WITHIN:
            judged.agreement = agreement(neighbours_of(settled)[0], settled.velocity)
        starts = np.searchsorted(judged.frame, [*frames, frames[-1] + 1]).tolist()
        staying = []
        for step, (frame, time) in enumerate(zip(frames.tolist(), times.tolist(), strict=True)):
            tracks = judged[starts[step] : starts[step + 1]]
            if things := self._opinion.revise(tracks, frame, time, self._level, self._scorer.backgrounds):
                watched = self._ignored.without(registration.apply(things))
                staying.append(things[np.isin(things.id, watched.id)])
        judged = Judged.join([self._judged, judged[judged.log_odds > CLEARED], *staying])
        self._judged = judged[np.argsort(judged.frame, kind="stable")] if staying else judged
        self._judged_frames, self._judged_times = np.r_[self._judged_frames, frames], np.r_[self._judged_times, times]

    def _score(self, times: np.ndarray) -> Scored:
        judged, setup, scale = self._judged, self._setup, self._scorer.calibration.scale
        frames = self._first_frame + np.arange(len(times))
        scores = scale(frame_curve(Stretch(self._judged_frames, self._judged_times, judged), judged.log_odds, times))
        if scale(judged.log_odds + BOXED_WITHIN).max(initial=0) <= setup.threshold:
            return Scored(scores)

        tracks = steadied(judged)
        odd = tracks[self._is_odd(tracks)]
        if not len(odd):
            return Scored(scores)
        things, _ = whole_things(odd)
        their_scores = scale(things.log_odds)
        boxes = frame_boxes(things, their_scores, self._judged_frames, frames, times, (setup.width, setup.height))
        evidence = setup.registration.apply(things).arrays | {"score": their_scores}
        moving = judged[judged.stay == 0]
        evidence |= crowd_evidence(moving, moving.cues[:, Cue.PACE], things.frame)
        new = (things.frame >= frames[0]) & (things.frame <= frames[-1])
        return Scored(scores, boxes, {name: column[new] for name, column in evidence.items()})

    def _is_odd(self, tracks: Judged) -> np.ndarray:
        """Each frame's oddest track if it is nearly over the threshold, and others if they are clearly so."""
        step = np.searchsorted(self._judged_frames, tracks.frame)
        oddest = np.full(len(self._judged_frames), -np.inf)
        np.maximum.at(oddest, step, tracks.log_odds)
        margin = np.where(tracks.log_odds == oddest[step], BOXED_WITHIN, -CLEARLY)
        return self._scorer.calibration.scale(tracks.log_odds + margin) > self._setup.threshold

    def _forget(self, scored_until: float) -> None:
        """Keep what the cues of unjudged frames remember, and what the scores and boxes of unscored ones smooth."""
        if not len(self._judged_frames):  # a very short file out of a still scene has no analysed frame
            return
        tracked = self._tracked
        needed = max(np.searchsorted(tracked.times, self._judged_times[-1] - MEMORY - 0.1) - 1, 0)
        self._tracked = tracked.between(tracked.frames[needed], tracked.frames[-1])
        needed = max(np.searchsorted(self._judged_times, scored_until - LONGEST_STEP - SMOOTHING_REACH) - 1, 0)
        self._judged_frames, self._judged_times = self._judged_frames[needed:], self._judged_times[needed:]
        self._judged = self._judged[self._judged.frame >= self._judged_frames[0]]
        oldest = int(min(self._tracked.frames[0], self._judged_frames[0]))
        self._setup.registration.forget_before(oldest)
        needed = np.searchsorted(self._lit_from, oldest, side="right") - 1
        self._lit_from, self._lighting = self._lit_from[needed:], self._lighting[needed:]
