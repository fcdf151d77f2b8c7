"""Which of a camera's segments and live sightings make one incident. It depends on no order of arrival.

Parts join if they follow on or overlap on the camera's clock, and have one verdict. A verdict first passes to the
waiting parts that touch it, but a false alarm never to a person down or a left object that nobody has seen.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from analysis.models import Clip, Segment, Verdict
from analysis.models.segment import gravity
from ml.events.incidents import LONGEST_DIP
from ml.events.likeness import group_alike
from ml.video.recordings import SLACK, follows_on

REACH = timedelta(seconds=LONGEST_DIP + SLACK)  # no parts further apart on the clock join
COMPARED = 20  # dismissed parts, that an urgent one may be like


class Decision(NamedTuple):
    verdict: str = ""
    note: str = ""
    verdict_by_id: int | None = None
    verdict_at: datetime | None = None

    @classmethod
    def of(cls, row: Any) -> "Decision":
        return cls(row.verdict, row.note, row.verdict_by_id, row.verdict_at)


@dataclass(eq=False)
class Part:
    """A segment or, with no clip, a sighting."""

    id: int
    incident_id: int | None
    started_at: datetime | None
    length: float
    kind: str
    label: str
    reason: str
    peak: float
    quieted_by_id: int | None
    decision: Decision
    inherits: bool = False
    group: int | None = None
    clip_id: int | None = None
    lead_in: float = 0  # seconds of its clip before it
    lead_out: float = 0  # and after it
    family: str = ""  # only parts of one family join
    is_bridge: bool = False  # it joins others, and is nothing by itself

    @cached_property
    def ended_at(self) -> datetime | None:
        return self.started_at and self.started_at + timedelta(seconds=self.length)

    @property
    def urgency(self) -> tuple[int, float]:
        return gravity(self.kind), self.peak


_COLUMNS = (
    "id",
    "incident_id",
    "clip_id",
    "length",
    "kind",
    "label",
    "reason",
    "peak",
    "quieted_by_id",
    "inherits",
    "group",
)
Link = tuple[Part, Part]
Signatures = Callable[[Part], Any]


def segment_parts(segments: Any) -> list[Part]:
    """From a query set, which may be a migration's."""
    more = ("recorded_at", "start", "end", "origin", "clip__duration", "clip__purpose")
    return [
        Part(
            **{name: getattr(row, name) for name in _COLUMNS},
            started_at=row.recorded_at,
            decision=Decision.of(row),
            lead_in=row.start,
            lead_out=(row.clip__duration or row.end) - row.end,
            family=_family(row),
        )
        for row in segments.values_list(*_COLUMNS, *Decision._fields, *more, named=True)
    ]


def _family(segment: Any) -> str:
    if segment.clip__purpose == Clip.Purpose.NORMAL:  # its verdicts cannot change
        return f"clip {segment.clip_id}"
    if segment.kind == Segment.WRONG_VIEW and segment.recorded_at:  # by the hour, as it can last for weeks
        return f"view in {segment.recorded_at:%F %H}"
    return "marks" if segment.origin == Segment.Origin.MANUAL else ""


def join(parts: Sequence[Part], signature_of: Signatures | None) -> list[list[Part]]:
    """The parts of each incident, by time. With `signature_of`, verdicts are passed on first, in the parts."""
    dated = sorted((part for part in parts if part.started_at), key=lambda part: (part.started_at, part.id))
    parts = [*dated, *(part for part in parts if not part.started_at)]
    links = list(_links(dated))
    if signature_of:
        _take_back_stranded(parts, links)
        _pass_on(parts, links, signature_of)
    return _connected(parts, links)


def covers(dismissed: Sequence[Any], signature: Any) -> bool:
    """Whether false alarms of one urgent kind, by their signatures, speak for this one too."""
    return signature in dismissed or group_alike([*dismissed, signature], len(dismissed))[-1] < len(dismissed)


def _links(dated: Sequence[Any]) -> Iterator[Link]:
    near: list[Any] = []
    for part in dated:
        near = [each for each in near if each.ended_at + REACH >= part.started_at]
        yield from ((each, part) for each in near if _touch(each, part))
        near.append(part)


def _touch(first: Any, second: Any) -> bool:
    # Within a clip, the scorer has already said what belongs together.
    if first.family != second.family or (first.clip_id and first.clip_id == second.clip_id):
        return False
    apart = (second.started_at - first.ended_at).total_seconds()
    if first.clip_id and second.clip_id:
        between_clips = apart - first.lead_out - second.lead_in
        # Names are rounded, so clips that follow on, or exports of the same time, are a little off on the clock.
        if apart > 0 and follows_on(0, between_clips):
            apart = first.lead_out + second.lead_in
        elif between_clips < 0:
            apart -= 1
    return bool(apart <= LONGEST_DIP + 1e-6)


