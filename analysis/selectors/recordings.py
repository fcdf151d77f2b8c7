"""A camera's recordings: which of its clips follow on. They are worked out when needed, from the clips' times."""

from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from django.db.models import Q, QuerySet

from analysis.models import Clip, Segment
from ml.events.incidents import URGENT
from ml.video.recordings import LEAD_IN, Span, covering, recordings

LONGEST_LEAD_IN = 1800.0  # seconds, back through somebody lying, so that they are still seen to have gone down
USUALLY_AROUND, MOST_AROUND = 48, 3000  # clips looked at on either side
EDGE = 8  # the furthest so many of them may have neighbours that were not looked at


class Member(NamedTuple):
    """What is needed of a clip to place it in its recording."""

    pk: int
    recorded_at: datetime
    duration: float | None
    path: str
    width: int | None
    height: int | None
    purpose: str
    former_view_id: int | None
    status: str
    origin: str
    size: int
    previous_id: int | None
    tuning_revision: int

    @property
    def seconds(self) -> float:
        return self.duration or 0.0

    @property
    def is_read(self) -> bool:
        return self.status == Clip.Status.DONE


class Place(NamedTuple):
    """A clip's neighbours in its recording, the nearest first."""

    before: list[Member]
    after: list[Member]

    def read(self) -> "Place":
        """As far on either side as they have been read."""
        return Place(*(list(takewhile(lambda each: each.is_read, side)) for side in self))


def recordings_of(clips: QuerySet[Clip]) -> list[list[Member]]:
    """The recordings of the dated ones among one camera's clips, in order of time."""
    return _recordings(_members(clips.exclude(recorded_at=None)))


def grouped(clips: Sequence[Clip]) -> list[list[Clip]]:
    """One camera's clips by recording, in the order given. One without a time is a recording by itself."""
    places = {clip.pk: place for place, clip in enumerate(clips)}
    members = [Member(*(getattr(clip, name) for name in Member._fields)) for clip in clips if clip.recorded_at]
    found = [[places[each.pk] for each in recording] for recording in _recordings(members)]
    found += [[place] for place, clip in enumerate(clips) if not clip.recorded_at]
    return [[clips[place] for place in recording] for recording in sorted(found)]


def recordings_near(camera_id: int, moment: datetime, count: int) -> list[list[Member]]:
    """Those of so many clips on either side, which cuts the first and the last short."""
    clips = Clip.objects.filter(camera=camera_id)
    earlier = _members(clips.filter(recorded_at__lt=moment).order_by("-recorded_at"), count)
    return _recordings(earlier + _members(clips.filter(recorded_at__gte=moment).order_by("recorded_at"), count))


def sides_of(near: list[list[Member]], moment: datetime) -> tuple[list[Member], list[Member]]:
    """The clips that start before a moment, and the others, each nearest first."""
    members = sorted((each for recording in near for each in recording), key=lambda each: each.recorded_at)
    earlier = [each for each in members if each.recorded_at < moment]
    return earlier[::-1], members[len(earlier) :]


def place_of(clip: Clip, back: float = LEAD_IN, on: float = LEAD_IN) -> Place:
    """Its neighbours for at least so many seconds each way, where the recording goes that far."""
    count = USUALLY_AROUND
    while moment := clip.recorded_at:
        near = recordings_near(clip.camera_id, moment, count)
        own = next((each for each in near if any(member.pk == clip.pk for member in each)), None)
        if own is None:
            break
        index = [member.pk for member in own].index(clip.pk)
        place = Place(own[:index][::-1], own[index + 1 :])
        earlier, later = sides_of(near, moment)
        may_go_on = (
            len(seen) == count and (end in seen[-EDGE:]) and len(covering(side, seconds)) == len(side) > 0
            for seen, end, side, seconds in ((earlier, own[0], place.before, back), (later, own[-1], place.after, on))
        )
        if count >= MOST_AROUND or not any(may_go_on):
            return place
        count *= 4
    return Place([], [])


def unread_recordings_after(clip: Clip, end: datetime) -> list[Member]:
    """The clips of the next recordings that begin unread, as a recorder leaves when it keeps only movement."""
    like = {"purpose": clip.purpose, "former_view": clip.former_view_id}
    if not Clip.objects.filter(status=Clip.Status.QUEUED, camera=clip.camera_id, recorded_at__gt=end, **like).exists():
        return []
    near = recordings_near(clip.camera_id, end, USUALLY_AROUND)
    later = [each for each in near if each[0].recorded_at > end and each[0].purpose == clip.purpose]
    unread = takewhile(lambda each: each[0].former_view_id == clip.former_view_id and not each[0].is_read, later)
    return [member for each in unread for member in each]


def lead_in(before: Sequence[Member]) -> list[Member]:
    """Of the clips before one, nearest first, those to read for its sake, in order of time."""
    near = covering(before, LONGEST_LEAD_IN)
    urgent, count = with_urgent_segments(near), len(covering(near, LEAD_IN))
    for index, member in enumerate(near):
        if index < count and member.pk in urgent:
            count = index + 1 + len(covering(near[index + 1 :], LEAD_IN))
    return near[:count][::-1]


def with_urgent_segments(members: Sequence[Member]) -> set[int]:
    """The ids of those that hold a person down or a left object."""
    segments = Segment.objects.filter(clip__in=[each.pk for each in members], kind__in=URGENT)
    return set(segments.values_list("clip", flat=True))


def _members(clips: QuerySet[Clip], most: int | None = None) -> list[Member]:
    rows = clips.filter(~Q(status=Clip.Status.FAILED)).values_list(*Member._fields)
    return list(map(Member._make, rows[:most]))


def _recordings(members: Sequence[Member]) -> list[list[Member]]:
    # One that has not been opened is taken to be of the size of the one before, until reading it tells.
    members = sorted(members, key=lambda each: (each.recorded_at, each.pk))
    size = next(((each.width, each.height) for each in members if each.width), None)
    spans = {}
    for each in members:
        size = (each.width, each.height) if each.width else size
        kind = size, each.purpose, each.former_view_id
        spans[each] = Span(each.recorded_at.timestamp(), each.duration, each.path, kind)
    return recordings(spans)
