"""Search over everything that moved, and the tracks that it finds."""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from analysis import access, words
from analysis.api.base import ApiViewSet, CameraScopedViewSet, Id, cached
from analysis.api.schema import file_of
from analysis.api.times import ON_THE_CLOCK, MomentField
from analysis.errors import Conflict
from analysis.models import Role, Track
from analysis.selectors import search
from analysis.selectors.passages import Passage, passages_of
from analysis.services import indexing, segments
from ml.appearance.labels import LABELS

MOST_RESULTS = 1000
NO_WORDS = "Words cannot be searched for, since the text model could not be downloaded ({}). The other filters work."


@extend_schema_field({"type": "string", "example": "0.1,0.5,0.3,0.4"})
class AreaField(serializers.Field):
    def to_internal_value(self, data: Any) -> np.ndarray:
        try:
            x, y, w, h = map(float, str(data).split(","))
        except ValueError:
            x = y = w = h = -1
        if not (0 <= x < 1 and 0 <= y < 1 and 0 < w <= 1 and 0 < h <= 1):
            raise serializers.ValidationError("Give x,y,w,h as shares of the picture, such as 0.1,0.5,0.3,0.4.")
        return np.array([x, y, x + w, y + h])


class PeriodEnd(MomentField):
    def to_internal_value(self, value: Any) -> Any:
        """A date alone means its midnight."""
        return super().to_internal_value(f"{value}T00:00" if len(str(value)) == len("2024-03-05") else value)


class SearchQuerySerializer(serializers.Serializer):
    q = serializers.CharField(max_length=200, required=False, help_text="Words, such as `white van`.")
    like = Id(required=False, help_text="A track's id, to find more like it.")
    label = serializers.ChoiceField([*LABELS, "none"], required=False)  # type: ignore[assignment]
    camera = Id(required=False)
    area = AreaField(required=False, help_text="x,y,w,h as shares of the picture, that a track must pass through.")
    after = PeriodEnd(required=False, help_text=ON_THE_CLOCK)
    before = PeriodEnd(required=False, help_text=ON_THE_CLOCK)
    limit = serializers.IntegerField(min_value=1, max_value=500, default=48)
    offset = serializers.IntegerField(min_value=0, max_value=MOST_RESULTS - 1, default=0)


class TrackBoxSerializer(serializers.Serializer):
    x = serializers.IntegerField()
    y = serializers.IntegerField()
    w = serializers.IntegerField()
    h = serializers.IntegerField()


class TrackStepSerializer(TrackBoxSerializer):
    time = serializers.FloatField()


class TrackPartSerializer(serializers.Serializer):
    clip = serializers.IntegerField(source="clip.pk")
    start = serializers.FloatField()
    end = serializers.FloatField()


class TrackSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="track.pk")
    passage = serializers.UUIDField(source="track.passage", help_text="The same for all tracks of one passer-by.")
    camera = serializers.IntegerField(source="track.camera_id")
    camera_name = serializers.CharField(source="track.camera.name")
    clip = serializers.IntegerField(source="track.clip_id")
    clip_name = serializers.CharField(source="own.clip.name")
    start = serializers.FloatField(source="own.start", help_text="Seconds into `clip`.")
    end = serializers.FloatField(source="own.end")
    time = serializers.FloatField(source="track.time", help_text="The moment of `box` and `picture`.")
    box = TrackBoxSerializer()
    label = serializers.SerializerMethodField()  # type: ignore[assignment]  # DRF moves it off the class
    started_at = MomentField(allow_null=True, help_text="Of the whole passage. Null if it is not known.")
    ended_at = MomentField(allow_null=True)
    time_zone = serializers.CharField(source="track.camera.time_zone")
    parts = TrackPartSerializer(many=True, help_text="Each clip that the passage lies in.")
    picture = serializers.SerializerMethodField()
    fits = serializers.BooleanField(help_text="False if it is only among the nearest to the words or the example.")
    incident = serializers.IntegerField(source="segment.incident_id", allow_null=True, help_text="At that moment.")
    confirmed = serializers.SerializerMethodField(help_text="Whether that incident is.")

    def get_label(self, passage: Passage) -> str | None:
        return passage.track.label or None

    def get_picture(self, passage: Passage) -> str:
        return f"/api/v1/tracks/{passage.track.pk}/picture/?v={passage.track.passage.hex[:8]}"

    def get_confirmed(self, passage: Passage) -> bool:
        return bool(passage.segment and passage.segment.verdict)


