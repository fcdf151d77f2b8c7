"""Cameras."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.urls import reverse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access, sendfile
from analysis.api.base import AdministratorViewSet, ApiViewSet, CameraScopedViewSet, Id, Number
from analysis.api.fields import BoundedList
from analysis.api.jobs import JobSerializer
from analysis.api.schema import file_of
from analysis.api.times import CorrectionSerializer, chosen_clips, clock_offset, known_zone
from analysis.errors import Conflict
from analysis.models import Camera, Role, Source
from analysis.models.camera import SCORER_CHOICES
from analysis.selectors import previews, trend
from analysis.selectors.cameras import Overview, overviews
from analysis.services import cameras, learning, mending, sources, times, views
from analysis.sources import addresses

MIN_BUDGET, MAX_BUDGET = 0.001, 3600


def _zones(**options: Any) -> serializers.ListField:
    corner = BoundedList(child=Number(min_value=0, max_value=1), min_length=2, max_length=2)
    return BoundedList(
        child=BoundedList(child=corner, min_length=3, max_length=200),
        max_length=100,
        help_text="Polygons to ignore. A corner is [x, y], in shares of the picture's width and height.",
        **options,
    )


def _source(about: str) -> serializers.CharField:
    about += " It replaces the camera's other source, and an empty one ends it. For site admins."
    return serializers.CharField(max_length=4000, allow_blank=True, allow_null=True, required=False, help_text=about)


class CameraInputSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    scorer = serializers.ChoiceField(SCORER_CHOICES, required=False)
    alarm_budget = Number(min_value=MIN_BUDGET, max_value=MAX_BUDGET, required=False, help_text="False alarms an hour.")
    alert_budget = serializers.IntegerField(
        min_value=0, max_value=1000, required=False, help_text="Alerts a day from its source, urgent ones aside."
    )
    zones = _zones(required=False)
    retention_days = serializers.IntegerField(min_value=1, max_value=36500, allow_null=True, required=False)
    time_zone = serializers.CharField(validators=[known_zone], required=False, help_text="By default, the site's.")
    clock_offset = clock_offset(required=False)
    date_order = serializers.ChoiceField(
        Camera.DateOrder.choices, allow_blank=True, required=False, help_text="Of ambiguous dates in names."
    )
    stream_url = _source("An rtsp:// or rtsps:// address. `***` stands for the saved password.")
    watch_folder = _source("A folder under one in ODDFRAME_WATCH_ROOTS.")
    footage_limit_gb = Number(
        min_value=1e-6, max_value=1e7, allow_null=True, required=False, help_text="Null for a share of the disk."
    )


class CameraChangeSerializer(CameraInputSerializer):
    seen = CameraInputSerializer(
        required=False, partial=True, help_text="Settings as you last saw them. To overwrite a newer one is a 409."
    )


class ZonesSerializer(serializers.Serializer):
    zones = _zones()


class CoveredSerializer(serializers.Serializer):
    confirmed_covered = serializers.ListField(child=serializers.IntegerField(), help_text="Ids of segments.")


class ActivitySerializer(serializers.Serializer):
    job = serializers.IntegerField(source="pk")
    kind = serializers.CharField()
    scorer = serializers.CharField()
    stage = serializers.CharField()
    progress = serializers.FloatField()


class SourceSerializer(serializers.Serializer):
    kind = serializers.SerializerMethodField(help_text="`stream` or `folder`.")
    heard_at = serializers.DateTimeField(allow_null=True, help_text="When it was last known to be sending.")
    cause = serializers.CharField(help_text="Of a silence that was alerted: `stopped`, `frozen` or `covered`.")
    silent_since = serializers.DateTimeField(allow_null=True)
    trouble = serializers.CharField()
    lag = serializers.IntegerField(help_text="Seconds that a stream's scoring is behind, if more than a few.")
    is_unrecorded = serializers.BooleanField(help_text="A stream is watched, but the disk is full.")

    def get_kind(self, source: Source) -> str:
        return "stream" if source.camera.stream_url else "folder"


class CameraSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="camera.pk")
    name = serializers.CharField(source="camera.name")
    status = serializers.ChoiceField(Camera.Status.choices, help_text="`ready`: all feedback so far is in force.")
    role = serializers.ChoiceField(Role.choices, help_text="Yours.")
    scorer = serializers.ChoiceField(SCORER_CHOICES, source="camera.scorer")
    alarm_budget = serializers.FloatField(source="camera.alarm_budget")
    alert_budget = serializers.IntegerField(source="camera.alert_budget")
    zones = _zones(source="camera.zones")
    retention_days = serializers.IntegerField(source="camera.retention_days", allow_null=True)
    time_zone = serializers.CharField(source="camera.time_zone")
    clock_offset = serializers.FloatField(source="camera.clock_offset")
    date_order = serializers.CharField(source="camera.date_order")
    stream_url = serializers.SerializerMethodField(help_text="With `***` for its password. Null but for site admins.")
    watch_folder = serializers.SerializerMethodField(help_text="Null but for site admins.")
    footage_limit_gb = serializers.FloatField(source="camera.footage_limit_gb", allow_null=True)
    source_status = serializers.ChoiceField(Source.Status.choices, help_text="`silent` until it is first heard, too.")
    source_state = SourceSerializer(source="source", allow_null=True)
    synthetic = serializers.BooleanField(source="camera.synthetic")
    poster = serializers.SerializerMethodField()
    model = serializers.IntegerField(
        source="model.number", allow_null=True, help_text="The number of the one in force."
    )
    notes = serializers.ListField(child=serializers.CharField())
    flaws = serializers.ListField(child=serializers.CharField(), help_text="Why the model in force no longer fits.")
    waiting = serializers.IntegerField(help_text="Incidents in the queue.")
    urgent = serializers.DictField(child=serializers.IntegerField(), help_text="Of those, the urgent ones by kind.")
    motion_only = serializers.BooleanField(help_text="It learned or judges without the appearance model.")
    notices = serializers.ListField(
        child=serializers.CharField(), help_text="`moved`: it was bumped. `zones`: they were drawn for a former view."
    )
    activity = ActivitySerializer(allow_null=True)
    error = serializers.CharField()
    failed_job = serializers.IntegerField(source="failure.pk", allow_null=True)

    def get_stream_url(self, overview: Overview) -> str | None:
        return addresses.shown(overview.camera.stream_url) if self.context["request"].user.is_superuser else None

    def get_watch_folder(self, overview: Overview) -> str | None:
        return overview.camera.watch_folder if self.context["request"].user.is_superuser else None

    def get_poster(self, overview: Overview) -> str | None:
        return reverse("clip-media-poster", args=[overview.poster_clip]) if overview.poster_clip else None


class NewViewSerializer(serializers.Serializer):
    clip = Id(required=False, help_text="One that shows it. By default, the newest whose `judgement` is `wrong_view`.")


class NoticeSerializer(serializers.Serializer):
    notice = serializers.ChoiceField(["moved", "zones"])


class BudgetSerializer(serializers.Serializer):
    budget = Number(min_value=MIN_BUDGET, max_value=MAX_BUDGET, help_text="False alarms an hour.")


class SensitivitySerializer(serializers.Serializer):
    budget = serializers.FloatField()
    threshold = serializers.FloatField()
    shortfall = serializers.CharField(allow_null=True, help_text="Set when normal footage is too short for the budget.")
    clips = serializers.IntegerField(help_text="How many past clips were tried.")
    clips_untried = serializers.IntegerField()
    hours = serializers.FloatField()
    alarms_now = serializers.IntegerField(help_text="Those clips' segments in the queue: not decided, nor quieted.")
    alarms = serializers.IntegerField(help_text="How many there would be.")
    alarms_removed = serializers.IntegerField()
    alarms_added = serializers.IntegerField(help_text="At most: false alarms may quiet some of them.")
    confirmed = serializers.IntegerField()
    confirmed_lost = serializers.ListField(child=serializers.IntegerField(), help_text="Ids of segments.")


class TrendDaySerializer(serializers.Serializer):
    day = serializers.DateField(allow_null=True, help_text="Null for the clips of unknown time, which come first.")
    hours = serializers.FloatField()
    alarms = serializers.IntegerField()
    false_alarms = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    quieted = serializers.IntegerField()


class MotionCellSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    column = serializers.IntegerField()
    share = serializers.FloatField(help_text="Of all the traffic.")
    speed = serializers.FloatField(help_text="Picture heights a second.")
    directions = serializers.ListField(child=serializers.FloatField(), help_text="Eight shares, clockwise from right.")


class MotionMapSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    columns = serializers.IntegerField()
    cells = MotionCellSerializer(many=True)


def _shown(view: ApiViewSet, camera: Camera, code: int = status.HTTP_200_OK) -> Response:
    for overview in overviews([camera], view.user):
        return Response(CameraSerializer(overview, context={"request": view.request}).data, code)
    raise Http404


class CameraViewSet(CameraScopedViewSet):
    """The cameras on which you have a role."""

    queryset = Camera.objects.all()
    serializer_class = CameraSerializer
    ordering = "id"

    def get_queryset(self) -> QuerySet[Camera]:
        return access.cameras_for(self.request.user)

    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.get_queryset()) or []
        return self.get_paginated_response(self.get_serializer(overviews(page, self.user), many=True).data)

    @extend_schema(request=CameraInputSerializer, responses={201: CameraSerializer})
    def create(self, request: Request) -> Response:
        """For administrators."""
        access.require_administrator(self.user)
        settings = sources.checked(Camera(), self.read_body(CameraInputSerializer))
        camera = cameras.create_camera(user=self.user, **settings)
        return _shown(self, camera, status.HTTP_201_CREATED)

    def retrieve(self, request: Request, pk: str) -> Response:
        return _shown(self, self.get_object())

    @extend_schema(request=CameraChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """A new budget or new zones rescore past clips by themselves, and a new scorer is trained."""
        camera = self.get_object()
        settings = self.read_body(CameraChangeSerializer, partial=True)
        if (settings.keys() | settings.get("seen", {}).keys()) & sources.FOR_SITE_ADMINS:
            access.require_administrator(self.user)
        return _shown(self, cameras.update_camera(camera=camera, user=self.user, **sources.checked(camera, settings)))

    def destroy(self, request: Request, pk: str) -> Response:
        """Deletes its clips, verdicts and models too."""
        cameras.delete_camera(camera=self.get_object(), user=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(["post"], detail=True)
    def train(self, request: Request, pk: str) -> Response:
        """Learns from the camera's normal clips, once they are read, and from its verdicts."""
        job = learning.request_training(camera=self.get_object(), user=self.user)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=NewViewSerializer, responses={202: JobSerializer})
    @action(["post"], detail=True, url_path="accept-view")
    def accept_view(self, request: Request, pk: str) -> Response:
        """Learns a new view from the clips that show it. Earlier clips keep their results and verdicts."""
        job = views.request_new_view(camera=self.get_object(), user=self.user, **self.read_body(NewViewSerializer))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=NoticeSerializer)
    @action(["post"], detail=True, url_path="dismiss-notice")
    def dismiss_notice(self, request: Request, pk: str) -> Response:
        camera = self.get_object()
        views.dismiss_notice(camera=camera, **self.read_body(NoticeSerializer))
        return _shown(self, camera)

    @extend_schema(
        request=CorrectionSerializer,
        responses={202: inline_serializer("Corrected", {"clips": serializers.IntegerField()})},
    )
    @action(["post"], detail=True, url_path="correct-times")
    def correct_times(self, request: Request, pk: str) -> Response:
        """Gives the chosen clips a clock offset of their own, or with null the camera's again."""
        camera, given = self.get_object(), self.read_body(CorrectionSerializer)
        chosen = chosen_clips(camera, given)
        count = times.correct_clocks(camera=camera, user=self.user, chosen=chosen, clock_offset=given["clock_offset"])
        return Response({"clips": count}, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=file_of("image/jpeg"))
    @action(["get"], detail=True)
    def poster(self, request: Request, pk: str) -> HttpResponse:
        """A picture of the camera's view."""
        for overview in overviews([self.get_object()], self.user):
            if overview.poster_clip:
                return sendfile.send(access.clip_for(self.user, overview.poster_clip).poster_key, "image/jpeg")
        raise Conflict("This camera has no picture yet.")

    @extend_schema(responses=MotionMapSerializer)
    @action(["get"], detail=True, url_path="motion-map")
    def motion_map(self, request: Request, pk: str) -> Response:
        """Where things usually move, how fast and which way."""
        model = self.get_object().model
        if model is None or not model.summary["motion_map"]:
            raise Conflict("Only a trained graph scorer has a map of normal motion.")
        return Response(model.summary["motion_map"])

    @extend_schema(responses=inline_serializer("Trend", {"days": TrendDaySerializer(many=True)}))
    @action(["get"], detail=True)
    def trend(self, request: Request, pk: str) -> Response:
        """Alarms and their verdicts, day by day."""
        return Response({"days": TrendDaySerializer(trend.trend(self.get_object()), many=True).data})

    @extend_schema(parameters=[BudgetSerializer], responses=SensitivitySerializer)
    @action(["get"], detail=True)
    def sensitivity(self, request: Request, pk: str) -> Response:
        """What this budget would have done to past clips. It changes nothing."""
        preview = previews.preview_budget(self.get_object(), mend=mending.remake, **self.read_query(BudgetSerializer))
        return Response(SensitivitySerializer(preview).data)

    @extend_schema(request=ZonesSerializer, responses=CoveredSerializer)
    @action(["post"], detail=True, url_path="zones-preview")
    def zones_preview(self, request: Request, pk: str) -> Response:
        """Which confirmed incidents these zones would cover. It changes nothing."""
        covered = previews.covered_incidents(self.get_object(), mend=mending.remake, **self.read_body(ZonesSerializer))
        return Response({"confirmed_covered": covered})


class DemoViewSet(AdministratorViewSet):
    @extend_schema(request=None, responses={202: CameraSerializer})
    def create(self, request: Request) -> Response:
        """Makes a camera with a synthetic walkway scene, and runs it through the real pipeline."""
        return _shown(self, cameras.create_demo(user=self.user), status.HTTP_202_ACCEPTED)
