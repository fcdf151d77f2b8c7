"""A clip's video and pictures."""

import time

from django.db import close_old_connections
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from analysis import renders, sendfile
from analysis.api.base import CameraScopedViewSet, Number, cached
from analysis.api.schema import file_of
from analysis.models import Clip
from analysis.services import audit

# Scores and the playback copy are made side by side, so a program that saw `done` may be a moment early.
WAIT_FOR_COPY_SECONDS = 30


class FrameQuerySerializer(serializers.Serializer):
    time = Number(min_value=0, default=0, help_text="Seconds.")
    view = serializers.ChoiceField(["original", "enhanced", "difference", "detections"], default="original")
    rows = serializers.IntegerField(min_value=16, max_value=2160, default=480)
    exact = serializers.BooleanField(default=True, help_text="False gives a nearby keyframe, which is quicker.")


class ClipMediaViewSet(CameraScopedViewSet):
    queryset = Clip.objects.all()

    @extend_schema(responses=file_of("video/mp4", 200, 206))
    @action(["get"], detail=True)
    def video(self, request: Request, pk: str) -> HttpResponse:
        """A copy that browsers play, with byte ranges. Its frames have the same times as the scores."""
        deadline = time.monotonic() + WAIT_FOR_COPY_SECONDS
        clip = self.get_object()
        while (
            clip.playback == Clip.Playback.PENDING and clip.status == Clip.Status.DONE and time.monotonic() < deadline
        ):
            close_old_connections()
            time.sleep(0.2)
            clip = self.get_object()
        return sendfile.send(renders.playback_key(clip), "video/mp4")

    @extend_schema(responses=file_of("application/octet-stream", 200, 206))
    @action(["get"], detail=True)
    def original(self, request: Request, pk: str) -> HttpResponse:
        """The file just as it was uploaded."""
        clip = self.get_object()
        audit.record_download(
            user=self.user, action="export.original", target=clip.name, camera=clip.camera, clip=clip.pk
        )
        return sendfile.send(clip.original_key, "application/octet-stream", clip.name)

    @extend_schema(responses=file_of("image/jpeg"))
    @action(["get"], detail=True)
    def poster(self, request: Request, pk: str) -> HttpResponse:
        clip = self.get_object()
        renders.playback_key(clip)  # they are made together
        return cached(sendfile.send(clip.poster_key, "image/jpeg"))

    @extend_schema(parameters=[FrameQuerySerializer], responses=file_of("image/jpeg"))
    @action(["get"], detail=True)
    def frame(self, request: Request, pk: str) -> HttpResponse:
        jpeg = renders.frame(self.get_object(), **self.read_query(FrameQuerySerializer))
        return cached(HttpResponse(jpeg, content_type="image/jpeg"))
