"""One camera's watched folder: taking each file once it has stopped growing, and telling whether the recorder lives."""

import hashlib
import os
import time
from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf
from pathlib import Path
from typing import BinaryIO, NamedTuple

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from analysis import events
from analysis.archives import Importer, StillBeingWritten, WasRemoved, open_for_writing
from analysis.errors import DiskFull
from analysis.locks import lock_camera
from analysis.models import Clip, Source, WatchedFile
from analysis.queue import leases
from analysis.selectors import folders, room
from analysis.services import silence
from analysis.services.clips import Outcome, clean_name
from analysis.sources import pace, roots
from analysis.sources.freezing import FreezeWatch
from analysis.sources.listing import Listing
from ml.runtime.errors import InputError
from ml.video.discovery import VIDEO_SUFFIXES
from ml.video.wall_clock import in_words

# In seconds.
STILL, LONGEST_STILL = 10, 600  # how long a file must stay as it is. A writer that pauses for longer raises it
RELIST, RECHECK = 60, 600  # every folder is listed, and every file looked at, whatever the dates say
RETRY = 60  # after a file could not be opened or read
TURN = 5  # of taking files, before the folder is looked at again
FRESH = 3600  # a file this new goes ahead of the backlog

RECENT_FILES = 20  # looked at in every poll, in case their writer had only paused
RECHECKED_AT_ONCE = 500  # files, so that new ones do not wait for all on a slow share
REFUSED_IN_A_ROW = 3
MOST_UNFINISHED = 20  # clips, beyond which the backlog waits

DISK_FULL = "The server's disk is full, so new files are not taken."
UNMOUNTED = "The folder's share is no longer mounted."


class State(NamedTuple):
    size: int
    modified_ns: int

    @classmethod
    def of(cls, found: os.stat_result) -> "State":
        return cls(found.st_size, found.st_mtime_ns)


UNREAD = State(0, -1)  # no file's, so that it is tried again


@dataclass
class Waiting:
    state: State
    since: float
    seen_at: datetime


