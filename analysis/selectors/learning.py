"""Which unsorted footage a camera learns from, and how far it has got."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from django.db.models import Q, QuerySet, Sum

from analysis.models import Camera, Clip, Job, Pile, Verdict
from analysis.selectors.cameras import normal_clips
from ml.events.incidents import URGENT
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.settings import EXCERPT_SECONDS, FEWEST_UNSORTED_SECONDS
from ml.video.notes import counted

DAY = 24 * 3600.0
AMPLE_NORMAL_SECONDS, AMPLE_NORMAL_SHARE = 1800, 0.25  # of normal footage; the share is of the unsorted footage
MOST_GROUPS = 600
GOLDEN = (5**0.5 - 1) / 2  # its multiples fill the range from 0 to 1 evenly, however few are taken
NEARBY = timedelta(seconds=2 * EXCERPT_SECONDS)

_MAY_BE_REAL = Q(verdict=Verdict.CONFIRMED) | Q(verdict="", quieted_by=None)


def unsorted_clips(camera: Camera) -> QuerySet[Clip]:
    return camera.clips.filter(purpose=Clip.Purpose.REVIEW, former_view=None).exclude(status=Clip.Status.FAILED)


def new_source_clips(camera: Camera, pile: Pile) -> QuerySet[Clip]:
    """What its source has sent, and has been scored, since it last learned."""
    clips = unsorted_clips(camera).filter(status=Clip.Status.DONE, pk__gt=pile.last_clip)
    return clips.exclude(origin=Clip.Origin.UPLOAD)


def pile_of(camera: Camera) -> Pile | None:
    return Pile.objects.filter(camera=camera).first()


def is_settled(camera: Camera) -> bool:
    """Whether it has a model whose results are not provisional."""
    return camera.model is not None and not camera.model.is_provisional


def learns_unsorted(camera: Camera) -> bool:
    """Normal footage is enough by itself, but a little of it does not replace a pile that was learned before."""
    if camera.scorer != DEFAULT_SCORER:
        return False
    normal, pile = normal_clips(camera), pile_of(camera)
    if not normal.exists() or (camera.has_source and camera.excerpts.exists()):
        return True
    if pile is None or pile.seconds < FEWEST_UNSORTED_SECONDS:
        return False
    amount = normal.aggregate(size=Sum("size"), seconds=Sum("footage_seconds"))
    return amount["size"] < AMPLE_NORMAL_SHARE * pile.size and amount["seconds"] < AMPLE_NORMAL_SECONDS


def can_learn(camera: Camera) -> bool:
    has_unsorted = unsorted_clips(camera).exists() or camera.excerpts.exists()
    return normal_clips(camera).exists() or (has_unsorted and camera.scorer == DEFAULT_SCORER)


def moment_of(clip: Clip) -> datetime:
    return clip.recorded_at or clip.created_at


def groups_to_sample(clips: QuerySet[Clip]) -> Iterator[tuple[list[int], float]]:
    """The ids of clips that begin in one half minute, with their share of all the bytes.

    Any first few are spread over the hours of the day, and lean to larger files, in which more happens.
    """
    cells: defaultdict[tuple[float, ...], list[int]] = defaultdict(list)
    sizes: defaultdict[tuple[float, ...], int] = defaultdict(int)
    # By name, so that the order of upload changes nothing.
    rows = clips.order_by("recorded_at", "name", "sha256").values_list("pk", "size", "recorded_at")
    for number, (pk, size, start) in enumerate(rows.iterator()):
        cell = divmod(start.timestamp() // EXCERPT_SECONDS, DAY / EXCERPT_SECONDS)[::-1] if start else (DAY, number)
        cells[cell].append(pk)
        sizes[cell] += size + 1
    ordered = sorted(cells)
    ends = np.cumsum([sizes[cell] for cell in ordered])
    drawn = np.searchsorted(ends, (0.5 + GOLDEN * np.arange(MOST_GROUPS)) % 1 * ends[-1]).tolist() if ordered else []
    for place in list(dict.fromkeys([*drawn, *range(min(len(ordered), MOST_GROUPS))]))[:MOST_GROUPS]:
        yield cells[ordered[place]], sizes[ordered[place]] / ends[-1]


def seconds_after(first: Clip, moment: datetime | None) -> float:
    return (moment - first.recorded_at).total_seconds() if moment and first.recorded_at else 0.0


def incident_spans(camera: Camera, clips: Sequence[Clip]) -> list[tuple[float, float]]:
    """When waiting or confirmed incidents lie in or near the clips, in seconds after the first one's start.

    What a provisional result flags is only a guess, and learning is what puts it right, unless it is urgent.
    """
    first, last = clips[0], clips[-1]
    is_firm = Q(kind__in=URGENT) | Q(verdict=Verdict.CONFIRMED)
    own = camera.segments.filter(_MAY_BE_REAL, is_firm | Q(clip__provisional=False), clip__in=clips)
    starts = {clip.pk: seconds_after(first, clip.recorded_at) for clip in clips}
    spans = [(starts[pk] + start, starts[pk] + end) for pk, start, end in own.values_list("clip", "start", "end")]
    if first.recorded_at and last.recorded_at:
        end = last.recorded_at + timedelta(seconds=last.duration or 0)
        near = camera.incidents.filter(ended_at__gt=first.recorded_at - NEARBY, started_at__lt=end + NEARBY)
        times = near.filter(_MAY_BE_REAL, is_firm | ~Q(lead__clip__provisional=True))
        spans += [(seconds_after(first, each.started_at), seconds_after(first, each.ended_at)) for each in times]
    return spans


@dataclass(frozen=True)
class Progress:
    """How far a camera with a source has got."""

    title: str  # short, and empty once it has seen a whole day
    text: str
    hours: int = 0  # of the day, that it has learned from


def progress(camera: Camera) -> Progress | None:
    if not camera.has_source or camera.scorer != DEFAULT_SCORER:
        return None
    if not is_settled(camera):
        return Progress(
            "Learning: collecting its first footage",
            "It learns a first model from about a minute of footage. Until then, incidents may be missed or come late.",
        )
    hours, pile = camera.excerpts.datetimes("recorded_at", "hour", tzinfo=camera.zone), pile_of(camera)
    count = len({moment.hour for moment in hours})
    last = camera.jobs.filter(kind=Job.Kind.REFRESH).exclude(status=Job.Status.CANCELLED).order_by("pk").last()
    trouble = f" Its last try at learning failed. {last.error}" if last and last.status == Job.Status.FAILED else ""
    if count == 24 or (pile and pile.seconds >= DAY):
        seen = f"It has seen {counted(count, 'hour')} of the day, and learns again about daily to follow the seasons."
        return Progress("", seen + trouble, count)
    return Progress(
        f"Learning: {count} of 24 hours of the day seen",
        "It is watching already. Expect more false alarms at hours that it has not seen yet." + trouble,
        count,
    )
