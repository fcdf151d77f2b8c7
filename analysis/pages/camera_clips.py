"""Where a camera's clips are uploaded and listed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from analysis.models import Clip, Segment, Verdict
from analysis.models.segment import gravity
from analysis.pages.camera import camera_context
from analysis.queue.states import CANCELLED
from analysis.selectors.cameras import learned_footage
from analysis.selectors.times import open_question
from analysis.services.clips import clean_name
from ml.events.incidents import KINDS
from ml.formats.result import MOTION_ONLY

PAGE_SIZE = 25
STRIP_CELLS = 100  # the width of the strip's viewBox
FATES = ("dismissed", "quieted", "confirmed", "waiting")  # in the order drawn, so the later ones lie on top

UNFINISHED = Q(status__in=Clip.UNFINISHED)
_SEGMENTS = Segment.objects.filter(clip=OuterRef("pk"))
SUBSETS = {
    "": ("All clips", Q()),
    "waiting": ("With incidents to review", Q(Exists(_SEGMENTS.filter(verdict="", incident__quieted_by=None)))),
    "confirmed": ("With confirmed incidents", Q(Exists(_SEGMENTS.filter(verdict=Verdict.CONFIRMED)))),
    "motion_only": ("Judged by motion only", Q(caveat__contains=MOTION_ONLY)),
    "wrong_view": ("Not this camera's view", Q(judgement=Clip.Judgement.WRONG_VIEW)),
    "moved": ("After the camera moved", Q(moved=True)),
    "unfinished": ("Not finished", UNFINISHED),
    "undated": ("Of unknown time", Q(recorded_at=None)),
    "doubtful": ("With a note on their time", ~Q(time_note="")),
    "problems": (
        "With a problem",
        Q(status=Clip.Status.FAILED)
        | Q(playback=Clip.Playback.FAILED)
        | ~Q(judgement=Clip.Judgement.OK)
        | ~Q(caveat=""),
    ),
}

Intervals = list[tuple[float, float]]


@dataclass
class Row:
    clip: Clip
    intervals: dict[str, Intervals]  # the clip's segments, by what became of them
    urgent: list[tuple[str, int]] = field(default_factory=list)  # the kind and id of those that are not dismissed

    @property
    def alerts(self) -> list[tuple[str, int]]:
        """The name and first segment of each urgent kind, gravest first."""
        firsts = dict(reversed(self.urgent))
        return [(KINDS[kind], firsts[kind]) for kind in sorted(firsts, key=gravity, reverse=True)]

    @property
    def url(self) -> str:
        return reverse("clip", args=[self.clip.pk])

    @property
    def counts(self) -> Counter[str]:
        return Counter({fate: len(intervals) for fate, intervals in self.intervals.items()})

    @property
    def marks(self) -> list[tuple[str, str]]:
        """For each fate, an SVG path over the parts of the clip that it holds. A day's segments take no more room."""
        cell = (self.clip.duration or 1) / STRIP_CELLS
        return [(fate, _outline(self.intervals[fate], cell)) for fate in FATES if fate in self.intervals]

    @property
    def cancelled(self) -> bool:
        return self.clip.error == CANCELLED

    @property
    def can_retry(self) -> bool:
        return self.clip.status == Clip.Status.FAILED or self.clip.playback == Clip.Playback.FAILED

    @property
    def can_cancel(self) -> bool:
        return self.clip.status in Clip.UNFINISHED


def clips_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = camera_context(request, pk)
    return render(request, "cameras/clips.html", context | clips_context(request, context))


def clips_context(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    """The list that the address asks for, given the camera's own context."""
    clips = context["camera"].clips.all()
    totals = Counter(dict(clips.values_list("purpose").annotate(Count("pk"))))
    _, subset = SUBSETS.get(request.GET.get("show", ""), SUBSETS[""])
    purpose = request.GET.get("purpose")
    if purpose not in Clip.Purpose.values:
        only_normal = totals[Clip.Purpose.NORMAL] and not clips.filter(subset, purpose=Clip.Purpose.REVIEW).exists()
        purpose = Clip.Purpose.NORMAL if only_normal else Clip.Purpose.REVIEW
    clips = clips.filter(purpose=purpose)

    if name := request.GET.get("name", "").strip():
        subset &= Q(name__icontains=clean_name(name))
    is_learned = Exists(learned_footage(context["camera"].model_id).filter(sha256=OuterRef("sha256")))
    listed = clips.filter(subset).annotate(is_learned=is_learned).prefetch_related("former_view").order_by("-pk")
    paginator = Paginator(listed, PAGE_SIZE)
    page = paginator.get_page(request.GET.get("page"))
    return {
        "purpose": purpose,
        "totals": totals,
        "question": open_question(context["camera"]),
        "unfinished": clips.filter(UNFINISHED).count(),
        "subsets": [(value, label) for value, (label, _) in SUBSETS.items()],
        "page": page,
        "page_numbers": paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1),
        "rows": _rows(list(page)),
        "can_act": context["can_manage" if purpose == Clip.Purpose.NORMAL else "can_review"],
    }


def _rows(clips: Sequence[Clip]) -> list[Row]:
    rows = {clip.pk: Row(clip, defaultdict(list)) for clip in clips}
    columns = ("pk", "clip", "start", "end", "kind", "verdict", "incident__quieted_by")
    segments = Segment.objects.filter(clip__in=rows).values_list(*columns)
    for pk, clip, start, end, kind, verdict, quieted_by in segments:
        if verdict:
            fate = "confirmed" if verdict == Verdict.CONFIRMED else "dismissed"
        else:
            fate = "quieted" if quieted_by else "waiting"
        rows[clip].intervals[fate].append((start, end))
        if gravity(kind) and fate in ("waiting", "confirmed"):
            rows[clip].urgent.append((kind, pk))
    return list(rows.values())


def _outline(intervals: Intervals, cell: float) -> str:
    runs = {(min(int(start / cell), STRIP_CELLS - 1), min(ceil(end / cell), STRIP_CELLS)) for start, end in intervals}
    return "".join(f"M{first} 0H{max(last, first + 1)}V1H{first}z" for first, last in sorted(runs))
