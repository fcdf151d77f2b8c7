"""What another budget of false alarms would have done to a camera's past clips."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Exists, OuterRef

from analysis import storage
from analysis.errors import Conflict
from analysis.models import Camera, Clip, Segment, Verdict
from ml.events.incidents import find_spans
from ml.formats.result import Result
from ml.scorers.calibration import Calibration

# A preview answers while a slider moves, so it reads only this much: confirmed incidents first, then the newest.
MAX_CLIPS = 200
MAX_FRAMES = 6_000_000

Span = tuple[int, int]


@dataclass
class Preview:
    budget: float
    threshold: float
    shortfall: str | None
    clips: int = 0
    hours: float = 0
    alarms_now: int = 0
    alarms: int = 0
    alarms_removed: int = 0
    alarms_added: int = 0
    confirmed: int = 0
    confirmed_lost: list[int] = field(default_factory=list)


def preview(camera: Camera, budget: float) -> Preview:
    if camera.model is None:
        raise Conflict("This camera has no model yet, so there is no threshold to move.")
    calibration = Calibration.from_json(camera.model.summary["calibration"])
    outcome = Preview(budget, calibration.threshold_for(budget), calibration.shortfall(budget))
    clips = list(_sample(camera))
    incidents: dict[int, list[Segment]] = defaultdict(list)
    for segment in Segment.objects.filter(clip__in=clips, verdict=Verdict.CONFIRMED):
        incidents[segment.clip_id].append(segment)

    for clip in clips:
        result = Result.load(storage.fetch(clip.result_key))
        now = find_spans(result.times, result.scores, result.threshold)
        then = find_spans(result.times, result.scores, outcome.threshold)
        confirmed = incidents[clip.pk]
        spans = [(segment.first_frame, segment.last_frame) for segment in confirmed]
        outcome.clips += 1
        outcome.hours += clip.footage_seconds / 3600
        outcome.alarms_now += len(now)
        outcome.alarms += len(then)
        outcome.alarms_removed += int((~touched(now, then)).sum())
        outcome.alarms_added += int((~touched(then, now)).sum())
        outcome.confirmed += len(confirmed)
        outcome.confirmed_lost += [
            confirmed[at].pk for at in np.flatnonzero(touched(spans, now) & ~touched(spans, then))
        ]
    return outcome


def touched(spans: Sequence[Span], alarms: Sequence[Span]) -> np.ndarray:
    """For each span of frames, whether one of the alarms, which are in order and apart, overlaps it."""
    first, last = np.array(spans, int).reshape(-1, 2).T
    alarm_first, alarm_last = np.array(alarms, int).reshape(-1, 2).T
    return np.asarray(np.searchsorted(alarm_first, last, side="right") > np.searchsorted(alarm_last, first))


def _sample(camera: Camera) -> Iterator[Clip]:
    judged = camera.clips.filter(
        purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE, judgement__in=Clip.JUDGED, provisional=False
    )
    has_incident = Exists(Segment.objects.filter(clip=OuterRef("pk"), verdict=Verdict.CONFIRMED))
    frames = 0
    for clip in judged.order_by(has_incident.desc(), "-pk")[:MAX_CLIPS]:
        yield clip
        frames += clip.frames or 0
        if frames >= MAX_FRAMES:
            return
