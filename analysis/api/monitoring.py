"""Workers and queues, for people and for Prometheus."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis.api.base import IsAdministrator
from analysis.api.jobs import JobSerializer
from analysis.monitoring.metrics import exposition
from analysis.monitoring.status import site_status


class WorkerSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="host:pid")
    queues = serializers.ListField(child=serializers.CharField())
    device = serializers.CharField(help_text="`CPU` or the GPU's name. Empty until the worker has run a model.")
    alive = serializers.BooleanField()
    standby = serializers.BooleanField(help_text="It starts workers for its queues when there is work.")
    started_at = serializers.DateTimeField()
    seen_at = serializers.DateTimeField()
    job = JobSerializer(allow_null=True)


class QueueSerializer(serializers.Serializer):
    name = serializers.CharField()
    waiting = serializers.IntegerField()
    running = serializers.IntegerField()
    oldest_seconds = serializers.FloatField(help_text="How long the oldest job has waited.")
    workers = serializers.IntegerField(help_text="Live ones that serve it.")


class AppearanceSerializer(serializers.Serializer):
    """Whether the workers have the appearance model. Without it, clips are judged by motion only."""

    state = serializers.CharField(help_text="`ready`, `downloading`, `missing`, or `unknown` while none is alive.")
    progress = serializers.FloatField(allow_null=True, help_text="Of the download.")
    error = serializers.CharField(help_text="Why the last download failed.")


class SiteStatusSerializer(serializers.Serializer):
    appearance = AppearanceSerializer()
    workers = WorkerSerializer(many=True)
    queues = QueueSerializer(many=True)
    frames_per_second = serializers.FloatField(allow_null=True, help_text="Of one busy worker, over the last hour.")
    recent_failures = serializers.IntegerField(help_text="Jobs that failed in the last hour.")


class StatusView(APIView):
    permission_classes = [IsAdministrator]

    @extend_schema(responses=SiteStatusSerializer)
    def get(self, request: Request) -> Response:
        """The workers, their devices and the queues."""
        return Response(SiteStatusSerializer(site_status()).data)


class MetricsView(APIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(exposition(request.user), content_type=CONTENT_TYPE_PLAIN_0_0_4)
