"""Watched folders as leased work. Each has a thread of its own, so a share that hangs holds up nothing else."""

import logging
import threading
import time
from contextlib import closing

from django.conf import settings
from django.db import connection

from analysis.jobs.chores import stopping
from analysis.jobs.folder_watch import FolderWatch
from analysis.locks import Gone
from analysis.models import Source
from analysis.queue import leases
from analysis.services import silence

logger = logging.getLogger(__name__)

POLL_SECONDS, LONGEST_POLL_SECONDS = 2, 30
REST_PER_LOOK = 30  # so a large or slow folder is looked at less often
HUNG = "The folder does not answer. Is its share reachable?"
FAULT = "An unexpected error stopped the watching. The worker's log has it."


class Watcher(threading.Thread):
    def __init__(self, source: Source) -> None:
        super().__init__(daemon=True)
        self.source = source
        self.watch: FolderWatch | None = None
        self.has_failed = False

    def run(self) -> None:
        while (rest := self._round()) is not None and not stopping.wait(rest):
            pass

    def _round(self) -> float | None:
        """How long to rest, or None if the lease is lost. Meanwhile its connection goes back to the pool."""
        try:
            with closing(connection):
                if not leases.held(self.source).exists():
                    return None
                self.watch = self.watch or FolderWatch(self.source)
                has_more = self.watch.poll()
        except Gone:
            return None
        except Exception:
            logger.exception("Watching the folder of camera %d failed, and will be tried again", self.source.pk)
            self.has_failed = True
            return POLL_SECONDS
        self.has_failed = False
        return 0 if has_more else min(max(POLL_SECONDS, REST_PER_LOOK * self.watch.look_seconds), LONGEST_POLL_SECONDS)

    @property
    def trouble(self) -> str | None:
        busy_since = self.watch.busy_since if self.watch else None
        if busy_since and time.monotonic() - busy_since > settings.SILENT_SECONDS:
            return HUNG
        return FAULT if self.has_failed else self.watch.trouble if self.watch else None


watchers: dict[tuple[int, str], Watcher] = {}


def tend() -> None:
    """Take the folders that nobody watches, and speak for the threads, which may be stuck. It never touches a share."""
    for key, watcher in list(watchers.items()):
        if not watcher.is_alive():
            del watchers[key]
        elif trouble := watcher.trouble:
            silence.note_trouble(watcher.source, trouble)
        elif trouble == "" or not watcher.source.cause:  # the first look at a large folder takes a while
            silence.heard(watcher.source)
        if watcher.is_alive() and watcher.trouble != HUNG:  # another host may still reach the share
            leases.renew(watcher.source)
    watched = Source.objects.exclude(camera__watch_folder="")
    for key in leases.free(watched).values_list("pk", "camera__watch_folder"):
        if key not in watchers and not stopping.is_set() and (source := leases.take(watched, key[0])):
            watchers[key] = Watcher(source)
            watchers[key].start()


def hand_back() -> None:
    for watcher in list(watchers.values()):
        leases.release(watcher.source)
