"""What another budget of false alarms, or other zones, would do to a camera's past clips."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Exists, OuterRef, Prefetch, QuerySet

from analysis.errors import Conflict, Lost
from analysis.models import Camera, Clip, Segment, Verdict
from analysis.models.segment import gravity
from analysis.selectors.cameras import zone_cells
from analysis.selectors.matching import Frames, matches, touched
from analysis.selectors.results import load_result
from ml.events.incidents import find_incidents
from ml.formats.result import Result
from ml.scorers.calibration import Calibration
from ml.scorers.settings import Zones

# A preview answers while a slider moves, so it reads only this much: confirmed incidents first, then the newest.
MAX_CLIPS = 200
MAX_FRAMES = 6_000_000
COVERED_SHARE = 0.25  # of an incident's boxes inside the zones, from which it may go unflagged

Mend = Callable[[str], object]  # asks for the lost file with this key to be made again

_HAS_INCIDENT = Exists(Segment.objects.filter(clip=OuterRef("pk"), verdict=Verdict.CONFIRMED))


@dataclass
class Preview:
    """Alarms are counted as the queue lists them: without those that are decided or quieted."""

    budget: float
    threshold: float
    shortfall: str | None
    clips_untried: int
    clips: int = 0
    hours: float = 0
    alarms_now: int = 0
    alarms_removed: int = 0
    alarms_added: int = 0
    confirmed: int = 0
    confirmed_lost: list[int] = field(default_factory=list)

    @property
    def alarms(self) -> int:
        return self.alarms_now - self.alarms_removed + self.alarms_added


def preview_budget(camera: Camera, budget: float, mend: Mend) -> Preview:
    if camera.model is None:
        raise Conflict("This camera has no model yet, so there is no threshold to move.")
    calibration = Calibration.from_json(camera.model.summary["calibration"])
    clips = _scored(camera).filter(provisional=False).order_by(_HAS_INCIDENT.desc(), "-pk")
    outcome = Preview(budget, calibration.threshold_for(budget), calibration.shortfall(budget), _scored(camera).count())
    segments = Prefetch("segments", Segment.objects.defer("signature"))
    frames = 0
    for clip, result in _results(clips.prefetch_related(segments)[:MAX_CLIPS], mend):
        _try_threshold(outcome, clip, result)
        if (frames := frames + len(result.times)) >= MAX_FRAMES:
            break
    return outcome


def _try_threshold(outcome: Preview, clip: Clip, result: Result) -> None:
    segments = list(clip.segments.all())
    now, then = (find_incidents(result.times, result.scores, each) for each in (result.threshold, outcome.threshold))
    matched = list(matches([(*span, _kind_of(span, result)) for span in then], segments, result.times))
    queued = [segment for segment in segments if not segment.verdict and segment.quieted_by_id is None]
    confirmed = [segment for segment in segments if segment.verdict == Verdict.CONFIRMED]
    outcome.clips += 1
    outcome.clips_untried -= 1
    outcome.hours += clip.footage_seconds / 3600
    outcome.alarms_now += len(queued)
    outcome.alarms_removed += len(
        {each for each in queued if not (each.is_reviewed or each.found_by_id)} - set(matched)
    )
    outcome.alarms_added += matched.count(None)
    outcome.confirmed += len(confirmed)
    lost = touched(confirmed, now) & ~touched(confirmed, then)
    outcome.confirmed_lost += [confirmed[at].pk for at in np.flatnonzero(lost)]


def _kind_of(span: Frames, result: Result) -> str:
    """That of the gravest alarm which it overlaps."""
    kinds = (each.kind for each in result.segments if each.first_frame <= span[1] and each.last_frame >= span[0])
    return max(kinds, key=gravity, default="")


def covered_incidents(camera: Camera, zones: Zones, mend: Mend) -> list[int]:
    """The confirmed segments whose boxes lie, in good part, where these zones would newly be."""
    ignored = zone_cells(zones) & ~zone_cells(camera.zones)
    if not ignored.any():
        return []
    rows, columns = ignored.shape
    covered = []
    for clip, result in _results(_scored(camera).filter(_HAS_INCIDENT).order_by("-pk"), mend):
        for segment in clip.segments.filter(verdict=Verdict.CONFIRMED):
            boxes = result.boxes.between(segment.first_frame, segment.last_frame)
            row = ((boxes.y + boxes.h / 2) / result.height * rows).astype(int).clip(0, rows - 1)
            column = ((boxes.x + boxes.w / 2) / result.width * columns).astype(int).clip(0, columns - 1)
            if len(boxes) and ignored[row, column].mean() >= COVERED_SHARE:
                covered.append(segment.pk)
    return covered


def _scored(camera: Camera) -> QuerySet[Clip]:
    return camera.clips.filter(purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE, former_view=None)


def _results(clips: QuerySet[Clip], mend: Mend) -> Iterator[tuple[Clip, Result]]:
    for clip in clips:
        try:
            yield clip, load_result(clip.result_key)
        except Lost:  # one lost result must not stop every change of a setting
            mend(clip.result_key)