class FolderWatch:
    """Call `poll` again and again, on a thread that may hang with the share. Others may read `trouble` meanwhile."""

    def __init__(self, source: Source) -> None:
        self.source, self.camera = source, source.camera
        self.trouble: str | None = None  # None until the first look
        self.busy_since: float | None = None  # on the share, with no sign of progress
        self.look_seconds = 0.0
        self._listing, self._freeze = Listing(self._step), FreezeWatch()
        self._importer = Importer(self.camera, Clip.Purpose.REVIEW, self._copied, origin=Clip.Origin.FOLDER)
        rows = self.camera.watched_files.values_list("key", "size", "modified_ns")
        self._done = {key: State(size, modified) for key, size, modified in rows.iterator()}
        self._present: set[str] = set()
        self._unchecked: list[str] = []
        self._waiting: dict[str, Waiting] = {}
        newest = self.camera.watched_files.order_by("-seen_at").values_list("name", flat=True)[:RECENT_FILES]
        self._recent = deque([(name, -inf) for name in newest][::-1], RECENT_FILES)  # with when each last changed
        self._limit = 0
        self._still: float = STILL
        self._relist_at = self._recheck_at = 0.0
        self._alive_at = folders.last_arrival(source) or source.set_at
        self._allowed_pause: tuple[datetime, timedelta] | None = None

    def poll(self) -> bool:
        """Returns whether more files are ready."""
        self._step()
        try:
            return self._poll()
        except DiskFull:
            self.trouble = DISK_FULL
            return False
        finally:
            self.busy_since = None

    def _poll(self) -> bool:
        began = time.monotonic()
        try:
            top = roots.opened_up(self.camera.watch_folder)
        except ValueError as error:
            self.trouble = str(error)
            return False
        self._look(top, began)
        self.look_seconds = time.monotonic() - began
        has_more = self._take_ready(top)
        self._step()
        self.trouble = self._mount_trouble(top) or self._reading_trouble() or self._pace_trouble()
        return has_more

    def _step(self) -> None:
        self.busy_since = time.monotonic()

    def _copied(self, stage: str, share: float) -> None:
        self.busy_since = time.monotonic() if share < 1 else None  # storing it does not touch the share

    def _look(self, top: Path, now: float) -> None:
        seen_at, relists, rechecks = timezone.now(), now >= self._relist_at, now >= self._recheck_at
        come, gone = self._listing.changes(top, afresh=relists)
        self._present -= gone
        self._present |= come
        for name in gone:
            self._waiting.pop(name, None)
        changing = (name for name, each in self._waiting.items() if now - each.since < self._still)
        if rechecks and not self._unchecked:
            self._unchecked = list(self._present - come)
        due = [self._unchecked.pop() for _ in self._unchecked[:RECHECKED_AT_ONCE]]
        for name in {*come, *changing, *due, *dict(self._recent)} & self._present:
            self._step()
            try:
                self._note(name, State.of(os.stat(f"{top}/{name}")), seen_at)  # noqa: PTH116 - a Path costs more
            except OSError:
                self._note(name, UNREAD, seen_at)
        if relists:
            self._relist_at, self._limit = time.monotonic() + RELIST, room.limits().get(self.camera.pk, 0)
        if rechecks:
            self._recheck_at = time.monotonic() + RECHECK
        if (rechecks or gone) and self._present:
            self._forget_gone(None if rechecks else gone)

    def _note(self, name: str, state: State, seen_at: datetime) -> None:
        now, waiting = time.monotonic(), self._waiting.get(name)
        before = waiting.state if waiting else self._done.get(self._key(name))
        if state == before and (waiting or state != UNREAD):
            return
        if state.size > (before.size if before else 0) and _is_named_video(name):
            self._alive_at = seen_at
            pause = now - dict(self._recent).get(name, -inf) if before and not waiting else inf
            if 2 * pause < LONGEST_STILL:  # it was taken too soon
                self._still = max(self._still, 2 * pause)
        self._waiting[name] = Waiting(state, now, waiting.seen_at if waiting else seen_at)

    def _forget_gone(self, names: set[str] | None) -> None:
        """Rows outlast their files by as long as they tell the recorder's pace. A refusal goes with its file."""
        rows = self.camera.watched_files
        lapsed = rows.exclude(error="")
        if names is None:
            lapsed |= rows.filter(seen_at__lt=self._alive_at - pace.REMEMBERED)
            keys = list(set(lapsed.values_list("key", flat=True)) - set(map(self._key, self._present)))
        else:
            keys = list(map(self._key, names))
        for start in range(0, len(keys), 500):
            batch = lapsed.filter(key__in=keys[start : start + 500])
            if found := list(batch.values_list("key", flat=True)):
                batch.delete()
            for key in found:
                self._done.pop(key, None)

    def _mount_trouble(self, top: Path) -> str:
        """An unmounted share leaves an empty folder behind, on the file system above it."""
        mount = str(next(each for each in (top, *top.parents) if each.is_mount()))
        if self._present and mount != self.source.mount:
            self.source.mount = mount
            leases.held(self.source).update(mount=mount)
        return UNMOUNTED if len(mount) < len(self.source.mount) else ""

    def _pace_trouble(self) -> str:
        pause = timezone.now() - self._alive_at
        if pause < pace.SHORTEST:
            return ""
        if not self._allowed_pause or self._allowed_pause[0] != self._alive_at:
            self._allowed_pause = self._alive_at, folders.allowed_pause(self.source)
        if pause < self._allowed_pause[1]:
            return ""
        return f"No new footage has come since {in_words(self._alive_at, self.camera.zone)}."

    def _reading_trouble(self) -> str:
        """One bad file is a power cut. If all are, the recorder writes and nothing is watched."""
        refused = folders.refused_files(self.source)
        newest = refused.filter(seen_at__gt=folders.last_arrival(self.source) or self.source.set_at)[:REFUSED_IN_A_ROW]
        errors = list(newest.values_list("error", flat=True))
        return f"The newest files cannot be taken. {errors[0]}" if len(errors) == REFUSED_IN_A_ROW else ""

    def _take_ready(self, top: Path) -> bool:
        now, fresh_ns = time.monotonic(), time.time_ns() - FRESH * 10**9
        ready = [
            (each.state.modified_ns, name) for name, each in self._waiting.items() if now - each.since >= self._still
        ]
        if not ready or not self._has_room_for(is_fresh=max(ready)[0] > fresh_ns):
            return False
        written = open_for_writing()
        for modified_ns, name in sorted(ready, key=lambda each: (each[0] < fresh_ns, each)):
            if not (leases.held(self.source).exists() and self._has_room_for(is_fresh=modified_ns > fresh_ns)):
                return False
            if time.monotonic() > now + TURN:
                return True
            self._take(top, name, written)
        return False

    def _has_room_for(self, *, is_fresh: bool) -> bool:
        """Unjudged clips are never removed for room, and a backlog would hold up what is happening now."""
        unfinished = self.camera.clips.filter(
            origin=Clip.Origin.FOLDER, purpose=Clip.Purpose.REVIEW, status__in=Clip.UNFINISHED
        )
        queued = unfinished.aggregate(count=Count("pk"), size=Sum("size", default=0))
        return queued["size"] <= self._limit / 4 and (is_fresh or queued["count"] < MOST_UNFINISHED)

    def _take(self, top: Path, name: str, written: set[str]) -> None:
        waiting, key = self._waiting[name], self._key(name)
        state, error = waiting.state, ""
        self._step()
        try:
            with roots.open_file(top / name) as (file, real):
                # Opening makes a share tell the truth, where `stat` may answer from its cache.
                state = State.of(os.fstat(file.fileno()))
                if state != waiting.state or str(real) in written:
                    raise StillBeingWritten
                path, has_changed = f"{self.camera.watch_folder}/{name}", key in self._done
                _, outcome = self._importer.take_file(file, path, has_changed=has_changed)
                if outcome == Outcome.ADDED and not has_changed:  # or its first picture has been seen before
                    self._look_for_freeze(file, state.modified_ns / 1e9)
        except StillBeingWritten:
            waiting.state, waiting.since = state, time.monotonic()
            return
        except WasRemoved:
            pass
        except DiskFull:
            raise
        except InputError as refusal:
            error = str(refusal) if _is_named_video(name) else WatchedFile.NO_VIDEO
        except OSError as fault:
            state, error = UNREAD, f"It cannot be read: {fault.strerror}."
        self.busy_since = None
        facts = {"name": clean_name(name), "seen_at": waiting.seen_at, "error": error, **state._asdict()}
        with transaction.atomic():
            WatchedFile.objects.update_or_create(camera=lock_camera(self.camera.pk), key=key, defaults=facts)
        self._done[key] = state
        if error:
            events.changed(self.camera.pk)
        if state == UNREAD:
            waiting.since = time.monotonic() + RETRY
            return
        del self._waiting[name]
        if error != WatchedFile.NO_VIDEO:
            self._recent.append((name, -inf if error else waiting.since))
        if not error:
            self._alive_at = max(self._alive_at, waiting.seen_at)

    def _look_for_freeze(self, file: BinaryIO, written_at: float) -> None:
        if written_at < time.time_ns() / 1e9 - FRESH:
            return
        self._step()
        self._freeze.add(f"/dev/fd/{file.fileno()}", written_at)
        if since := self._freeze.frozen_since:
            silence.picture_lost(self.source, Source.Cause.FROZEN, since)
        elif self._freeze.is_lively:
            silence.picture_back(self.source, [Source.Cause.FROZEN])

    def _key(self, name: str) -> str:
        return hashlib.blake2b(os.fsencode(f"{self.camera.watch_folder}/{name}"), digest_size=16).hexdigest()


def _is_named_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)
