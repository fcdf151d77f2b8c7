"""Scores a clip chunk by chunk, with the same result wherever the chunks are cut."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ml.calibration import Calibration
from ml.features import Chunk
from ml.graph.cues import FORESIGHT, MEMORY
from ml.graph.curve import SMOOTHING_REACH, frame_curve
from ml.graph.footage import Ignored, Stretch
from ml.motion.movers import Movers, Trails
from ml.motion.table import range_sums, run_bounds
from ml.result import Boxes
from ml.scorers.base import Scored, Scoring

# The log-odds and the cues of each mover.
Judge = Callable[[Movers], tuple[np.ndarray, np.ndarray]]

# In seconds.
STEADYING = 0.3  # each way, over which a mover's box and score are averaged
LONGEST_STEP = 0.6
WAIT = SMOOTHING_REACH + FORESIGHT + 0.05
CONTEXT = LONGEST_STEP + SMOOTHING_REACH + MEMORY + 0.1

BOXED_WITHIN = 1.5  # log-odds under the threshold, so that a box doesn't blink while its alarm lasts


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
    if (
        scores.max() <= scoring.threshold
        and calibration.scale(logits + BOXED_WITHIN).max(initial=0) <= scoring.threshold
    ):
        return Scored(end_frame, frames, scores)

    movers, logits = _steadied(held.movers, logits)
    odd = np.flatnonzero(_is_odd(held, logits, scoring.threshold, calibration))
    solid = range_sums(movers.points >= 8, *run_bounds(movers.frame))
    movers, mover_scores = movers[odd], calibration.scale(logits[odd])
    new = (movers.frame >= first_frame) & (movers.frame < end_frame)
    evidence = movers.arrays | {"score": mover_scores, "cues": cues[odd], "company": solid[odd].astype(np.int16)}
    boxes = _boxes(held, movers, mover_scores, frames, times, scoring)
    return Scored(end_frame, frames, scores, boxes, {name: column[new] for name, column in evidence.items()})


def _steadied(movers: Movers, logits: np.ndarray) -> tuple[Movers, np.ndarray]:
    """Average each mover's box and log-odds along its trail, allowing for how far it travelled."""
    time = (movers.time - movers.time[:1])[:, None]
    columns = np.column_stack([movers.box, time, logits])
    means = Trails(movers).means(columns, movers.points.astype(float), STEADYING, STEADYING)
    box = means[:, :4] + np.tile(movers.velocity, 2) * (time - means[:, 4:5])
    return replace(movers, box=box.astype(np.float32)), means[:, 5]


def _is_odd(held: Stretch, logits: np.ndarray, threshold: float, calibration: Calibration) -> np.ndarray:
    """Those over the threshold, and each frame's oddest if it is nearly so."""
    step = np.searchsorted(held.frames, held.movers.frame)
    oddest = np.full(len(held.frames), -np.inf)
    np.maximum.at(oddest, step, logits)
    return calibration.scale(logits + BOXED_WITHIN * (logits == oddest[step])) > threshold


def _boxes(
    held: Stretch, odd: Movers, scores: np.ndarray, frames: np.ndarray, times: np.ndarray, scoring: Scoring
) -> Boxes:
    """The odd movers' boxes in every decoded frame, carried on from the last analysed one at their own velocity."""
    source = held.frames[np.searchsorted(held.frames, frames, side="right") - 1]
    starts = np.searchsorted(odd.frame, source)
    counts = np.searchsorted(odd.frame, source, side="right") - starts
    rows = (starts - np.cumsum(counts) + counts).repeat(counts) + np.arange(counts.sum())
    moved = odd[rows]
    elapsed = np.minimum(times.repeat(counts) - moved.time, LONGEST_STEP)
    moved.box = moved.box + np.tile(moved.velocity, 2) * elapsed[:, None]
    return Boxes(frames.repeat(counts), *moved.pixel_boxes(scoring.width, scoring.height).T, scores[rows])
