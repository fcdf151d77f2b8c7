"""What happened over a period, and the schedules on which that is sent."""

from typing import Any

from django.contrib.auth.models import User
from django.http import Http404, QueryDict
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access
from analysis.api import incident_serializers
from analysis.api.alerts import TimeOfDay
from analysis.api.base import AdministratorViewSet, ApiViewSet, Id
from analysis.api.fields import BoundedList
from analysis.api.times import MomentField, known_zone
from analysis.models import Camera, Destination, SummarySchedule
from analysis.selectors.coverage import STATES
from analysis.summary import periods, schedules, wording
from analysis.summary.facts import FATES, LISTED_STRETCHES, CameraSummary, by_default, summarise

IN_THE_ZONE = "With no offset, it is on the cameras' clock, or on the site's if their zones differ."


class ChoiceSerializer(serializers.Serializer):
    camera = BoundedList(child=Id(), max_length=500, required=False, help_text="Repeat it for each. By default, all.")
    period = serializers.ChoiceField(list(periods.NAMES), default="day", help_text="Unless times are given.")
    after = MomentField(required=False, help_text=IN_THE_ZONE)
    before = MomentField(required=False, help_text=IN_THE_ZONE)
    limit = serializers.IntegerField(min_value=1, max_value=500, default=48, help_text="Of incidents to list.")


def read_choice(user: User | Any, query: QueryDict) -> tuple[list[Camera], dict[str, Any]]:
    """The cameras, and the other inputs."""
    serializer = ChoiceSerializer(data=query)
    serializer.is_valid(raise_exception=True)
    given, allowed = dict(serializer.validated_data), access.cameras_for(user)
    if not (ids := set(given.pop("camera", ()))):
        return by_default(allowed), given
    cameras = list(allowed.filter(pk__in=ids).order_by("folded_name"))
    if len(cameras) < len(ids):
        raise Http404
    return cameras, given


class LocalTime(serializers.DateTimeField):
    """Keeps the offset that it has."""

    def enforce_timezone(self, value: Any) -> Any:
        return value


class HourSerializer(serializers.Serializer):
    start = LocalTime()
    seconds = serializers.FloatField(help_text="Of footage that was measured.")
    activity = serializers.FloatField(allow_null=True, help_text="Things moving, on average. Null with no footage.")
    usual = serializers.FloatField(allow_null=True, help_text="At that hour of like days, in the two weeks before.")
    is_busy = serializers.BooleanField()


class BlindStretchSerializer(serializers.Serializer):
    start = LocalTime()
    end = LocalTime()
    state = serializers.CharField(help_text="Any of those in `seconds` but `judged`.")


class CameraSummarySerializer(serializers.Serializer):
    id = serializers.IntegerField(source="camera.pk")
    name = serializers.CharField(source="camera.name")
    time_zone = serializers.CharField(source="camera.time_zone")
    seconds = inline_serializer("SecondsByState", {state: serializers.FloatField() for state in STATES})
    blind = serializers.SerializerMethodField(
        help_text=f"The {LISTED_STRETCHES} longest stretches that have no footage, or were not wholly judged."
    )
    blind_count = serializers.IntegerField()
    hours = HourSerializer(many=True)

    @extend_schema_field(BlindStretchSerializer(many=True))
    def get_blind(self, each: CameraSummary) -> Any:
        local = each.camera.local
        rows = [{"start": local(one.start), "end": local(one.end), "state": one.state} for one in each.blind]
        return BlindStretchSerializer(rows, many=True).data


class PeriodSummarySerializer(serializers.Serializer):
    after = LocalTime()
    before = LocalTime(help_text="No later than now.")
    headline = serializers.CharField()
    all_clear = serializers.BooleanField(help_text="No incident stands, and every camera judged all of the period.")
    remarks = serializers.ListField(child=serializers.CharField())
    counts = inline_serializer("IncidentsByFate", {fate: serializers.IntegerField() for fate in FATES})
    unreviewed_elsewhere = serializers.IntegerField(help_text="Incidents that wait, of other or unknown times.")
    undated_clips = serializers.IntegerField()
    incidents = serializers.SerializerMethodField(help_text="Those unreviewed or confirmed, gravest first.")
    cameras = CameraSummarySerializer(many=True)

    @extend_schema_field(incident_serializers.IncidentSerializer(many=True))
    def get_incidents(self, document: dict[str, Any]) -> Any:
        return incident_serializers.shown(document["ids"])


class SummaryViewSet(ApiViewSet):
    pagination_class = None

    @extend_schema(parameters=[ChoiceSerializer], responses=PeriodSummarySerializer, operation_id="summary_retrieve")
    def summary(self, request: Request) -> Response:
        """What happened over a period of at most 366 days, and how much of it was recorded and judged."""
        cameras, given = read_choice(self.user, request.query_params)
        limit = given.pop("limit")
        summary = summarise(cameras, periods.chosen(periods.zone_of(cameras), **given))
        period = summary.period
        document = vars(summary) | {
            "after": period.after.astimezone(period.zone),
            "before": period.before.astimezone(period.zone),
            "headline": wording.headline(summary),
            "all_clear": summary.all_clear,
            "remarks": wording.remarks(summary),
            "ids": list(summary.ranked().values_list("pk", flat=True)[:limit]),
        }
        return Response(PeriodSummarySerializer(document).data)


class ScheduleSerializer(serializers.ModelSerializer):
    destination = serializers.PrimaryKeyRelatedField(queryset=Destination.objects.all(), pk_field=Id())
    weekdays = BoundedList(
        child=serializers.IntegerField(min_value=0, max_value=6), min_length=1, max_length=7, help_text="Monday is 0."
    )
    time = TimeOfDay()
    time_zone = serializers.CharField(required=False, validators=[known_zone], help_text="By default, the site's.")

    class Meta:
        model = SummarySchedule
        read_only_fields = ["id", "covered_until", "due_at"]
        fields = [*read_only_fields, "destination", "weekdays", "time", "time_zone"]


class ScheduleViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, AdministratorViewSet):
    queryset = SummarySchedule.objects.all()
    serializer_class = ScheduleSerializer
    ordering = "id"

    @extend_schema(responses={201: ScheduleSerializer})
    def create(self, request: Request) -> Response:
        """Each summary covers the destination's cameras, since the one before."""
        schedule = schedules.create_schedule(user=self.user, **self.read_body(ScheduleSerializer))
        return Response(ScheduleSerializer(schedule).data, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: SummarySchedule) -> None:
        schedules.delete_schedule(schedule=instance, user=self.user)
