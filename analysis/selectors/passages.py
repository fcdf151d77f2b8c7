"""A passer-by as search shows them: one track's picture, and the parts of clips that the whole passage lies in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Max, Min

from analysis.models import Clip, Segment, Track, Verdict
from ml.tracking.stills import INTERVAL

CLIP_COLUMNS = ("camera", "name", "purpose", "created_at", "recorded_at", "duration", "width", "height")


@dataclass(frozen=True)
class Part:
    clip: Clip
    start: float
    end: float


@dataclass(frozen=True)
class Passage:
    track: Track
    parts: list[Part]  # in order of time
    fits: bool
    segment: Segment | None  # one that lies over it; a confirmed one if there is any

    @property
    def own(self) -> Part:
        return next(part for part in self.parts if part.clip.pk == self.track.clip_id)

    @property
    def started_at(self) -> datetime | None:
        return self.track.camera.local(self.parts[0].clip.moment_at(self.parts[0].start))

    @property
    def ended_at(self) -> datetime | None:
        return self.track.camera.local(self.parts[-1].clip.moment_at(self.parts[-1].end))

    @property
    def box(self) -> dict[str, int]:
        rows = self.track.rows
        return pixel_box(rows[abs(rows[:, 0] - self.track.time).argmin()], self.own.clip)

    def path_in(self, part: Part) -> list[dict[str, float]]:
        """Where tracks of one moment are parts of one thing, it has the largest's box."""
        tracks = part.clip.tracks.filter(passage=self.track.passage).only("path", "clip")
        rows = np.concatenate([track.rows for track in tracks] or [self.track.rows[:0]])
        rows = rows[np.argsort(-(rows[:, 3:] - rows[:, 1:3]).prod(axis=1))]
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        return [{"time": round(row[0], 3), **pixel_box(row, part.clip)} for row in rows]


def pixel_box(row: np.ndarray, clip: Clip) -> dict[str, int]:
    size = np.array([clip.width or 1, clip.height or 1])
    corner = np.rint(row[1:3] * size[1]).clip(0, size - 1)
    sides = np.rint(row[3:] * size[1]).clip(corner + 1, size) - corner
    return dict(zip("xywh", map(int, [*corner, *sides]), strict=True))


def passages_of(hits: Sequence[tuple[int, bool]]) -> list[Passage]:
    """In a fixed number of queries. A track that has just been deleted is left out."""
    tracks = Track.objects.defer("vector", "picture").prefetch_related("camera").in_bulk([pk for pk, _ in hits])
    whole = Track.objects.filter(passage__in={track.passage for track in tracks.values()})
    spans = list(whole.values_list("passage", "clip").annotate(Min("start"), Max("end")))
    clips = Clip.objects.only(*CLIP_COLUMNS).in_bulk({clip for _, clip, _, _ in spans})
    parts = defaultdict(list)
    for passage, pk, start, end in spans:
        if clip := clips.get(pk):  # a track is known only at its stills, and lasts half an interval either way
            parts[passage].append(
                Part(clip, max(start - INTERVAL / 2, 0), min(end + INTERVAL / 2, clip.duration or end))
            )
    segments = defaultdict(list)
    flagged = Segment.objects.filter(clip__in=list(clips), quieted_by=None).exclude(verdict=Verdict.FALSE_ALARM)
    for segment in flagged.only("clip", "start", "end", "verdict", "incident"):
        segments[segment.clip_id].append(segment)

    passages = []
    for track, fits in ((tracks[pk], fits) for pk, fits in hits if pk in tracks):
        own = sorted(parts[track.passage], key=lambda part: (part.clip.recorded_at or part.clip.created_at, part.start))
        over = [
            each for each in segments[track.clip_id] if each.start <= track.time + INTERVAL and track.time <= each.end
        ]
        if any(part.clip.pk == track.clip_id for part in own):
            passages.append(Passage(track, own, fits, max(over, key=lambda each: each.verdict, default=None)))
    return passages
