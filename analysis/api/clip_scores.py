"""A clip's scores, whole or in the pieces that a player needs."""

from collections.abc import Iterator, Sized
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.api.base import CameraScopedViewSet, Number
from analysis.api.streaming import json_list, streamed, to_json
from analysis.models import Clip, Curve, Role
from analysis.models.camera import SCORER_CHOICES
from analysis.selectors import results
from analysis.services.jobs import request_curve
from ml.formats.result import Result

MAX_OVERLAY_SECONDS = 60
BATCH = 10_000  # frames or boxes that are turned into JSON at a time


class AlarmSerializer(serializers.Serializer):
    first_frame = serializers.IntegerField()
    last_frame = serializers.IntegerField(help_text="Included.")
    start = serializers.FloatField()
    end = serializers.FloatField()
    peak = serializers.FloatField()
    peak_frame = serializers.IntegerField()
    reason = serializers.CharField()
    kind = serializers.CharField()
    incident = serializers.IntegerField(help_text="Shared by the segments of one incident, across clips.")


class QuietedAlarmSerializer(AlarmSerializer):
    quieted_by = serializers.IntegerField(help_text="The id of the segment whose verdict quiets it.")


class BoxSerializer(serializers.Serializer):
    frame = serializers.IntegerField()
    x = serializers.IntegerField()
    y = serializers.IntegerField()
    w = serializers.IntegerField()
    h = serializers.IntegerField()
    score = serializers.FloatField()


class FrameScoresSerializer(serializers.Serializer):
    times = serializers.ListField(child=serializers.FloatField(), help_text="Seconds from the clip's first frame.")
    scores = serializers.ListField(child=serializers.FloatField())


class ResultSerializer(FrameScoresSerializer):
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    threshold = serializers.FloatField()
    notes = serializers.ListField(child=serializers.CharField())
    provisional = serializers.BooleanField()
    judgement = serializers.ChoiceField(Clip.Judgement.choices)
    caveat = serializers.CharField(allow_blank=True, help_text="What was not judged.")
    segments = AlarmSerializer(many=True)
    quieted = QuietedAlarmSerializer(many=True)
    boxes = BoxSerializer(many=True)


class TimelineQuerySerializer(serializers.Serializer):
    start = Number(default=0)
    end = Number(required=False)
    buckets = serializers.IntegerField(min_value=2, max_value=20_000, default=2000)
    scorer = serializers.ChoiceField(SCORER_CHOICES, required=False, help_text="One of the clip's curves.")


class TimelineSerializer(FrameScoresSerializer):
    duration = serializers.FloatField()
    threshold = serializers.FloatField()


class OverlayQuerySerializer(serializers.Serializer):
    start = Number(default=0)
    end = Number(required=False, help_text=f"Cut to {MAX_OVERLAY_SECONDS} s after the start.")
    graph = serializers.BooleanField(default=False, help_text="Add the tracks and their signed edges.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        latest = given["start"] + MAX_OVERLAY_SECONDS
        return given | {"end": min(given.get("end", latest), latest)}


class NodeSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The same for as long as the object is in view.")
    x = serializers.IntegerField()
    y = serializers.IntegerField()
    w = serializers.IntegerField()
    h = serializers.IntegerField()


class GraphSerializer(serializers.Serializer):
    frame = serializers.IntegerField()
    nodes = NodeSerializer(many=True)
    edges = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=3, max_length=3),
        help_text="Two nodes' ids, and a weight that is positive if they move alike.",
    )


class OverlaySerializer(FrameScoresSerializer):
    first_frame = serializers.IntegerField()
    boxes = BoxSerializer(many=True)
    graph = GraphSerializer(many=True)


class CurveSerializer(serializers.ModelSerializer):
    class Meta:
        model = Curve
        read_only_fields = ["status", "error"]
        fields = ["scorer", *read_only_fields]
        validators: list[Any] = []


def _document(summary: dict[str, Any], result: Result) -> Iterator[str]:
    def batches(rows: Sized) -> Iterator[slice]:
        return (slice(start, start + BATCH) for start in range(0, len(rows), BATCH))

    lists: dict[str, Iterator[list[Any]]] = {
        "times": (results.times_json(result.times[rows]) for rows in batches(result.times)),
        "scores": (results.scores_json(result.scores[rows]) for rows in batches(result.scores)),
        "boxes": (result.boxes[rows].as_json() for rows in batches(result.boxes)),
    }
    yield to_json({name: value for name, value in summary.items() if name not in lists}).removesuffix("}")
    for name, items in lists.items():
        yield f',"{name}":'
        yield from json_list(items)
    yield "}"


class ClipScoresViewSet(CameraScopedViewSet):
    queryset = Clip.objects.all()
    write_role = Role.REVIEWER

    @extend_schema(responses=ResultSerializer)
    @action(["get"], detail=True)
    def scores(self, request: Request, pk: str) -> HttpResponseBase:
        """One time and one score for each frame, the alarms and their boxes."""
        clip = self.get_object()
        result = results.result_of(clip)
        parts = _document(results.summary(clip, result), result)
        respond = streamed if max(len(result.times), len(result.boxes)) > BATCH else HttpResponse
        return respond(parts, content_type="application/json")

    @extend_schema(parameters=[TimelineQuerySerializer], responses=TimelineSerializer)
    @action(["get"], detail=True)
    def timeline(self, request: Request, pk: str) -> Response:
        """Every frame of a stretch if they fit in `buckets`, and otherwise the highest frame of each bucket."""
        return Response(results.timeline(self.get_object(), **self.read_query(TimelineQuerySerializer)))

    @extend_schema(parameters=[OverlayQuerySerializer], responses=OverlaySerializer)
    @action(["get"], detail=True)
    def overlay(self, request: Request, pk: str) -> Response:
        """From the frame on show at `start` to the first one after `end`."""
        return Response(results.overlay(self.get_object(), **self.read_query(OverlayQuerySerializer)))

    @extend_schema(responses=inline_serializer("Curves", {"results": CurveSerializer(many=True)}))
    @action(["get"], detail=True)
    def curves(self, request: Request, pk: str) -> Response:
        """The other scorers that this clip has been given to."""
        return Response({"results": CurveSerializer(self.get_object().curves.order_by("pk"), many=True).data})

    @extend_schema(request=CurveSerializer, responses={202: CurveSerializer})
    @curves.mapping.post
    def add_curve(self, request: Request, pk: str) -> Response:
        """Scores the clip with another scorer too, training that one first if the camera never has."""
        curve = request_curve(clip=self.get_object(), **self.read_body(CurveSerializer))
        return Response(CurveSerializer(curve).data, status.HTTP_202_ACCEPTED)
