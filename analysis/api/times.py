"""Recording times in requests and answers. They are on the camera's clock, unless a request gives an offset."""

import re
from datetime import datetime
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.dateparse import parse_datetime
from django_filters.rest_framework import BooleanFilter, DateTimeFilter, FilterSet
from rest_framework import serializers

from analysis.api.base import Id, Number
from analysis.api.fields import BoundedList
from analysis.models import Camera
from analysis.selectors.times import recorded, zone_names

LARGEST_OFFSET = 30 * 366 * 86_400
ON_THE_CLOCK = "With no offset, it is on the camera's clock."


def sane_year(moment: datetime) -> None:
    """Near the ends of the calendar, a change of time zone overflows."""
    if not 1900 <= moment.year < 2200:
        raise ValidationError("Give a time between the years 1900 and 2200.")


def known_zone(name: str) -> None:
    if name not in zone_names():
        raise ValidationError("Give the name of a time zone, such as Europe/Lisbon.")


def clock_offset(**options: Any) -> Number:
    words = "Seconds to add to the recorder's times: negative if its clock is fast."
    return Number(min_value=-LARGEST_OFFSET, max_value=LARGEST_OFFSET, help_text=words, **options)


class MomentField(serializers.DateTimeField):
    """A time as it was given, with or without an offset."""

    default_validators = [sane_year]

    def enforce_timezone(self, value: datetime) -> datetime:
        return value

    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str) and not re.search(r"\d[Tt ]\d", value):  # a date alone would be read as midnight
            raise serializers.ValidationError("Give a date and a time of day, as in 2024-03-05T10:11:12+01:00.")
        return super().to_internal_value(value)


class RecordedAt(MomentField):
    """The time of a clip, a segment or an incident, with its camera's offset from UTC."""

    def __init__(self, column: str = "recorded_at") -> None:
        self._column = column
        super().__init__(read_only=True, allow_null=True, help_text="Null if it is not known.")

    def get_attribute(self, instance: Any) -> Any:
        return instance.camera.local(getattr(instance, self._column))


class _MomentFormField(forms.DateTimeField):
    def to_python(self, value: Any) -> datetime | None:
        try:
            return parse_datetime(value.strip()) or super().to_python(value) if value else None
        except ValueError:
            raise ValidationError(self.error_messages["invalid"], code="invalid") from None


class _RecordedFilter(DateTimeFilter):
    field_class = _MomentFormField

    def __init__(self, lookup_expr: str, column: str = "recorded_at", meaning: str = "") -> None:
        super().__init__(column, lookup_expr, validators=[sane_year], help_text=f"{meaning} {ON_THE_CLOCK}".strip())

    def filter(self, rows: QuerySet[Any], moment: datetime | None) -> QuerySet[Any]:
        cameras = Camera.objects.only("time_zone")
        before = self.lookup_expr == "lt"
        return rows.filter(recorded(moment, cameras, before=before, column=self.field_name)) if moment else rows


class TimeFilters(FilterSet):
    recorded_after = _RecordedFilter("gte")
    recorded_before = _RecordedFilter("lt")
    undated = BooleanFilter("recorded_at", "isnull", help_text="Of unknown time. Filters by time leave these out.")


class PeriodFilters(FilterSet):
    after = _RecordedFilter("gte", "ended_at", "Those that had not ended by then.")
    before = _RecordedFilter("lt", "started_at", "Those that had begun by then.")
    undated = BooleanFilter("started_at", "isnull", help_text="Of unknown time. Filters by time leave these out.")


class CorrectionSerializer(serializers.Serializer):
    clock_offset = clock_offset(allow_null=True)
    clips = BoundedList(child=Id(), min_length=1, max_length=2000, required=False)
    recorded_after = MomentField(required=False, help_text=ON_THE_CLOCK)
    recorded_before = MomentField(required=False, help_text=ON_THE_CLOCK)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given) == 1:
            raise serializers.ValidationError("Choose some clips, or a stretch of time.")
        return given


def chosen_clips(camera: Camera, given: dict[str, Any]) -> Q:
    chosen = Q(pk__in=given["clips"]) if "clips" in given else Q()
    for name in given.keys() & {"recorded_after", "recorded_before"}:
        chosen &= recorded(given[name], [camera], before=name == "recorded_before")
    return chosen
