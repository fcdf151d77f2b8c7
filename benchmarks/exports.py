"""Real footage as other recorders would have written it. Each file is made once and kept in a cache folder."""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from ml import pipeline
from ml.batch.jobs import extract_all
from ml.runtime.atomic_write import written_whole
from ml.scorers.model import Model
from ml.video.reader import open_video

FOOTAGE = Path(__file__).resolve().parents[2] / "shared" / "footage"
CACHE = Path(tempfile.gettempdir()) / "oddframe-benchmarks"
RATE = 30  # of the labelled sets

Pictures = Iterable[np.ndarray]  # grey, 0 to 255


def set_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--set", type=Path, default=FOOTAGE / "ped2", help="a labelled set (default: %(default)s)")
    parser.add_argument("--scorer", default="graph")
    parser.add_argument("--model", type=Path, help="a model of that set, to save training one")
    return parser


def model_for(arguments: argparse.Namespace, clips: Sequence[Path]) -> Model:
    if arguments.model:
        return Model.load(arguments.model)
    with tempfile.TemporaryDirectory() as folder:
        jobs = extract_all(clips, Path(folder), arguments.scorer, lambda share: None)
        return pipeline.train([job.features for job, _ in jobs], scorer=arguments.scorer)


def pictures_of(*clips: Path) -> Iterator[np.ndarray]:
    for clip in clips:
        with open_video(clip) as video:
            yield from (frame.luma(video.height) for frame in video)


def noisy(pictures: Pictures, rows: int | None, sigma: float) -> Iterator[np.ndarray]:
    """Scaled to `rows`, with fresh sensor noise in every frame."""
    random = np.random.default_rng(0)
    noise = random.normal(0, sigma, 8_000_000).round().astype(np.int8)
    for picture in pictures:
        if rows:
            columns = round(rows * picture.shape[1] / picture.shape[0] / 2) * 2
            picture = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_CUBIC)
        start = random.integers(len(noise) - picture.size)
        yield cv2.add(picture, noise[start : start + picture.size].reshape(picture.shape), dtype=cv2.CV_8U)


def regraded(picture: np.ndarray, gain: float, offset: float) -> np.ndarray:
    return (picture * np.float32(gain) + offset).round().clip(0, 255).astype(np.uint8)


@dataclass(frozen=True)
class Export:
    """One way to write a clip again."""

    name: str
    change: Callable[[Pictures], Pictures] = lambda pictures: pictures
    rate: int = RATE
    crf: int = 20
    stamp: Callable[[int], int] = lambda index: index  # in frames

    def of(self, *clips: Path) -> Path:
        path = CACHE / clips[0].resolve().parents[1].name / self.name.replace("/", "-") / f"{clips[0].stem}.mp4"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._encode(iter(self.change(pictures_of(*clips))), path)
        return path

    def _encode(self, pictures: Iterator[np.ndarray], path: Path) -> None:
        first = next(pictures)
        with written_whole(path) as file, av.open(file, "w", "mp4") as output:
            stream = output.add_stream("libx264", self.rate, options={"crf": str(self.crf), "preset": "veryfast"})
            stream.height, stream.width = first.shape
            stream.thread_count = 1
            for index, picture in enumerate(chain([first], pictures)):
                colourless = np.full((len(picture) // 2, picture.shape[1]), 128, np.uint8)
                planes = np.vstack([cv2.convertScaleAbs(picture, alpha=219 / 255, beta=16), colourless])
                frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
                frame.pts, frame.time_base = self.stamp(index), Fraction(1, self.rate)
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))


LARGE_AND_NOISY = Export("1080 rows with noise", lambda pictures: noisy(pictures, 1080, sigma=4), crf=23)
