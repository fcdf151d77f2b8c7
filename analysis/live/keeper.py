"""Leases live cameras for this worker, keeps their rows current, and lets them go."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django.db import connection
from django.utils import timezone

from analysis import events
from analysis.errors import DiskFull, is_disk_full
from analysis.jobs.chores import stopping
from analysis.live import filing, spools
from analysis.live.recorder import Recorder
from analysis.live.sharing import CAMERAS_A_PROCESS, host_of, next_holder
from analysis.live.watcher import Watcher
from analysis.models import Job, Source, Worker
from analysis.queue import leases
from analysis.services import silence
from analysis.storage.folder import flush_to_disk

logger = logging.getLogger(__name__)

# In seconds.
PATIENCE = 2  # with a worker whose turn it is to take a camera
PATIENCE_WHEN_FULL = 6  # for another worker to start, and take a new camera
REPORT_SECONDS = 2
LAG_WORTH_SAYING = 3
MOVE_SECONDS = 15  # between two cameras given up to an idler host
RETRY_SECONDS = 15
STOP_SECONDS = 1.5
LATELY = timedelta(seconds=12)  # when a worker that lives has reported
_TUNING = ("camera__model", "camera__tuning_revision", "camera__zones")
_COLUMNS = ("pk", "claim", "leased_until", "worker", "heard_at", "trouble", "cause", "lag", "is_unrecorded", *_TUNING)


class Feed:
    """A camera that this process holds."""

    def __init__(self, source: Source) -> None:
        assert source.claim
        self.source, self.folder = source, spools.Folder(source.camera_id, source.claim)
        self._lock = ExitStack()
        self._lock.enter_context(self.folder.held())
        self.recorder = Recorder(source.camera.stream_url, self.folder)
        self.watcher = Watcher(source, self.recorder)
        self._watching = threading.Thread(target=self.watcher.run, daemon=True)
        self._watching.start()
        threading.Thread(target=self.recorder.run, daemon=True).start()

    def file_what_is_done(self) -> None:
        unfiled = self.recorder.unfiled
        while unfiled and unfiled[0].is_done:
            filing.file_part(self.source.camera_id, unfiled[0])
            unfiled.popleft()

    def wait(self, seconds: float = 0) -> bool:
        """Whether the watcher has ended."""
        self._watching.join(max(0, seconds))
        return not self._watching.is_alive()

    def abandon(self) -> None:
        """What is still unfiled is then recovered as if this process had died."""
        self._lock.close()


class Keeper:
    """`look`, `flush` and `file` are chores, each on a thread of its own."""

    def __init__(self, worker: str) -> None:
        self._worker = worker
        self.feeds: dict[int, Feed] = {}
        self._ending: list[Feed] = []
        self._free_since: dict[int, float] = {}
        self._rests_until: dict[spools.Folder, float] = {}
        self._reported_at, self._moved_at = 0.0, time.monotonic()
        self._looking, self._filing = threading.Lock(), threading.Lock()

    def look(self) -> None:
        with self._looking:
            self._release_dead()
            streams = Source.objects.filter(camera__stream_url__gt="")
            rows = {row.pk: row for row in streams.values_list(*_COLUMNS, named=True)}
            for pk, feed in list(self.feeds.items()):
                if pk not in rows or rows[pk].claim != feed.source.claim:
                    self._end(feed)
            if rows and not stopping.is_set():
                self._tend(rows)
                self._take_free(rows)
                self._even_out(rows)

    def flush(self) -> None:
        """So that a power cut costs no more than a kill."""
        for feed in list(self.feeds.values()):
            for part in list(feed.recorder.unfiled)[-2:]:
                with suppress(FileNotFoundError):
                    flush_to_disk(part.path)

    def file(self) -> None:
        with self._filing:
            for feed in [*self.feeds.values(), *self._ending]:
                has_ended = feed in self._ending and feed.wait()
                self._try(feed.folder, feed.file_what_is_done)
                if has_ended:
                    self._ending.remove(feed)
                    feed.abandon()
            for folder in spools.abandoned():
                self._release(folder)
                self._try(folder, partial(filing.recover, folder))

    def _try(self, folder: spools.Folder, work: Callable[[], None]) -> None:
        """The footage stays where it is, so whatever fails can be tried again, and holds up no other camera."""
        if time.monotonic() >= self._rests_until.get(folder, 0):
            self._rests_until.pop(folder, None)
            try:
                work()
            except Exception as error:
                if not (isinstance(error, DiskFull) or is_disk_full(error)):
                    logger.exception("Footage of camera %d waits in %s to be stored", folder.camera_id, folder.path)
                    self._rests_until[folder] = time.monotonic() + RETRY_SECONDS
                    connection.close()

    def stop(self) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        with self._looking:
            for feed in list(self.feeds.values()):
                self._end(feed)
        for feed in list(self._ending):
            if not feed.wait(deadline - time.monotonic()):  # its footage must not wait for this host to come back
                feed.recorder.skip_backlog()
        self.file()

    def _end(self, feed: Feed) -> None:
        feed.recorder.stop()
        self._ending.append(self.feeds.pop(feed.source.pk))
        leases.release(feed.source, worker="", lag=0, is_unrecorded=False)

    def _release_dead(self) -> None:
        for folder in spools.abandoned():
            self._release(folder)

    @staticmethod
    def _release(folder: spools.Folder) -> None:
        """Its process is known to be dead, so the camera need not wait for the lease to run out."""
        dead = Source(camera_id=folder.camera_id, claim=folder.claim)
        if leases.held(dead).exists():
            leases.release(dead)

    def _tend(self, rows: dict[int, Any]) -> None:
        if not self.feeds:
            return
        watched = events.watched_cameras(list(self.feeds))
        for pk, feed in self.feeds.items():
            feed.watcher.tuning_now = tuple(getattr(rows[pk], name) for name in _TUNING)
            feed.watcher.wall.watched = len(watched) if pk in watched else 0
        as_before = [feed.source for pk, feed in self.feeds.items() if self._report(feed, rows[pk])]
        if time.monotonic() - self._reported_at >= REPORT_SECONDS - 0.1:
            self._reported_at = time.monotonic()
            leases.renew_all([feed.source for feed in self.feeds.values() if feed.source not in as_before])
            silence.still_heard(as_before)

    @staticmethod
    def _report(feed: Feed, row: Any) -> bool:
        """Store what has changed, and say whether the camera is sending."""
        source, recorder, blindness = feed.source, feed.recorder, feed.watcher.blindness
        lag = round(recorder.lag) if recorder.lag >= LAG_WORTH_SAYING else 0
        is_unrecorded = bool((part := recorder.part) and part.is_unwritten)
        if (lag, is_unrecorded) != (row.lag, row.is_unrecorded):
            leases.renew(source, lag=lag, is_unrecorded=is_unrecorded)
            events.changed(source.pk)
        if recorder.trouble and recorder.trouble != row.trouble:
            silence.note_trouble(source, recorder.trouble)
        if recorder.trouble or time.time() - recorder.heard_at > REPORT_SECONDS:
            return False
        if (
            row.trouble
            or row.cause == Source.Cause.STOPPED
            or not row.heard_at
            or row.heard_at < source.overdue_before()
        ):
            silence.heard(source)
        if blindness.cause and not row.cause:
            silence.picture_lost(source, blindness.cause, datetime.fromtimestamp(blindness.since, UTC))
        elif blindness.sees and row.cause:
            silence.picture_back(source)
        return True

    def _take_free(self, rows: dict[int, Any]) -> None:
        now = timezone.now()
        free = [row for row in rows.values() if row.leased_until is None or row.leased_until <= now]
        self._free_since = {row.pk: self._free_since.get(row.pk, time.monotonic()) for row in free}
        if not free:
            return
        load = Counter(row.worker for row in rows.values() if row.pk not in self._free_since)
        dead = {row.worker for row in free if row.worker != self._worker}  # since they have lost one
        workers = (self._workers() | set(load)) - dead
        for row in free:
            chosen = next_holder(workers, load)
            load[chosen] += 1
            patience = 0 if chosen == self._worker else PATIENCE
            if len(self.feeds) >= CAMERAS_A_PROCESS and not row.worker:
                patience = PATIENCE_WHEN_FULL
            if time.monotonic() - self._free_since[row.pk] >= patience:
                streams = Source.objects.filter(camera__stream_url__gt="")
                source = leases.take(streams, row.pk, worker=self._worker, lag=0, is_unrecorded=False)
                if source is None:  # another worker is at it, and the next look shows what it took
                    return
                self._start(source)

    def _start(self, source: Source) -> None:
        if lost := self.feeds.get(source.pk):  # its lease ran out while this process was suspended
            self._end(lost)
        self.feeds[source.pk] = Feed(source)

    def _even_out(self, rows: dict[int, Any]) -> None:
        """Give a camera up to a host that has fewer, as one does that started later."""
        if not self.feeds or len(rows) < 2 or time.monotonic() - self._moved_at < MOVE_SECONDS:
            return
        self._moved_at = time.monotonic()
        hosts = Counter(dict.fromkeys(map(host_of, self._workers()), 0))
        hosts.update(host_of(row.worker) for row in rows.values() if row.claim and host_of(row.worker) in hosts)
        calm = [feed for feed in self.feeds.values() if feed.watcher.is_calm]
        if calm and hosts[host_of(self._worker)] - min(hosts.values()) >= 2:
            self._end(calm[-1])

    def _workers(self) -> set[str]:
        alive = Worker.objects.filter(seen_at__gt=timezone.now() - LATELY, is_standby=False).values_list(
            "name", "queues"
        )
        return {name for name, queues in alive if Job.Queue.SCORING in queues} | {self._worker}
