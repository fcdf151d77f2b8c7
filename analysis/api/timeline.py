"""A camera as one recording on a clock: its timeline, its clips around a moment, and where to skip to."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api.base import ApiViewSet
from analysis.api.clips import ClipSerializer
from analysis.api.times import ON_THE_CLOCK, MomentField
from analysis.models import Camera, Clip
from analysis.queue import scheduling
from analysis.selectors import timeline
from analysis.selectors.coverage import STATES
from ml.video.recordings import SLACK
from ml.video.wall_clock import instants

LONGEST = timedelta(days=1000)
SHORTEST_BUCKET = timedelta(milliseconds=1)
HURRIED_CLIPS = 3


def _numbers(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), **options)


class PeriodSerializer(serializers.Serializer):
    after = MomentField(required=False, help_text=f"By default, a day before `before`. {ON_THE_CLOCK}")
    before = MomentField(required=False, help_text="By default, a day after `after`, or the end of the footage.")
    buckets = serializers.IntegerField(min_value=1, max_value=5000, default=24, help_text="Equal parts to cut it into.")


class MarkSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    started_at = MomentField()
    ended_at = MomentField()
    standing = serializers.ChoiceField(timeline.STANDINGS)
    kind = serializers.CharField()
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]  # DRF moves it off the class
    count = serializers.IntegerField(help_text="How many short incidents of its bucket it is the gravest of.")


class CameraTimelineSerializer(serializers.Serializer):
    after = MomentField()
    before = MomentField()
    first = MomentField(allow_null=True, help_text="When the camera's dated footage begins.")
    newest = MomentField(allow_null=True, help_text="When its last clip begins.")
    last = MomentField(allow_null=True, help_text="When its footage ends.")
    undated = serializers.IntegerField(help_text="How many clips are of unknown time, and so on no timeline.")
    seconds = inline_serializer("BucketSeconds", {state: _numbers() for state in STATES})
    movement = _numbers(help_text="In each bucket, the seconds that things moved for, summed over the things.")
    incidents = MarkSerializer(many=True)


class AtSerializer(serializers.Serializer):
    at = MomentField(required=False, help_text=f"By default, now. {ON_THE_CLOCK}")


class PlaylistSerializer(serializers.Serializer):
    after = MomentField(allow_null=True, help_text="Null if there are no earlier clips.")
    before = MomentField(allow_null=True, help_text="Null if there are no later clips.")
    seam = serializers.FloatField(default=SLACK, help_text="Clips less than this many seconds apart follow on.")
    results = ClipSerializer(many=True, help_text="Those that show some of the period, in order of time.")


class SkipSerializer(AtSerializer):
    to = serializers.ChoiceField(["movement", "incident"], default="movement")
    back = serializers.BooleanField(default=False)


class LandingSerializer(serializers.Serializer):
    at = MomentField(allow_null=True, help_text="When it begins; null if there is none.")
    incident = serializers.IntegerField(allow_null=True)


class CameraTimelineViewSet(ApiViewSet):
    queryset = Camera.objects.all()

    def get_queryset(self) -> QuerySet[Camera]:
        return access.cameras_for(self.request.user)

    @extend_schema(parameters=[PeriodSerializer], responses=CameraTimelineSerializer)
    @action(["get"], detail=True)
    def timeline(self, request: Request, pk: str) -> Response:
        """For each bucket of a period, its seconds in each state and its movement; and the period's incidents."""
        camera, given = self.get_object(), self.read_query(PeriodSerializer)
        extent, day = timeline.extent(camera), timedelta(days=1)
        after, before = (_instant(given.get(name), camera) for name in ("after", "before"))
        before = before or (after + day if after else _instant(extent["last"], camera) or timezone.now())
        after = after or before - day
        if not SHORTEST_BUCKET * given["buckets"] <= before - after <= LONGEST:
            problem = f"The period must last from a millisecond a bucket to {LONGEST.days:,} days."
            raise serializers.ValidationError({"before": problem})
        return Response(extent | timeline.timeline(camera, after, before, given["buckets"]))

    @extend_schema(parameters=[AtSerializer], responses=PlaylistSerializer)
    @action(["get"], detail=True)
    def playlist(self, request: Request, pk: str) -> Response:
        """The clips around a moment. If those at it have no playback copy yet, theirs are made next."""
        camera = self.get_object()
        at = _instant(self.read_query(AtSerializer).get("at"), camera) or timezone.now()
        found = timeline.playlist(camera, at)
        ahead = [clip for clip in found["results"] if (at - clip.recorded_at).total_seconds() < (clip.duration or 1)]
        for clip in ahead[:HURRIED_CLIPS]:
            if clip.playback == Clip.Playback.PENDING:
                scheduling.hurry(clip)
        return Response(PlaylistSerializer(found).data)

    @extend_schema(parameters=[SkipSerializer], responses=LandingSerializer)
    @action(["get"], detail=True)
    def skip(self, request: Request, pk: str) -> Response:
        """The start of the next or last movement, or of an incident that is neither dismissed nor quieted."""
        camera, given = self.get_object(), self.read_query(SkipSerializer)
        at, incident = _instant(given.get("at"), camera) or timezone.now(), None
        if given["to"] == "incident":
            incident = timeline.next_incident(camera, at, back=given["back"])
            start = incident and incident.started_at
        else:
            start = (timeline.last_movement if given["back"] else timeline.next_movement)(camera, at)
        return Response({"at": camera.local(start), "incident": incident and incident.pk})


def _instant(moment: datetime | None, camera: Camera) -> datetime | None:
    """In UTC. Of a time that the camera's clock showed twice, the first."""
    return moment and instants(moment, camera.zone)[0]
