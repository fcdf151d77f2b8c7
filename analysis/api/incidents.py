"""Incidents and their verdicts."""

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access, renders
from analysis.api.base import CameraScopedViewSet, cached
from analysis.api.filters import IncidentFilter
from analysis.api.incident_serializers import (
    BulkIncidentVerdictSerializer,
    IncidentSerializer,
    IncidentUndoSerializer,
    shown,
)
from analysis.api.schema import file_of
from analysis.api.segment_serializers import CountSerializer, RevisionSerializer, UndoneSerializer, VerdictSerializer
from analysis.api.segments import undo_own
from analysis.errors import Conflict
from analysis.models import Incident, Role
from analysis.services import verdicts


class IncidentListing(CameraScopedViewSet):
    queryset = Incident.objects.all()
    filterset_class = IncidentFilter
    ordering = "started_at"
    ordering_fields = ("started_at", "urgency", "peak", "length", "camera", "kind", "verdict")


class IncidentViewSet(IncidentListing):
    serializer_class = IncidentSerializer

    def get_object(self) -> Incident:
        role = Role.VIEWER if self.request.method in SAFE_METHODS else Role.REVIEWER
        return access.incident_for(self.user, int(self.kwargs["pk"]), role)

    def list(self, request: Request) -> Response:
        # The page is chosen from one table's index, and only then joined to the others.
        narrow = self.filter_queryset(access.to_sort(self.user, Incident.objects.all())).only(*self.ordering_fields)
        ids = [incident.pk for incident in self.paginate_queryset(narrow) or []]
        clip = IncidentFilter(request.query_params, narrow).chosen_clip
        return self.get_paginated_response(shown(ids, clip=clip))

    @extend_schema(filters=True, responses=CountSerializer)
    @action(["get"], detail=False)
    def count(self, request: Request) -> Response:
        return Response({"count": self.filter_queryset(self.get_queryset()).count()})

    def retrieve(self, request: Request, pk: str) -> Response:
        """An id that has since joined another incident gives that one."""
        return _answer(self.get_object())

    @extend_schema(request=VerdictSerializer)
    @action(["put"], detail=True)
    def verdict(self, request: Request, pk: str) -> Response:
        """A false alarm quiets like incidents of the camera. It is in force when the camera is `ready` again."""
        incident = self.get_object()
        given = self.read_body(VerdictSerializer)
        verdicts.judge_incidents(seen={incident.pk: given.pop("revision", None)}, user=self.user, **given)
        return _answer(incident)

    @extend_schema(parameters=[RevisionSerializer], responses={204: None})
    @verdict.mapping.delete
    def take_back(self, request: Request, pk: str) -> Response:
        """Takes the verdict back, which restores the incidents that it quieted."""
        seen = {self.get_object().pk: self.read_query(RevisionSerializer).get("revision")}
        verdicts.judge_incidents(seen=seen, verdict=None, note="", user=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        request=BulkIncidentVerdictSerializer,
        responses=inline_serializer("JudgedIncidents", {"results": IncidentSerializer(many=True)}),
    )
    @action(["post"], detail=False)
    def verdicts(self, request: Request) -> Response:
        """One verdict for many incidents: all of them get it, or none."""
        given = self.read_body(BulkIncidentVerdictSerializer)
        seen = {each["id"]: each.get("revision") for each in given.pop("incidents")}
        access.require_on_all(self.user, Incident.objects.all(), list(seen), Role.REVIEWER)
        verdicts.judge_incidents(seen=seen, user=self.user, **given)
        return Response({"results": shown([*seen])})

    @extend_schema(request=IncidentUndoSerializer, responses=UndoneSerializer)
    @action(["post"], detail=False)
    def undo(self, request: Request) -> Response:
        """Undoes your own verdict on each incident. One that it replaced returns under its author's name."""
        return undo_own(self.user, "incident_id", self.read_body(IncidentUndoSerializer)["incidents"])

    @extend_schema(responses=file_of("image/jpeg"))
    @action(["get"], detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        """Its strongest moment, with the box."""
        if jpeg := renders.incident_picture(self.get_object()):
            return cached(HttpResponse(jpeg, content_type="image/jpeg"), seconds=10)
        raise Conflict("There is no picture of this incident yet.")


def _answer(incident: Incident) -> Response:
    for document in shown([incident.pk], whole=True):
        return Response(document)
    raise Http404
