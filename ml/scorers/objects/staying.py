"""One stationary thing, and what its looks have shown so far."""

from dataclasses import dataclass, field

import numpy as np

from ml.appearance.looks import Look
from ml.scene.census import Stay
from ml.tracking.stationary import Stationary

PERHAPS, FAIRLY, SURELY, PLAINLY = 0.06, 0.2, 0.55, 0.75  # shares


@dataclass(eq=False)
class Staying:
    thing: Stationary
    way: Stay | None = None
    since: float = 0.0  # in that way
    looks: list[Look] = field(default_factory=list)  # the last few since its box changed
    look: Look | None = None  # their mean
    looked_at: float = -np.inf
    wait: float = 0.0  # until the next look
    was_person: bool = False
    without: Look | None = None  # the same place, had it not been there
    is_bag_up_close: bool | None = None  # once it has had tight looks

    @property
    def may_be_body(self) -> bool:
        return any(look.share("lying") > PERHAPS for look in self.looks)

    @property
    def seems_to_lie(self) -> bool:
        return any(look.share("lying") > SURELY for look in self.looks)

    @property
    def may_be_bag(self) -> bool:
        """In a wide look, people in the distance take most of a bag's share."""
        return self.is_bag_up_close or any(look.share("luggage") > 2 * PERHAPS for look in self.looks)

    @property
    def is_in_doubt(self) -> bool:
        """Whether it may be somebody down or a bag."""
        return self.thing.is_lowered or self.may_be_body or self.may_be_bag
