"""The newest picture, boxes and score of each live camera that a user may see."""

import asyncio
from typing import Any

from django.contrib.auth.models import User

from analysis import events
from analysis.access import cameras_for
from analysis.consumers.base import WatchingConsumer
from analysis.models import Camera


class WallConsumer(WatchingConsumer):
    """Only a camera's newest message waits, so a slow client sees fewer frames and never older ones."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._unsent: dict[int, bytes] = {}
        self._known: set[int] = set()
        self._new: list[int] = []

    def groups_for(self, user: User) -> set[str]:
        visible = dict(cameras_for(user).values_list("pk", "stream_url"))
        streams = {pk for pk, url in visible.items() if url}
        events.watch_cameras(streams)
        self._new += streams - self._known
        self._known |= streams
        # A camera that was deleted, or has lost its stream, is no loss of access.
        forbidden = Camera.objects.filter(pk__in=self._known - visible.keys()).values_list("pk", flat=True)
        return set(map(events.wall_group, self._known - set(forbidden)))

    async def wall_picture(self, message: dict[str, Any]) -> None:
        self._unsent[message["camera"]] = message["picture"]
        await self.news(message)

    async def catch_up(self) -> None:
        while self._new:
            camera = self._new.pop()
            if poster := await asyncio.to_thread(events.latest_picture, events.wall_group(camera)):
                self._unsent.setdefault(camera, poster)
        for camera in list(self._unsent):
            await self.send(bytes_data=self._unsent.pop(camera))
