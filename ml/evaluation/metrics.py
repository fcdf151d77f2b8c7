"""The figures for one model on one set. Shares are in percent, and None where the set cannot give them."""

from collections.abc import Sequence

import numpy as np
from sklearn import metrics

from ml.evaluation.truth import Interval, Truth, within
from ml.formats.result import Boxes, Result, Segment
from ml.runtime.errors import InputError
from ml.tracking.geometry import areas, centres, overlaps
from ml.video.frame_times import frame_lengths

Figures = dict[str, float | None]

FOUND_SHARE = 0.4  # of a frame's marked pixels, by UCSD's criterion
ON_TARGET_SHARE = 0.25  # of a box
LOOSEST_BOX = 6  # times the area of a labelled one


def measure(results: Sequence[Result], truths: Sequence[Truth], every_box: Sequence[Result] | None = None) -> Figures:
    """`every_box` are the same clips at the lowest threshold, from which the pixel-level curve is swept."""
    return (
        _frame_figures(results, truths)
        | _box_figures(results, truths, every_box or results)
        | _event_figures(results, truths)
    )


def frames_of(results: Sequence[Result], truths: Sequence[Truth]) -> tuple[np.ndarray, np.ndarray]:
    """The truth and score of every counted frame, all clips together and none rescaled."""
    pairs = list(zip(results, truths, strict=True))
    counted = np.concatenate([truth.counted(result.times) for result, truth in pairs])
    anomalous = np.concatenate([truth.anomalous(result.times) for result, truth in pairs])
    return anomalous[counted], np.concatenate([result.scores for result in results])[counted]


def _frame_figures(results: Sequence[Result], truths: Sequence[Truth]) -> Figures:
    anomalous, scores = frames_of(results, truths)
    flagged = scores > results[0].threshold
    both = anomalous.any() and not anomalous.all()
    shares = {
        "auc": metrics.roc_auc_score(anomalous, scores) if both else None,
        "eer": _equal_error_rate(anomalous, scores) if both else None,
        "accuracy": metrics.accuracy_score(anomalous, flagged) if len(scores) else None,
        "sensitivity": metrics.recall_score(anomalous, flagged) if anomalous.any() else None,
        "specificity": metrics.recall_score(~anomalous, ~flagged) if not anomalous.all() else None,
        "balanced_accuracy": metrics.balanced_accuracy_score(anomalous, flagged) if both else None,
    }
    return {name: None if share is None else 100 * float(share) for name, share in shares.items()}


def _equal_error_rate(anomalous: np.ndarray, scores: np.ndarray) -> float:
    false_rate, true_rate, _ = metrics.roc_curve(anomalous, scores)
    return float(np.interp(0, false_rate - (1 - true_rate), false_rate))


def _event_figures(results: Sequence[Result], truths: Sequence[Truth]) -> Figures:
    found = false_alarms = 0
    normal_seconds = unjudged_seconds = 0.0
    for result, truth in zip(results, truths, strict=True):
        numbers = truth.numbers(result.times)
        flagged = [each for each in result.segments if each.kind != "view"]
        found += sum(_is_found(incident, truth, flagged, result.boxes, numbers) for incident in truth.incidents)
        normal = ~within(numbers, truth.incidents + truth.unsure)
        false_alarms += sum(bool(normal[each.first_frame : each.last_frame + 1].all()) for each in flagged)
        normal_seconds += float(frame_lengths(result.times)[normal].sum())
        unjudged_seconds += sum(each.end - each.start for each in result.segments if each.kind == "view")
    return {
        "incidents": sum(len(truth.incidents) for truth in truths),
        "incidents_found": found,
        "false_alarms": false_alarms,
        "false_alarms_per_hour": false_alarms * 3600 / normal_seconds if normal_seconds else None,
        "unjudged_seconds": unjudged_seconds,
    }


def _is_found(incident: Interval, truth: Truth, flagged: list[Segment], boxes: Boxes, numbers: np.ndarray) -> bool:
    during = within(numbers, [incident])
    kinds = {each.kind for each in flagged if during[each.first_frame : each.last_frame + 1].any()}
    if not kinds or (incident in truth.kinds and truth.kinds[incident] not in kinds):
        return False
    if incident not in truth.boxes:
        return True
    x, y, w, h = truth.boxes[incident]
    place, boxes = np.array([x, y, x + w, y + h]), boxes[during[boxes.frame]]
    corners = np.column_stack([boxes.x, boxes.y, boxes.x + boxes.w, boxes.y + boxes.h])
    is_centred = ((centres(corners) >= place[:2]) & (centres(corners) <= place[2:])).all(axis=1)
    covers = (overlaps(corners, place) >= w * h / 2) & (areas(corners) <= LOOSEST_BOX * w * h)
    return bool((is_centred | covers).any())


def _box_figures(results: Sequence[Result], truths: Sequence[Truth], every_box: Sequence[Result]) -> Figures:
    on_target: list[bool] = []
    marked: list[bool] = []
    levels: list[float] = []
    for result, truth, swept in zip(results, truths, every_box, strict=True):
        if not truth.masks:
            continue
        masks, numbers = truth.masks(), truth.numbers(result.times)
        if masks.ndim != 3 or len(masks) <= numbers[-1] or masks.shape[1:] != (result.height, result.width):
            expected = (len(numbers), result.height, result.width)
            raise InputError(f"The masks of {truth.name} have the shape {masks.shape}, but the clip has {expected}.")
        anomalous = truth.anomalous(result.times)
        for frame in np.flatnonzero(truth.counted(result.times)).tolist():
            mask, boxes = masks[numbers[frame]], swept.boxes.between(frame, frame)
            if not anomalous[frame]:
                marked.append(False)
                levels.append(float(boxes.score.max(initial=0)))
                continue
            on_target += [
                mask[area].sum() >= ON_TARGET_SHARE * max(1, mask[area].size)
                for area in _areas(result.boxes.between(frame, frame))
            ]
            if mask.any():
                marked.append(True)
                levels.append(_level_found(mask, boxes))
    return {
        "pixel_auc": 100 * float(metrics.roc_auc_score(marked, levels)) if len(set(marked)) == 2 else None,
        "boxes_on_target": 100 * float(np.mean(on_target)) if on_target else None,
    }


def _areas(boxes: Boxes) -> list[tuple[slice, slice]]:
    corners = zip(boxes.x, boxes.y, boxes.x + boxes.w, boxes.y + boxes.h, strict=True)
    return [(slice(max(top, 0), bottom), slice(max(left, 0), right)) for left, top, right, bottom in corners]


def _level_found(mask: np.ndarray, boxes: Boxes) -> float:
    """The highest threshold at which the boxes cover enough of the mask; below any normal frame's if none does."""
    boxes = boxes[np.argsort(-boxes.score)]
    missed, allowed = mask.copy(), (1 - FOUND_SHARE) * np.count_nonzero(mask)
    for area, score in zip(_areas(boxes), boxes.score, strict=True):
        missed[area] = False
        if np.count_nonzero(missed) <= allowed:
            return float(score)
    return -1.0
