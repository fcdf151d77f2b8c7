"""Cuts a stream's updates into a result for each clip, and says what of a clip was not judged."""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ml.events.incidents import Incident
from ml.formats.features import ClipFacts
from ml.formats.result import MOTION_ONLY, Boxes, Judgement, Result, Segment
from ml.scene.view import wrong_view_note
from ml.streaming.scoring import Update
from ml.video.frame_times import end_of
from ml.video.notes import clock_time, counted

SHORTEST_SECONDS = 1.5
FEWEST_FRAMES = 10
FEWEST_PIXELS = 64 * 48
LOWEST_RATE = 4.5  # frames a second

MOTION_ONLY_NOTE = (
    "Judged by motion only, without the appearance model: a person down or a left object would have been missed."
)
LITTLE_LEARNED_NOTE = "Provisional: the camera has had under a minute of footage to learn from."
CAVEATS: dict[Judgement, str] = {
    "too_short": "Too short to judge",
    "too_small": "Too small to judge",
    "wrong_view": "Not this camera's view",
}


def unfit(facts: ClipFacts) -> tuple[Judgement, str] | None:
    """Why a clip can be neither judged nor learned from, with a note that says so."""
    if facts.width * facts.height < FEWEST_PIXELS:
        return "too_small", f"The picture is too small to judge ({facts.width}×{facts.height}): it takes 64×48 or more."
    if facts.footage_seconds < SHORTEST_SECONDS or facts.frames < FEWEST_FRAMES:
        return "too_short", (
            f"This clip is too short to judge ({counted(facts.frames, 'frame')}, {facts.footage_seconds:.1f} s): "
            f"it takes at least {FEWEST_FRAMES} frames and {SHORTEST_SECONDS} s."
        )
    return None


@dataclass
class _Clip:
    name: Hashable
    first_frame: int
    updates: list[Update] = field(default_factory=list)  # in its own frame numbers
    end_frame: int | None = None
    facts: ClipFacts | None = None
    times: np.ndarray = field(default_factory=lambda: np.zeros(0))  # its own


