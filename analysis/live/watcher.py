"""Decodes and scores what one camera's recorder has received, and passes on what it sees."""

import logging
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db import connection

from analysis.errors import is_disk_full
from analysis.jobs import inputs, weights
from analysis.jobs.attempt import ModelLost
from analysis.live.judge import WALL_STEP, Judge
from analysis.live.recorder import Part, Recorder
from analysis.live.reporter import Reporter, return_connection
from analysis.live.turns import in_turn
from analysis.live.wall import Tile
from analysis.models import Camera, Source
from ml.formats.result import Boxes
from ml.scene.blindness import BlindnessWatch
from ml.video.frame import Frame
from ml.video.live_decoding import LiveDecoding

logger = logging.getLogger(__name__)

# In seconds.
LONGEST_PAUSE = 1.0  # between two looks at what has come; a score takes as long to become final
FAULT_PAUSE = 5
SHORTEST_PART = 4  # that is cut early
SWITCH_WITHIN = 600  # a model that the camera learned by itself waits this long for a calm moment


class Watcher:
    def __init__(self, source: Source, recorder: Recorder) -> None:
        self.wall = Tile(source.camera_id)
        self.blindness = BlindnessWatch(settings.SILENT_SECONDS)
        self.tuning_now: tuple[Any, ...] | None = None  # the camera's model, revision and zones, as last read
        self._source, self._recorder = source, recorder
        self._reporter = Reporter(source)
        self._judge: Judge | None = None
        self._decoding: LiveDecoding | None = None  # while a recording runs
        self._tuning: tuple[Any, ...] = ()  # that it runs under
        self._outdated_at = float("inf")
        self._has_wrong_view = source.cause == Source.Cause.COVERED  # so that starting afresh uncovers no camera

    @property
    def is_calm(self) -> bool:
        return not ((judge := self._judge) and judge.incident)

    def run(self) -> None:
        recorder = self._recorder
        with closing(self.wall), closing(connection):
            while recorder.unwatched or not recorder.stopping.is_set():
                if not recorder.unwatched:
                    self._reporter.send()
                    recorder.stopping.wait(WALL_STEP)
                    continue
                part = recorder.unwatched[0]
                try:
                    self._watch(part)
                except Exception as error:
                    part.skip()
                    if not is_disk_full(error):
                        logger.exception("Scoring camera %d failed, and starts afresh", self._source.camera_id)
                        connection.close()
                        recorder.stopping.wait(FAULT_PAUSE)
                if part.is_skipped:
                    self._drop()
                recorder.unwatched.popleft()

    def _watch(self, part: Part) -> None:
        if part.is_skipped:
            return
        if self._decoding is None:
            self._start(part)
        decoding, judge = self._decoding, self._judge
        assert decoding
        decoding.begin(part.start)
        if judge:
            judge.begin(part)
        while True:
            with in_turn(is_urgent=bool(judge and judge.is_wary)):
                woke_at = time.monotonic()
                is_closed = part.is_closed  # read first, so that no packet comes after the last look
                while record := part.next_record():
                    self._see(part, decoding.decode(record))
                if part.is_skipped:
                    return
                if is_closed:
                    break
                if judge:
                    judge.keep_up()
            self._cut_if_needed(part)
            step = judge.step if judge else WALL_STEP if self.wall.watched else LONGEST_PAUSE
            self._recorder.stopping.wait(max(0.02, min(step, LONGEST_PAUSE) - (time.monotonic() - woke_at)))
        self._see(part, decoding.decode(None))
        is_last = part.is_last or self._must_switch()
        if judge:
            judge.end(is_last, is_damaged=decoding.is_damaged)
        else:
            part.skip()
        if is_last:
            self._drop()

    def _start(self, part: Part) -> None:
        camera = Camera.objects.select_related("model").filter(pk=self._source.camera_id).first()
        self._decoding = LiveDecoding(part.coding, part.start)
        self._tuning, self._outdated_at = (), float("inf")
        if camera:
            self._tuning = self.tuning_now = camera.model_id, camera.tuning_revision, camera.zones
            with suppress(ModelLost):  # it is being made again, and until then ordinary jobs do what they can
                if model := inputs.model_in_force(camera):
                    self._judge = Judge(camera, model, self._decoding.layout, part, self._reporter, self.wall)
                    weights.start_fetching(self._source.worker, model.scorer)
        return_connection()

    def _see(self, part: Part, frames: list[Frame]) -> None:
        judge, decoding = self._judge, self._decoding
        assert decoding
        for frame in frames:
            now = part.started_at.timestamp() + frame.time - decoding.file_start
            if judge and judge.has_wrong_view is not None:
                self._has_wrong_view = judge.has_wrong_view
            self.blindness.add(frame, now, self._has_wrong_view if judge else None)
            if judge:
                judge.add(frame)
        if frames and not (judge or part.waiting) and self.wall.wants_picture:
            self.wall.show(frames[-1], datetime.fromtimestamp(now, UTC), Boxes.empty())

    def _cut_if_needed(self, part: Part) -> None:
        """An alert's link leads to a clip, and a new model starts with one."""
        judge, recorder = self._judge, self._recorder
        if part is recorder.part:
            if self._must_switch():
                recorder.cut_after = min(recorder.cut_after, SHORTEST_PART)
            elif judge and judge.wants_clip_at is not None:
                wanted_in = (judge.wants_clip_at - part.started_at).total_seconds()
                if wanted_in >= 0:
                    recorder.cut_after = min(recorder.cut_after, max(wanted_in, SHORTEST_PART))

    def _must_switch(self) -> bool:
        """A person's change, and a first model, apply at once. Starting afresh forgets what has stood still."""
        judge, now = self._judge, self.tuning_now
        if now is None or not self._tuning:
            return False
        if now[1:] != self._tuning[1:] or (now[0] is None) != (self._tuning[0] is None):
            return True
        if judge is None or (now[0] == self._tuning[0] and not judge.could_see_better):
            return False
        self._outdated_at = min(self._outdated_at, time.monotonic())
        return self.is_calm or time.monotonic() - self._outdated_at > SWITCH_WITHIN

    def _drop(self) -> None:
        if self._judge:
            self._judge.close()
        self._judge = self._decoding = None
