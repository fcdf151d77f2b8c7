"""How long work reports on itself."""

from collections.abc import Callable

# Called often with the stage ("Reading", "Learning") and the share of the whole job done, 0 to 1.
# An exception raised from it cancels the work.
Progress = Callable[[str, float], None]


def quiet(stage: str, share: float) -> None:
    """Report to nobody."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For a step that takes the whole job from `start` to `end`."""
    return lambda stage, share: progress(stage, start + (end - start) * share)
