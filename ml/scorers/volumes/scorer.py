"""From a network's error maps to scores, boxes and reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import cv2
import numpy as np
import torch
from scipy.ndimage import uniform_filter

from ml.formats.archive import Arrays
from ml.formats.features import Chunk, Features
from ml.formats.result import Boxes
from ml.runtime.device import with_cpu_fallback
from ml.runtime.progress import Progress, part_of
from ml.scene.zones import zone_mask
from ml.scorers.base import Scored, Scorer, Setup
from ml.scorers.calibration import Calibration
from ml.scorers.settings import Training
from ml.scorers.volumes.extractor import SIDE
from ml.scorers.volumes.footage import DEPTH, STEP, Volumes, gather
from ml.scorers.volumes.network import CELL, Network
from ml.tracking.table import spans_of
from ml.video.frame_times import frame_lengths

CELLS = SIDE // CELL
SPAN = 3  # cells over which the error is averaged: about one person
SLIGHT_MOTION = 0.1  # a mean square; the error of less motion than this counts in part
LEAD = 3  # a volume's score starts this many frames into it, so that it covers the middle ones
LEAST_SPREAD = 0.01  # of errors; footage in which nothing moves would otherwise make any flicker an alarm
# A share has no long tail, so its fall is taken to be no slower than a normal distribution's, 2.5 deviations out.
NORMAL_TAIL = 1 / 2.5


class VolumeScorer(Scorer):
    """A volume's raw score is the highest local error of its reconstruction."""

    network_class: ClassVar[type[Network]]

    def __init__(self, network: Network, calibration: Calibration, usual_error: float) -> None:
        self.network = network
        self.calibration = calibration
        self.usual_error = usual_error

    @classmethod
    def fit(cls, clips: Sequence[Features], training: Training, progress: Progress) -> Self:
        passages, held_out = gather(clips, training.intervals, part_of(progress, 0, 0.03))

        def learn(device: torch.device) -> Network:
            torch.manual_seed(training.seed)
            network, report = cls.network_class().to(device), part_of(progress, 0.03, 0.97)
            network.learn(Volumes(passages), Volumes(held_out), np.random.default_rng(training.seed), report)
            return network

        network = with_cpu_fallback(learn)
        ignored = zone_mask(training.zones, CELLS, CELLS)
        curves = []
        for number, passage in enumerate(held_out):
            progress("Setting the threshold", 0.97 + 0.03 * number / len(held_out))
            peaks = _local(_error_maps(network, Volumes([passage], STEP).all()), ignored).max(axis=(1, 2))
            curves.append((np.linspace(0, frame_lengths(passage.times).sum(), len(peaks)), peaks))
        normal = np.concatenate([peaks for _, peaks in curves])
        calibration = Calibration.fit(curves, LEAST_SPREAD, max(LEAST_SPREAD, NORMAL_TAIL * float(normal.std())))
        return cls(network, calibration, max(float(np.median(normal)), LEAST_SPREAD))

    def start(self, setup: Setup) -> "OnlineVolumeScorer":
        return OnlineVolumeScorer(self, setup)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        return {"calibration": self.calibration.to_json(), "usual_error": self.usual_error}, weights

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        network = cls.network_class()
        network.load_state_dict({name: torch.from_numpy(weights) for name, weights in arrays.items()})
        return cls(network, Calibration.from_json(document["calibration"]), document["usual_error"])


