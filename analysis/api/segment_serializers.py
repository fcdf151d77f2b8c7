"""A segment as the API shows it, and what reviewers send."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analysis.api.base import Id, Number
from analysis.api.fields import BoundedList
from analysis.api.times import RecordedAt
from analysis.models import Clip, Segment, Verdict

MAX_NOTE = 5000
MAX_BULK = 2000


class QuieterSerializer(serializers.Serializer):
    """The dismissed segment whose verdict quiets another."""

    id = serializers.IntegerField()
    incident = serializers.IntegerField(source="incident_id")
    clip = serializers.IntegerField(source="clip_id")
    clip_name = serializers.CharField(source="clip.name")
    verdict_by = serializers.CharField(source="verdict_by.username", allow_null=True)
    verdict_at = serializers.DateTimeField(allow_null=True)
    note = serializers.CharField()


class SegmentSerializer(serializers.ModelSerializer):
    clip_name = serializers.CharField(source="clip.name")
    clip_caveat = serializers.CharField(source="clip.caveat", help_text="What of its clip was not judged, if anything.")
    recorded_at = RecordedAt()
    time_zone = serializers.CharField(source="camera.time_zone")
    camera_name = serializers.CharField(source="camera.name")
    label = serializers.SerializerMethodField(  # type: ignore[assignment]  # DRF moves it off the class
        help_text="What it shows: `person`, `vehicle` or the like, if known."
    )
    verdict = serializers.SerializerMethodField()
    verdict_by = serializers.CharField(source="verdict_by.username", allow_null=True)
    moved_by = serializers.CharField(source="moved_by.username", allow_null=True, help_text="Who last moved its edges.")
    quieted_by = QuieterSerializer(allow_null=True)
    group_size = serializers.SerializerMethodField(help_text="How many of its group wait in the queue.")
    thumbnail = serializers.SerializerMethodField(help_text="Null until the clip's playback copy is ready.")
    preview = serializers.SerializerMethodField(help_text="Likewise.")

    class Meta:
        model = Segment
        read_only_fields = [
            *("id", "incident", "clip", "camera", "first_frame", "last_frame", "start", "end", "length"),
            *("peak", "peak_time", "reason", "kind", "origin", "group", "note", "verdict_at", "revision"),
        ]
        fields = [
            *read_only_fields,
            *("clip_name", "camera_name", "verdict", "verdict_by", "moved_by", "quieted_by", "group_size"),
            *("label", "clip_caveat", "recorded_at", "time_zone", "thumbnail", "preview"),
        ]

    @extend_schema_field(serializers.ChoiceField(Verdict.choices, allow_null=True))
    def get_verdict(self, segment: Segment) -> str | None:
        return segment.verdict or None

    def get_label(self, segment: Segment) -> str | None:
        return segment.label or None

    def get_group_size(self, segment: Segment) -> int:
        alone = int(not segment.verdict and not segment.quieted_by_id)
        return self.context["group_sizes"].get(segment.group, 0) if segment.group else alone

    def get_thumbnail(self, segment: Segment) -> str | None:
        return picture_address(segment, "thumbnail")

    def get_preview(self, segment: Segment) -> str | None:
        return picture_address(segment, "preview")


def shown(segments: Sequence[Segment]) -> Any:
    waiting = Segment.objects.filter(group__in={each.group for each in segments}, verdict="", quieted_by=None)
    sizes = dict(waiting.values_list("group").annotate(size=Count("pk")))
    return SegmentSerializer(segments, many=True, context={"group_sizes": sizes}).data


def picture_address(segment: Segment, name: str) -> str | None:
    """It changes when the picture does, so that browsers can keep it. `reverse` would take most of a list's time."""
    if segment.clip.playback != Clip.Playback.READY:
        return None
    return f"/api/v1/segments/{segment.pk}/{name}/?v={segment.clip.revision}.{segment.first_frame}.{segment.last_frame}"


def _note() -> serializers.CharField:
    return serializers.CharField(max_length=MAX_NOTE, allow_blank=True, default="")


class CountSerializer(serializers.Serializer):
    count = serializers.IntegerField()


class RevisionSerializer(serializers.Serializer):
    revision = serializers.IntegerField(
        required=False, help_text="As you last saw it. Needed to change another user's verdict; 409 if it is stale."
    )


class VerdictSerializer(RevisionSerializer):
    verdict = serializers.ChoiceField(Verdict.choices)
    note = _note()


class SeenSerializer(RevisionSerializer):
    id = Id()


class BulkVerdictSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(Verdict.choices, allow_null=True, help_text="Null takes the verdicts back.")
    note = _note()
    segments = BoundedList(child=SeenSerializer(), min_length=1, max_length=MAX_BULK)


class EditSerializer(serializers.Serializer):
    id = Id()
    revision = serializers.IntegerField(help_text="As your change left it. For a removed mark, its last one plus 1.")


class UndoSerializer(serializers.Serializer):
    segments = BoundedList(child=EditSerializer(), min_length=1, max_length=MAX_BULK)


class UndoneSerializer(serializers.Serializer):
    undone = serializers.ListField(child=Id(), help_text="The others have changed again since, and stay as they are.")


class EdgesSerializer(RevisionSerializer):
    start = Number(min_value=0, required=False)
    end = Number(min_value=0, required=False)


class MissedIncidentSerializer(serializers.Serializer):
    clip = Id()
    start = Number(min_value=0)
    end = Number(min_value=0)
    note = _note()
