"""Starts workers when there is work for them, and ends them when there has been none, since each holds much memory."""

import logging
import math
import os
import time
from collections import Counter
from contextlib import suppress

from django.conf import settings
from django.db import Error, connection
from django.db.models import Count, Q
from django.utils import timezone

from analysis.live.sharing import CAMERAS_A_PROCESS
from analysis.models import Camera, Job, Source, Worker
from analysis.queue.order import uploads_in_flight
from analysis.selectors.weights import weights_are_awaited
from ml.appearance import weights
from webapp.supervisor.processes import Child

logger = logging.getLogger(__name__)

REPORT_SECONDS = 5


class Standby:
    """It has a Worker row of its own, so that a queue whose workers rest does not count as unserved."""

    def __init__(self, workers: dict[str, list[Child]]) -> None:
        """`workers` are those of each queue that may rest."""
        self._workers = workers
        self._needed_at: dict[tuple[str, int], float] = {}
        self._steady: Counter[str] = Counter()
        self._reported_at = -math.inf
        for children in workers.values():
            for child in children:
                child.is_wanted = False

    def tend(self) -> None:
        if not self._workers:
            return
        try:
            if time.monotonic() - self._reported_at >= REPORT_SECONDS:
                self._reported_at = time.monotonic()
                self._report()
            self._choose(self._demand())
        except Error as error:
            logger.debug("The workers stay as they are until the database answers: %s", error)
            connection.close()

    def close(self) -> None:
        with suppress(Error):
            Worker.objects.filter(name=Worker.name_of(os.getpid())).delete()

    def _demand(self) -> Counter[str]:
        """How many workers each queue could use."""
        active = Job.objects.filter(status__in=Job.ACTIVE).values_list("queue")
        pressing = active.annotate(count=Count("pk", filter=~Q(priority=Job.Priority.IDLE)))
        demand = Counter[str]({queue: max(count, 1) for queue, count in pressing})
        if uploads_in_flight().exists():  # they load while the file arrives
            demand |= Counter[str]([Job.Queue.SCORING, Job.Queue.MEDIA])
        sources = Camera.objects.filter(Q(stream_url__gt="") | Q(watch_folder__gt=""))
        if addresses := list(sources.values_list("stream_url", flat=True)):
            # One more than the streams need, to take a watched folder's next file or a dead worker's cameras at once.
            streams = sum(map(bool, addresses))
            demand |= Counter[str]({Job.Queue.SCORING: math.ceil(streams / CAMERAS_A_PROCESS) + 1})
        return demand | self._steady

    def _choose(self, demand: Counter[str]) -> None:
        now = time.monotonic()
        for queue, children in self._workers.items():
            for place, child in enumerate(children):
                if place < demand[queue] or (child.is_wanted and _is_busy(child)):
                    self._needed_at[queue, place] = now
                child.is_wanted = now - self._needed_at.get((queue, place), -math.inf) < settings.WORKER_REST_SECONDS

    def _report(self) -> None:
        has_weights = weights.find() is not None
        # A scoring worker is what tries the download again.
        self._steady = Counter([Job.Queue.SCORING] if not has_weights and weights_are_awaited() else [])
        is_scoring = any(child.process for child in self._workers[Job.Queue.SCORING])
        facts = {"queues": list(self._workers), "is_standby": True, "has_weights": None if is_scoring else has_weights}
        Worker.objects.update_or_create(name=Worker.name_of(os.getpid()), defaults=facts | {"seen_at": timezone.now()})


def _is_busy(child: Child) -> bool:
    if child.process is None:
        return False
    name = Worker.name_of(child.process.pid)
    return (
        Job.objects.filter(status=Job.Status.RUNNING, worker=name).exists()
        or Source.objects.filter(worker=name).exists()
    )
