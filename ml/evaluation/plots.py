"""An evaluation's pictures: the ROC curve, and each test clip's scores against its labels."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from ml.evaluation.metrics import frames_of
from ml.evaluation.trial import Evaluation
from ml.evaluation.truth import Truth
from ml.formats.result import Result

COLUMNS = 3
MOST_TIMELINES = 120


def draw_all(evaluation: Evaluation, folder: Path) -> list[Path]:
    figures = {folder / "timelines.png": _timelines(evaluation)}
    if evaluation.runs[0].figures["auc"] is not None:
        figures[folder / "roc.png"] = _roc(evaluation)
    for path, figure in figures.items():
        figure.suptitle(f"{evaluation.scorer} on {evaluation.labelled.name}", parse_math=False)
        figure.savefig(path, dpi=110)
    return list(figures)


def _roc(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="0.6")
    for run in evaluation.runs:
        anomalous, scores = frames_of(run.results, evaluation.labelled.truths)
        false_rate, true_rate, _ = roc_curve(anomalous, scores)
        (line,) = axes.plot(false_rate, true_rate, label=f"seed {run.seed}: AUC {run.figures['auc']:.1f}")
        flagged = scores > run.results[0].threshold
        axes.plot(flagged[~anomalous].mean(), flagged[anomalous].mean(), "o", color=line.get_color())
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    axes.legend(loc="lower right", title="Dots mark the default threshold")
    return figure


def _timelines(evaluation: Evaluation) -> Figure:
    """Those of the first seed."""
    clips = list(zip(evaluation.runs[0].results, evaluation.labelled.truths, strict=True))[:MOST_TIMELINES]
    columns = min(COLUMNS, len(clips))
    rows = math.ceil(len(clips) / columns)
    figure = Figure(figsize=(13, 1.2 + 1.7 * rows), layout="constrained")
    for number, (result, truth) in enumerate(clips):
        _timeline(figure.add_subplot(rows, columns, number + 1), result, truth)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=5, frameon=False)
    figure.supxlabel("Seconds")
    return figure


def _timeline(axes: Axes, result: Result, truth: Truth) -> None:
    times = result.times
    axes.fill_between(times, 0, 1, truth.anomalous(times).tolist(), color="#f9dcc4", linewidth=0, label="anomaly")
    axes.fill_between(times, 0, 1, (~truth.counted(times)).tolist(), color="0.9", linewidth=0, label="unsure")
    axes.plot(times, result.scores, color="#1d4e89", linewidth=1.2, label="score")
    axes.axhline(result.threshold, color="0.3", linestyle="--", linewidth=0.8, label="threshold")
    starts, ends = [each.start for each in result.segments], [each.end for each in result.segments]
    axes.hlines([-0.05] * len(starts), starts, ends, color="#d62828", linewidth=4, label="alarm")
    axes.set_title(truth.name, loc="left", fontsize=10, parse_math=False)
    axes.set(ylim=(-0.1, 1.03), yticks=[0, 0.5, 1])
    axes.margins(x=0)
