"""One request at a time holds an upload, and a newer one takes over from an older.

When a network drops, the server may not hear of it for minutes. The client is back long before, and must not be
locked out by its own dead request.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from http import HTTPStatus
from uuid import UUID

from analysis.uploads.parts import Part
from analysis.uploads.protocol import Rejected

WAIT_SECONDS = 10


@dataclass
class Turn:
    part: Part | None  # None once the file has become a clip
    wanted: asyncio.Future[None]  # done when a newer request is waiting


_turns: dict[UUID, Turn] = {}


@asynccontextmanager
async def turn_at(upload_id: UUID) -> AsyncIterator[Turn]:
    turn = Turn(await _lock(upload_id), asyncio.get_running_loop().create_future())
    if turn.part is None:
        yield turn
        return
    with closing(turn.part):
        _turns[upload_id] = turn
        try:
            yield turn
        finally:
            del _turns[upload_id]


async def _lock(upload_id: UUID) -> Part | None:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            return Part(upload_id)
        except FileNotFoundError:
            return None
        except BlockingIOError:
            if (holder := _turns.get(upload_id)) and not holder.wanted.done():
                holder.wanted.set_result(None)
            await asyncio.sleep(0.05)
    raise Rejected(HTTPStatus.LOCKED, "locked", "Another request is working on this upload. Try again shortly.")