def _connected(parts: Sequence[Part], links: Iterable[Link]) -> list[list[Part]]:
    """The parts that links between equal verdicts hold together."""
    parents = {part: part for part in parts}

    def root(part: Part) -> Part:
        while parents[part] is not part:
            parents[part] = part = parents[parents[part]]
        return part

    for one, other in links:
        if one.decision.verdict == other.decision.verdict:
            parents[root(other)] = root(one)
    members = defaultdict(list)
    for part in parts:
        members[root(part)].append(part)
    return list(members.values())


def _take_back_stranded(parts: Sequence[Part], links: Sequence[Link]) -> None:
    """A verdict that was only passed on ends when what it was given to is elsewhere, as after a corrected clock."""
    for members in _connected(parts, links):
        if all(part.inherits for part in members):
            for part in members:
                part.decision, part.inherits = Decision(), False


def _pass_on(parts: Sequence[Part], links: Sequence[Link], signature_of: Signatures) -> None:
    runs = _connected(parts, links)
    run_of = {part: index for index, members in enumerate(runs) for part in members}
    touched: dict[int, dict[int, None]] = defaultdict(dict)
    for link in links:
        waiting, decided = sorted(link, key=lambda part: part.decision.verdict)
        if decided.decision.verdict and not waiting.decision.verdict and waiting.family != "marks":
            touched[run_of[waiting]][run_of[decided]] = None
    for index, others in touched.items():
        decided_parts = [part for other in others for part in runs[other]]
        confirmed = [part for part in decided_parts if part.decision.verdict == Verdict.CONFIRMED]
        if confirmed or _are_dismissed(runs[index], decided_parts, signature_of):
            for part in runs[index]:
                part.decision, part.inherits, part.quieted_by_id = (confirmed or decided_parts)[0].decision, True, None


def _are_dismissed(waiting: Sequence[Part], dismissed: Sequence[Part], signature_of: Signatures) -> bool:
    clips = defaultdict(list)
    for each in dismissed:
        clips[each.clip_id].append(each)
    for part in waiting:
        # Rescoring queues an alarm over a dismissed segment only for what the reviewer has not seen.
        if part.clip_id and any(_overlap(part, each) for each in clips[part.clip_id]):
            return False
        if gravity(part.kind):
            seen = [each for each in dismissed if each.kind == part.kind and not each.inherits][-COMPARED:]
            if not (seen and covers([signature_of(each) for each in seen], signature_of(part))):
                return False
    return True


def _overlap(one: Part, other: Part) -> bool:
    return one.lead_in < other.lead_in + other.length and other.lead_in < one.lead_in + one.length


def summary(members: Sequence[Part]) -> dict[str, Any]:
    """The columns of the incident that these parts make."""
    members = sorted(members, key=lambda part: (part.started_at, part.id))  # so that the first of equals leads
    ranked = sorted((part for part in members if not part.is_bridge), key=lambda part: part.urgency, reverse=True)
    top, lead = ranked[0], next((part for part in ranked if part.clip_id), None)
    started_at = min((part.started_at for part in ranked if part.started_at), default=None)
    ended_at = max((part.ended_at for part in ranked if part.ended_at), default=None)
    decisions = [part.decision for part in members if not part.inherits and part.decision.verdict_at] or [top.decision]
    decision = max(decisions, key=lambda each: each.verdict_at or 0)
    return {
        "started_at": started_at,
        "ended_at": ended_at,
        "length": (ended_at - started_at).total_seconds() if started_at and ended_at else top.length,
        "peak": max(part.peak for part in ranked),
        "kind": top.kind,
        "label": next((part.label for part in ranked if part.label), ""),
        "reason": top.reason,
        "parts": len(members),
        "lead_id": lead and lead.id,
        "group": lead and lead.group,
        "quieted_by_id": top.quieted_by_id if all(_is_quiet(part, top) for part in ranked) else None,
        **decision._replace(note="\n".join(dict.fromkeys(each.note for each in decisions if each.note)))._asdict(),
    }


def _is_quiet(part: Part, top: Part) -> bool:
    """A file's edge may cut off too little of a van to be like any other, though it shows nothing else."""
    shows_the_same = part.label == top.label if part.label else part.kind == top.kind
    return bool(part.quieted_by_id) or (shows_the_same and not gravity(part.kind))
