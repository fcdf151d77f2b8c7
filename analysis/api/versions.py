"""A camera's models."""

from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.api.base import CameraScopedViewSet, IdFilter
from analysis.models import ModelVersion
from analysis.services import learning


class TallySerializer(serializers.Serializer):
    false_alarms = serializers.IntegerField()
    confirmed = serializers.IntegerField()


class ComparisonSerializer(TallySerializer):
    """The camera's verdicts when the model was trained, and how many of them were flagged before and by it."""

    before = TallySerializer()
    after = TallySerializer()


class ModelVersionSerializer(serializers.ModelSerializer):
    active = serializers.SerializerMethodField()
    seconds = serializers.FloatField(source="summary.seconds", help_text="Of normal footage learned from.")
    notes = serializers.ListField(child=serializers.CharField(), source="summary.notes")
    motion_only = serializers.BooleanField(source="is_motion_only", help_text="Trained without the appearance model.")
    comparison = ComparisonSerializer()

    class Meta:
        model = ModelVersion
        read_only_fields = ["id", "camera", "number", "scorer", "held_reason", "former_view", "created_at"]
        fields = [*read_only_fields, "active", "seconds", "notes", "motion_only", "comparison"]

    def get_active(self, version: ModelVersion) -> bool:
        return version.camera.model_id == version.pk


class ModelVersionFilter(FilterSet):
    camera = IdFilter()


class ModelVersionViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, CameraScopedViewSet):
    queryset = ModelVersion.objects.select_related("camera")
    serializer_class = ModelVersionSerializer
    filterset_class = ModelVersionFilter

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def activate(self, request: Request, pk: str) -> Response:
        """Puts this model in force, whether it was held or is an older one. Past clips are scored again."""
        learning.activate(version=self.get_object(), user=self.user)
        return self.retrieve(request)
