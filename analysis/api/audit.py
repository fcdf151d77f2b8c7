"""The audit trail."""

from django.db.models import QuerySet
from django_filters.rest_framework import CharFilter, FilterSet
from rest_framework import mixins, serializers

from analysis import access
from analysis.api.base import ApiViewSet, IdFilter, MomentFilter
from analysis.models import AuditEvent, Role


class AuditEventSerializer(serializers.ModelSerializer):
    details = serializers.DictField(help_text="A changed value is given as [before, after].")

    class Meta:
        model = AuditEvent
        read_only_fields = ["id", "at", "username", "camera", "camera_name", "action", "target"]
        fields = [*read_only_fields, "details"]


class AuditFilter(FilterSet):
    camera = IdFilter()
    username = CharFilter(max_length=150)
    action = CharFilter(
        lookup_expr="startswith", max_length=40, help_text="An action such as `clip.deleted`, or its start: `clip`."
    )
    after = MomentFilter("at", "gte")
    before = MomentFilter("at", "lt")


class AuditViewSet(mixins.ListModelMixin, ApiViewSet):
    """Who did what, newest first. A camera's admins see its events, and administrators see all."""

    queryset = AuditEvent.objects.all()
    serializer_class = AuditEventSerializer
    filterset_class = AuditFilter

    def get_queryset(self) -> QuerySet[AuditEvent]:
        return access.visible(self.request.user, self.queryset.all(), Role.ADMIN)
