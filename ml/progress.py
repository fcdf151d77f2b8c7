"""How long work reports on itself."""

from collections.abc import Callable

# Called often with the stage ("Reading", "Learning") and the share of the whole job done, 0 to 1.
# An exception raised from it cancels the work.
Progress = Callable[[str, float], None]


def quiet(stage: str, share: float) -> None:
    """Report to nobody."""
