"""What each event says: data for programs, and words for people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse

from analysis.address import site_address
from analysis.alerts import pictures
from analysis.models import AlertEvent, Camera, Clip, Incident, Segment, Verdict
from analysis.models.segment import gravity
from ml.events.incidents import KINDS
from ml.formats.result import MOTION_ONLY
from ml.video.notes import clock_time, counted
from ml.video.wall_clock import in_words

ALARMS_NAMED = 5
_SHARED_FIELDS = ("id", "peak", "reason", "kind", "note", "revision")
_INCIDENT_FIELDS = (*_SHARED_FIELDS, "length")
_SEGMENT_FIELDS = (*_SHARED_FIELDS, "first_frame", "last_frame", "start", "end", "origin")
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
    pictured: int | None = None  # the incident whose picture goes with it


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
        data = {"lines": list(self.lines), "url": site_address() + self.path}
        return Item(self.headline, data, self.gravity, self.items[0].pictured)


def alarms(incidents: Sequence[Incident]) -> News:
    """The incidents are of one camera, the most urgent first."""
    first, others = incidents[0], len(incidents) - 1
    clips = {each.lead.clip for each in incidents if each.lead}
    what, path = title_of(first), _incident_path(first)
    if others and gravity(first.kind):
        what += f" and {counted(others, 'other incident')}"
    elif others:
        what, path = counted(len(incidents), "incident"), f"{reverse('queue')}?camera={first.camera_id}"
        path = _clip_path(*clips) if len(clips) == 1 else path
    if first.started_at and not others:
        what += f" at {_when(first)}"
    elif len(clips) == 1:
        what += f" in {next(iter(clips)).name}"
    named = sorted(incidents[:ALARMS_NAMED], key=lambda each: (-gravity(each.kind), _order(each)))
    lines = [f"{_when(each)} {each.reason}" for each in named]
    if len(incidents) > len(named):
        lines.append(f"and {len(incidents) - len(named):,} more")
    if any(clip.provisional for clip in clips):
        lines.append("Provisional: this camera has not yet learned what is normal.")
    if any(clip.motion_only for clip in clips):
        lines.append(f"{MOTION_ONLY}: a person down or a left object would have been missed.")
    lines.append(f"Picture: {pictures.link_to(first)}")
    items = [
        replace(
            _item(each, each.reason, picture_url=pictures.link_to(each)), gravity=gravity(each.kind), pictured=each.pk
        )
        for each in incidents
    ]
    return News(AlertEvent.FLAGGED, items, f"{first.camera.name}: {what}", path, lines)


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


def verdicts(incidents: Sequence[Incident], user: User, *, removed: bool) -> News:
    """The incidents are of one camera, and were judged together. If `removed`, a mark is about to be deleted."""
    first, how_many = incidents[0], counted(len(incidents), "incident")
    if removed and first.lead:
        label, deed = "mark removed", f"removed a mark from {first.lead.clip.name}"
    elif first.verdict:
        label = Verdict(first.verdict).label.lower()
        deed = f"marked {how_many} as {label}"
    else:
        label, deed = "verdict taken back", f"took back the verdict on {how_many}"
    items = [_item(incident, label, user=user.username, removed=removed) for incident in incidents]
    path = _clip_path(first.lead.clip) if removed and first.lead else _incident_path(first)
    headline = f"{first.camera.name}: {user.username} {deed}"
    return News(AlertEvent.VERDICT, items, headline, path, first.note.splitlines()[:3])


def _about(camera: Camera, clip: Clip | None, path: str) -> dict[str, Any]:
    return {
        "camera": {"id": camera.pk, "name": camera.name},
        "clip": {"id": clip.pk, "name": clip.name} if clip else {"id": None, "name": "Live"},
        "url": site_address() + path,
    }


def _item(incident: Incident, remark: str, **extra: Any) -> Item:
    camera, lead, path = incident.camera, incident.lead, _incident_path(incident)
    facts = _facts(incident, _INCIDENT_FIELDS, "started_at", "ended_at") | {"url": site_address() + path}
    if lead:
        lead.camera, path = camera, f"{_clip_path(lead.clip)}?segment={lead.pk}"
        segment = _facts(lead, _SEGMENT_FIELDS, "recorded_at")
        segment |= {"provisional": lead.clip.provisional, "caveat": lead.clip.caveat}
    else:  # no clip holds it yet, but receivers that know only segments must find all their fields
        segment = {name: facts.get(name, 0) for name in (*_SEGMENT_FIELDS, "label", "verdict")}
        segment |= {"id": None, "end": incident.length, "recorded_at": facts["started_at"]}
        segment |= {"origin": Segment.Origin.DETECTED.value, "provisional": False, "caveat": ""}
    for each in facts, segment:
        each["revision"] += extra.get("removed", False)  # receivers order their events by it
    data = _about(camera, lead.clip if lead else None, path) | {"incident": facts, "segment": segment, **extra}
    return Item(f"{camera.name}: {data['clip']['name']} at {_when(incident)}, {remark}", data)


def _facts(row: Incident | Segment, names: Sequence[str], *times: str) -> dict[str, Any]:
    moments = {name: row.camera.local(getattr(row, name)) for name in times}
    facts = {name: getattr(row, name) for name in names} | {"label": row.label or None, "verdict": row.verdict or None}
    return facts | {name: moment and moment.isoformat() for name, moment in moments.items()}


def title_of(incident: Incident) -> str:
    kind = KINDS.get(incident.kind, "Something unusual")
    return f"{kind} ({incident.label})" if incident.label and not gravity(incident.kind) else kind


def _order(incident: Incident) -> float:
    return incident.started_at.timestamp() if incident.started_at else incident.lead.start if incident.lead else 0


def _when(incident: Incident) -> str:
    """On the camera's clock or, if that is unknown, from the start of the clip."""
    return in_words(incident.started_at, incident.camera.zone) if incident.started_at else clock_time(_order(incident))


def _clip_path(clip: Clip) -> str:
    return reverse("clip", args=[clip.pk])


def _incident_path(incident: Incident) -> str:
    return reverse("incident", args=[incident.pk])
