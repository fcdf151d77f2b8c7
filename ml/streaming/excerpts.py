"""Short excerpts of footage, each as a features file of its own, so that learning need not read all there is."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ml.formats.features import ClipFacts
from ml.runtime.errors import VideoError
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.registry import extractor_class
from ml.scorers.settings import EXCERPT_SECONDS
from ml.streaming.clip_result import unfit
from ml.streaming.recording import Recording
from ml.video.frame_times import end_of
from ml.video.reader import open_video
from ml.video.recordings import follows_on

LEEWAY = 1.5  # times its allowance, up to which a file is taken whole
MARGIN = 15.0  # seconds around an incident, for what led up to it, and since reading begins at an earlier keyframe

Spans = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Excerpt:
    features: Path
    files: range  # that it was read from
    start: float  # seconds into the first of those
    seconds: float
    share: float  # of all the files' footage, as far as their headers tell


def read_excerpts(
    files: Sequence[tuple[Path, float]], allowance: float, avoided: Spans, folder: Path, tick: Callable[[], None]
) -> Iterator[Excerpt]:
    """About `allowance` seconds of one file, or all of several short ones. What cannot be read is passed over.

    Each file comes with its start, which like the `avoided` spans is in seconds after that of the first.
    """
    first = 0
    while first < len(files):
        (path, start), count = files[first], 1
        duration, skips, seconds = _plan(path, allowance, is_in_parts=bool(avoided))
        for skip in skips:
            if not is_clear(start + skip, 0, avoided):
                continue
            ahead = [begins - MARGIN - start - skip for begins, _ in avoided if begins > start + skip]
            features = folder / f"{uuid.uuid4().hex}.excerpt"
            with features.open("wb") as out:
                run = files[first : first + 1] if len(skips) > 1 or skip else files[first:]
                facts, count = _read(run, skip, min([seconds, *ahead]), out, tick)
            if facts and not unfit(facts):
                share = min(count, facts.duration / (duration or facts.duration)) / len(files)
                yield Excerpt(features, range(first, first + count), skip, facts.footage_seconds, share)
        first += count


def is_clear(start: float, seconds: float, avoided: Spans) -> bool:
    return all(start + seconds <= begins - MARGIN or start >= ends + MARGIN for begins, ends in avoided)


def _plan(path: Path, allowance: float, is_in_parts: bool) -> tuple[float, list[float], float]:
    """The duration that a file claims, where to begin reading it, and for how long each time."""
    duration = 0.0
    with suppress(VideoError):
        with open_video(path) as video:
            duration = video.expected_duration or 0
        if duration > LEEWAY * (EXCERPT_SECONDS if is_in_parts else allowance):
            count = int(min(allowance, duration) / EXCERPT_SECONDS)
            middles = (np.arange(count) + 0.5) * duration / count
            with open_video(path, skip=duration / 2):  # which some formats refuse
                return duration, (middles - EXCERPT_SECONDS / 2).clip(0).tolist(), EXCERPT_SECONDS
    return duration, [0], LEEWAY * allowance


def _read(
    files: Sequence[tuple[Path, float]], skip: float, seconds: float, out: BinaryIO, tick: Callable[[], None]
) -> tuple[ClipFacts | None, int]:
    """The first file from `skip` on and those that follow on from it, as one clip. Also says how many those were."""
    recording, count = None, 0
    times: list[float] = []
    with suppress(VideoError):
        for path, start in files:
            end = end_of(np.array(times), len(times) - 1) if times else 0.0
            if end >= seconds or (count and not follows_on(files[0][1] + end, start)):
                break
            with open_video(path, interval=extractor_class(DEFAULT_SCORER).interval, start=end, skip=skip) as video:
                if recording is None:
                    recording = Recording(video.width, video.height, DEFAULT_SCORER)
                    recording.begin(path, out)
                elif recording.size != (video.width, video.height):
                    break
                count += 1
                for frame in video:
                    if frame.time >= seconds:
                        break
                    tick()
                    if recording.stream.is_due:
                        recording.advance()
                    recording.add(frame)
                    times.append(frame.time)
                    video.demand.not_before = recording.stream.extractor.resting_until
    return recording.end(last=True)[0] if recording and times else None, max(count, 1)
