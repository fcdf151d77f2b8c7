"""Background jobs."""

from django_filters.rest_framework import ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api.base import CameraScopedViewSet, IdFilter
from analysis.models import Job, Role
from analysis.services import jobs


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = read_only_fields = (
            *("id", "kind", "camera", "clip", "status", "stage", "progress", "error", "attempts"),
            *("created_at", "started_at", "finished_at"),
        )


class JobFilter(FilterSet):
    camera = IdFilter()
    clip = IdFilter()
    kind = ChoiceFilter(choices=Job.Kind.choices)
    status = ChoiceFilter(choices=Job.Status.choices)


class JobViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, CameraScopedViewSet):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_class = JobFilter

    def role_to_change(self, row: Job) -> str:
        return access.role_to_upload(row.clip.purpose) if row.clip and row.kind != Job.Kind.NEW_VIEW else Role.ADMIN

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        jobs.cancel_job(job=self.get_object(), user=self.user)
        return self.retrieve(request)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Queues the same work again, and answers with the new job."""
        job = jobs.retry_job(job=self.get_object(), user=self.user)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)
