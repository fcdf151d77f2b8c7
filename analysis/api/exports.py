"""Incidents or segments, with their verdicts, as a file, written as a stream."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import action
from rest_framework.request import Request

from analysis.address import site_address
from analysis.api.base import CameraScopedViewSet
from analysis.api.incidents import IncidentListing
from analysis.api.paging import in_order, order_of
from analysis.api.schema import file_of
from analysis.api.segments import SegmentListing
from analysis.api.streaming import json_list, streamed
from analysis.models import Camera, Incident, Segment
from analysis.services import audit

BATCH = 2000
_RENAMED = {
    "camera_name": "camera__name",
    "clip_name": "clip__name",
    "verdict_by": "verdict_by__username",
    "clip_caveat": "clip__caveat",
}
SEGMENT_COLUMNS = (
    *("id", "camera", "camera_name", "clip", "clip_name", "recorded_at", "start", "end", "first_frame", "last_frame"),
    *("peak", "kind", "reason", "origin", "verdict", "note", "verdict_by", "verdict_at", "quieted_by"),
    *("label", "clip_caveat", "incident"),
)
_OWN = (
    *("id", "camera", "camera_name", "started_at", "ended_at", "length", "peak", "kind", "label", "reason"),
    *("verdict", "note", "verdict_by", "verdict_at", "quieted_by", "alert"),
)
INCIDENT_COLUMNS = (*_OWN, "clips", "clip", "clip_name", "start", "clip_caveat", "url")
_CSV = "UTF-8 with a byte order mark. Text that a spreadsheet would run starts with an apostrophe."

Row = dict[str, Any]


def _documented(name: str, columns: Sequence[str]) -> Any:
    objects = {200: {"type": "array", "items": {"type": "object", "required": list(columns)}}}
    as_json = "The same columns, as a list of objects."
    return extend_schema_view(
        as_csv=extend_schema(f"{name}_export_csv", filters=True, responses=file_of("text/csv"), description=_CSV),
        as_json=extend_schema(f"{name}_export_json", filters=True, responses=objects, description=as_json),
    )


class _Export(CameraScopedViewSet):
    table: str
    columns: Sequence[str]
    read: Callable[[list[int]], list[Row]]

    @action(["get"], detail=False)
    def as_csv(self, request: Request) -> StreamingHttpResponse:
        return self._download(f"{self.table}.csv", "text/csv; charset=utf-8", partial(_csv, self.columns))

    @action(["get"], detail=False)
    def as_json(self, request: Request) -> StreamingHttpResponse:
        return self._download(f"{self.table}.json", "application/json", json_list)

    def _download(
        self, name: str, content_type: str, encode: Callable[[Iterable[list[Row]]], Iterator[str]]
    ) -> StreamingHttpResponse:
        chosen = in_order(self.filter_queryset(self.get_queryset()), order_of(self.request, self))
        audit.record_export(user=self.user, target=name, table=self.table, rows=chosen)
        # The ids are fixed first, so that a slow download holds no database cursor open.
        ids = list(chosen.values_list("pk", flat=True))
        batches = (self.read(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return streamed(encode(batches), content_type=content_type, headers=headers)


def _rows(every: QuerySet[Any], columns: Sequence[str], ids: list[int]) -> list[Row]:
    values = every.filter(pk__in=ids).values_list(*(_RENAMED.get(name, name) for name in columns))
    found = {row[0]: dict(zip(columns, row, strict=True)) for row in values}
    cameras = Camera.objects.only("time_zone").in_bulk({row["camera"] for row in found.values()})
    times = [name for name in ("recorded_at", "started_at", "ended_at") if name in columns]
    for row in found.values():
        if row["camera"] in cameras:
            row |= {name: cameras[row["camera"]].local(row[name]) for name in times}
    rows = (found[pk] for pk in ids if pk in found)
    return [row | {name: row[name] or None for name in ("verdict", "label")} for row in rows]


def _incident_rows(ids: list[int]) -> list[Row]:
    """With the count of its clips, where in the first it starts, and the caveats of all."""
    parts: dict[Any, list[Any]] = defaultdict(list)
    segments = Segment.objects.filter(incident__in=ids).order_by("recorded_at")
    for incident, *part in segments.values_list("incident", "clip", "clip__name", "start", "clip__caveat"):
        parts[incident].append(part)
    rows, address = _rows(Incident.objects.all(), _OWN, ids), site_address()
    for row in rows:
        own = parts[row["id"]]
        row |= {"alert": row["alert"] or None, "clips": len({part[0] for part in own})}
        row |= zip(("clip", "clip_name", "start"), own[0] if own else [None] * 3, strict=False)
        row["clip_caveat"] = ". ".join(dict.fromkeys(part[-1] for part in own if part[-1]))
        row["url"] = f"{address}/incidents/{row['id']}/"
    return rows


@_documented("segments", SEGMENT_COLUMNS)
class SegmentExport(_Export, SegmentListing):
    table, columns = "segments", SEGMENT_COLUMNS
    read = staticmethod(partial(_rows, Segment.objects.all(), SEGMENT_COLUMNS))


@_documented("incidents", INCIDENT_COLUMNS)
class IncidentExport(_Export, IncidentListing):
    table, columns = "incidents", INCIDENT_COLUMNS
    read = staticmethod(_incident_rows)


def _csv(columns: Sequence[str], batches: Iterable[list[Row]]) -> Iterator[str]:
    yield "\ufeff"
    for rows in chain([[dict(zip(columns, columns, strict=True))]], batches):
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
