"""Receives one camera and writes what it sends to disk. It waits for nothing but the camera: not even the database."""

import logging
import threading
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from analysis.live import spools
from analysis.storage import room
from ml.formats.features import ClipFacts
from ml.formats.result import Result
from ml.video import rtsp
from ml.video.live_clock import LiveClock
from ml.video.spool import Record, SpoolWriter
from ml.video.writing import ticks

logger = logging.getLogger(__name__)

# In seconds.
FIRST_RETRY, LONGEST_RETRY = 0.25, 2.0
PASSWORD_RETRY = 60  # cameras lock an account that fails often
FIRST_PART = 10  # so that a camera that has just been connected soon shows footage
LONGEST_PART = 600  # it takes a keyframe to begin the next
LONGEST_PAUSE = 1.0  # between two parts of one recording
LONGEST_BACKLOG = 30
MOST_BACKLOG_BYTES = 32 * 2**20


class Reading(NamedTuple):
    """What the watcher made of a part, so that its clip need not be decoded again."""

    facts: ClipFacts
    result: Result
    scorer: str
    tuning_revision: int


@dataclass(eq=False)
class Part:
    """A stretch from one keyframe to another, which becomes a clip."""

    path: Path
    coding: rtsp.Coding
    started_at: datetime
    start: float  # on the connection's clock
    waiting: deque[tuple[Record, float]] = field(default_factory=deque)  # for the watcher, each with its arrival
    frames: int = 0
    size: int = 0
    seconds: float = 0.0
    is_closed: bool = False
    is_last: bool = False  # of its recording
    is_unwritten: bool = False  # from some point on, for want of room
    is_skipped: bool = False  # by the watcher
    is_watched: bool = False  # to its end
    reading: Reading | None = None  # unless an ordinary job must score it

    @property
    def features(self) -> Path:
        return self.path.with_suffix(".features")

    def moment_at(self, time: float) -> datetime:
        return self.started_at + timedelta(seconds=time - self.start)

    def next_record(self) -> Record | None:
        with suppress(IndexError):
            return self.waiting.popleft()[0]
        return None

    def skip(self) -> None:
        self.is_skipped = True
        self.waiting.clear()

    @property
    def is_done(self) -> bool:
        return self.is_closed and (self.is_skipped or self.is_watched)


class Recorder:
    def __init__(self, url: str, folder: spools.Folder) -> None:
        self._url, self._folder = url, folder
        self.unwatched: deque[Part] = deque()  # the watcher takes each off when it has read all of it
        self.unfiled: deque[Part] = deque()
        self.part: Part | None = None  # the one that is being written
        self.heard_at = 0.0  # when the last packet came
        self.trouble = ""
        self.cut_after = float("inf")  # seconds into the present part, if it is wanted as a clip sooner than usual
        self.stopping = threading.Event()
        self._writing = threading.Lock()  # `stop` comes from another thread, while this one may wait for the camera
        self._writer: SpoolWriter | None = None
        self._footage_ends = 0.0
        self._checked_at = 0.0

    def run(self) -> None:
        self.cut_after, pause = FIRST_PART, FIRST_RETRY
        while not self.stopping.is_set():
            began, trouble = time.time(), ""
            try:
                self._receive()
            except rtsp.CameraError as error:
                trouble, longest = str(error), PASSWORD_RETRY if isinstance(error, rtsp.WrongPassword) else None
                pause = longest or (FIRST_RETRY if self.heard_at > began else min(2 * pause, LONGEST_RETRY))
            except Exception:
                logger.exception("Recording camera %d failed, and will be taken up again", self._folder.camera_id)
                trouble, pause = "Recording failed. The worker's log has the details.", LONGEST_RETRY
            with self._writing:
                self._close(is_last=True)
            self.trouble = trouble
            self.stopping.wait(pause)

    def stop(self) -> None:
        self.stopping.set()
        with self._writing:
            self._close(is_last=True)

    def skip_backlog(self) -> None:
        for part in list(self.unfiled):
            if not part.is_watched:
                part.skip()

    @property
    def lag(self) -> float:
        """How many seconds the oldest packet has waited for the watcher."""
        for part in list(self.unwatched):
            with suppress(IndexError):
                return time.time() - part.waiting[0][1]
        return 0.0

    def _receive(self) -> None:
        clock = None
        with closing(rtsp.receive(self._url)) as packets:
            for packet in packets:
                with self._writing:
                    if self.stopping.is_set():
                        return
                    clock = self._take(packet, clock)

    def _take(self, packet: rtsp.Packet, clock: LiveClock | None) -> LiveClock:
        now = self.heard_at = time.time()
        self.trouble, part = "", self.part
        if not (clock and part) or (packet.is_keyframe and (packet.coding is not part.coding or clock.is_adrift)):
            self._close(is_last=True)
            clock, part = LiveClock(max(now, self._footage_ends)), None
        before = clock.latest
        moment = clock.place(packet.stamp, now, packet.coding.reorders and not packet.is_keyframe)
        if part is None or (packet.is_keyframe and self._is_due(part, moment)):
            self._close(is_last=moment - before > LONGEST_PAUSE)
            clock.slew()
            part = self._open(packet.coding, clock.zero + moment, moment)
        if moment < part.start:  # shown before the keyframe that begins the file, from which it cannot be decoded
            return clock
        if moment - part.start > max(LONGEST_PART, 2 * settings.LIVE_CLIP_SECONDS):
            raise rtsp.CameraError(rtsp.NO_KEYFRAME)
        self._add(part, Record(packet.content, ticks(moment - part.start), packet.is_keyframe), now)
        part.seconds, self._footage_ends = clock.latest - part.start, clock.zero + clock.latest + clock.step
        return clock

    def _is_due(self, part: Part, moment: float) -> bool:
        if part.is_skipped or (part.is_unwritten and room.spare_bytes() > room.SLICE_BYTES):
            return True
        return bool(moment - part.start >= min(self.cut_after, settings.LIVE_CLIP_SECONDS) - 0.02)

    def _open(self, coding: rtsp.Coding, began: float, start: float) -> Part:
        path = self._folder.path / f"{round(began * 10**6)}{spools.SUFFIX}"
        part = self.part = Part(path, coding, datetime.fromtimestamp(began, UTC), start)
        with suppress(OSError):
            self._writer = SpoolWriter(path, coding, part.started_at) if room.spare_bytes() > 0 else None
        self.unwatched.append(part)
        self.unfiled.append(part)
        return part

    def _add(self, part: Part, record: Record, now: float) -> None:
        part.frames, part.size = part.frames + 1, part.size + len(record.content)
        if not part.is_skipped:
            part.waiting.append((record, now))
        if abs(now - self._checked_at) >= 1:
            self._checked_at = now
            self._limit_backlog()
            if room.spare_bytes() <= 0:
                self._end_file()
        try:
            if self._writer:
                self._writer.add(record)
        except OSError:
            self._end_file()
        part.is_unwritten = self._writer is None

    def _limit_backlog(self) -> None:
        """A watcher that is far behind goes on from now, since what is happening matters more than what has."""
        behind = list(self.unwatched)
        size = sum(part.size * len(part.waiting) // max(part.frames, 1) for part in behind)
        if self.lag > LONGEST_BACKLOG or size > MOST_BACKLOG_BYTES:
            self.skip_backlog()

    def _end_file(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with suppress(OSError):
                writer.close()

    def _close(self, is_last: bool) -> None:
        self._end_file()
        if part := self.part:
            part.is_last = is_last
            part.is_closed, self.part, self.cut_after = True, None, float("inf")