class OnlineVolumeScorer:
    """A volume's score and boxes hold for every frame until the next volume's."""

    def __init__(self, scorer: VolumeScorer, setup: Setup) -> None:
        self._scorer, self._setup = scorer, setup
        self._ignored = zone_mask(setup.zones, CELLS, CELLS)
        self._frames, self._differences = np.zeros(0, np.int64), np.zeros((0, SIDE, SIDE), np.int8)
        self._end_frame = 0  # of those scored
        self._score, self._boxes = np.zeros(1, np.float32), Boxes.empty()  # of the last of them

    def update(self, chunk: Chunk) -> Scored:
        frames = np.concatenate([self._frames, chunk.arrays["frames"]])
        differences = np.concatenate([self._differences, chunk.arrays["differences"]])
        starts = np.arange(0, len(frames) - DEPTH + 1, STEP)
        self._frames, self._differences = frames[len(starts) * STEP :], differences[len(starts) * STEP :]
        first_frame = self._end_frame
        analysed, scores, boxes = np.array([first_frame - 1]), self._score, self._boxes
        evidence: Arrays = {}
        if len(starts):
            maps = _error_maps(self._scorer.network, differences[starts[:, None] + np.arange(DEPTH)])
            scored_frames = np.where(frames[starts] == 0, 0, frames[starts + LEAD])
            local = _local(maps, self._ignored)
            new_scores = self._scorer.calibration.scale(local.max(axis=(1, 2)))
            flagged = new_scores > self._setup.threshold
            new_boxes, evidence = self._hot_boxes(scored_frames[flagged], maps[flagged, 0], local[flagged])
            analysed, scores = np.concatenate([analysed, scored_frames]), np.concatenate([scores, new_scores])
            boxes = Boxes.join([boxes, new_boxes])
            self._end_frame = int(self._frames[LEAD])
        if chunk.last:
            self._end_frame = chunk.end_frame

        every = np.arange(first_frame, self._end_frame)
        if not len(every):
            return Scored(scores[:0])
        held = np.searchsorted(analysed, every, side="right") - 1
        first, stop = np.searchsorted(boxes.frame, [analysed[held], analysed[held] + 1])
        boxes = replace(boxes[spans_of(first, stop - first)], frame=every.repeat(stop - first))
        self._score, self._boxes = scores[held[-1:]], boxes[boxes.frame == every[-1]]
        return Scored(scores[held], boxes, evidence)

    def _hot_boxes(self, frames: np.ndarray, errors: np.ndarray, local: np.ndarray) -> tuple[Boxes, Arrays]:
        scale, setup = self._scorer.calibration.scale, self._setup
        hot = scale(local) > setup.threshold
        rows = [
            (frames[row], *box) for row in range(len(frames)) for box in _hot_spots(errors[row], local[row], hot[row])
        ]
        frame, left, top, width, height, error = np.array(rows, np.float64).reshape(-1, 6).T
        across, down = setup.width / CELLS, setup.height / CELLS
        x, y = np.rint(left * across), np.rint(top * down)
        w, h = np.rint((left + width) * across) - x, np.rint((top + height) * down) - y
        boxes = Boxes(frame, x, y, w, h, scale(error))
        place = np.column_stack([x + w / 2, y + h / 2, w, h]) / setup.height
        return boxes, {"frame": boxes.frame, "error": error / self._scorer.usual_error, "place": place}


def _error_maps(network: Network, volumes: np.ndarray) -> np.ndarray:
    return with_cpu_fallback(lambda device: network.to(device).error_maps(volumes))


def _local(maps: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """The share of the motion around each cell that was not rebuilt. The error alone would grow with any crowd."""
    errors, motion = uniform_filter(maps * ~ignored, SPAN, mode="constant", axes=(2, 3)).swapaxes(0, 1)
    return errors / (motion + SLIGHT_MOTION) * ~ignored


def _hot_spots(errors: np.ndarray, local: np.ndarray, hot: np.ndarray) -> Iterator[tuple[float, ...]]:
    """For each patch of hot cells: left, top, width and height of the cells that make it so, and its peak."""
    count, labels = cv2.connectedComponents(cv2.dilate(hot.astype(np.uint8), np.ones((SPAN, SPAN), np.uint8)))
    for label in range(1, count):
        inside = labels == label
        worst = inside & (errors >= 0.6 * errors[inside].max())
        yield (*cv2.boundingRect(worst.astype(np.uint8)), local[inside].max())
