"""An incident as the API shows it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Prefetch, Q
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analysis.api.fields import BoundedList
from analysis.api.segment_serializers import (
    MAX_BULK,
    BulkVerdictSerializer,
    EditSerializer,
    QuieterSerializer,
    SeenSerializer,
    picture_address,
)
from analysis.api.times import RecordedAt
from analysis.models import Camera, Clip, Incident, MergedIncident, Segment, Sighting, Verdict

LISTED_SEGMENTS = 100  # of one incident. What is left for a day lies in thousands of files
_PART_FIELDS = ("id", "clip", "first_frame", "last_frame", "start", "end", "peak", "peak_time", "kind", "revision")


class PartSerializer(serializers.ModelSerializer):
    clip_name = serializers.CharField(source="clip.name")
    clip_caveat = serializers.CharField(source="clip.caveat", help_text="What of its clip was not judged, if anything.")
    recorded_at = RecordedAt()
    moved_by = serializers.CharField(source="moved_by.username", allow_null=True, help_text="Who last moved its edges.")

    class Meta:
        model = Segment
        read_only_fields = [*_PART_FIELDS, "origin"]
        fields = [*read_only_fields, "clip_name", "clip_caveat", "recorded_at", "moved_by"]


class IncidentSerializer(serializers.ModelSerializer):
    camera_name = serializers.CharField(source="camera.name")
    time_zone = serializers.CharField(source="camera.time_zone")
    started_at = RecordedAt("started_at")
    ended_at = RecordedAt("ended_at")
    label = serializers.SerializerMethodField(  # type: ignore[assignment]  # DRF moves it off the class
        help_text="What it shows: `person`, `vehicle` or the like, if known."
    )
    verdict = serializers.SerializerMethodField()
    verdict_by = serializers.CharField(source="verdict_by.username", allow_null=True)
    quieted_by = QuieterSerializer(allow_null=True)
    group_size = serializers.SerializerMethodField(help_text="How many of its group wait in the queue.")
    alert = serializers.SerializerMethodField(
        help_text="`sent`, `held` while files around it arrive, `too_weak` or `over_budget` for the camera's budget, "
        "or `unwanted` for its kind or hour. Null if it was quieted, marked by a reviewer or found by scoring again."
    )
    lead = serializers.IntegerField(
        source="lead_id", allow_null=True, help_text="Its strongest segment; null until a clip holds it."
    )
    segments = PartSerializer(
        source="listed", many=True, help_text=f"By time. A list gives the first {LISTED_SEGMENTS}, and the lead."
    )
    segment_count = serializers.IntegerField()
    merged = serializers.ListField(
        source="merged_ids",
        child=serializers.IntegerField(),
        help_text="Ids that its parts had, which still lead here.",
    )
    thumbnail = serializers.SerializerMethodField(help_text="Null until there is a picture of it.")
    preview = serializers.SerializerMethodField(help_text="Null until its lead's playback copy is ready.")

    class Meta:
        model = Incident
        read_only_fields = [
            "id",
            "camera",
            "length",
            "peak",
            "kind",
            "reason",
            "group",
            "note",
            "verdict_at",
            "revision",
        ]
        fields = [
            *read_only_fields,
            *("camera_name", "time_zone", "started_at", "ended_at", "label", "verdict", "verdict_by", "quieted_by"),
            *("group_size", "alert", "lead", "segments", "segment_count", "merged", "thumbnail", "preview"),
        ]

    @extend_schema_field(serializers.ChoiceField(Verdict.choices, allow_null=True))
    def get_verdict(self, incident: Incident) -> str | None:
        return incident.verdict or None

    def get_label(self, incident: Incident) -> str | None:
        return incident.label or None

    def get_alert(self, incident: Incident) -> str | None:
        return incident.alert or None

    def get_group_size(self, incident: Incident) -> int:
        alone = int(not incident.verdict and not incident.quieted_by_id)
        return self.context["group_sizes"].get(incident.group, 0) if incident.group else alone

    def get_thumbnail(self, incident: Incident) -> str | None:
        live = f"/api/v1/incidents/{incident.pk}/picture/?v={incident.kind}"
        lead = picture_address(incident.lead, "thumbnail") if incident.lead else None
        return lead or (live if incident.pk in self.context["sighted"] else None)

    def get_preview(self, incident: Incident) -> str | None:
        return picture_address(incident.lead, "preview") if incident.lead else None


class BulkIncidentVerdictSerializer(BulkVerdictSerializer):
    segments = None  # type: ignore[assignment]
    incidents = BoundedList(child=SeenSerializer(), min_length=1, max_length=MAX_BULK)


class IncidentUndoSerializer(serializers.Serializer):
    incidents = BoundedList(child=EditSerializer(), min_length=1, max_length=MAX_BULK)


def shown(ids: Sequence[int], *, whole: bool = False, clip: int | None = None) -> Any:
    """Those that still exist, in this order. Of a long one, all segments are given if `whole`, and those of `clip`."""
    quieters = Segment.objects.select_related("verdict_by", "clip").defer("signature")
    cameras = Prefetch("camera", Camera.objects.only("name", "time_zone"))
    found = Incident.objects.select_related("verdict_by").prefetch_related(cameras, Prefetch("quieted_by", quieters))
    rows: dict[int, Any] = found.in_bulk(ids)
    for row in rows.values():
        row.listed, row.merged_ids, row.segment_count = [], [], 0
    _add_segments(rows, whole=whole, clip=clip)
    for pk, into in MergedIncident.objects.filter(into__in=list(rows)).values_list("pk", "into"):
        rows[into].merged_ids.append(pk)
    waiting = Incident.objects.filter(group__in={row.group for row in rows.values()}, verdict="", quieted_by=None)
    context = {
        "group_sizes": dict(waiting.values_list("group").annotate(size=Count("pk"))),
        "sighted": set(Sighting.objects.filter(incident__in=list(rows)).values_list("incident", flat=True)),
    }
    return IncidentSerializer([rows[pk] for pk in ids if pk in rows], many=True, context=context).data


def _add_segments(rows: dict[int, Any], *, whole: bool, clip: int | None) -> None:
    long = [] if whole else [row for row in rows.values() if row.parts > LISTED_SEGMENTS]
    wanted = Q(incident__in=rows.keys() - {row.pk for row in long})
    for row in long:
        first = row.segments.order_by("recorded_at").values_list("pk", flat=True)[:LISTED_SEGMENTS]
        wanted |= Q(pk__in=[*first, row.lead_id, *row.segments.filter(clip=clip).values_list("pk", flat=True)])
    segments = Segment.objects.filter(wanted).select_related("moved_by").defer("signature")
    clips = Prefetch("clip", Clip.objects.only("name", "revision", "playback", "caveat"))
    by_incident: dict[Any, dict[int, Segment]] = defaultdict(dict)
    for segment in segments.prefetch_related(clips).order_by("recorded_at", "pk"):
        by_incident[segment.incident_id][segment.pk] = segment
        segment.camera = rows[segment.incident_id or 0].camera
    for pk, row in rows.items():
        row.listed, row.lead = list(by_incident[pk].values()), by_incident[pk].get(row.lead_id)
        row.segment_count = row.segments.count() if row in long else len(row.listed)
