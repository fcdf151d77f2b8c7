"""Which clips follow on in time, and so make one recording."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import NamedTuple, Protocol, TypeVar

Key = TypeVar("Key", bound=Hashable)

# Seconds. Names give whole seconds, which is up to one either way, and recorders lose a few frames between files.
SLACK = 1.5
MOST_RIVALS = 64  # that are compared for the place after one clip
# In seconds, for scoring a part of a recording: the footage before it that lets the scorer settle, and that after it
# which makes its last scores final.
LEAD_IN, LOOK_AHEAD = 120.0, 4.0


class Lasting(Protocol):
    @property
    def seconds(self) -> float: ...


Some = TypeVar("Some", bound=Lasting)


class Span(NamedTuple):
    """A dated clip."""

    start: float  # Unix time
    seconds: float | None  # None if its header does not say: it is then taken to last until the next clip
    path: str
    kind: Hashable = None  # what two clips must share to be read as one, such as their size


def follows_on(end: datetime | float, start: datetime | float) -> bool:
    """Whether footage that starts then carries on footage that ends then, as far as recorders' times can tell."""
    ended, started = (each.timestamp() if isinstance(each, datetime) else each for each in (end, start))
    return abs(started - ended) < SLACK


def recordings(spans: Mapping[Key, Span]) -> list[list[Key]]:
    """Every clip in just one recording, each in order of time. Overlapping exports make one recording each."""
    keys = sorted(spans, key=lambda key: (spans[key].start, _words(spans[key].path)))
    ordered = [spans[key] for key in keys]
    pairs = _pairs(ordered)
    earlier, later = (Counter(pair[side] for pair in pairs) for side in (0, 1))

    def misfit(pair: tuple[int, int]) -> tuple[float, ...]:
        """A recorder names one camera's files alike, which tells more than their rounded times do."""
        one, other = ordered[pair[0]], ordered[pair[1]]
        if earlier[pair[0]] == later[pair[1]] == 1:
            return ()
        unlike = sum(ours != theirs for ours, theirs in zip_longest(_words(one.path), _words(other.path)))
        return unlike, round(abs(other.start - one.start - (one.seconds or 0)), 1), pair[1] - pair[0]

    following: dict[int, int] = {}
    taken = set()
    for one, other in sorted(pairs, key=misfit):
        if one not in following and other not in taken:
            following[one] = other
            taken.add(other)
    found = []
    for first in sorted(set(range(len(keys))) - taken):
        found.append([first])
        while found[-1][-1] in following:
            found[-1].append(following[found[-1][-1]])
    return [[keys[place] for place in places] for places in found]


def covering(clips: Iterable[Some], seconds: float) -> list[Some]:
    """As few of the first clips as last this long."""
    taken = []
    for clip in clips:
        if seconds <= 0:
            break
        taken.append(clip)
        seconds -= clip.seconds or LEAD_IN  # one of unknown length is enough
    return taken


def name_of(names: Sequence[str]) -> str:
    """What to call a recording, from its clips' names."""
    return names[0] if len(names) == 1 else f"The recording from {names[0]} to {names[-1]}"


def _pairs(spans: list[Span]) -> list[tuple[int, int]]:
    """The places of each two clips of which the second could follow the first."""
    starts, pairs = [span.start for span in spans], []
    for place, span in enumerate(spans):
        # Only files under a second long can share the second that they are named by.
        first = place + 1 if span.seconds and span.seconds < 1 else bisect_right(starts, span.start)
        if first == len(spans):
            continue
        end = span.start + span.seconds if span.seconds else starts[first]
        first = max(first, bisect_left(starts, end - SLACK))
        rivals = range(first, bisect_right(starts, end + SLACK))[:MOST_RIVALS]
        pairs += [(place, it) for it in rivals if spans[it].kind == span.kind and follows_on(end, starts[it])]
    return pairs


def _words(path: str) -> list[str]:
    """Its numbers, padded so that they sort by value, and the text between them."""
    return [word.zfill(20) if word.isdecimal() else word for word in re.split(r"(\d+)", path)]
