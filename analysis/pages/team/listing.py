"""Long lists, newest first. They are paged by id, so a page holds still while rows are added."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django_filters import FilterSet

PAGE_SIZE = 50


@dataclass(frozen=True)
class Listing:
    rows: list[Any]
    older_than: int | None  # where the next page starts, if there is one


def newest_first(request: HttpRequest, rows: QuerySet[Any], filters: type[FilterSet]) -> Listing:
    """With the filters of the list's REST call. A value that one of them cannot read is left out."""
    rows = filters(request.GET, rows).qs
    start = request.GET.get("older_than", "")
    if start.isdecimal() and len(start) <= 18:
        rows = rows.filter(pk__lt=int(start))
    found = list(rows.order_by("-pk")[: PAGE_SIZE + 1])
    return Listing(found[:PAGE_SIZE], found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None)
