"""Trying a camera's address, and the room that its footage has."""

import base64

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api.base import ApiViewSet
from analysis.errors import Conflict
from analysis.selectors.room import room_of
from analysis.services import sources
from ml.video import rtsp


class StreamSerializer(serializers.Serializer):
    stream_url = serializers.CharField(max_length=4000, help_text="`***` stands for the saved password.")


class StreamPreviewSerializer(serializers.Serializer):
    picture = serializers.SerializerMethodField(help_text="A JPEG, as a `data:` address.")
    codec = serializers.CharField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True, help_text="Frames a second.")

    def get_picture(self, preview: rtsp.Preview) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(preview.jpeg).decode()}"


class RoomSerializer(serializers.Serializer):
    limit = serializers.IntegerField(help_text="Bytes: the camera's own limit, or its share of the disk.")
    used = serializers.IntegerField(help_text="Bytes.")
    days = serializers.FloatField(allow_null=True, help_text="How many fit, going by its newest clips.")


class SourceViewSet(ApiViewSet):
    @extend_schema(request=StreamSerializer, responses=StreamPreviewSerializer)
    @action(["post"], detail=True, url_path="stream-preview")
    def stream_preview(self, request: Request, pk: str) -> Response:
        """Fetches one picture from an address, and saves nothing. For site admins."""
        access.require_administrator(self.user)
        camera = access.camera_for(self.user, int(pk))
        url = sources.stream_address(camera, self.read_body(StreamSerializer)["stream_url"])
        return Response(StreamPreviewSerializer(rtsp.probe(url)).data)

    @extend_schema(responses=RoomSerializer)
    @action(["get"], detail=True)
    def room(self, request: Request, pk: str) -> Response:
        """How much footage from its source the camera keeps."""
        found = room_of(access.camera_for(self.user, int(pk)))
        if found is None:
            raise Conflict("This camera has no source.")
        return Response(RoomSerializer(found).data)
