"""The upload lock: one request at a time writes to an upload, and a newer one takes over from an older.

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

from analysis.api.errors import Rejected
from analysis.uploads.parts import Part

WAIT_SECONDS = 10


@dataclass
class UploadLock:
    part: Part | None  # None once the file has become a clip
    wanted: asyncio.Future[None]  # done when a newer request is waiting


_held: dict[UUID, UploadLock] = {}


@asynccontextmanager
async def locked(upload_id: UUID) -> AsyncIterator[UploadLock]:
    lock = UploadLock(await _acquire(upload_id), asyncio.get_running_loop().create_future())
    if lock.part is None:
        yield lock
        return
    with closing(lock.part):
        _held[upload_id] = lock
        try:
            yield lock
        finally:
            del _held[upload_id]


async def _acquire(upload_id: UUID) -> Part | None:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            return Part(upload_id)
        except FileNotFoundError:
            return None
        except BlockingIOError:
            if (holder := _held.get(upload_id)) and not holder.wanted.done():
                holder.wanted.set_result(None)
            await asyncio.sleep(0.05)
    raise Rejected(HTTPStatus.LOCKED, "locked", "Another request is working on this upload. Try again shortly.")
