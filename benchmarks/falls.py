"""How reliably a person down is named: two real collapses, cut and recorded in other ways, and a body pasted elsewhere.

Each case is scored with the camera's model, and with no normal footage.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.exports import CACHE, FOOTAGE, model_for
from ml import pipeline
from ml.video.reader import open_video
from tests.clips import encode

FIELD = FOOTAGE.parent / "field"
BODY = slice(122, 172), slice(386, 452)  # in the driveway's collapse, once it is over
STEP = 3  # every third frame is kept, which gives 10 a second

Change = Callable[[np.ndarray], np.ndarray]
CHANGES: dict[str, Change] = {
    "": lambda picture: picture,
    "half size": lambda picture: cv2.resize(picture, (360, 202), interpolation=cv2.INTER_AREA),
    "gray": lambda picture: cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
    "dim": lambda picture: cv2.convertScaleAbs(picture, alpha=0.45),
    "bumped": lambda picture: cv2.warpAffine(picture, cv2.getRotationMatrix2D((900, -500), 4, 1), (720, 404)),
}
# The camera, when in its collapse the clip starts, and its first and last frame.
CUTS = [
    ("driveway", "on foot", 300, 900),
    ("driveway", "falling", 520, 900),
    ("driveway", "lying", 660, 900),
    ("lane", "on foot", 0, 1800),
    ("lane", "bending", 850, 1800),
    ("lane", "lying", 2400, 2700),
]
PASTED = [
    ("driveway", "later-101", 150, 220),
    ("driveway", "later-120", 250, 130),
    ("driveway", "before-110", 60, 300),
    ("driveway", "before-116", 430, 110),
    ("lane", "before-105", 380, 260),
    ("lane", "bumped-107", 300, 300),
]


def pictures(camera: str, clip: str, first: int, end: int) -> Iterator[np.ndarray]:
    with open_video(FIELD / camera / "test" / f"{clip}.mp4") as video:
        yield from (frame.bgr() for frame in islice(video, first, end, STEP))


def pasting(x: int, y: int, is_night: bool) -> Change:
    empty, body = (next(pictures("driveway", "collapse", frame, frame + 1))[BODY] for frame in (5, 800))
    mask = (cv2.absdiff(body, empty).max(axis=2) > 25).astype(np.float32)
    mask = cv2.GaussianBlur(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5))), (3, 3), 0)[..., None]
    lit = body * ((0.15, 0.4, 0.45) if is_night else (1, 1, 1))

    def paste(picture: np.ndarray) -> np.ndarray:
        place = picture[y : y + len(body), x : x + body.shape[1]]
        place[:] = lit * mask + place * (1 - mask)
        return picture

    return paste


def cases() -> Iterator[tuple[str, str, Path]]:
    wanted = [
        (camera, f"{start}, {name}".strip(", "), ("collapse", first, end), change)
        for camera, start, first, end in CUTS
        for name, change in CHANGES.items()
        if camera == "driveway" or name in ("", "gray", "bumped")
    ]
    wanted += [
        (camera, f"pasted in {clip}", (clip, 0, 250), pasting(*at, camera == "lane")) for camera, clip, *at in PASTED
    ]
    for camera, name, cut, change in wanted:
        path = CACHE / "falls" / f"{camera} {name}.mp4"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            encode(path, [change(picture) for picture in pictures(camera, *cut)], rate=30 // STEP)
        yield camera, name, path


def main() -> None:
    options = argparse.Namespace(model=None, scorer="graph")
    models = {
        camera: model_for(options, sorted((FIELD / camera / "train").iterdir())) for camera in ("driveway", "lane")
    }
    print("| Camera | Clip starts | With a model | With none |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        features = Path(folder, "features")
        for camera, name, path in cases():
            pipeline.extract(path, features)
            results = (pipeline.rescore(features, model) for model in (models[camera], None))
            named = (any(segment.kind == "person_down" for segment in result.segments) for result in results)
            print(f"| {camera} | {name} | " + " | ".join("named" if each else "missed" for each in named) + " |")


if __name__ == "__main__":
    main()
