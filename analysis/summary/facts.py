"""The incidents of a period, and how much of it each camera recorded and judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Floor
from django.utils import timezone

from analysis.errors import Refused
from analysis.models import Camera, Clip, Incident, Verdict
from analysis.selectors.coverage import GAP, JUDGED, STATES, Coverage, Stretch, coverage, moment_of
from analysis.summary.activity import Hour, hours_of
from analysis.summary.periods import Period
from ml.video.recordings import SLACK

LISTED_STRETCHES = 100  # of a camera, the longest. One that records only on motion has thousands
WAITING = Q(verdict="", quieted_by=None)
FATES = {
    "unreviewed": WAITING,
    "confirmed": Q(verdict=Verdict.CONFIRMED),
    "false_alarms": Q(verdict=Verdict.FALSE_ALARM),
    "quieted": Q(quieted_by__isnull=False),
}


@dataclass(frozen=True)
class CameraSummary:
    camera: Camera
    period: Period
    cover: Coverage

    @cached_property
    def _stretches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Starts, ends and states. A sliver at the period's edge, within what file names round off, is no gap."""
        edges = self.cover.edges.clip(max=self.period.before.timestamp())
        lengths, states = np.diff(edges), self.cover.states
        is_sliver = (states == GAP) & (lengths < SLACK) & (states[lengths > 0] != GAP).any()
        kept = (lengths > 0) & ~is_sliver
        return edges[:-1][kept], edges[1:][kept], states[kept]

    @cached_property
    def seconds(self) -> dict[str, float]:
        starts, ends, states = self._stretches
        return dict(zip(STATES, np.bincount(states, ends - starts, len(STATES)).round(3).tolist(), strict=True))

    @property
    def is_wholly_judged(self) -> bool:
        return set(self._stretches[2].tolist()) == {JUDGED}

    @property
    def blind_count(self) -> int:
        return int((self._stretches[2] != JUDGED).sum())

    @cached_property
    def blind(self) -> list[Stretch]:
        """The longest stretches that were not recorded or not wholly judged, longest first."""
        starts, ends, states = (column[self._stretches[2] != JUDGED] for column in self._stretches)
        longest = np.argsort(starts - ends, kind="stable")[:LISTED_STRETCHES]
        return [Stretch(moment_of(starts[row]), moment_of(ends[row]), STATES[states[row]]) for row in longest]

    @cached_property
    def hours(self) -> list[Hour]:
        return hours_of(self.camera, self.cover, self.period.after, self.period.before)


@dataclass(frozen=True)
class Summary:
    period: Period
    cameras: list[CameraSummary]
    counts: dict[str, int]  # of its incidents, by each of FATES
    unreviewed_elsewhere: int  # at other times, or at none that is known
    undated_clips: int

    @property
    def count(self) -> int:
        """Of the incidents that stand: not dismissed, and not quieted."""
        return self.counts["unreviewed"] + self.counts["confirmed"]

    @property
    def all_clear(self) -> bool:
        return not self.count and bool(self.cameras) and all(each.is_wholly_judged for each in self.cameras)

    @property
    def seconds(self) -> dict[str, float]:
        return {state: sum(each.seconds[state] for each in self.cameras) for state in STATES}

    def ranked(self) -> QuerySet[Incident]:
        """The gravest kind first, then what is confirmed, then by peak."""
        standing = _incidents([each.camera for each in self.cameras], self.period).filter(WAITING | FATES["confirmed"])
        return standing.order_by(Floor(F("urgency") / 2).desc(), "-verdict", "-urgency", "pk")


def summarise(cameras: Sequence[Camera], period: Period) -> Summary:
    covers = [coverage(camera, period.after, period.before) for camera in cameras]
    # What is still to come is no gap. A camera whose clock runs ahead has footage there already.
    ends = [moment_of(cover.edges[1:][cover.states != GAP].max(initial=0)) for cover in covers]
    until = min(period.before, max([timezone.now().replace(microsecond=0), *ends]))
    if until <= period.after:
        raise Refused("That period has not begun yet.")
    period = replace(period, before=until)
    counts = _incidents(cameras, period).aggregate(**{name: Count("pk", filter=fate) for name, fate in FATES.items()})
    return Summary(
        period,
        [CameraSummary(camera, period, cover) for camera, cover in zip(cameras, covers, strict=True)],
        counts,
        max(0, Incident.objects.filter(WAITING, camera__in=cameras).count() - counts["unreviewed"]),
        Clip.objects.filter(camera__in=cameras, recorded_at=None, purpose=Clip.Purpose.REVIEW).count(),
    )


def by_default(cameras: QuerySet[Camera]) -> list[Camera]:
    """All but the demo's, whose drawn minute would only add a gap and incidents that never happened."""
    cameras = cameras.order_by("folded_name")
    return list(cameras.filter(synthetic=False) or cameras)


def last_footage(cameras: Sequence[Camera]) -> datetime | None:
    starts = (camera.clips.exclude(recorded_at=None).order_by("-recorded_at") for camera in cameras)
    return max(filter(None, (each.values_list("recorded_at", flat=True).first() for each in starts)), default=None)


def _incidents(cameras: Sequence[Camera], period: Period) -> QuerySet[Incident]:
    return Incident.objects.filter(camera__in=cameras, ended_at__gt=period.after, started_at__lt=period.before)
