"""How reliably the two real collapses and the left suitcase are named, when recorded in poor conditions.

The conditions are drawn over the footage. Each case is scored with the camera's model, which has seen none of them, and
with no normal footage.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.exports import CACHE, FOOTAGE, model_for
from ml import pipeline
from ml.video.reader import open_video
from tests.clips import encode

FIELD = FOOTAGE.parent / "field"
# Each camera's clip, its frames a second, and the kind that must be named in its first 80 s.
INCIDENTS = {
    "driveway": ("collapse", 30, "person_down"),
    "lane": ("collapse", 30, "person_down"),
    "platform": ("visit", 25, "left_object"),
}


def rain(picture: np.ndarray, _time: float, random: np.random.Generator) -> np.ndarray:
    streaked = picture.copy()
    for x, y, length in random.integers((0, 0, 10), (*picture.shape[1::-1], 28), (220, 3)).tolist():
        cv2.line(streaked, (x, y), (x + length // 5, y + length), (210, 210, 210), 1, cv2.LINE_AA)
    return cv2.addWeighted(streaked, 0.5, picture, 0.5, 0)


def web(picture: np.ndarray, time: float, _random: np.random.Generator) -> np.ndarray:
    spun, (rows, columns) = picture.copy(), picture.shape[:2]
    for number, share in enumerate((0.3, 0.56, 0.8)):
        x, sway = int(share * columns), int(14 * np.sin(time * 2.1 + number) + 6 * np.sin(time * 5.3))
        cv2.line(spun, (x + sway, 0), (x - 40 - sway, rows), (240, 240, 240), 4, cv2.LINE_AA)
    return cv2.addWeighted(spun, 0.55, picture, 0.45, 0)


def shake(picture: np.ndarray, _time: float, random: np.random.Generator) -> np.ndarray:
    shift = np.column_stack([np.eye(2), random.normal(0, 2.5, 2)])
    return cv2.warpAffine(picture, shift, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def noise(picture: np.ndarray, _time: float, random: np.random.Generator) -> np.ndarray:
    return (picture + random.normal(0, 9, picture.shape[:2])[..., None]).clip(0, 255).astype(np.uint8)


def shadows(picture: np.ndarray, _time: float, _random: np.random.Generator) -> np.ndarray:
    patches = cv2.resize(np.random.default_rng(5).random((5, 8)), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    light = cv2.GaussianBlur(np.where(patches > 0.5, 1.15, 0.55), (0, 0), 2)
    return (picture * light[..., None]).clip(0, 255).astype(np.uint8)


@dataclass
class Condition:
    change: Callable[[np.ndarray, float, np.random.Generator], np.ndarray] = lambda picture, *_: picture
    rate: int = 10  # at least
    crf: int = 24


CONDITIONS = {
    "none": Condition(),
    **{change.__name__: Condition(change) for change in (rain, web, shake, noise, shadows)},
    "mist": Condition(lambda it, *_: cv2.convertScaleAbs(it, alpha=0.65, beta=55)),
    "fog": Condition(lambda it, *_: cv2.convertScaleAbs(it, alpha=0.45, beta=90)),
    "blur": Condition(lambda it, *_: cv2.GaussianBlur(it, (0, 0), 1.6)),
    "gamma": Condition(lambda it, *_: (255 * (it / 255) ** 0.55).astype(np.uint8)),
    "swinging exposure": Condition(lambda it, time, _: cv2.convertScaleAbs(it, alpha=1 + 0.3 * np.sin(time * 0.7))),
    "jumping exposure": Condition(lambda it, time, _: cv2.convertScaleAbs(it, alpha=1 + time // 11 % 2 / 2)),
    "twice the size": Condition(lambda it, *_: cv2.resize(it, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)),
    "a starved encoder": Condition(crf=40),
    "5 frames a second": Condition(rate=5),
    "3 frames a second": Condition(rate=3),
}


def recorded(camera: str, name: str) -> Path:
    path, condition = CACHE / "conditions" / f"{camera} {name}.mp4", CONDITIONS[name]
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        clip, rate, _ = INCIDENTS[camera]
        step, random = rate // condition.rate, np.random.default_rng(0)
        with open_video(FIELD / camera / "test" / f"{clip}.mp4") as video:
            frames = islice(video, 0, 80 * rate, step)
            pictures = [condition.change(frame.bgr(), frame.index / rate, random) for frame in frames]
        options = {"crf": str(condition.crf), "preset": "veryfast", "g": "20"}
        encode(path, pictures, rate=Fraction(rate, step), options=options)
    return path


def main() -> None:
    options = argparse.Namespace(model=None, scorer="graph")
    with tempfile.TemporaryDirectory() as folder:
        features = Path(folder, "features")
        for camera, (_, _, kind) in INCIDENTS.items():
            model = model_for(options, sorted((FIELD / camera / "train").iterdir()))
            missed: dict[str, list[str]] = {"with a model": [], "with none": []}
            for name in CONDITIONS:
                pipeline.extract(recorded(camera, name), features)
                for names, each in zip(missed.values(), (model, None), strict=True):
                    names += [name] * all(segment.kind != kind for segment in pipeline.rescore(features, each).segments)
            for way, names in missed.items():
                print(f"{camera}, {way}: {len(CONDITIONS) - len(names)} of {len(CONDITIONS)}. Missed: {names}")


if __name__ == "__main__":
    main()
