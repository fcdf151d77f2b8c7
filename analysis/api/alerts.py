"""Where alerts go, and the log of their delivery."""

from typing import Any

from django_filters.rest_framework import ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.alerts import destinations
from analysis.api.base import AdministratorViewSet, Id, IdFilter
from analysis.api.fields import BoundedList
from analysis.models import AlertEvent, Delivery, Destination, Segment
from ml.events.incidents import KINDS

LOGGED_EVENTS = [*AlertEvent.values, Delivery.SUMMARY, Delivery.TEST]
USUAL_EVENTS = [AlertEvent.FLAGGED, AlertEvent.FAILED, AlertEvent.WRONG_VIEW, AlertEvent.SILENT, AlertEvent.BACK]
INCIDENT_KINDS = KINDS | {Segment.LIKE_MISSED: "Like a marked one"}


@extend_schema_field({"type": "string", "pattern": "^([01][0-9]|2[0-3]):[0-5][0-9]$", "example": "22:00"})
class TimeOfDay(serializers.TimeField):
    format, input_formats = "%H:%M", ["%H:%M"]


class Hour(TimeOfDay):
    def __init__(self) -> None:
        about = "On each camera's clock; the hours may run across midnight. Null for the whole day."
        super().__init__(allow_null=True, required=False, help_text=about)


def _kinds() -> serializers.ListField:
    kind, about = serializers.ChoiceField(list(INCIDENT_KINDS)), "Of the incidents to tell of. Null for all."
    return BoundedList(child=kind, min_length=1, max_length=100, allow_null=True, required=False, help_text=about)


def _events(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField(AlertEvent.values), min_length=1, **options)


def _cameras(**options: Any) -> serializers.ListField:
    about = "Null for all cameras, those added later too."
    return BoundedList(child=Id(), allow_null=True, max_length=5000, help_text=about, **options)


class DestinationSerializer(serializers.ModelSerializer):
    events = _events()
    cameras = _cameras(source="camera_ids")
    kinds = _kinds()
    hours_from, hours_until = Hour(), Hour()

    class Meta:
        model = Destination
        read_only_fields = ["id", "name", "kind", "service", "enabled", "created_at"]
        fields = [*read_only_fields, "events", "cameras", "kinds", "hours_from", "hours_until"]


class DestinationWithSecretSerializer(DestinationSerializer):
    secret = serializers.CharField(help_text="Signs a webhook's messages, and is shown this once. Otherwise empty.")

    class Meta(DestinationSerializer.Meta):
        fields = [*DestinationSerializer.Meta.fields, "secret"]


class DestinationChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    url = serializers.CharField(max_length=4000, help_text="An http(s), Apprise or MQTT address. Never shown again.")
    events = _events(default=[event.value for event in USUAL_EVENTS])
    cameras = _cameras(default=None)
    kinds = _kinds()
    hours_from, hours_until = Hour(), Hour()
    enabled = serializers.BooleanField(required=False)


class NewDestinationSerializer(DestinationChangeSerializer):
    kind = serializers.ChoiceField(Destination.Kind.choices, default=Destination.Kind.WEBHOOK.value)


class DeliverySerializer(serializers.ModelSerializer):
    event = serializers.ChoiceField(LOGGED_EVENTS)
    payload = serializers.DictField()

    class Meta:
        model = Delivery
        read_only_fields = [
            *("id", "destination", "message_id", "summary", "status", "attempts", "outcome"),
            *("created_at", "attempted_at", "next_attempt_at"),
        ]
        fields = [*read_only_fields, "event", "payload"]


class DestinationViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, AdministratorViewSet
):
    queryset = Destination.objects.prefetch_related("cameras")
    serializer_class = DestinationSerializer
    ordering = "id"

    @extend_schema(request=NewDestinationSerializer, responses={201: DestinationWithSecretSerializer})
    def create(self, request: Request) -> Response:
        destination = destinations.create_destination(user=self.user, **self.read_body(NewDestinationSerializer))
        return Response(DestinationWithSecretSerializer(destination).data, status.HTTP_201_CREATED)

    @extend_schema(request=DestinationChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        destination, facts = self.get_object(), self.read_body(DestinationChangeSerializer, partial=True)
        destination = destinations.update_destination(destination=destination, user=self.user, **facts)
        return Response(DestinationSerializer(destination).data)

    def perform_destroy(self, instance: Destination) -> None:
        destinations.delete_destination(destination=instance, user=self.user)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(["post"], detail=True)
    def test(self, request: Request, pk: str) -> Response:
        """Sends a test message, once. Its delivery tells how that went."""
        delivery = destinations.send_test(destination=self.get_object())
        return Response(DeliverySerializer(delivery).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None, responses=DestinationWithSecretSerializer)
    @action(["post"], detail=True)
    def secret(self, request: Request, pk: str) -> Response:
        """Replaces a webhook's signing secret, at once."""
        destination = destinations.replace_secret(destination=self.get_object(), user=self.user)
        return Response(DestinationWithSecretSerializer(destination).data)


class DeliveryFilter(FilterSet):
    destination = IdFilter()
    status = ChoiceFilter(choices=Delivery.Status.choices)
    event = ChoiceFilter(choices=[(event, event) for event in LOGGED_EVENTS])


class DeliveryViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, AdministratorViewSet):
    queryset = Delivery.objects.all()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Sends it again now, with the same `webhook-id`."""
        destinations.retry_delivery(delivery=self.get_object(), user=self.user)
        return Response(DeliverySerializer(self.get_object()).data, status.HTTP_202_ACCEPTED)
