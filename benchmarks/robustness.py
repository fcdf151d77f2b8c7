"""Whether the same scene gives the same answer: python -m benchmarks.robustness

One model scores the set's test clips as other recorders would export them, then normal clips that it has not seen with
a burnt-in clock, changes of exposure and a gap, then views that are not its camera's.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.exports import LARGE_AND_NOISY, RATE, Export, Pictures, model_for, noisy, regraded, set_parser
from ml import pipeline
from ml.evaluation.metrics import measure
from ml.evaluation.sets import LabelledSet, open_set
from ml.evaluation.truth import Truth
from ml.scorers.model import Model

MOST_AUC_LOST = 2.0
ONSET = 2 * RATE  # the frame at which a disturbance starts
HELD_BACK = 4  # normal clips that the model of the second part does not see


def each(change: Callable[[np.ndarray, int], np.ndarray], start: int = 0) -> Callable[[Pictures], Pictures]:
    """Apply a change to every picture from `start` on. It is told how many frames it has lasted."""
    return lambda pictures: (change(it, index - start) if index >= start else it for index, it in enumerate(pictures))


def padded(pictures: Pictures) -> Iterator[np.ndarray]:
    for index, picture in enumerate(pictures):
        if index % 3 == 0:
            held = picture
        yield held


def with_clock(picture: np.ndarray, index: int) -> np.ndarray:
    text = f"2024-05-17 23:59:{index // RATE + 7:02}.{index % RATE * 1000 // RATE:03}"
    for colour, thickness in ((0, 3), (255, 1)):
        cv2.putText(picture, text, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (colour,), thickness, cv2.LINE_AA)
    return picture


def cut_out(pictures: Pictures) -> Iterator[np.ndarray]:
    return (picture for index, picture in enumerate(pictures) if not ONSET <= index < ONSET + RATE)


def moved(picture: np.ndarray, index: int) -> np.ndarray:
    rows, columns = picture.shape
    return cv2.resize(picture[rows // 8 :, columns // 8 :], (columns, rows))


def half_covered(picture: np.ndarray, index: int) -> np.ndarray:
    picture[:, : picture.shape[1] // 2] = 20
    return picture


EXPORTS = [
    Export("15 frames/s", lambda pictures: islice(pictures, 0, None, 2), rate=15),
    Export("10 frames/s padded to 30", padded),
    Export("720 rows with noise", lambda pictures: noisy(pictures, 720, sigma=4), crf=23),
    LARGE_AND_NOISY,
    Export("CRF 30", crf=30),
    Export("55% contrast", each(lambda picture, _: regraded(picture, 0.55, 0.45 * 128))),
    Export("burnt-in clock", each(with_clock)),
]
HARMLESS = [
    Export("encoded again"),
    Export("burnt-in clock", each(with_clock)),
    Export("exposure jumps up", each(lambda picture, _: regraded(picture, 1.3, 15), ONSET)),
    Export("exposure jumps down", each(lambda picture, _: regraded(picture, 0.6, 0), ONSET)),
    Export(
        "exposure drifts", each(lambda picture, lasted: regraded(picture, 1 - 0.5 * min(1, lasted / RATE), 0), ONSET)
    ),
    Export("a gap of a minute", cut_out, stamp=lambda index: index + (60 * RATE if index >= ONSET else 0)),
    Export("a gap of a second", cut_out, stamp=lambda index: index + (RATE if index >= ONSET else 0)),
    Export("a cut with no gap in the times", cut_out),
]
OTHER_VIEWS = [
    Export("moved", each(moved)),
    Export("moved part-way", each(moved, ONSET)),
    Export("covered", lambda pictures: noisy((np.full_like(picture, 20) for picture in pictures), None, sigma=3)),
    Export("covered part-way", each(lambda picture, _: cv2.blur(picture, (151, 151)) // 4, ONSET)),
    Export("half covered", each(half_covered)),
]


def at_rate(truth: Truth, rate: int) -> Truth:
    def scaled(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [(-(-first * rate // RATE), last * rate // RATE) for first, last in spans]

    return Truth(truth.name, scaled(truth.incidents), scaled(truth.unsure))


def compare_exports(labelled: LabelledSet, model: Model, exports: list[Export]) -> None:
    def figures(clips: list[Path], rate: int) -> tuple[float, str]:
        results = [pipeline.score(clip, model)[0] for clip in clips]
        got = measure(results, [at_rate(truth, rate) for truth in labelled.truths])
        assert got["auc"] is not None
        return got["auc"], (
            f"AUC {got['auc']:5.1f}  sensitivity {got['sensitivity']:5.1f}  specificity {got['specificity']:5.1f}  "
            f"found {got['incidents_found']}/{got['incidents']}  false alarms {got['false_alarms']}"
        )

    reference, line = figures(labelled.test, RATE)
    print(f"Test clips\n  {'as they are':<32}{line}", flush=True)
    for export in exports:
        auc, line = figures([export.of(clip) for clip in labelled.test], export.rate)
        verdict = "" if reference - auc <= MOST_AUC_LOST else "  TOO FAR"
        print(f"  {export.name:<32}{line}  ({auc - reference:+.1f}){verdict}", flush=True)


def count_alarms(title: str, clips: list[Path], model: Model, exports: list[Export]) -> None:
    print(title)
    for export in exports:
        results = [pipeline.score(export.of(clip), model)[0] for clip in clips]
        segments = [segment for result in results for segment in result.segments]
        views = sum(segment.kind == "view" for segment in segments)
        highest = max(result.scores.max() for result in results)
        print(
            f"  {export.name:<32}alarms {len(segments) - views}  changes of view {views}  highest score {highest:.2f}"
        )


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("--only", default="", help="run only the rows whose name holds this text")
    arguments = parser.parse_args()
    labelled = open_set(arguments.set)
    exports, harmless, other_views = (
        [export for export in group if arguments.only in export.name] for group in (EXPORTS, HARMLESS, OTHER_VIEWS)
    )
    if exports:
        compare_exports(labelled, model_for(arguments, labelled.train), exports)
    if harmless or other_views:
        unseen = labelled.train[1 :: max(2, len(labelled.train) // HELD_BACK)][:HELD_BACK]
        model = model_for(arguments, [clip for clip in labelled.train if clip not in unseen])
        count_alarms(f"{len(unseen)} normal clips: nothing should be raised", unseen, model, harmless)
        count_alarms("The same clips: one change of view each, and no alarm", unseen, model, other_views)


if __name__ == "__main__":
    main()
