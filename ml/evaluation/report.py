"""An evaluation's figures, as JSON and as a table: the mean over its seeds, and their range."""

from statistics import fmean
from typing import Any

from ml.evaluation.trial import Evaluation
from ml.video.notes import counted

TITLES = {
    "auc": "ROC AUC (%)",
    "eer": "Equal error rate (%)",
    "accuracy": "Accuracy (%)",
    "sensitivity": "Sensitivity (%)",
    "specificity": "Specificity (%)",
    "balanced_accuracy": "Balanced accuracy (%)",
    "pixel_auc": "Pixel-level AUC (%)",
    "boxes_on_target": "Boxes on target (%)",
    "incidents": "Incidents",
    "incidents_found": "Incidents found",
    "false_alarms": "False alarms",
    "false_alarms_per_hour": "False alarms an hour",
    "unjudged_seconds": "Not judged (s)",
    "training_seconds": "Training (s)",
    "training_cpu_seconds": "Training (CPU s)",
    "frames_per_second": "Frames scored a CPU second",
}
COUNTS = {"incidents", "incidents_found", "false_alarms"}


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    labelled, runs = evaluation.labelled, evaluation.runs
    values = {name: [value for run in runs if (value := run.figures[name]) is not None] for name in TITLES}
    return {
        "set": labelled.name,
        "scorer": evaluation.scorer,
        "train_clips": len(labelled.train),
        "test_clips": len(labelled.test),
        "test_frames": sum(len(result.times) for result in runs[0].results),
        "seeds": [run.seed for run in runs],
        **{name: _rounded(fmean(each)) if each else None for name, each in values.items()},
        "range": {name: [_rounded(min(each)), _rounded(max(each))] for name, each in values.items() if each},
        "runs": [{"seed": run.seed, **{name: _rounded(run.figures[name]) for name in TITLES}} for run in runs],
        "notes": evaluation.notes,
    }


def as_table(evaluation: Evaluation) -> str:
    document = as_json(evaluation)
    seeds = document["seeds"]
    lines = [
        f"{document['scorer']} on {document['set']}: {counted(document['train_clips'], 'training clip')}, "
        f"{counted(document['test_clips'], 'test clip')} of {document['test_frames']:,} frames, "
        + (f"seed {seeds[0]}" if len(seeds) == 1 else f"mean and range of {len(seeds)} seeds"),
        "",
    ]
    for name, title in TITLES.items():
        low, high = document["range"].get(name, (None, None))
        spread = f"  ({_shown(name, low)} to {_shown(name, high)})" if low != high else ""
        lines.append(f"{title:<28}{_shown(name, document[name]):>8}{spread}")
    return "\n".join([*lines, "", *document["notes"]]).rstrip()


def _rounded(value: float | None) -> float | None:
    if value is None:
        return None
    return int(value) if value == int(value) else round(float(value), 2)


def _shown(name: str, value: float | None) -> str:
    if value is None:
        return "n/a"
    return str(value) if name in COUNTS and isinstance(value, int) else f"{value:.1f}"
