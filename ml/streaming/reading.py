"""One pass over a clip: decode each frame, measure it, and hand the measurements on in chunks."""

import os
from array import array
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from ml.formats.features import Chunk, ClipFacts, FeaturesWriter
from ml.runtime.atomic_write import written_whole
from ml.runtime.progress import Progress
from ml.scene.view import ViewSampler
from ml.scorers.registry import extractor_class, features_kind
from ml.video.frame_times import end_of, frame_lengths
from ml.video.reader import Frame, Video, open_video

# Chunks start short, so that the first scores come soon, and double, so that scorers work in large batches.
FIRST_CHUNK_FRAMES = 32
MOST_CHUNK_FRAMES = 512
MOST_STILL_FRAMES = 4096  # a still scene is read many times faster
MOST_CHUNK_PIXELS = 128 * 1920 * 1080  # about half a second of decoding
FRAMES_BETWEEN_REPORTS = 32


class Reading:
    def __init__(self, video: Video, scorer: str) -> None:
        self.video = video
        self.extractor = extractor_class(scorer)(video.width, video.height)
        self._view = ViewSampler()
        self._times = array("d")
        self._cut_at = 0

    def chunks(self, progress: Progress, stage: str, look: Callable[[Frame], None] | None) -> Generator[Chunk]:
        extractor, demand = self.extractor, self.video.demand
        fitting = max(FIRST_CHUNK_FRAMES, MOST_CHUNK_PIXELS // (self.video.width * self.video.height))
        next_cut = last_cut = FIRST_CHUNK_FRAMES  # a chunk goes on from the one to the other while the scene is still
        for frame in self.video:
            # Cut before a frame rather than after one, so that the last chunk is never empty.
            if frame.index >= next_cut and (frame.index >= last_cut or extractor.still_since is None):
                yield self._cut(last=False)
                next_cut = frame.index + min(frame.index, fitting, MOST_CHUNK_FRAMES)
                last_cut = frame.index + min(frame.index, fitting, MOST_STILL_FRAMES)
            if frame.index % FRAMES_BETWEEN_REPORTS == 0:
                progress(stage, self.video.share_read)
            self._times.append(frame.time)
            extractor.add(frame)
            demand.not_before = extractor.resting_until
            self._view.add(frame, extractor.still_since)
            if look:
                look(frame)
        yield self._cut(last=True)

    def times(self) -> np.ndarray:
        return np.array(self._times)

    def facts(self) -> ClipFacts:
        """Known once the last chunk has been taken."""
        video, times = self.video, self.times()
        return ClipFacts(
            width=video.width,
            height=video.height,
            frames=len(times),
            duration=end_of(times, len(times) - 1),
            footage_seconds=float(frame_lengths(times).sum()),
            notes=video.notes,
            recorded_at=video.recorded_at,
            damaged=video.damaged,
        )

    def _cut(self, last: bool) -> Chunk:
        first_frame, self._cut_at = self._cut_at, len(self._times)
        return Chunk(first_frame, np.array(self._times[first_frame:]), self.extractor.take(last), self._view.take())


def _gpu_present() -> bool:
    """Told from the driver's device files (Linux, WSL), since reading does not load torch."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and (Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists())


@contextmanager
def read_clip(
    path: Path,
    scorer: str,
    features_out: Path | None,
    progress: Progress,
    stage: str,
    look: Callable[[Frame], None] | None = None,
) -> Iterator[tuple[Reading, Iterator[Chunk]]]:
    """Open a clip and give its chunks, to be taken to the end. The features file appears if the block succeeds."""
    with ExitStack() as stack:
        video = stack.enter_context(open_video(path, interval=extractor_class(scorer).interval, gpu=_gpu_present()))
        reading = Reading(video, scorer)
        chunks = stack.enter_context(closing(reading.chunks(progress, stage, look)))
        if features_out is None:
            yield reading, chunks
            return
        file = stack.enter_context(written_whole(features_out))
        writer = FeaturesWriter(file, features_kind(scorer), deflate=reading.extractor.deflate)

        def stored() -> Iterator[Chunk]:
            for chunk in chunks:
                writer.add(chunk)
                yield chunk

        yield reading, stored()
        writer.finish(reading.facts(), reading.times())
