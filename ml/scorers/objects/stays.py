"""Says in which way each stationary thing is staying: down, left behind, standing, active on the spot or parked."""

from dataclasses import dataclass, field

import numpy as np

from ml.appearance.looks import CLOSE, QUICK, Look, Ration
from ml.scene.census import Stay
from ml.scorers.objects.sight import Sight
from ml.tracking.geometry import feet, sizes
from ml.tracking.stationary import Stationary, StationaryTracker

# In seconds.
SETTLING = 1.0  # after a change, before the next look
LOOK_AGAIN, LONGEST_BETWEEN_LOOKS = 1.5, 120.0  # the wait doubles from the one to the other
MOTIONLESS = 8.0  # which speaks for lying and against sitting
LONGEST_PARKED = 900.0  # after which a vehicle is part of the scene

MOST_LOOKS = 4  # that are averaged
ZOOMS = (1, 0.7, 1.2)  # looks at one thing take in more or less around it, so that their mean is worth more
SURELY, SEEN_BEFORE = 0.55, 0.2  # shares
# In a person's height.
LARGEST = 2.5  # of anybody who lies, with their shadow
ALONE = 0.8  # how far from a bag its owner's feet may be


@dataclass(eq=False)
class Staying:
    thing: Stationary
    way: Stay | None = None
    since: float = 0.0  # in that way
    looks: list[Look] = field(default_factory=list)  # since it last changed
    look: Look | None = None  # their mean
    looked_at: float = -np.inf
    wait: float = 0.0  # until the next look
    was_person: bool = False
    is_scenery: bool | None = None  # whether the empty scene reads much the same here; None until that is checked


