"""Cursor paging in any order that a list allows.

DRF's own cursor needs a column without ties. This one compares (column, id), so it is exact on scores and names,
and a row that leaves the list between two pages makes no other row be skipped.
"""

from typing import Any

from django.core import signing
from django.db.models import F, Q, QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

MAX_LIMIT = 500
MAY_BE_NULL = ("recorded_at", "started_at")  # unknown times sort before all others
_SORT_KEYS = {"camera": "camera_id", "kind": "kind__lower", "verdict": "verdict__lower"}  # as they are indexed


def order_of(request: Request, view: Any) -> str:
    """The list's column, with a minus for descending order. A view gives its `ordering` and any `ordering_fields`."""
    choices = _orders(view)
    asked = request.query_params.get("ordering") if choices else None
    if asked and asked not in choices:
        raise serializers.ValidationError({"ordering": [f"Choose one of {', '.join(choices)}."]})
    order = asked or getattr(view, "ordering", "-id")
    name = order.lstrip("-")
    return order.replace(name, _SORT_KEYS.get(name, name))


def in_order(rows: QuerySet[Any], order: str) -> QuerySet[Any]:
    if order.endswith(MAY_BE_NULL):
        column = F(order.lstrip("-"))
        return rows.order_by(
            *((column.desc(nulls_last=True), "-id") if "-" in order else (column.asc(nulls_first=True), "id"))
        )
    return rows.order_by(*dict.fromkeys([order, "-id" if order.startswith("-") else "id"]))


class KeysetPagination(CursorPagination):
    page_size_query_param = "limit"
    max_page_size = MAX_LIMIT

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self._url, self._order = request.build_absolute_uri(), order_of(request, view)
        limit, column = self.get_page_size(request) or MAX_LIMIT, self._order.lstrip("-")
        cursor = self._read(request.query_params.get("cursor"))
        is_back = bool(cursor and cursor["back"])
        descends = self._order.startswith("-") != is_back
        rows: list[Any] = []
        order = dict.fromkeys(f"-{name}" if descends else name for name in (column, "id"))
        for part in _parts_beyond(cursor, column, descends=descends):
            if len(rows) <= limit:
                rows += queryset.filter(part).order_by(*order)[: limit + 1 - len(rows)]
        has_more = len(rows) > limit
        self._rows = rows[:limit][::-1] if is_back else rows[:limit]
        self.has_next, self.has_previous = (True, has_more) if is_back else (has_more, bool(cursor))
        return self._rows

    def get_next_link(self) -> str | None:
        return self._link(self._rows[-1], back=False) if self.has_next and self._rows else None

    def get_previous_link(self) -> str | None:
        return self._link(self._rows[0], back=True) if self.has_previous and self._rows else None

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        schemas: dict[str, tuple[str, dict[str, Any]]] = {
            "cursor": ("From `next` or `previous`.", {"type": "string"}),
            "limit": (f"Rows a page, at most {MAX_LIMIT}.", {"type": "integer"}),
        }
        if choices := _orders(view):
            schemas["ordering"] = ("A minus sorts in descending order.", {"type": "string", "enum": choices})
        return [
            {"name": name, "in": "query", "required": False, "description": description, "schema": schema}
            for name, (description, schema) in schemas.items()
        ]

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        properties = {"next": link, "previous": link, "results": schema}
        return {"type": "object", "required": list(properties), "properties": properties}

    def _link(self, row: Any, *, back: bool) -> str:
        column = self._order.lstrip("-").partition("__")[0]
        value = getattr(row, column)
        cursor = {"value": None if value is None else str(value), "id": row.pk, "back": back}
        return replace_query_param(self._url, "cursor", signing.Signer(salt=self._order).sign_object(cursor))

    def _read(self, text: str | None) -> dict[str, Any] | None:
        try:
            return signing.Signer(salt=self._order).unsign_object(text) if text else None
        except signing.BadSignature:
            raise NotFound("This cursor does not belong to this list.") from None


def _parts_beyond(cursor: dict[str, Any] | None, column: str, *, descends: bool) -> list[Q]:
    """The rows after the cursor. Nulls are a part of their own: databases sort them differently, and an OR is slow."""
    nulls, values = Q(**{f"{column}__isnull": True}), Q(**{f"{column}__isnull": False})
    parts = [Q()] if column not in MAY_BE_NULL else [values, nulls] if descends else [nulls, values]
    if not cursor:
        return parts
    beyond, value = "lt" if descends else "gt", cursor["value"]
    further = Q(**{f"id__{beyond}": cursor["id"]})
    if value is None:
        return [nulls & further, *parts[parts.index(nulls) + 1 :]]
    # The first term is redundant, but lets the database use an index.
    rest = Q(**{f"{column}__{beyond}e": value}) & (Q(**{f"{column}__{beyond}": value}) | further)
    return [rest, *parts[1:]] if descends else [rest]


def _orders(view: Any) -> list[str]:
    return [sign + name for name in getattr(view, "ordering_fields", ()) for sign in ("", "-")]
