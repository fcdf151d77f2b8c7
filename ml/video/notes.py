"""What was skipped, repaired or assumed, in one sentence for each kind of fault however often it struck."""

from dataclasses import dataclass


def clock_time(seconds: float) -> str:
    """A moment or a length as a player shows it: 0:07, 1:02:03."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


@dataclass
class Tally:
    """How often one kind of fault struck, and where in the clip it first did."""

    count: int = 0
    first: float = 0.0

    def add(self, time: float, count: int = 1) -> None:
        if not self.count:
            self.first = time
        self.count += count

    def __bool__(self) -> bool:
        return self.count > 0

    @property
    def where(self) -> str:
        return ("at " if self.count == 1 else "first at ") + clock_time(self.first)
