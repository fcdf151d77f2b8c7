"""One clip's scores, annotated frames and status."""

import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
from channels.db import database_sync_to_async
from django.contrib.auth.models import User

from analysis import events
from analysis.access import visible
from analysis.consumers.base import WatchingConsumer
from analysis.errors import Lost
from analysis.models import Clip, LiveScores
from analysis.selectors.results import curve_json, load_result
from analysis.services import mending

ROWS_A_ROUND = 20
STATUS_FIELDS = ("status", "stage", "progress", "error", "revision", "playback", "threshold", "duration")


@dataclass
class Update:
    scores: list[dict[str, Any]]
    picture: bytes | None
    status: dict[str, Any]


class ClipConsumer(WatchingConsumer):
    """Scores are read from where the worker stored them, so whoever connects late, or again, misses none."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._next_frame = 0
        self._claim: uuid.UUID | None = None
        self._picture: bytes | None = None
        self._status: dict[str, Any] = {}
        self._lost: dict[str, str] = {}  # what to say of each lost file, which is asked to be remade only once

    @property
    def _pk(self) -> int:
        return int(self.scope["url_route"]["kwargs"]["pk"])

    def groups_for(self, user: User) -> set[str]:
        return {events.clip_group(self._pk)} if visible(user, Clip.objects.filter(pk=self._pk)).exists() else set()

    def may_open(self, groups: set[str]) -> bool:
        return bool(groups)

    async def catch_up(self) -> None:
        while update := await database_sync_to_async(self._read)():
            for message in update.scores:
                await self.send_json(message)
            if not update.status:
                continue
            if update.picture and update.picture != self._picture:
                self._picture = update.picture
                await self.send(bytes_data=update.picture)
            if update.status != self._status:
                self._status = update.status
                await self.send_json(update.status)
            return

    def _read(self) -> Update | None:
        """The next scores. Only once they are the last so far does the status go with them."""
        clip = Clip.objects.filter(pk=self._pk).first()
        if clip is None:
            return None
        is_done = clip.status == Clip.Status.DONE
        try:
            scores = self._stored_scores(clip) if is_done else self._live_scores(clip)
        except Lost as lost:
            if lost.key not in self._lost:
                self._lost[lost.key] = mending.remake(lost.key) or str(lost)
            scores, clip.error = [], self._lost[lost.key]
        if (is_done and scores) or len(scores) == ROWS_A_ROUND:
            return Update(scores, None, {})
        status = {"type": "status", **{name: getattr(clip, name) for name in STATUS_FIELDS}}
        if not is_done:
            events.watch(clip.pk)
        is_idle = is_done and status == self._status
        return Update(scores, None if is_idle else events.latest_picture(clip.folder), status)

    def _stored_scores(self, clip: Clip) -> list[dict[str, Any]]:
        if clip.purpose == Clip.Purpose.NORMAL or self._next_frame >= (clip.frames or 0):
            return []
        result, frames = load_result(clip.result_key), slice(self._next_frame, self._next_frame + LiveScores.MAX_FRAMES)
        return [self._message(result.times[frames], result.scores[frames])]

    def _live_scores(self, clip: Clip) -> list[dict[str, Any]]:
        claim = clip.live_scores.values_list("claim", flat=True).first()
        if claim is None:
            return []
        if claim != self._claim:  # scoring has started over
            self._claim, self._next_frame = claim, 0
        rows = clip.live_scores.filter(claim=claim, first_frame__gte=self._next_frame).order_by("first_frame")
        return [
            self._message(np.frombuffer(row.times, "<f8"), np.frombuffer(row.scores, "<f4"))
            for row in rows[:ROWS_A_ROUND]
        ]

    def _message(self, times: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
        first, self._next_frame = self._next_frame, self._next_frame + len(times)
        return {"type": "scores", "first_frame": first, **curve_json(times, scores)}