class ClipResults:
    """For each clip: `begin`, `add` the updates that come while it is read, and `end`."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._clips: deque[_Clip] = deque()  # whose results have not been taken
        self._incidents: dict[int, Incident] = {}  # that those may hold
        self._frames, self._seconds = 0, 0.0  # of the clips that have ended
        self._settled_until = 0

    def begin(self, name: Hashable) -> None:
        self._clips.append(_Clip(name, self._frames))

    def add(self, update: Update) -> None:
        self._incidents |= {incident.id: incident for incident in update.incidents}
        self._settled_until = update.settled_until
        for clip in reversed(self._clips):
            if len((part := update.part(clip.first_frame, clip.end_frame)).times):
                clip.updates.append(part)
            if clip.first_frame <= update.first_frame:
                break

    def end(self, facts: ClipFacts, times: np.ndarray) -> None:
        self._frames, self._seconds = self._frames + facts.frames, self._seconds + facts.footage_seconds
        clip = self._clips[-1]
        clip.end_frame, clip.facts, clip.times = self._frames, facts, times

    @property
    def awaited(self) -> list[Any]:
        return [clip.name for clip in self._clips if clip.facts]

    def take(self, is_closed: bool) -> list[tuple[Any, Result]]:
        """The results that have become final. Only the whole recording can be too short to judge."""
        taken = []
        while self._clips and (facts := (clip := self._clips[0]).facts):
            cause, end = unfit(self._whole(facts)), clip.first_frame + facts.frames
            if not is_closed and (end > self._settled_until or (cause and cause[0] == "too_short")):
                break
            taken.append((clip.name, _result_of(clip, facts, self._incidents.values(), self._threshold, cause)))
            self._clips.popleft()
            self._incidents = {number: each for number, each in self._incidents.items() if each.last_frame >= end}
        return taken

    def _whole(self, facts: ClipFacts) -> ClipFacts:
        """The recording so far."""
        newest = self._clips[-1]
        parts = [] if newest.facts else newest.updates
        seconds = float(parts[-1].times[-1] - parts[0].times[0]) if parts else 0.0
        return replace(facts, frames=max(self._frames, self._settled_until), footage_seconds=self._seconds + seconds)


def tell_alike(results: Iterable[Result]) -> None:
    """Give all segments of an incident the words of its last, which were chosen on the most evidence."""
    segments = [segment for result in results for segment in result.segments]
    last = {segment.incident: segment for segment in segments}
    for segment in segments:
        for name in ("reason", "kind", "label", "signature"):
            setattr(segment, name, getattr(last[segment.incident], name))


def _segment_of(incident: Incident, clip: _Clip, scores: np.ndarray) -> Segment:
    """The part of the incident that lies in the clip."""
    first, last = max(incident.first_frame - clip.first_frame, 0), incident.last_frame - clip.first_frame
    last = min(last, len(scores) - 1)
    peak_frame = first + int(scores[first : last + 1].argmax())
    told = Segment(**{each.name: getattr(incident, each.name) for each in fields(Segment)})
    told.first_frame, told.last_frame, told.incident = first, last, incident.id + 1
    told.start, told.end = float(clip.times[first]), end_of(clip.times, last)
    told.peak, told.peak_frame = float(scores[peak_frame]), peak_frame
    return told


def _result_of(
    clip: _Clip, facts: ClipFacts, incidents: Iterable[Incident], threshold: float, cause: tuple[Judgement, str] | None
) -> Result:
    updates, times = clip.updates, clip.times
    scores, wrong = (np.concatenate([getattr(each, name) for each in updates]) for name in ("scores", "wrong_view"))
    frames = range(clip.first_frame, clip.first_frame + len(times))
    held = [each for each in incidents if each.first_frame < frames.stop and each.last_frame >= frames.start]
    segments = [_segment_of(each, clip, scores) for each in held]
    flagged = np.zeros(len(times), bool)
    for segment in segments:
        flagged[segment.first_frame : segment.last_frame + 1] = True
    boxes = Boxes.join([update.boxes for update in updates])

    notes, caveats = list(facts.notes), [facts.unread] if facts.unread else []
    judgement: Judgement = "ok"
    if cause:
        judgement = cause[0]
        notes.append(cause[1])
    elif (rate := facts.frames / facts.footage_seconds) < LOWEST_RATE:
        caveats.append("Too few frames a second to follow movement")
        notes.append(
            f"At {rate:.2g} frames a second, movement can hardly be followed, so incidents may be missed: "
            "export at 5 or more."
        )
    if any(update.motion_only for update in updates):
        caveats.append(MOTION_ONLY)
        notes.append(MOTION_ONLY_NOTE)
    moved_at = updates[-1].moved_at
    if moved_at is not None and moved_at > updates[-1].times[-1]:  # in the next clip
        moved_at = None
    if moved_at is not None:
        since = moved_at - updates[0].times[0]
        when = f" at {clock_time(since)}" if since >= 1 else ""
        notes.append(
            f"The camera has moved{when}. It was matched to its usual view, zones included, and judged as before."
        )
    if wrong.any():
        judgement = "wrong_view" if wrong.mean() > 0.5 and judgement != "too_small" else judgement
        caveats.append("Partly not this camera's view")
        notes.append(wrong_view_note(wrong, times))
    if provisional := updates[-1].provisional:
        notes.append(LITTLE_LEARNED_NOTE)
    if caveats and judgement == "ok":
        judgement = "partial"
    caveat = CAVEATS.get(judgement) or ". ".join(caveats)
    boxes = boxes[flagged[boxes.frame]]
    result = Result(facts.width, facts.height, threshold, notes, times, scores, segments, boxes, provisional)
    return replace(result, judgement=judgement, caveat=caveat, moved=moved_at is not None)
