"""Segments and their verdicts."""

from pathlib import PurePath

from django.contrib.auth.models import User
from django.db.models import Prefetch
from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analysis import access, renders, sendfile
from analysis.api.base import CameraScopedViewSet, cached
from analysis.api.filters import SegmentFilter
from analysis.api.schema import file_of
from analysis.api.segment_serializers import (
    BulkVerdictSerializer,
    CountSerializer,
    EdgesSerializer,
    MissedIncidentSerializer,
    RevisionSerializer,
    SegmentSerializer,
    UndoneSerializer,
    UndoSerializer,
    VerdictSerializer,
    shown,
)
from analysis.models import Camera, Clip, Role, Segment
from analysis.services import audit, segments, undo, verdicts


class SegmentListing(CameraScopedViewSet):
    queryset = Segment.objects.all()
    filterset_class = SegmentFilter
    ordering = "recorded_at"
    ordering_fields = ("recorded_at", "urgency", "peak", "length", "start", "camera", "kind", "verdict")


class SegmentViewSet(SegmentListing):
    serializer_class = SegmentSerializer
    write_role = Role.REVIEWER

    def list(self, request: Request) -> Response:
        # The page is chosen from one table's index, and only then joined to the others.
        narrow = self.filter_queryset(access.to_sort(self.user, Segment.objects.all())).only(*self.ordering_fields)
        page = self.paginate_queryset(narrow) or []
        return self.get_paginated_response(_shown_by_id([segment.pk for segment in page]))

    @extend_schema(filters=True, responses=CountSerializer)
    @action(["get"], detail=False)
    def count(self, request: Request) -> Response:
        return Response({"count": self.filter_queryset(self.get_queryset()).count()})

    def retrieve(self, request: Request, pk: str) -> Response:
        return _answer(self.get_object())

    @extend_schema(request=MissedIncidentSerializer, responses={201: SegmentSerializer})
    def create(self, request: Request) -> Response:
        """Marks an incident that was missed. It counts as confirmed."""
        given = self.read_body(MissedIncidentSerializer)
        clip = access.clip_for(self.user, given.pop("clip"), Role.REVIEWER)
        return _answer(segments.mark_missed(clip=clip, user=self.user, **given), status.HTTP_201_CREATED)

    @extend_schema(request=EdgesSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Moves the edges."""
        segment = self.get_object()
        return _answer(segments.move_edges(segment=segment, user=self.user, **self.read_body(EdgesSerializer)))

    @extend_schema(parameters=[RevisionSerializer])
    def destroy(self, request: Request, pk: str) -> Response:
        """Removes a reviewer's mark."""
        segments.remove_mark(segment=self.get_object(), user=self.user, **self.read_query(RevisionSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=VerdictSerializer)
    @action(["put"], detail=True)
    def verdict(self, request: Request, pk: str) -> Response:
        """It stands for the whole incident. A false alarm quiets its like, once the camera is `ready` again."""
        segment = self.get_object()
        given = self.read_body(VerdictSerializer)
        verdicts.judge_segments(seen={segment.pk: given.pop("revision", None)}, user=self.user, **given)
        return _answer(segment)

    @extend_schema(parameters=[RevisionSerializer], responses={204: None})
    @verdict.mapping.delete
    def take_back(self, request: Request, pk: str) -> Response:
        """Takes the verdict back, which restores the segments that it quieted."""
        seen = {self.get_object().pk: self.read_query(RevisionSerializer).get("revision")}
        verdicts.judge_segments(seen=seen, verdict=None, note="", user=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        request=BulkVerdictSerializer, responses=inline_serializer("Judged", {"results": SegmentSerializer(many=True)})
    )
    @action(["post"], detail=False)
    def verdicts(self, request: Request) -> Response:
        """One verdict for many segments: all of them get it, or none."""
        given = self.read_body(BulkVerdictSerializer)
        seen = {each["id"]: each.get("revision") for each in given.pop("segments")}
        access.require_on_all(self.user, Segment.objects.all(), list(seen), Role.REVIEWER)
        verdicts.judge_segments(seen=seen, user=self.user, **given)
        return Response({"results": _shown_by_id([*seen])})

    @extend_schema(request=UndoSerializer, responses=UndoneSerializer)
    @action(["post"], detail=False)
    def undo(self, request: Request) -> Response:
        """Undoes your own change to each segment. A verdict that it replaced returns under its author's name."""
        return undo_own(self.user, "segment_id", self.read_body(UndoSerializer)["segments"])

    @extend_schema(responses=file_of("image/jpeg"))
    @action(["get"], detail=True)
    def thumbnail(self, request: Request, pk: str) -> HttpResponse:
        return cached(sendfile.send(renders.thumbnail_key(self.get_object()), "image/jpeg"))

    @extend_schema(responses=file_of("video/mp4", 200, 206))
    @action(["get"], detail=True)
    def preview(self, request: Request, pk: str) -> HttpResponse:
        """A few small seconds around the peak."""
        return cached(sendfile.send(renders.preview_key(self.get_object()), "video/mp4"))

    @extend_schema(responses=file_of("video/mp4", 200, 206))
    @action(["get"], detail=True)
    def video(self, request: Request, pk: str) -> HttpResponse:
        """Its incident as an MP4, across files, with the boxes drawn in. Of one over an hour, just this segment."""
        segment = self.get_object()
        name = f"{PurePath(segment.clip.name).stem} {segment.start:.0f}s.mp4"
        key = renders.export_key(segment)
        audit.record_download(
            user=self.user,
            action="export.video",
            target=name,
            camera=segment.camera,
            clip=segment.clip_id,
            segment=segment.pk,
        )
        return sendfile.send(key, "video/mp4", name)


def undo_own(user: User, column: str, named: list[dict[str, int]]) -> Response:
    edits = undo.own_edits(user, column, {each["id"]: each["revision"] for each in named})
    for camera_id in {edit.camera_id for edit in edits}:
        access.camera_for(user, camera_id, Role.REVIEWER)
    return Response({"undone": undo.undo(edits=edits, user=user)})


def _shown_by_id(ids: list[int]) -> list[dict[str, object]]:
    rows = Segment.objects.select_related("verdict_by", "moved_by").defer("signature")
    found = rows.prefetch_related(
        Prefetch("clip", Clip.objects.only("name", "revision", "playback", "caveat")),
        Prefetch("camera", Camera.objects.only("name", "time_zone")),
        Prefetch("quieted_by", rows.select_related("clip")),
    ).in_bulk(ids)
    return shown([found[pk] for pk in ids if pk in found])


def _answer(segment: Segment, code: int = status.HTTP_200_OK) -> Response:
    for document in _shown_by_id([segment.pk]):
        return Response(document, code)
    raise Http404
