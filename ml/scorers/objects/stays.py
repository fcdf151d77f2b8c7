"""Says in which way each stationary thing is staying: down, left behind, standing, active on the spot or parked."""

import numpy as np

from ml.appearance.looks import CLOSE, QUICK, Look, Ration
from ml.scene.census import Stay
from ml.scorers.objects.sight import Sight
from ml.scorers.objects.staying import FAIRLY, PLAINLY, SURELY, Staying
from ml.tracking.geometry import feet, sizes
from ml.tracking.stationary import Stationary, StationaryTracker

# In seconds.
LOOK_AGAIN, LONGEST_BETWEEN_LOOKS = 1.0, 120.0  # the wait doubles from the one to the other
A_WHILE = 8.0  # longer than somebody pauses, or keeps quite still while sitting

ZOOMS = (0.72, 1, 0.55)  # looks at one thing take in more or less around it, so that their mean is worth more
# The log-odds of lying that it takes: for what was just there, what was seen to come, and what was seen to go down
# and has since been motionless for long.
UNSEEN, ARRIVED, FALLEN = 0.1, -0.2, -2.0
# Times the share of the other postures. Crouching and bending come close, but nobody holds those for long.
CLEARLY, SLUMPED = 1.5, 0.4
EMPTY_GROUND = -3.0  # what a place with nobody in it usually gets
# In a person's height.
SMALLEST, LARGEST = 0.3, 2.5  # of anybody who lies, with their shadow
BAG = 0.75  # the largest that is carried
ALONE = 0.8  # how far from a bag its owner's feet may be