class Stays:
    def __init__(self, sight: Sight) -> None:
        self._sight = sight
        self._tracker = StationaryTracker(sight.person)
        self._staying: dict[int, Staying] = {}
        self._for_newcomers, self._for_others = Ration(2.0, 8, 6), Ration(5.0, 5, 5)

    @property
    def present(self) -> list[Staying]:
        return [each for each in self._staying.values() if each.way]

    def update(self) -> None:
        """Call with each new foreground."""
        sight, time = self._sight, self._sight.time
        if sight.is_flooded:
            return
        self._tracker.update(sight.background, sight.foreground, time)
        self._staying = {it.id: self._staying.get(it.id) or Staying(it) for it in self._tracker.things}
        for each in sorted(self._staying.values(), key=self._urgency):
            thing = each.thing
            if sight.can_look and self._wants_look(each, time):
                if sight.foreground.is_scenery(thing.box, thing.pixels) and not (
                    thing.is_lowered or each.way == Stay.DOWN
                ):
                    self._dismiss(each)
                    continue
                if (self._for_newcomers if thing.arrived or each.look else self._for_others).take(time):
                    self._look(each, time)
            way = self._way(each, time)
            if way in (Stay.DOWN, Stay.LEFT) and way != each.way and self._was_there_before(each):
                way = None
            if way == Stay.ACTIVE:
                each.since = time - thing.active
            elif way != each.way:
                each.since = thing.moved_at if way in (Stay.DOWN, Stay.LEFT) else thing.since
            each.way = way
            if way in (Stay.DOWN, Stay.LEFT) and thing.template is None and time - thing.moved_at >= SETTLING:
                thing.pin(sight.foreground)
            if self._is_scenery(each, time):
                self._dismiss(each)

    def _dismiss(self, each: Staying) -> None:
        self._tracker.dismiss(each.thing, self._sight.background, self._sight.foreground)
        del self._staying[each.thing.id]

    def _size(self, thing: Stationary) -> np.ndarray:
        """Its width and height, in a person's height."""
        return sizes(thing.box) / self._sight.person.at(thing.box)

    def _urgency(self, each: Staying) -> tuple[bool, float]:
        """What has had no look goes first, and of that what is nearest a person's size."""
        return each.look is not None, abs(np.log(self._size(each.thing).max() / 0.8))

    def _wants_look(self, each: Staying, time: float) -> bool:
        thing = each.thing
        width, height = self._size(thing).tolist()
        # Somebody who only pauses is not worth a look. What is low or wide may be somebody down, and is urgent.
        is_low = (height < 1.3 * width or height < 0.6 or thing.is_lowered) and max(width, height) < LARGEST
        has_settled = time - thing.moved_at >= SETTLING * (1 if is_low else 4)
        if each.look is None:
            return has_settled or time - thing.since >= MOTIONLESS
        has_changed = has_settled and is_low and thing.moved_at > each.looked_at - SETTLING and each.way != Stay.DOWN
        return time - each.looked_at >= (LOOK_AGAIN if has_changed else each.wait)

    def _look(self, each: Staying, time: float) -> None:
        thing = each.thing
        if thing.moved_at > each.looked_at - SETTLING and time - thing.moved_at >= SETTLING:
            each.looks, each.wait, each.is_scenery = [], 0, None
        is_close = thing.is_lowered or (each.look is not None and each.look.share("lying") > 0.15)
        look = self._sight.look(thing.box, CLOSE if is_close else QUICK, ZOOMS[len(each.looks) % len(ZOOMS)])
        each.looks = [*each.looks, look][-MOST_LOOKS:]
        each.look, each.looked_at = Look.mean(each.looks), time
        each.was_person |= look.share_of("person") > SURELY
        is_urgent = self._is_in_doubt(each) and len(each.looks) < (2 if each.way == Stay.DOWN else 3)
        each.wait = LOOK_AGAIN if is_urgent else min(max(2 * each.wait, MOTIONLESS), LONGEST_BETWEEN_LOOKS)

    def _is_in_doubt(self, each: Staying) -> bool:
        """Whether it may be somebody down or a bag."""
        assert each.look
        return each.look.share("lying") > 0.15 or each.look.share("luggage") > 0.25 or each.thing.is_lowered

    def _way(self, each: Staying, time: float) -> Stay | None:
        thing, look = each.thing, each.look
        if look is None:
            return Stay.STANDING if thing.arrived and not self._sight.can_look else None
        if self._is_down(each, look, time):
            return Stay.DOWN
        if look.share("luggage") > (SURELY if thing.arrived else 0.8):
            return Stay.LEFT if each.way == Stay.LEFT or (len(each.looks) > 1 and self._is_alone(each)) else None
        if look.label in ("vehicle", "boat"):
            return Stay.PARKED if thing.arrived else None
        if look.share_of("person") > SURELY:
            return Stay.ACTIVE if thing.active > MOTIONLESS / 2 else Stay.STANDING
        # A figure too small or dark to name still counts if it walked here and is as tall as it was.
        is_somebody = thing.arrived and thing.stood and not thing.is_lowered and look.share("nuisance") < 0.3
        return Stay.STANDING if is_somebody else None

    def _is_down(self, each: Staying, look: Look, time: float) -> bool:
        """Weigh lying against all else. The more is known to be a person, the less "nothing there" counts."""
        thing, lying = each.thing, look.share("lying")
        if each.way == Stay.DOWN:  # somebody who was down stays so until seen to be up, or to be something else
            return (
                thing.template is not None
                or len(each.looks) < 2
                or 3 * lying > 1 - lying - look.nothing
                or time - thing.moved_at > MOTIONLESS
            )
        if len(each.looks) < (2 if thing.arrived else 3) or self._size(thing).max() > LARGEST:
            return False
        has_fallen = thing.is_lowered and thing.arrived
        odds = lying / (1 - lying - look.nothing * (0.9 if has_fallen else 0.5 if thing.arrived else -0.5))
        return odds * (min(1 + (time - thing.moved_at) / MOTIONLESS, 4) if has_fallen else 1) > 1

    def _was_there_before(self, each: Staying) -> bool:
        """A heap of bin bags can read as somebody lying, but then it did so before anything changed."""
        if each.is_scenery is None:
            assert each.look
            name = max(("lying", "luggage"), key=each.look.share)
            before, after = self._sight.look_before_and_after(each.thing.box)
            each.is_scenery = before.share(name) > max(SEEN_BEFORE, after.share(name) / 2)
        return each.is_scenery

    def _is_alone(self, bag: Staying) -> bool:
        reach, foot = ALONE * self._sight.person.at(bag.thing.box), feet(bag.thing.box)
        company = (each.thing.box for each in self._staying.values() if each is not bag and each.was_person)
        return bag.thing.moved_at < bag.looked_at and all(np.linalg.norm(feet(box) - foot) > reach for box in company)

    def _is_scenery(self, each: Staying, time: float) -> bool:
        """Whether to stop following it. What was seen to arrive gets more looks and more time."""
        thing, look = each.thing, each.look
        if each.way:
            return each.way == Stay.PARKED and time - thing.since > LONGEST_PARKED
        if each.is_scenery and not thing.is_lowered:
            return True
        if look is None:
            return not self._sight.can_look and time - thing.since > MOTIONLESS
        if self._is_in_doubt(each) or each.was_person:
            return len(each.looks) == MOST_LOOKS and look.label != "luggage"
        return len(each.looks) > thing.arrived or look.nothing > 0.8
