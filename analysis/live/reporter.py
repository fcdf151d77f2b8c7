"""Tells the site of a live camera's incidents as they open and grow."""

import logging
import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import connection, transaction

from analysis.locks import Gone, lock_camera
from analysis.models import Source
from analysis.queue import leases
from analysis.services import sightings
from ml.events.incidents import URGENT, Incident

logger = logging.getLogger(__name__)

GROWTH_SECONDS = 1.0  # between two reports of an incident that has only grown
RETRY_SECONDS = 2.0
# How soon after a break in the footage an incident may be one that began before it. What lies still is found late.
RESUMED_WITHIN, URGENT_RESUMED_WITHIN = timedelta(seconds=3), timedelta(seconds=60)
HEARD_UNTIL = timedelta(seconds=2)  # a dead worker's scores trailed what it last said it heard


@dataclass
class Report:
    seen: Incident
    started_at: datetime
    break_began: datetime | None
    picture: bytes | None = None  # until it has been stored
    pictured: tuple[str, float] = ("", 0.0)  # the kind and peak that the last one showed
    stored_kind: str | None = None
    stored_at: float = 0.0
    is_stored: bool = False

    @property
    def is_due(self) -> bool:
        is_news = self.seen.closed or self.seen.kind != self.stored_kind
        return not self.is_stored and (is_news or time.monotonic() - self.stored_at >= GROWTH_SECONDS)

    @property
    def wants_picture(self) -> bool:
        return self.is_due and (self.seen.kind != self.pictured[0] or self.seen.peak > self.pictured[1])


class Reporter:
    """A report that the database does not take is tried again for as long as its incident lasts."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._reports: dict[tuple[datetime, int], Report] = {}
        self.scored_until = self._break_began = source.heard_at and source.heard_at - HEARD_UNTIL
        self._resumed_at: datetime
        self._rests_until = 0.0

    def resume(self, at: datetime) -> None:
        """Scoring starts afresh, and numbers its incidents anew."""
        self._resumed_at, self._break_began = at, self.scored_until
        for report in self._reports.values():
            report.seen.closed = True

    def note(self, seen: Incident, started_at: datetime) -> Report:
        soon = URGENT_RESUMED_WITHIN if seen.kind in URGENT else RESUMED_WITHIN
        new = Report(seen, started_at, self._break_began if started_at - self._resumed_at <= soon else None)
        report = self._reports.setdefault((self._resumed_at, seen.id), new)
        report.seen, report.is_stored = seen, False
        return report

    def send(self) -> None:
        for key, report in list(self._reports.items()):
            if report.is_due and time.monotonic() >= self._rests_until:
                self._store(report)
            if report.is_stored and report.seen.closed:
                del self._reports[key]

    def _store(self, report: Report) -> None:
        seen = report.seen
        try:
            with transaction.atomic():
                camera = lock_camera(self._source.camera_id)
                if leases.held(self._source).exists():  # or else its clip tells
                    sightings.report(
                        camera=camera,
                        seen=seen,
                        started_at=report.started_at,
                        ended_at=report.started_at + timedelta(seconds=seen.end - seen.start),
                        picture=report.picture,
                        break_began=report.break_began,
                    )
        except Gone:
            pass
        except Exception:
            logger.exception("An incident of camera %d could not be stored", self._source.camera_id)
            report.is_stored = seen.closed  # its clip tells of it
            self._rests_until = time.monotonic() + RETRY_SECONDS
            connection.close()
            return
        return_connection()
        report.picture, report.stored_kind = None, seen.kind
        report.stored_at, report.is_stored = time.monotonic(), True


def return_connection() -> None:
    """To the pool, which a thread for each camera would otherwise empty."""
    if connection.vendor != "sqlite":
        connection.close()
