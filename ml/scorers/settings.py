"""What a user tells the pipeline about a camera, beside its footage."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from ml.scene.zones import Zones
from ml.scorers.calibration import DEFAULT_BUDGET

EXCERPT_SECONDS = 30.0  # of unsorted footage: long enough for somebody to cross the picture
FEWEST_UNSORTED_SECONDS = 60  # in any less, an incident may be most of what there is


@dataclass(frozen=True)
class Tuning:
    """Settings that change a result without retraining."""

    budget: float = DEFAULT_BUDGET  # false alarms an hour
    zones: Zones = ()  # to ignore


@dataclass(frozen=True)
class LabelledInterval:
    """A reviewer's verdict on a stretch of a clip, or an incident that was missed."""

    features: Path
    first_frame: int
    last_frame: int
    anomalous: bool


@dataclass(frozen=True)
class Training:
    """What a scorer is told beside the normal footage."""

    seed: int = 0
    intervals: Sequence[LabelledInterval] = ()
    zones: Zones = ()
    is_own_baseline: bool = False  # the footage is the very clip that is to be scored
    unsorted: Set[Path] = frozenset()  # the clips that nobody has called normal, and that may hold incidents
    share: float = 1.0  # of all unsorted footage, that those clips are
