"""Turns a file's timestamps, whatever state they are in, into times that start at 0 and rise strictly."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median_low
from typing import Any, Generic, TypeVar

from ml.video.notes import Tally, counted

Item = TypeVar("Item")

# Times are rounded to the playback copy's time base, so that scores and player agree exactly.
TICKS_PER_SECOND = 90_000
SHORTEST_STEP = 0.00099  # frames closer than a millisecond have, to a player, the same time
SHORTEST_GAP = 0.5  # seconds; a pause is a gap when it is longer than this and than GAP_STEPS frame intervals
GAP_STEPS = 4
LONGEST_GAP = 6 * 3600.0  # a longer jump is taken for a clock being set; MP4 could not hold it either
REORDER_WINDOW = 17  # frames; H.264 and HEVC move a frame at most 16 places out of order


@dataclass(slots=True)
class Stamped(Generic[Item]):
    """A frame or packet with its timestamp."""

    item: Item
    stamp: float | None  # seconds on the file's own clock
    duration: float = 0.0  # seconds, or 0 if unknown; used only when the file has no stamps at all

    @classmethod
    def of(cls, item: Any, unit: float, has_stamps: bool = True) -> "Stamped":
        """From a PyAV frame or packet, whose times count in `unit` seconds."""
        stamp = item.pts if has_stamps else None
        return cls(item, None if stamp is None else stamp * unit, (item.duration or 0) * unit)


class Clock(Generic[Item]):
    """Uses timestamps as they are while they are evenly spaced. At an odd one, it reads ahead to tell the fault.

    Reading ahead holds decoded frames in memory, so it happens only then, and never beyond `lookahead` frames.
    """

    def __init__(self, items: Iterable[Stamped[Item]], step: float, lookahead: int = 64) -> None:
        self.step = step  # the frame interval, as last measured
        self.time = 0.0
        self.offset = 0.0  # time = stamp + offset, until the next jump
        self.paused = 0.0  # seconds of `time` that are gaps and not footage
        self.has_stamps = False
        self.missing, self.repeated, self.misplaced = Tally(), Tally(), Tally()
        self.gaps, self.resets = Tally(), Tally()
        self._items = iter(items)
        self._ahead: deque[Stamped[Item]] = deque()
        self.lookahead = lookahead
        self._last_stamp = 0.0

    def __iter__(self) -> Iterator[tuple[Item, float, bool]]:
        """Each item with its time, and whether the recording jumps just before it."""
        started = False
        ahead, items = self._ahead, self._items
        duration = 0.0
        while (current := ahead.popleft() if ahead else next(items, None)) is not None:
            stamp, after_gap = current.stamp, False
            if stamp is None or not self.has_stamps:
                self._advance_unanchored(stamp, started, duration)
                started, duration = True, current.duration
            elif 0.6 * self.step < stamp + self.offset - self.time < 1.4 * self.step:
                self.time, self._last_stamp = stamp + self.offset, stamp
            else:
                after_gap = self._advance_irregular(stamp)
            yield current.item, round(self.time * TICKS_PER_SECOND) / TICKS_PER_SECOND, after_gap

    def notes(self, has_reliable_pts: bool) -> list[str]:
        """Formats such as AVI stamp only some frames, or in decoding order. For them, that earns no note."""
        notes = []
        if has_reliable_pts and self.has_stamps and self.missing:
            notes.append(f"{_frames(self.missing)} had no timestamp; times were filled in from the frames around.")
        if self.repeated:
            notes.append(f"{_frames(self.repeated)} repeated an earlier timestamp; times were spread out evenly.")
        if has_reliable_pts and self.misplaced:
            notes.append(f"{_frames(self.misplaced)} had a timestamp out of order; times were put in order.")
        if self.gaps:
            notes.append(
                f"The recording has {counted(self.gaps.count, 'gap')} ({self.gaps.where}), "
                f"with {self.paused:,.1f} s missing in all."
            )
        if self.resets:
            notes.append(
                f"The file's clock makes {counted(self.resets.count, 'jump')} ({self.resets.where}); "
                "times here run on without a break."
            )
        return notes

    def _advance_unanchored(self, stamp: float | None, started: bool, last_duration: float) -> None:
        """Place a frame that has no stamp, or is the first to have one."""
        if self.has_stamps:
            self._interpolate()
        elif started:
            self.time += max(last_duration or self.step, SHORTEST_STEP)
        if stamp is None:
            self.missing.add(self.time)
        else:
            self.has_stamps = True
            self._anchor(stamp)

    def _advance_irregular(self, stamp: float) -> bool:
        nearby = self._peek(REORDER_WINDOW)
        earlier_step = self.step
        self._measure_step(stamp, nearby)
        if stamp + self.offset - self.time < SHORTEST_STEP:
            return self._advance_behind(stamp, nearby)

        # Some writers stamp frames in the order they are stored, not shown: an earlier stamp then comes later.
        overtaken = [
            (other.stamp, place)
            for place, other in enumerate(nearby)
            if other.stamp is not None and self.time + SHORTEST_STEP <= other.stamp + self.offset < stamp + self.offset
        ]
        if overtaken:
            self.misplaced.add(self.time)
            if stamp + self.offset - self.time > (REORDER_WINDOW + 1) * self.step:
                self._interpolate()  # too far ahead to be explained by reordering, so the timestamp is wrong
                return False
            earliest, place = min(overtaken)
            nearby[place].stamp, stamp = stamp, earliest

        pause = stamp + self.offset - self.time
        is_gap = pause > max(SHORTEST_GAP, GAP_STEPS * max(earlier_step, self.step))
        if pause > LONGEST_GAP:
            return self._reset(stamp)
        if is_gap:
            self.gaps.add(self.time)
            self.paused += pause - self.step
        self.time, self._last_stamp = stamp + self.offset, stamp
        return is_gap

    def _advance_behind(self, stamp: float, nearby: list[Stamped[Item]]) -> bool:
        """Place a frame whose stamp is not later than the last frame's time."""
        change = stamp - self._last_stamp
        if abs(change) < SHORTEST_STEP:
            self._interpolate()
            self.repeated.add(self.time)
        elif any(other.stamp is not None and other.stamp + self.offset > self.time for other in nearby[:3]):
            self._interpolate()  # the next timestamps are in order again, so only this one is wrong
            self.misplaced.add(self.time)
        elif change > 0:
            self.time += self.step  # spreading out repeated timestamps has put our time ahead of the file's
            self._anchor(stamp)
        else:
            return self._reset(stamp)
        return False

    def _reset(self, stamp: float) -> bool:
        self.time += self.step
        self.resets.add(self.time)
        self._anchor(stamp)
        return True

    def _anchor(self, stamp: float) -> None:
        self.offset, self._last_stamp = self.time - stamp, stamp

    def _interpolate(self) -> None:
        """Interpolate a time between the last and the next usable timestamp, or add one interval if none is near."""
        for shares in range(2, self.lookahead + 2):
            if not self._read_ahead(shares - 1):
                break
            stamp = self._ahead[shares - 2].stamp
            if stamp is not None and stamp < self._last_stamp - SHORTEST_STEP:
                break  # the clock is about to jump back, so later stamps say nothing of this frame
            if stamp is not None and (share := (stamp + self.offset - self.time) / shares) >= SHORTEST_STEP:
                if share <= max(SHORTEST_GAP, 1.4 * self.step):
                    self.step = share
                break
        self.time += self.step

    def _measure_step(self, stamp: float, nearby: list[Stamped[Item]]) -> None:
        stamps = sorted([stamp, *(other.stamp for other in nearby if other.stamp is not None)])
        steps = [later - earlier for earlier, later in pairwise(stamps)]
        if (
            len(steps) == len(nearby) >= 3
            and 2 * SHORTEST_STEP <= (step := median_low(steps)) <= LONGEST_GAP / GAP_STEPS
        ):
            self.step = step

    def _read_ahead(self, count: int) -> bool:
        self._ahead.extend(islice(self._items, max(0, count - len(self._ahead))))
        return len(self._ahead) >= count

    def _peek(self, count: int) -> list[Stamped[Item]]:
        self._read_ahead(min(count, self.lookahead))
        return list(islice(self._ahead, count))


def _frames(tally: Tally) -> str:
    return f"{counted(tally.count, 'frame')} ({tally.where})"
