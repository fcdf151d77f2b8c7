"""Decides when each of a camera's clips began, from its name, its header and the clips around it."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ml.video.names import Reading, read_name
from ml.video.wall_clock import in_words, instants, was_skipped

NAME, FILE, GIVEN = "name", "file", "given"
UNSETTLED = "?"
SLACK = 2.0  # seconds by which times may differ and still agree; names are rounded, and headers written a little late
PAUSE_AT_MIDNIGHT = 900  # seconds between two files that still show one day running into the next
DAY = 86_400


@dataclass(frozen=True)
class Clues:
    path: str  # the name, after its folders
    header: datetime | None = None  # with no zone, if the file states none
    duration: float | None = None
    given: datetime | None = None  # by a person; it overrules the rest
    offset: float = 0  # seconds to add
    today: date | None = None
    content: str = ""  # tells apart two files that are alike in all else


class Start(NamedTuple):
    at: datetime | None = None  # in UTC
    source: str = ""
    note: str = ""
    rival: datetime | None = None  # the time that was not taken, which later clips may bear out
    order: str = ""  # "SPELLING ORDER" if the files settled the order of the date's fields, or UNSETTLED


@dataclass(eq=False)
class _Clip:
    clues: Clues
    readings: list[Reading]
    length: float
    order: str = ""
    source: str = ""
    shown: datetime | None = None  # what the source says
    options: list[datetime] = field(default_factory=list)  # two in the hour that comes twice
    rival: datetime | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return self.clues.path.rpartition("/")[0]

    def instants(self, shown: datetime, zone: tzinfo) -> list[datetime]:
        return [each + timedelta(seconds=self.clues.offset) for each in instants(shown, zone)]

    def take(self, source: str, shown: datetime, zone: tzinfo) -> None:
        self.source, self.shown, self.options = source, shown, self.instants(shown, zone)


def date_clips(clues: Sequence[Clues], zone: tzinfo, order: str = "", settled: Iterable[str] = ()) -> list[Start]:
    """A start for each clip. `order` is a person's word on ambiguous dates, and `settled` has other clips' orders."""
    usual = median([each.duration for each in clues if each.duration] or [1.0])  # for clips not yet opened
    clips = {
        each: _Clip(each, read_name(each.path, each.today), each.duration or usual) for each in dict.fromkeys(clues)
    }
    every = list(clips.values())
    _settle_orders([clip for clip in every if clip.readings and clip.readings[0].order], order, set(settled))
    for clip in every:
        _compare_sources(clip, zone)
    _settle_disputes(every, zone)
    _settle_repeated_hour(every)
    return [_start_of(clips[each], zone) for each in clues]


def _start_of(clip: _Clip, zone: tzinfo) -> Start:
    notes = clip.notes
    if clip.shown and was_skipped(clip.shown, zone):
        notes = [*notes, f"The clocks skipped {clip.shown:%H:%M} that night, so it is read as winter time."]
    return Start(clip.options[0] if clip.options else None, clip.source, " ".join(notes), clip.rival, clip.order)


# The order of day, month and year


def _settle_orders(clips: list[_Clip], answer: str, settled: set[str]) -> None:
    """Leave each clip one reading, or none."""
    for clip in clips:
        header = clip.clues.header
        near = [each for each in clip.readings if header and abs(_wall(each.start) - _wall(header)) < DAY]
        if len(left := near or clip.readings) == 1:
            clip.readings, clip.order = left, _label(left[0])
    _prove_by_midnight([clip for clip in clips if not clip.order])
    in_folder = defaultdict(set)
    for clip in clips:
        in_folder[clip.folder].add(clip.order)
        settled.add(clip.order)
    for clip in clips:
        readings = clip.readings
        if len({each.start for each in readings}) == 1:
            continue
        clip.readings = [each for each in readings if each.order == answer]
        for labels in in_folder[clip.folder], settled:
            if not clip.readings and len(fitting := [each for each in readings if _label(each) in labels]) == 1:
                clip.readings, clip.order = fitting, _label(fitting[0])
        if not clip.readings and not clip.clues.given:
            days = " or ".join(dict.fromkeys(f"{each.start.day} {each.start:%B %Y}" for each in readings))
            clip.order = UNSETTLED
            clip.notes.append(f"The date in its name could be {days}, and the other files do not tell which.")


def _prove_by_midnight(clips: list[_Clip]) -> None:
    """Files that run on past midnight do so in only one order."""
    starts, crossings = defaultdict(list), defaultdict(list)
    for clip in clips:
        for reading in clip.readings:
            starts[reading.spelling, reading.order].append((_wall(reading.start), clip))
    for (spelling, order), found in starts.items():
        for (start, clip), (following, _) in pairwise(sorted(found, key=lambda each: each[0])):
            if start // DAY != following // DAY and following - start <= clip.length + PAUSE_AT_MIDNIGHT:
                crossings[spelling].append((order, clip))
    for spelling, proofs in crossings.items():
        if len({order for order, _ in proofs}) == 1:
            for order, clip in proofs:
                clip.order = f"{spelling} {order}"


def _label(reading: Reading) -> str:
    return f"{reading.spelling} {reading.order}"


def _wall(moment: datetime) -> float:
    return (moment.replace(tzinfo=None) - datetime.min).total_seconds()


# Name against header


def _compare_sources(clip: _Clip, zone: tzinfo) -> None:
    """Take the given time, else the name's, else the header's. A header that disagrees becomes the rival."""
    given, header = clip.clues.given, clip.clues.header
    if given:
        clip.take(GIVEN, given, zone)
    elif clip.readings:
        reading = clip.readings[0]
        clip.take(NAME, reading.start, zone)
        if header:
            stated = clip.instants(header, zone)
            pairs = [(named, each, (each - named).total_seconds()) for named in clip.options for each in stated]
            if reading.to_the_minute and (exact := [each for _, each, late in pairs if 0 <= late < 60]):
                clip.source, clip.options = FILE, exact
            # Many recorders write the header when they close the file.
            elif agreed := [named for named, _, late in pairs if min(abs(late), abs(late - clip.length)) <= SLACK]:
                clip.options = sorted(set(agreed))
            else:
                clip.rival = stated[0]
    elif header:
        clip.take(FILE, header, zone)


class _Footage:
    """Stretches of time that clips cover."""

    def __init__(self, spans: Iterable[tuple[datetime, float]]) -> None:
        known = [(start.timestamp(), length) for start, length in spans]
        self.starts = sorted(start for start, _ in known)
        self.ends = sorted(start + length for start, length in known)

    def add(self, start: datetime, length: float) -> None:
        insort(self.starts, start.timestamp())
        insort(self.ends, start.timestamp() + length)

    def fit(self, moment: datetime, length: float, *, is_listed: bool = False) -> int:
        """-1 for a clip that would lie on top of another, and else the number of its ends that meet one."""
        start = moment.timestamp()
        middle, slack = start + length / 2, min(SLACK, length * 0.6)
        if bisect_right(self.starts, middle) - bisect_right(self.ends, middle) > is_listed:
            return -1
        meetings = (self.ends, start), (self.starts, start + length)
        return sum(bisect_right(edges, at + slack) > bisect_left(edges, at - slack) for edges, at in meetings)

    def distance(self, moment: datetime) -> float:
        index = bisect_left(self.starts, at := moment.timestamp())
        return min((abs(start - at) for start in self.starts[max(index - 1, 0) : index + 1]), default=0)


def _settle_disputes(clips: list[_Clip], zone: tzinfo) -> None:
    disputes = [(clip, clip.options[0], clip.rival) for clip in clips if clip.rival]
    if not disputes:
        return
    sure = [(clip.options[0], clip.length) for clip in clips if clip.options and not clip.rival]
    undisputed = _Footage(sure)
    by_name = _Footage(sure + [(named, clip.length) for clip, named, _ in disputes])
    by_file = _Footage(sure + [(stated, clip.length) for clip, _, stated in disputes])
    for group in _alike(disputes):
        lead = sum(
            by_name.fit(named, clip.length, is_listed=True) - by_file.fit(stated, clip.length, is_listed=True)
            for clip, named, stated in group
        )
        if not lead:  # with pauses between all files, the time that is not far from them all
            name_off = min(undisputed.distance(named) for _, named, _ in group)
            file_off = min(undisputed.distance(stated) for _, _, stated in group)
            lead = (file_off > max(DAY, 4 * name_off)) - (name_off > max(DAY, 4 * file_off))
        # Copying and converting a file rewrite its header more often than its name.
        why = "as it fits the neighbouring files" if lead else "as no neighbouring file speaks against it"
        for clip, named, stated in group:
            if lead < 0 and clip.clues.header:
                clip.take(FILE, clip.clues.header, zone)
                clip.rival = named
            both = f"Its name says {in_words(named, zone)}, and the file itself {in_words(stated, zone)}."
            clip.notes.append(f"{both} The {clip.source}'s time is taken, {why}.")


_Dispute = tuple[_Clip, datetime, datetime]


def _alike(disputes: list[_Dispute]) -> Iterator[list[_Dispute]]:
    """Clips whose two times differ by the same amount have one fault, and are decided together."""
    group: list[_Dispute] = []
    for each in sorted(disputes, key=lambda each: each[2] - each[1]):
        if group and ((each[2] - each[1]) - (group[-1][2] - group[-1][1])).total_seconds() > SLACK:
            yield group
            group = []
        group.append(each)
    yield group


# The hour that comes twice


def _settle_repeated_hour(clips: list[_Clip]) -> None:
    twins = defaultdict(list)
    for clip in clips:
        if len(clip.options) == 2:
            twins[clip.options[0]].append(clip)
    if not twins:
        return
    footage = _Footage((clip.options[0], clip.length) for clip in clips if len(clip.options) == 1)

    def choose(clip: _Clip, index: int, why: str) -> None:
        chosen, other = clip.options[index], clip.options[1 - index]
        clip.options, clip.rival = [chosen], clip.rival or other
        clip.notes.append(f"That hour came twice, as the clocks went back. The {('first', 'second')[index]} is {why}.")
        footage.add(chosen, clip.length)

    waiting = []
    for _, alike in sorted(twins.items()):
        if len(alike) == 2:  # a recorder keeps the second from overwriting the first by a suffix or a counter
            for index, clip in enumerate(sorted(alike, key=lambda clip: (len(clip.clues.path), clip.clues.path))):
                choose(clip, index, "taken, as another file has the same time")
        else:
            waiting += alike
    why = "taken, as it fits the neighbouring files"
    while waiting:
        for clip in [*waiting, *reversed(waiting)]:
            fits = [footage.fit(option, clip.length) for option in clip.options]
            if fits[0] != fits[-1]:
                choose(clip, fits[1] > fits[0], why)
        left = [clip for clip in waiting if len(clip.options) == 2]
        if len(left) == len(waiting):
            second_time = _Footage((clip.options[1], clip.length) for clip in left)
            # The file during which the clocks went back leads from the first time round into the second.
            bridge = next((clip for clip in left if second_time.fit(clip.options[0], clip.length) > 0), None)
            why = why if bridge else "assumed, as no neighbouring file tells which"
            choose(bridge or left[0], 0, why)
        waiting = [clip for clip in left if len(clip.options) == 2]
