"""What every socket shares: sign-in that is checked for as long as it is open, and a sender that may lag."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer, AsyncWebsocketConsumer
from django.contrib.auth.models import User
from redis import RedisError

from analysis.identity import identify

logger = logging.getLogger(__name__)

RECHECK_SECONDS = 2
STALLED_SECONDS = 60
ACCESS_LOST = 4403
TRY_AGAIN = 1013


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


class WatchingConsumer(AsyncJsonWebsocketConsumer):
    """Broker messages only wake a separate sending task, so a client that stops reading builds no backlog."""

    def groups_for(self, user: User) -> set[str]:
        """The channel groups that this user may listen to here. Runs in a thread."""
        raise NotImplementedError

    def may_open(self, groups: set[str]) -> bool:
        return True

    async def catch_up(self) -> None:
        """Send whatever the client has not had yet."""
        raise NotImplementedError

    async def connect(self) -> None:
        self._joined: set[str] = set()
        self._woken = asyncio.Event()
        self._owes_pong = False
        self._sender: asyncio.Task[None] | None = None
        if await self._still_allowed():
            await self.accept()
            self._sender = asyncio.create_task(self._keep_sending())
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        if self._sender:
            self._sender.cancel()
        for group in self._joined:
            await self.channel_layer.group_discard(group, self.channel_name)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        """A ping is answered by way of the broker, so the pong shows that news can get through."""
        if text_data == "ping":
            with suppress(RedisError, OSError):
                await self.channel_layer.send(self.channel_name, {"type": "pinged"})

    async def pinged(self, message: dict[str, Any]) -> None:
        self._owes_pong = True
        self._woken.set()

    async def news(self, message: dict[str, Any]) -> None:
        self._woken.set()

    async def send(self, text_data: str | None = None, bytes_data: bytes | None = None, close: Any = False) -> None:
        async with asyncio.timeout(STALLED_SECONDS):
            await super().send(text_data, bytes_data, close)

    async def _keep_sending(self) -> None:
        try:
            await self._send_while_allowed()
            code = ACCESS_LOST
        except (RedisError, OSError):  # the client has gone or stalled, or the broker is down
            code = TRY_AGAIN
        except Exception:
            logger.exception("A socket failed")
            code = TRY_AGAIN
        with suppress(OSError, RuntimeError):
            await self.close(code)

    async def _send_while_allowed(self) -> None:
        checked_at = time.monotonic()
        while True:
            self._woken.clear()
            if time.monotonic() - checked_at >= RECHECK_SECONDS / 2:
                if not await self._still_allowed():
                    return
                checked_at = time.monotonic()
            await self.catch_up()
            if self._owes_pong:
                self._owes_pong = False
                await self.send_json({"type": "pong"})
            # The timeout also polls, in case the broker lost a message.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), RECHECK_SECONDS)

    async def _still_allowed(self) -> bool:
        groups = await database_sync_to_async(self._allowed_groups)()
        if groups is None or not self.may_open(groups) or self._joined - groups:
            return False
        for group in groups - self._joined:
            await self.channel_layer.group_add(group, self.channel_name)
            self._joined.add(group)
        return True

    def _allowed_groups(self) -> set[str] | None:
        user = identify(self.scope)
        return self.groups_for(user) if user else None
