"""Segments and their verdicts as a file, written as a stream."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from analysis.api.paging import in_order, order_of
from analysis.api.schema import file_of
from analysis.api.segments import SegmentListing
from analysis.api.streaming import json_list, streamed
from analysis.models import Camera, Segment
from analysis.services import audit

BATCH = 2000
_RENAMED = {
    "camera_name": "camera__name",
    "clip_name": "clip__name",
    "verdict_by": "verdict_by__username",
    "clip_caveat": "clip__caveat",
}
COLUMNS = (
    *("id", "camera", "camera_name", "clip", "clip_name", "recorded_at", "start", "end", "first_frame", "last_frame"),
    *("peak", "kind", "reason", "origin", "verdict", "note", "verdict_by", "verdict_at", "quieted_by"),
    *("label", "clip_caveat"),
)

Row = dict[str, Any]


class ExportViewSet(SegmentListing):
    @extend_schema(filters=True, responses=file_of("text/csv"), operation_id="segments_export_csv")
    def as_csv(self, request: Request) -> StreamingHttpResponse:
        """UTF-8 with a byte order mark. Text that a spreadsheet would run starts with an apostrophe."""
        return self._download("segments.csv", "text/csv; charset=utf-8", _csv)

    @extend_schema(
        filters=True,
        responses={200: {"type": "array", "items": {"type": "object", "required": list(COLUMNS)}}},
        operation_id="segments_export_json",
    )
    def as_json(self, request: Request) -> StreamingHttpResponse:
        """The same columns, as a list of objects."""
        return self._download("segments.json", "application/json", json_list)

    def _download(
        self, name: str, content_type: str, encode: Callable[[Iterable[list[Row]]], Iterator[str]]
    ) -> StreamingHttpResponse:
        chosen = in_order(self.filter_queryset(self.get_queryset()), order_of(self.request, self))
        audit.record_export(user=self.user, target=name, segments=chosen)
        # The ids are fixed first, so that a slow download holds no database cursor open.
        ids = list(chosen.values_list("pk", flat=True))
        batches = (_rows(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return streamed(encode(batches), content_type=content_type, headers=headers)


def _rows(ids: list[int]) -> list[Row]:
    values: QuerySet[Segment, Any] = Segment.objects.filter(pk__in=ids).values_list(
        *(_RENAMED.get(name, name) for name in COLUMNS)
    )
    found = {row[0]: dict(zip(COLUMNS, row, strict=True)) for row in values}
    cameras = Camera.objects.only("time_zone").in_bulk({row["camera"] for row in found.values()})
    for row in found.values():
        if row["recorded_at"] and row["camera"] in cameras:
            row["recorded_at"] = cameras[row["camera"]].local(row["recorded_at"])
    rows = (found[pk] for pk in ids if pk in found)
    return [row | {name: row[name] or None for name in ("verdict", "label")} for row in rows]


def _csv(batches: Iterable[list[Row]]) -> Iterator[str]:
    yield "\ufeff"
    for rows in chain([[dict(zip(COLUMNS, COLUMNS, strict=True))]], batches):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row.values()) for row in rows)
        yield text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r", "\n"))
        return f"'{value}" if is_formula else value
    if isinstance(value, float):
        return round(value, 6)
    return value.isoformat(timespec="milliseconds") if hasattr(value, "isoformat") else value
