"""Zips of evidence: asking for one, following its progress and fetching it."""

from typing import Any

from django.db.models import Prefetch
from django.http import HttpResponse
from django.urls import reverse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access, sendfile, storage
from analysis.api.base import ApiViewSet, CameraScopedViewSet, IdFilter
from analysis.api.schema import file_of
from analysis.api.times import ON_THE_CLOCK, MomentField
from analysis.errors import Conflict
from analysis.evidence import requests
from analysis.models import Evidence, Job, Role
from analysis.services import audit
from ml.video.wall_clock import instants


class SharingSerializer(serializers.Serializer):
    for_sharing = serializers.BooleanField(
        default=False, help_text="Blurs all but the incidents' own boxes, and leaves out sound, originals and notes."
    )


class StretchSerializer(SharingSerializer):
    after = MomentField(help_text=ON_THE_CLOCK)
    before = MomentField(help_text=ON_THE_CLOCK)


class EvidenceSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField(help_text="Answers 202 with this document until it serves the zip.")
    status = serializers.ChoiceField(Job.Status.choices, source="job.status")
    stage = serializers.CharField(source="job.stage")
    progress = serializers.FloatField(source="job.progress")
    error = serializers.CharField(source="job.error")
    warnings = serializers.ListField(child=serializers.CharField(), help_text="What the zip lacks.")

    class Meta:
        model = Evidence
        read_only_fields = ["id", "camera", "incident", "for_sharing", "name", "size", "created_at", "expires_at"]
        fields = [*read_only_fields, "url", "status", "stage", "progress", "error", "warnings"]

    def get_url(self, evidence: Evidence) -> str:
        return str(self.context["request"].build_absolute_uri(reverse("evidence-zip", args=[evidence.pk])))


def _accepted(view: ApiViewSet, evidence: Evidence) -> Response:
    document = EvidenceSerializer(evidence, context=view.get_serializer_context()).data
    return Response(document, status.HTTP_202_ACCEPTED, headers={"Retry-After": "1"})


class IncidentEvidenceViewSet(ApiViewSet):
    @extend_schema(request=SharingSerializer, responses={202: EvidenceSerializer})
    @action(["post"], detail=True)
    def evidence(self, request: Request, pk: str) -> Response:
        """Makes a zip of the incident, from 10 s before to 10 s after. Asking twice makes one."""
        incident, given = access.incident_for(self.user, int(pk)), self.read_body(SharingSerializer)
        return _accepted(
            self, requests.request_evidence(camera=incident.camera, incident=incident, user=self.user, **given)
        )


class StretchEvidenceViewSet(ApiViewSet):
    @extend_schema(request=StretchSerializer, responses={202: EvidenceSerializer})
    @action(["post"], detail=True)
    def evidence(self, request: Request, pk: str) -> Response:
        """Makes a zip of a stretch of the camera's clock, with at most two hours of footage."""
        camera, given = access.camera_for(self.user, int(pk)), self.read_body(StretchSerializer)
        # Of an hour that came twice, both halves are taken.
        given["after"], given["before"] = (
            instants(given["after"], camera.zone)[0],
            instants(given["before"], camera.zone)[-1],
        )
        return _accepted(self, requests.request_evidence(camera=camera, user=self.user, **given))


class EvidenceFilter(FilterSet):
    camera = IdFilter()


class EvidenceViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, CameraScopedViewSet):
    """Zips are kept for a day. The list has your own."""

    queryset = Evidence.objects.prefetch_related(Prefetch("jobs", Job.objects.order_by("pk")))
    serializer_class = EvidenceSerializer
    filterset_class = EvidenceFilter

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset if self.detail else super().filter_queryset(queryset.filter(requested_by=self.user))

    def role_to_change(self, row: Evidence) -> str:
        return Role.VIEWER if row.requested_by_id == self.user.pk else Role.ADMIN

    def destroy(self, request: Request, pk: str) -> Response:
        """Stops it, or removes its zip. Another person's takes the admin role."""
        requests.remove(Evidence.objects.filter(pk=self.get_object().pk))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={**file_of("application/zip", 200, 206), 202: EvidenceSerializer})
    @action(["get"], detail=True)
    def zip(self, request: Request, pk: str) -> HttpResponse:
        """The zip, or 202 while it is being made, or 409 with the cause if it could not be."""
        evidence = self.get_object()
        if not evidence.key:
            if evidence.job.status in Job.ACTIVE:
                return _accepted(self, evidence)
            raise Conflict(evidence.job.error or "The export was cancelled.")
        if not storage.exists(evidence.key):
            raise Conflict("The zip is no longer there. Export it again.")
        audit.record_download(user=self.user, action="export.downloaded", target=evidence.name, camera=evidence.camera)
        return sendfile.send(evidence.key, "application/zip", evidence.name)
