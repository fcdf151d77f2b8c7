"""The filters that the list, the count and the exports of incidents, and of segments, share."""

from typing import Any

from django.db.models import QuerySet
from django_filters.rest_framework import BaseInFilter, CharFilter, ChoiceFilter, FilterSet, NumberFilter
from drf_spectacular.utils import extend_schema_field

from analysis.api.base import IdFilter
from analysis.api.times import PeriodFilters, TimeFilters
from analysis.models import Incident, Segment, Verdict
from analysis.models.incident import IncidentQuerySet
from ml.appearance.labels import LABELS


@extend_schema_field(str)
class WordFilter(ChoiceFilter):
    """A choice of strings. A plain ChoiceFilter would get its schema type from the model field of its name."""


class IdsFilter(BaseInFilter, IdFilter):
    pass


class ReviewFilters(FilterSet):
    camera = IdFilter()
    group = IdFilter()
    verdict = ChoiceFilter(choices=[("none", "None"), *Verdict.choices], method="by_verdict")
    quieted = WordFilter(
        choices=[(choice, choice) for choice in ("false", "true", "any")],
        method="by_quieted",
        help_text="What feedback has quieted is left out unless this is `true` or `any`.",
    )
    kind = CharFilter(max_length=30)
    label = WordFilter(
        choices=[(choice, choice) for choice in ("none", *LABELS)], method="by_label", help_text="What it shows."
    )
    min_peak = NumberFilter("peak", "gte")
    min_length = NumberFilter("length", "gte")
    max_length = NumberFilter("length", "lte")

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        self.form.cleaned_data["quieted"] = self.form.cleaned_data["quieted"] or "false"
        return super().filter_queryset(queryset)

    def by_verdict(self, rows: QuerySet[Any], _name: str, verdict: Any) -> QuerySet[Any]:
        return rows.filter(verdict="" if verdict == "none" else verdict)

    def by_label(self, rows: QuerySet[Any], _name: str, label: Any) -> QuerySet[Any]:
        return rows.filter(label="" if label == "none" else label)

    def by_quieted(self, rows: QuerySet[Any], _name: str, quieted: Any) -> QuerySet[Any]:
        return rows if quieted == "any" else rows.filter(quieted_by__isnull=quieted == "false")


class SegmentFilter(ReviewFilters, TimeFilters):
    id = IdsFilter()
    clip = IdFilter()
    incident = IdFilter()


class IncidentFilter(ReviewFilters, PeriodFilters):
    id = IdsFilter(method="by_ids")
    clip = IdFilter(method="by_clip", help_text="Those with a segment in this clip.")

    @property
    def chosen_clip(self) -> int | None:
        return self.form.cleaned_data["clip"] if self.is_valid() else None

    def by_ids(self, rows: IncidentQuerySet, _name: str, ids: list[int]) -> QuerySet[Incident]:
        return rows.known_as(*ids)

    def by_clip(self, rows: QuerySet[Incident], _name: str, clip: int) -> QuerySet[Incident]:
        return rows.filter(pk__in=Segment.objects.filter(clip=clip).values("incident"))
