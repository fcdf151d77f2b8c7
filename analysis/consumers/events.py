"""News from all the cameras that a user may see."""

import asyncio
import time
from collections import deque
from typing import Any

from django.contrib.auth.models import User

from analysis import events
from analysis.access import cameras_for
from analysis.consumers.base import RECHECK_SECONDS, WatchingConsumer
from analysis.models import Camera

BACKLOG = 200  # older news is dropped: it only says to look again


class EventsConsumer(WatchingConsumer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._unsent: deque[dict[str, Any]] = deque(maxlen=BACKLOG)
        self._cameras: set[int] | None = None
        self._deleted: set[int] = set()
        self._broker_run: object = None
        self._broker_checked_at = 0.0

    def groups_for(self, user: User) -> set[str]:
        visible = set(cameras_for(user).values_list("pk", flat=True))
        known = visible if self._cameras is None else self._cameras
        for camera in visible ^ known:
            self._unsent.append({**events.Change(type="changed", camera=camera, clip=None)})
        # A camera that was deleted is no loss of access.
        lost = known - visible
        self._deleted |= lost - set(Camera.objects.filter(pk__in=lost).values_list("pk", flat=True))
        self._cameras = visible
        return {events.camera_group(camera) for camera in visible | self._deleted}

    async def news(self, message: dict[str, Any]) -> None:
        if message["news"] not in list(self._unsent):
            self._unsent.append(message["news"])
        await super().news(message)

    async def catch_up(self) -> None:
        await self._require_same_broker()
        while self._unsent:
            await self.send_json(self._unsent.popleft())

    async def _require_same_broker(self) -> None:
        """News sent during a restart is lost. The socket then closes, so its client reconnects and looks again."""
        if time.monotonic() - self._broker_checked_at < RECHECK_SECONDS:
            return
        self._broker_checked_at = time.monotonic()
        run = await asyncio.to_thread(events.broker_run_id)
        self._broker_run = self._broker_run or run
        if run not in (None, self._broker_run):
            raise ConnectionResetError("The broker has restarted.")