class PlayedPartSerializer(TrackPartSerializer):
    purpose = serializers.CharField(source="clip.purpose")
    duration = serializers.FloatField(source="clip.duration")
    width = serializers.IntegerField(source="clip.width")
    height = serializers.IntegerField(source="clip.height")
    path = TrackStepSerializer(many=True)


class TrackDetailSerializer(TrackSerializer):
    parts = serializers.SerializerMethodField()  # type: ignore[assignment]

    @extend_schema_field(PlayedPartSerializer(many=True))
    def get_parts(self, passage: Passage) -> Any:
        parts = [vars(part) | {"path": passage.path_in(part)} for part in passage.parts]
        return PlayedPartSerializer(parts, many=True).data


class WordsSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="Of the text model: `ready`, `downloading` or `missing`.")
    progress = serializers.FloatField(allow_null=True)
    error = serializers.CharField()


class SearchSerializer(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = TrackSerializer(many=True)
    indexing = serializers.IntegerField(help_text="Clips that are not searchable yet.")
    clips = serializers.IntegerField(allow_null=True, help_text="How many there are in all, while that is not 0.")
    without_appearance = serializers.IntegerField(help_text="Clips that only area and time can find anything in.")
    unreadable = serializers.IntegerField(help_text="Clips that cannot be searched.")
    undated = serializers.IntegerField(help_text="Clips of unknown time, which `after` or `before` left out.")
    words = WordsSerializer()


class SearchViewSet(ApiViewSet):
    filter_backends: list[Any] = []

    @extend_schema(parameters=[SearchQuerySerializer], responses=SearchSerializer)
    def find(self, request: Request) -> Response:
        """Everything that moved, one result for each passer-by: best first, or latest first with no `q` or `like`."""
        filled = {name: text for name, text in request.query_params.dict().items() if text.strip()}
        given = self._valid(SearchQuerySerializer(data=filled))
        query = self._query(given)
        state, found = words.prepare(), search.Found()
        offset, end = given["offset"], min(given["offset"] + given["limit"], MOST_RESULTS)
        if "q" in given and state.state == "missing":
            raise Conflict(NO_WORDS.format(state.error))
        # Before the search, so that a clip which is indexed meanwhile is not taken for searched.
        coverage = search.coverage(query, lacks_words=state.state == "downloading")
        if "q" not in given or state.state == "ready":
            query.words = words.vector_of(given["q"]) if "q" in given else None
            found = search.find(query, end + 1)
            indexing.note_lost(found.lost)

        url = request.build_absolute_uri()
        page = {
            "next": replace_query_param(url, "offset", end) if end < min(len(found.hits), MOST_RESULTS) else None,
            "previous": replace_query_param(url, "offset", max(offset - given["limit"], 0)) if offset else None,
            "results": passages_of(found.hits[offset:end]),
        }
        return Response(SearchSerializer(page | asdict(coverage) | {"words": state}).data)

    def _query(self, given: dict[str, Any]) -> search.Query:
        """All of it but its words."""
        camera = given.get("camera")
        cameras = [access.camera_for(self.user, camera)] if camera else list(access.cameras_for(self.user))
        query = search.Query(cameras, area=given.get("area"), after=given.get("after"), before=given.get("before"))
        query.label = "" if given.get("label") == "none" else given.get("label")
        if "like" in given:
            query.like = get_object_or_404(access.visible(self.user, Track.objects.all()), pk=given["like"])
            if not query.like.vector:
                raise Conflict("This track was indexed without the appearance model, so its like cannot be found.")
        return query


class TrackViewSet(CameraScopedViewSet):
    queryset = Track.objects.all()
    serializer_class = TrackDetailSerializer
    write_role = Role.REVIEWER

    def retrieve(self, request: Request, pk: str) -> Response:
        """With its box through time, in each clip that the passer-by is in."""
        return Response(TrackDetailSerializer(self._passage()).data)

    @extend_schema(responses=file_of("image/jpeg"))
    @action(["get"], detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        return cached(HttpResponse(bytes(self.get_object().picture), content_type="image/jpeg"))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def mark(self, request: Request, pk: str) -> Response:
        """Marks the whole passage as a confirmed incident. What is marked already stays as it is."""
        stretches = [(part.clip, part.start, part.end) for part in self._passage().parts]
        segments.mark_stretches(stretches=stretches, user=self.user)
        return self.retrieve(request, pk)

    def _passage(self) -> Passage:
        for passage in passages_of([(self.get_object().pk, True)]):
            return passage
        raise Http404
