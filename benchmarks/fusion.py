"""Whether adding another scorer's scores would improve the default's: python -m benchmarks.fusion [SET ...]"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.exports import FOOTAGE
from ml.evaluation.metrics import frames_of
from ml.evaluation.sets import open_set
from ml.evaluation.trial import evaluate
from ml.scorers.names import DEFAULT_SCORER, SCORERS

WEIGHTS = (0, 0.1, 0.25, 0.5, 1)


def distances(scores: np.ndarray) -> np.ndarray:
    """Undo the calibration's squashing: how far each score is from the threshold, in spreads of normal footage."""
    return np.tan(np.pi * (scores.astype(np.float64).clip(1e-6, 1 - 1e-6) - 0.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=[FOOTAGE / "ped2", FOOTAGE / "ped1"])
    parser.add_argument("--scorer", choices=SCORERS, default="pca")
    arguments = parser.parse_args()
    for folder in arguments.sets:
        labelled = open_set(folder)
        runs = [evaluate(labelled, scorer, processes=1).runs[0] for scorer in (DEFAULT_SCORER, arguments.scorer)]
        (anomalous, default), (_, other) = (frames_of(run.results, labelled.truths) for run in runs)
        for weight in WEIGHTS:
            auc = 100 * roc_auc_score(anomalous, distances(default) + weight * distances(other))
            print(f"{labelled.name}: {DEFAULT_SCORER} + {weight} × {arguments.scorer}: AUC {auc:.2f}", flush=True)


if __name__ == "__main__":
    main()
