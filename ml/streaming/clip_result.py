"""Gathers a finite stream's updates into a clip's result, and says what of the clip was not judged."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from ml.formats.features import ClipFacts
from ml.formats.result import MOTION_ONLY, Boxes, Judgement, Result, Segment
from ml.scene.view import wrong_view_note
from ml.streaming.scoring import Update
from ml.video.notes import clock_time, counted

SHORTEST_SECONDS = 1.5
FEWEST_FRAMES = 10
FEWEST_PIXELS = 64 * 48
LOWEST_RATE = 4.5  # frames a second

MOTION_ONLY_NOTE = (
    "Judged by motion only, without the appearance model: a person down or a left object would have been missed."
)
LITTLE_LEARNED_NOTE = "Provisional: the camera has had under a minute of footage to learn from."
CAVEATS: dict[Judgement, str] = {
    "too_short": "Too short to judge",
    "too_small": "Too small to judge",
    "wrong_view": "Not this camera's view",
}


def unfit(facts: ClipFacts) -> tuple[Judgement, str] | None:
    """Why a clip can be neither judged nor learned from, with a note that says so."""
    if facts.width * facts.height < FEWEST_PIXELS:
        return "too_small", f"The picture is too small to judge ({facts.width}×{facts.height}): it takes 64×48 or more."
    if facts.footage_seconds < SHORTEST_SECONDS or facts.frames < FEWEST_FRAMES:
        return "too_short", (
            f"This clip is too short to judge ({counted(facts.frames, 'frame')}, {facts.footage_seconds:.1f} s): "
            f"it takes at least {FEWEST_FRAMES} frames and {SHORTEST_SECONDS} s."
        )
    return None


def result_of(updates: Sequence[Update], facts: ClipFacts, threshold: float) -> Result:
    times, scores, wrong = (
        np.concatenate([getattr(update, name) for update in updates]) for name in ("times", "scores", "wrong_view")
    )
    segments = [
        Segment(**{field.name: getattr(incident, field.name) for field in fields(Segment)})
        for update in updates
        for incident in update.incidents
        if incident.closed
    ]
    flagged = np.zeros(len(times), bool)
    for segment in segments:
        flagged[segment.first_frame : segment.last_frame + 1] = True
    boxes = Boxes.join([update.boxes for update in updates])

    notes, caveats = list(facts.notes), [facts.unread] if facts.unread else []
    judgement: Judgement = "ok"
    if cause := unfit(facts):
        judgement = cause[0]
        notes.append(cause[1])
    elif (rate := facts.frames / facts.footage_seconds) < LOWEST_RATE:
        caveats.append("Too few frames a second to follow movement")
        notes.append(
            f"At {rate:.2g} frames a second, movement can hardly be followed, so incidents may be missed: "
            "export at 5 or more."
        )
    if any(update.motion_only for update in updates):
        caveats.append(MOTION_ONLY)
        notes.append(MOTION_ONLY_NOTE)
    if (moved_at := updates[-1].moved_at) is not None:
        when = f" at {clock_time(moved_at)}" if moved_at >= 1 else ""
        notes.append(
            f"The camera has moved{when}. It was matched to its usual view, zones included, and judged as before."
        )
    if wrong.any():
        judgement = "wrong_view" if wrong.mean() > 0.5 and judgement != "too_small" else judgement
        caveats.append("Partly not this camera's view")
        notes.append(wrong_view_note(wrong, times))
    if provisional := updates[-1].provisional:
        notes.append(LITTLE_LEARNED_NOTE)
    if caveats and judgement == "ok":
        judgement = "partial"
    caveat = CAVEATS.get(judgement) or ". ".join(caveats)
    boxes = boxes[flagged[boxes.frame]]
    result = Result(facts.width, facts.height, threshold, notes, times, scores, segments, boxes, provisional)
    return replace(result, judgement=judgement, caveat=caveat, moved=moved_at is not None)
