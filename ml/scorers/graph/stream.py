"""Scores a clip chunk by chunk, with the same result wherever the chunks are cut."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ml.events.crowd import crowd_evidence
from ml.formats.features import Chunk
from ml.scorers.base import Scored, Scoring
from ml.scorers.calibration import Calibration
from ml.scorers.graph.boxes import LONGEST_STEP, frame_boxes, steadied, whole_things
from ml.scorers.graph.cues import FORESIGHT, MEMORY, Cue
from ml.scorers.graph.curve import SMOOTHING_REACH, frame_curve
from ml.scorers.graph.edges import agreement, neighbours_of
from ml.scorers.graph.footage import Ignored, Stretch
from ml.tracking.tracks import Tracks

# The log-odds and the cues of each mover.
Judge = Callable[[Tracks], tuple[np.ndarray, np.ndarray]]

# In seconds.
WAIT = SMOOTHING_REACH + FORESIGHT + 0.05  # for all that a frame's score depends on
CONTEXT = LONGEST_STEP + SMOOTHING_REACH + MEMORY + 0.1

# In log-odds.
BOXED_WITHIN = 3.0  # under the threshold, so that an alarm always has a box, and it doesn't blink
CLEARLY = 1.0


def score_stream(chunks: Iterable[Chunk], scoring: Scoring, judge: Judge, calibration: Calibration) -> Iterator[Scored]:
    ignored = Ignored(scoring.zones, scoring.width / scoring.height)
    held = Stretch.empty()
    first_frame, times = 0, np.zeros(0)  # the decoded frames that have no score yet
    for chunk in chunks:
        held = Stretch.join([held, Stretch.of(chunk.arrays).without(ignored)])
        times = np.concatenate([times, chunk.times])
        ready = len(times) if chunk.arrays["last"] else int(np.searchsorted(times, held.times.max(initial=0) - WAIT))
        if not ready:
            continue
        yield _score(held, first_frame, times[:ready], scoring, judge, calibration)
        needed = max(np.searchsorted(held.times, times[ready - 1] - CONTEXT) - 1, 0)
        held = held.between(held.frames[needed], held.frames[-1])
        first_frame, times = first_frame + ready, times[ready:]


def _score(
    held: Stretch, first_frame: int, times: np.ndarray, scoring: Scoring, judge: Judge, calibration: Calibration
) -> Scored:
    frames = first_frame + np.arange(len(times))
    end_frame = first_frame + len(times)
    logits, cues = judge(held.movers)
    scores = calibration.scale(frame_curve(held, logits, times))
    if calibration.scale(logits + BOXED_WITHIN).max(initial=0) <= scoring.threshold:
        return Scored(end_frame, frames, scores)

    movers, logits = steadied(held.movers, logits)
    odd = np.flatnonzero(_is_odd(held, logits, scoring.threshold, calibration))
    if not len(odd):
        return Scored(end_frame, frames, scores)
    things, parts = whole_things(movers[odd])
    odd = odd[parts]
    their_scores = calibration.scale(logits[odd])
    boxes = frame_boxes(things, their_scores, held.frames, frames, times, (scoring.width, scoring.height))
    evidence = things.arrays | {"score": their_scores, "cues": cues[odd], "agreement": _agreement(held.movers)[odd]}
    evidence |= crowd_evidence(held.movers, cues[:, Cue.PACE], things.frame)
    new = (things.frame >= first_frame) & (things.frame < end_frame)
    return Scored(end_frame, frames, scores, boxes, {name: column[new] for name, column in evidence.items()})


def _agreement(movers: Tracks) -> np.ndarray:
    return agreement(neighbours_of(movers)[0], movers.velocity)


def _is_odd(held: Stretch, logits: np.ndarray, threshold: float, calibration: Calibration) -> np.ndarray:
    """Each frame's oddest mover if it is nearly over the threshold, and others if they are clearly so."""
    step = np.searchsorted(held.frames, held.movers.frame)
    oddest = np.full(len(held.frames), -np.inf)
    np.maximum.at(oddest, step, logits)
    return calibration.scale(logits + np.where(logits == oddest[step], BOXED_WITHIN, -CLEARLY)) > threshold
