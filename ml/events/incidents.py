"""From a score curve to incidents that open, grow and close."""

from dataclasses import dataclass, replace

import numpy as np

from ml.formats.result import Segment
from ml.video.frame_times import frame_lengths

# Each kind of segment, and what a filter calls it.
KINDS = {
    "person_down": "Person down",
    "left_object": "Left object",
    "speed": "Unusual speed",
    "gait": "Glides",
    "size": "Unusual size",
    "direction": "Unusual direction",
    "place": "Unusual place",
    "crowd": "Crowd runs",
    "stay": "Stops and stays",
    "activity": "Active on the spot",
    "new_kind": "New kind of thing",
    "movement": "Unusual movement",
    "pattern": "Unusual pattern",
    "view": "Wrong view",
}
URGENT = ("person_down", "left_object")

# In seconds.
LONGEST_DIP = 1.0  # under the threshold, that still belongs to one incident, as when a rider passes a pole
SHORTEST = 0.2  # anything briefer is a flicker that nobody could review
VIEW_MARGIN = 1.5  # motion this close to a loss of view is the camera being moved or covered


@dataclass
class Incident(Segment):
    id: int = 0  # counts up along the stream
    closed: bool = False


class IncidentTracker:
    """Follows the frames over a threshold. A gap in the recording counts as a dip."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._current: Incident | None = None  # open, or still too brief to tell from a flicker
        self._count = 0
        self._view_lost_at = -np.inf

    def update(
        self,
        first_frame: int,
        times: np.ndarray,
        lengths: np.ndarray,
        scores: np.ndarray,
        wrong_view: np.ndarray,
        last: bool,
    ) -> list[Incident]:
        """Take the next frames, and return the incidents that opened, grew or closed in them."""
        lost_at = np.maximum.accumulate(np.r_[self._view_lost_at, np.where(wrong_view, times, -np.inf)])
        self._view_lost_at, is_view = lost_at[-1], times - lost_at[1:] <= VIEW_MARGIN
        flagged = np.flatnonzero(scores > self._threshold)
        ends = times + lengths
        apart = (times[flagged[1:]] - ends[flagged[:-1]] > LONGEST_DIP) | np.diff(is_view[flagged])
        changed = []
        for run in np.split(flagged, np.flatnonzero(apart) + 1) if len(flagged) else ():
            peak, start, end = run[scores[run].argmax()], float(times[run[0]]), float(ends[run[-1]])
            first, final, peak_frame = (first_frame + int(row) for row in (run[0], run[-1], peak))
            kind = "view" if is_view[run[0]] else ""
            changed += self._extend(Incident(first, final, start, end, float(scores[peak]), peak_frame, "", kind))

        current = self._current
        if current and (last or (len(times) and times[-1] - current.end > LONGEST_DIP)):
            return changed + self._close(at_the_end=last and current.last_frame == first_frame + len(times) - 1)
        if current and len(flagged) and _is_lasting(current):
            changed.append(replace(current, id=self._count))
        return changed

    def pending_since(self, default: int) -> int:
        """The first frame that an incident still to be reported can hold."""
        return self._current.first_frame if self._current else default

    def settled_until(self, default: int) -> int:
        """The first frame of which it is too early to say whether an incident holds it."""
        if self._current is None:
            return default
        return self._current.last_frame + 1 if _is_lasting(self._current) else self._current.first_frame

    def _extend(self, run: Incident) -> list[Incident]:
        current = self._current
        if current and run.start - current.end <= LONGEST_DIP:
            leads_to_view = run.kind == "view" and run.start - current.start <= VIEW_MARGIN
            if run.kind == current.kind or leads_to_view:
                current.last_frame, current.end, current.kind = run.last_frame, run.end, run.kind
                if run.peak > current.peak:
                    current.peak, current.peak_frame = run.peak, run.peak_frame
                return []
        closed = self._close(at_the_end=False)
        self._current = run
        return closed

    def _close(self, at_the_end: bool) -> list[Incident]:
        current, self._current = self._current, None
        if current is None or not (at_the_end or _is_lasting(current)):
            return []
        self._count += 1
        return [replace(current, id=self._count - 1, closed=True)]


def _is_lasting(incident: Incident) -> bool:
    """One that the start of the footage cut short is no flicker either."""
    return incident.end - incident.start >= SHORTEST - 1e-6 or incident.first_frame == 0


def find_incidents(times: np.ndarray, scores: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """The first and last frame of each incident in a whole curve."""
    times, scores = np.asarray(times), np.asarray(scores)
    wrong_view = scores == 1  # no scorer reaches 1
    incidents = IncidentTracker(threshold).update(0, times, frame_lengths(times), scores, wrong_view, last=True)
    return [(incident.first_frame, incident.last_frame) for incident in incidents]
