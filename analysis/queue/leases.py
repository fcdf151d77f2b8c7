"""Giving a job, or an alert destination, to one worker at a time.

A worker takes a lease on the row and renews it for as long as it works. If the worker dies, the lease runs out.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.models.lease import Leased

Row = TypeVar("Row", bound=Leased)

kept: dict[uuid.UUID | None, Leased] = {}  # what this process is working on, by claim


def free(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(Q(leased_until=None) | Q(leased_until__lte=timezone.now()))


def take(rows: QuerySet[Row], pk: int, **changes: Any) -> Row | None:
    """The row with a new claim, if it is free and among `rows`. Of workers that try at once, one gets it."""
    claim = uuid.uuid4()
    if not free(rows).filter(pk=pk).update(claim=claim, leased_until=_end(), **changes):
        return None
    return rows.model._default_manager.filter(pk=pk, claim=claim).first()


def held(row: Row) -> QuerySet[Row]:
    """The row, unless it has been released, deleted or taken by another worker."""
    return type(row)._default_manager.filter(pk=row.pk, claim=row.claim)


def renew(row: Leased, **changes: Any) -> None:
    held(row).update(leased_until=_end(), **changes)


def renew_all(rows: Sequence[Row], **changes: Any) -> None:
    if rows:
        type(rows[0])._default_manager.filter(claim__in=[row.claim for row in rows]).update(
            leased_until=_end(), **changes
        )


def release(row: Leased, **changes: Any) -> None:
    held(row).update(claim=None, leased_until=None, **changes)


@contextmanager
def keeping(row: Leased) -> Iterator[None]:
    """Have the worker's heartbeat renew this lease meanwhile."""
    kept[row.claim] = row
    try:
        yield
    finally:
        del kept[row.claim]


def renew_kept() -> None:
    for row in list(kept.values()):
        renew(row)


def _end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_STALE_SECONDS)