class Stays:
    def __init__(self, sight: Sight) -> None:
        self._sight = sight
        self._tracker = StationaryTracker(sight.person)
        self._staying: dict[int, Staying] = {}
        self._for_newcomers, self._for_others = Ration(2.0, 10, 8), Ration(5.0, 5, 5)

    @property
    def present(self) -> list[Staying]:
        """After the lens was covered or the light changed, only those that have been seen again."""
        return [
            each for each in self._staying.values() if each.way and each.thing.seen_at >= self._sight.background.began
        ]

    def update(self) -> None:
        """Call with each new foreground."""
        sight, time = self._sight, self._sight.time
        if sight.is_flooded:
            return
        while sight.suspects:
            self._tracker.suspect(sight.suspects.pop(0), sight.foreground, time)
        self._tracker.update(sight.background, sight.foreground, time)
        self._staying = {it.id: self._staying.get(it.id) or Staying(it) for it in self._tracker.things}
        for each in sorted(self._staying.values(), key=self._urgency):
            if (thing := each.thing).is_absorbed:
                continue
            if sight.can_look and self._wants_look(each, time):
                is_live = thing.template or (each.way and time - thing.moved_at < LOOK_AGAIN)
                if not is_live and thing.is_scenery(sight.foreground, each.way is not None):
                    self._dismiss(each)
                    continue
                # Leaves and rain can use up a ration, and must not keep a body from the look that confirms it.
                confirms = each.seems_to_lie and len(each.looks) < len(ZOOMS) and each.looked_at >= thing.reshaped_at
                if confirms or (self._for_newcomers if thing.arrived or each.look else self._for_others).take(time):
                    self._look(each, time)
            if self._may_be_set_down(each) and time - thing.moved_at >= A_WHILE / 2:
                looks = (sight.look_tightly(thing.box, alone=alone) for alone in (False, True))
                each.is_bag_up_close = all(look.share("luggage") > FAIRLY for look in looks)
            self._decide(each, time)
            if each.way == Stay.PARKED and thing.moved_at < time:
                self._tracker.absorb(thing, sight.background, sight.foreground)
            elif not each.way and self._is_of_no_interest(each, time):
                self._dismiss(each)

    def _urgency(self, each: Staying) -> tuple[bool, bool, bool, float]:
        """What seems to lie goes first, then what may have fallen, has had no look, or is nearest a person's size."""
        oddity = abs(np.log(self._size(each.thing).max() / 0.8))
        return not each.seems_to_lie, not each.thing.is_lowered, bool(each.look), oddity

    def _wants_look(self, each: Staying, time: float) -> bool:
        thing, waited = each.thing, time - each.looked_at
        if each.way in (Stay.DOWN, Stay.LEFT):
            return waited >= (each.wait if thing.is_as_pinned else 2 * LOOK_AGAIN)
        if each.looked_at >= thing.reshaped_at:
            return waited >= each.wait
        # Somebody who only pauses is not worth a look. What is low or wide may be somebody down, and is urgent.
        has_settled = time - thing.reshaped_at >= (LOOK_AGAIN if self._is_low(thing) else A_WHILE / 2)
        has_settled &= thing.moved_at < time or thing.is_lowered
        return has_settled or min(time - thing.since, waited) >= max(each.wait, A_WHILE)

    def _look(self, each: Staying, time: float) -> None:
        thing = each.thing
        if thing.reshaped_at > each.looked_at:
            each.looks, each.wait = [], 0 if self._is_low(thing) else each.wait
            each.without = each.is_bag_up_close = None
        look = self._sight.look(thing.box, CLOSE if self._may_lie(each) else QUICK, ZOOMS[len(each.looks) % len(ZOOMS)])
        each.looks = [*each.looks, look][-len(ZOOMS) :]
        each.look, each.looked_at = Look.mean(each.looks), time
        each.was_person |= look.share_of("person") > SURELY
        is_open = each.is_in_doubt and (self._is_low(thing) or self._may_lie(each))
        is_open |= each.may_be_bag and time - thing.moved_at >= LOOK_AGAIN
        is_urgent = is_open and len(each.looks) < (2 if each.way in (Stay.DOWN, Stay.LEFT) else 3)
        each.wait = LOOK_AGAIN if is_urgent else min(max(2 * each.wait, A_WHILE), LONGEST_BETWEEN_LOOKS)

    def _decide(self, each: Staying, time: float) -> None:
        thing, way = each.thing, self._way(each, time)
        is_watched = way in (Stay.DOWN, Stay.LEFT) or (thing.is_lowered and each.may_be_body)
        if is_watched and thing.template is None and thing.moved_at < each.looked_at:
            thing.pin(self._sight.foreground)
        elif way not in (Stay.DOWN, Stay.LEFT) and thing.moved_at == time:
            thing.template = None
        if way == Stay.ACTIVE:
            each.since = thing.active_since
        elif way != each.way:
            each.since = thing.reshaped_at if way in (Stay.DOWN, Stay.LEFT) else thing.since
        each.way = way

    def _way(self, each: Staying, time: float) -> Stay | None:
        thing, look = each.thing, each.look
        if look is None:
            return Stay.STANDING if thing.arrived and not self._sight.can_look else None
        is_up = each.way == Stay.DOWN and each.looks[-1].share("upright", "seated") > SURELY
        if each.way in (Stay.DOWN, Stay.LEFT) and thing.is_as_pinned and not is_up:
            return each.way
        if self._is_down(each, time):
            return Stay.DOWN
        if self._is_bag(each):
            has_looks = len(each.looks) > 1 or each.is_bag_up_close
            return Stay.LEFT if each.way == Stay.LEFT or (has_looks and self._is_alone(each)) else None
        if look.label in ("vehicle", "boat") and not thing.is_lowered:  # somebody who fell beside one reads as that
            return Stay.PARKED if thing.arrived and self._size(thing).max() > 1 else None
        is_alive = thing.arrived or thing.moved_at > thing.since
        if (look.share_of("person") if is_alive else look.share("upright")) > SURELY:
            return Stay.ACTIVE if thing.active > max(A_WHILE, time - thing.active_since) / 2 else Stay.STANDING
        # A figure too small or dark to name still counts if it walked here and is as tall as it was.
        is_somebody = thing.arrived and thing.stood and not thing.is_lowered and look.share("nuisance") < 0.3
        return Stay.STANDING if is_somebody else None

    def _is_down(self, each: Staying, time: float) -> bool:
        """The surer it is that somebody went down here, the less they need to look like a body."""
        thing, was_down = each.thing, each.way == Stay.DOWN
        has_looks = len(each.looks) > 1 and each.looked_at >= thing.reshaped_at
        look = _at_best(each.looks, "lying")
        # Clothes that match the ground leave only a small part of a body in the foreground.
        is_part = thing.arrived and look.share("lying") > PLAINLY and self._size(thing).max() < SMALLEST
        if not (has_looks and (is_part or self._is_body_sized(thing))):
            return was_down
        motionless = time - thing.moved_at
        bar, lead = ARRIVED if thing.arrived or thing.is_suspect else UNSEEN, CLEARLY
        if was_down:
            bar, lead = FALLEN / 2 if thing.is_suspect else FALLEN, SLUMPED
        elif thing.is_lowered:
            bar = float(np.interp(motionless, (0, 2 * A_WHILE), (bar, FALLEN)))
            lead = float(np.interp(motionless, (1.5 * A_WHILE, 3 * A_WHILE), (CLEARLY, SLUMPED)))
        if was_down and each.looks[-1].log_odds("lying") < 1.5 * EMPTY_GROUND and each.looks[-1].nothing > PLAINLY:
            return False  # they have gone, whatever earlier looks showed
        lying = look.log_odds("lying")
        if lying < bar or look.share("lying") < lead * look.share("upright", "seated"):
            return False
        if was_down or thing.is_suspect:
            return True
        # A heap of bin bags can read as somebody lying, but then it did so before anything changed.
        bias = max(self._without(each).log_odds("lying") - EMPTY_GROUND, 0)
        weight = 0.4 if thing.is_lowered else 0.6
        if thing.is_lowered and each.was_person:  # who went down here and has not got up, whatever lies beside them
            weight *= float(np.interp(motionless, (1.5 * A_WHILE, 3 * A_WHILE), (1, 0)))
        return bool(lying - bias * weight >= bar)

    def _is_bag(self, each: Staying) -> bool:
        """Passers-by spoil the wider looks, so one plain look is enough for what was seen to come."""
        luggage = _at_best(each.looks, "luggage").share("luggage")
        if each.thing.arrived:
            is_plain = any(look.share("luggage") > PLAINLY for look in each.looks)
            return each.is_bag_up_close or is_plain or luggage > SURELY
        return luggage > PLAINLY and self._without(each).share("luggage") < luggage / 2

    def _may_be_set_down(self, each: Staying) -> bool:
        """Whether it came here and is small, so that the usual looks would not tell a bag."""
        is_open = each.is_bag_up_close is None and each.way not in (Stay.DOWN, Stay.LEFT)
        is_current = each.looked_at >= each.thing.reshaped_at
        return bool(is_open and is_current and each.thing.arrived and self._size(each.thing).max() < BAG)

    def _without(self, each: Staying) -> Look:
        each.without = each.without or self._sight.look_without(each.thing.box, ZOOMS[0])
        return each.without

    def _is_alone(self, bag: Staying) -> bool:
        reach, foot = ALONE * self._sight.person.at(bag.thing.box), feet(bag.thing.box)
        company = (each.thing.box for each in self._staying.values() if each is not bag and each.was_person)
        is_current = bag.thing.reshaped_at <= bag.looked_at
        return is_current and all(np.linalg.norm(feet(box) - foot) > reach for box in company)

    def _is_of_no_interest(self, each: Staying, time: float) -> bool:
        thing, look = each.thing, each.look
        if look is None:
            return not self._sight.can_look and time - thing.since > A_WHILE
        has_had_time = not thing.arrived or time - thing.moved_at > 4 * A_WHILE
        is_settled = has_had_time and len(each.looks) == len(ZOOMS) and not self._is_bag(each)
        awaits_tight_looks = self._may_be_set_down(each) and thing.moved_at < each.looked_at
        return is_settled or not (each.is_in_doubt or each.was_person or thing.stood or awaits_tight_looks)

    def _dismiss(self, each: Staying) -> None:
        self._tracker.dismiss(each.thing, self._sight.background, self._sight.foreground)
        del self._staying[each.thing.id]

    def _may_lie(self, each: Staying) -> bool:
        """Somebody who lies along the line of sight is as tall in the picture as somebody who stands."""
        seems_to = self._is_low(each.thing) or any(look.log_odds("lying") > FALLEN / 2 for look in each.looks)
        return seems_to and self._is_body_sized(each.thing)

    def _is_body_sized(self, thing: Stationary) -> bool:
        return thing.is_suspect or SMALLEST < self._size(thing).max() < LARGEST

    def _is_low(self, thing: Stationary) -> bool:
        width, height = self._size(thing).tolist()
        is_low = (height < max(1.3 * width, 0.7) or thing.is_lowered) and max(width, height) < LARGEST
        return is_low or thing.is_suspect

    def _size(self, thing: Stationary) -> np.ndarray:
        """Its width and height, in a person's height."""
        return sizes(thing.box) / self._sight.person.at(thing.box)


def _at_best(looks: list[Look], name: str) -> Look:
    """The two that show most of a class. A crop that is too tight or wide misses far more than it makes up."""
    return Look.mean(sorted(looks, key=lambda look: look.share(name))[-2:])
