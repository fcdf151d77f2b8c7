"""What each event says: data for programs, and words for people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse

from analysis.address import site_address
from analysis.models import AlertEvent, Camera, Clip, Segment, Verdict
from analysis.models.segment import gravity
from ml.events.incidents import KINDS
from ml.formats.result import MOTION_ONLY
from ml.video.notes import clock_time, counted
from ml.video.wall_clock import in_words

ALARMS_NAMED = 5
_SEGMENT_FIELDS = ("first_frame", "last_frame", "start", "end", "peak", "reason", "kind", "origin", "note", "revision")
_CLIP_FIELDS = ("purpose", "status", "error", "notes", "frames", "duration", "provisional", "judgement", "caveat")
_UNJUDGED: dict[str, str] = {
    Clip.Judgement.WRONG_VIEW: "shows another view than this camera's, which was not judged",
    Clip.Judgement.PARTIAL: "was judged only in part",
    Clip.Judgement.TOO_SMALL: "has too small a picture to judge",
    Clip.Judgement.TOO_SHORT: "is too short to judge",
}


@dataclass(frozen=True)
class Item:
    summary: str
    data: dict[str, Any]
    gravity: int = 0


@dataclass(frozen=True)
class News:
    """A program gets each of the items. A person gets the one message."""

    event: str
    items: list[Item]
    headline: str
    path: str
    lines: Sequence[str] = ()

    @property
    def gravity(self) -> int:
        return max(item.gravity for item in self.items)

    @property
    def for_people(self) -> Item:
        return Item(self.headline, {"lines": list(self.lines), "url": site_address() + self.path}, self.gravity)


def alarms(clip: Clip, segments: Sequence[Segment]) -> News:
    strongest = sorted(segments, key=lambda segment: (-gravity(segment.kind), -segment.peak))[:ALARMS_NAMED]
    named = sorted(strongest, key=lambda segment: (-gravity(segment.kind), segment.start))
    what, path = counted(len(segments), "alarm"), _clip_path(clip)
    if gravity(named[0].kind):
        others = f" and {counted(len(segments) - 1, 'other alarm')}" if len(segments) > 1 else ""
        what, path = KINDS[named[0].kind] + others, _segment_path(named[0])
    headline = f"{clip.camera.name}: {what} in {clip.name}"
    lines = [f"{_when(each)} {each.reason}" for each in named]
    if len(segments) > len(strongest):
        lines.append(f"and {len(segments) - len(strongest):,} more")
    if clip.provisional:
        lines.append("Provisional: this camera has not yet learned what is normal.")
    if clip.motion_only:
        lines.append(f"{MOTION_ONLY}: a person down or a left object would have been missed.")
    items = [replace(_segment_item(each, each.reason), gravity=gravity(each.kind)) for each in segments]
    return News(AlertEvent.FLAGGED, items, headline, path, lines)


def finished(clip: Clip) -> News:
    has_failed = clip.status == Clip.Status.FAILED
    outcome = "failed" if has_failed else _UNJUDGED.get(clip.judgement, "is finished")
    if clip.caveat == MOTION_ONLY and not has_failed:
        outcome = "was judged by motion only"
    headline = f"{clip.camera.name}: {clip.name} {outcome}"
    data = _about(clip.camera, clip, _clip_path(clip))
    data["clip"] |= {name: getattr(clip, name) for name in _CLIP_FIELDS}
    data["clip"]["alarms"] = clip.segments.filter(quieted_by=None).count()
    event, lines = (AlertEvent.FAILED, [clip.error]) if has_failed else (AlertEvent.FINISHED, clip.caveat.splitlines())
    return News(event, [Item(headline, data)], headline, _clip_path(clip), lines)


def verdicts(segments: Sequence[Segment], user: User, *, removed: bool) -> News:
    """The segments are of one camera, and were judged together. Those `removed` are marks about to be deleted."""
    first, how_many = segments[0], counted(len(segments), "segment")
    if removed:
        label, deed = "mark removed", f"removed a mark from {first.clip.name}"
    elif first.verdict:
        label = Verdict(first.verdict).label.lower()
        deed = f"marked {how_many} as {label}"
    else:
        label, deed = "verdict taken back", f"took back the verdict on {how_many}"
    items = [_segment_item(segment, label, user=user.username, removed=removed) for segment in segments]
    headline = f"{first.camera.name}: {user.username} {deed}"
    return News(AlertEvent.VERDICT, items, headline, _segment_path(first), first.note.splitlines()[:3])


def _about(camera: Camera, clip: Clip, path: str) -> dict[str, Any]:
    return {
        "camera": {"id": camera.pk, "name": camera.name},
        "clip": {"id": clip.pk, "name": clip.name},
        "url": site_address() + path,
    }


def _segment_item(segment: Segment, remark: str, **extra: Any) -> Item:
    facts = {name: getattr(segment, name) for name in _SEGMENT_FIELDS}
    began = segment.camera.local(segment.recorded_at)
    facts |= {"id": segment.pk, "recorded_at": began and began.isoformat(), "verdict": segment.verdict or None}
    facts["revision"] += extra.get("removed", False)  # receivers order a segment's events by it
    facts |= {"label": segment.label or None, "provisional": segment.clip.provisional, "caveat": segment.clip.caveat}
    data = _about(segment.camera, segment.clip, _segment_path(segment)) | {"segment": facts, **extra}
    return Item(f"{segment.camera.name}: {segment.clip.name} at {_when(segment)}, {remark}", data)


def _when(segment: Segment) -> str:
    """On the camera's clock or, if that is unknown, from the start of the clip."""
    if segment.recorded_at:
        return in_words(segment.recorded_at, segment.camera.zone)
    return clock_time(segment.start)


def _clip_path(clip: Clip) -> str:
    return reverse("clip", args=[clip.pk])


def _segment_path(segment: Segment) -> str:
    return f"{_clip_path(segment.clip)}?segment={segment.pk}"
