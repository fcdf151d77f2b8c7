"""Clips: taking them in, and their state."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django_filters.rest_framework import CharFilter, ChoiceFilter
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api.base import CameraScopedViewSet, Id, IdFilter
from analysis.api.times import ON_THE_CLOCK, MomentField, RecordedAt, TimeFilters
from analysis.models import Clip, Role
from analysis.services import audit, clips
from ml.video import limits


class ClipSerializer(serializers.ModelSerializer):
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was skipped, repaired or assumed.")
    motion_only = serializers.BooleanField(help_text="A person down or a left object would have been missed.")
    stale = serializers.BooleanField(help_text="The camera has changed, and the clip is still to be scored again.")
    recorded_at = RecordedAt()
    time_zone = serializers.CharField(source="camera.time_zone")

    class Meta:
        model = Clip
        read_only_fields = [
            *("id", "camera", "name", "purpose", "status", "stage", "progress", "error", "size", "sha256"),
            *("width", "height", "frames", "duration", "threshold", "provisional", "judgement", "caveat"),
            *("playback", "time_source", "clock_offset", "created_at", "revision", "moved", "former_view"),
        ]
        fields = [*read_only_fields, "recorded_at", "time_zone", "notes", "motion_only", "stale"]


def _recorded_at() -> MomentField:
    return MomentField(
        required=False,
        allow_null=True,
        help_text=f"When it began; by default, what its name, folders or header say. {ON_THE_CLOCK}",
    )


class NewClipSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)  # an empty one fails as a clip, with its cause
    camera = Id()
    folder = serializers.CharField(max_length=4096, allow_blank=True, required=False, help_text="Where the file lay.")
    purpose = serializers.ChoiceField(Clip.Purpose.choices, default=Clip.Purpose.REVIEW.value)
    recorded_at = _recorded_at()


class ClipChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=255)
    purpose = serializers.ChoiceField(Clip.Purpose.choices)
    recorded_at = _recorded_at()


class ClipFilter(TimeFilters):
    camera = IdFilter()
    purpose = ChoiceFilter(choices=Clip.Purpose.choices)
    status = ChoiceFilter(choices=Clip.Status.choices)
    judgement = ChoiceFilter(choices=Clip.Judgement.choices)
    name = CharFilter(lookup_expr="icontains", max_length=255)
    sha256 = CharFilter(max_length=64)


class ClipViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, CameraScopedViewSet):
    queryset = Clip.objects.prefetch_related("camera", "former_view")
    serializer_class = ClipSerializer
    filterset_class = ClipFilter
    ordering_fields = ("id", "name", "recorded_at")

    def role_to_change(self, row: Clip) -> str:
        return access.role_to_upload(row.purpose) if self.action in ("retry", "cancel") else Role.ADMIN

    @extend_schema(
        request={"multipart/form-data": NewClipSerializer}, responses={201: ClipSerializer, 200: ClipSerializer}
    )
    def create(self, request: Request) -> Response:
        """A file that the camera already has for this purpose answers 200 with that clip, so retrying is safe.

        If the stored copy was lost or damaged, this one takes its place.
        """
        given = self.read_body(NewClipSerializer)
        file = given.pop("file")
        camera = access.camera_for(self.user, given.pop("camera"), access.role_to_upload(given["purpose"]))
        limits.check_bytes(file.size)
        file.flush()
        given["folder"] = given.get("folder") or getattr(file, "folder", "")
        source = Path(file.temporary_file_path())
        clip, outcome = clips.add_clip(camera=camera, source=source, name=file.name, user=self.user, **given)
        is_new = outcome == clips.Outcome.ADDED
        return Response(ClipSerializer(clip).data, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @extend_schema(request=ClipChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        clip = self.get_object()
        facts: dict[str, Any] = self.read_body(ClipChangeSerializer, partial=True)
        return Response(ClipSerializer(clips.update_clip(clip=clip, user=self.user, **facts)).data)

    def perform_destroy(self, instance: Clip) -> None:
        clips.delete_clip(clip=instance, user=self.user)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        return self._act(clips.cancel_clip, "clip.cancelled")

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        return self._act(clips.retry_clip, "clip.retried")

    def _act(self, service: Callable[..., None], action: str) -> Response:
        clip = self.get_object()
        service(clip=clip)
        audit.record(user=self.user, action=action, target=clip.name, camera=clip.camera, clip=clip.pk)
        return self.retrieve(self.request)
