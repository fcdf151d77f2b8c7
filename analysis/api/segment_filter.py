"""The filters that the list, the count and the exports of segments share."""

from typing import Any

from django.db.models import QuerySet
from django_filters.rest_framework import BaseInFilter, CharFilter, ChoiceFilter, NumberFilter
from drf_spectacular.utils import extend_schema_field

from analysis.api.base import IdFilter
from analysis.api.times import TimeFilters
from analysis.models import Segment, Verdict
from ml.appearance.labels import LABELS


@extend_schema_field(str)
class WordFilter(ChoiceFilter):
    """A choice of strings. A plain ChoiceFilter would get its schema type from the model field of its name."""


class IdsFilter(BaseInFilter, IdFilter):
    pass


class SegmentFilter(TimeFilters):
    id = IdsFilter()
    clip = IdFilter()
    camera = IdFilter()
    group = IdFilter()
    verdict = ChoiceFilter(choices=[("none", "None"), *Verdict.choices], method="by_verdict")
    quieted = WordFilter(
        choices=[(choice, choice) for choice in ("false", "true", "any")],
        method="by_quieted",
        help_text="Segments that feedback has quieted are left out unless this is `true` or `any`.",
    )
    kind = CharFilter(max_length=30)
    label = WordFilter(
        choices=[(choice, choice) for choice in ("none", *LABELS)], method="by_label", help_text="What it shows."
    )
    min_peak = NumberFilter("peak", "gte")
    min_length = NumberFilter("length", "gte")
    max_length = NumberFilter("length", "lte")

    def filter_queryset(self, queryset: QuerySet[Segment]) -> QuerySet[Segment]:
        self.form.cleaned_data["quieted"] = self.form.cleaned_data["quieted"] or "false"
        return super().filter_queryset(queryset)

    def by_verdict(self, segments: QuerySet[Segment], _name: str, verdict: Any) -> QuerySet[Segment]:
        return segments.filter(verdict="" if verdict == "none" else verdict)

    def by_label(self, segments: QuerySet[Segment], _name: str, label: Any) -> QuerySet[Segment]:
        return segments.filter(label="" if label == "none" else label)

    def by_quieted(self, segments: QuerySet[Segment], _name: str, quieted: Any) -> QuerySet[Segment]:
        return segments if quieted == "any" else segments.filter(quieted_by__isnull=quieted == "false")
