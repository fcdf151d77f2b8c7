"""Django spools a whole request body before it looks at who sent it. This guard looks first."""

from http import HTTPStatus

from django.conf import settings
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from analysis.api.errors import Rejected, not_signed_in
from analysis.errors import DiskFull
from analysis.identity import user_of_scope
from analysis.storage import room
from ml.video.limits import MAX_BYTES

CLIPS_PATH = "/api/v1/clips/"
FORM_OVERHEAD = 2**20


def too_large(limit: int) -> Rejected:
    message = f"This request is over the limit of {limit // 10**6:,} MB."
    return Rejected(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", message)


async def admit(scope: Scope) -> int:
    """The most bytes that this request may send. Only a signed-in user's clip gets past what fits in memory."""
    declared = int(Headers(scope=scope).get("content-length", 0))
    is_clip = scope["method"] == "POST" and scope["path"] == CLIPS_PATH
    if is_clip and await user_of_scope(scope) is None:
        raise not_signed_in()
    limit = MAX_BYTES + FORM_OVERHEAD if is_clip else settings.FILE_UPLOAD_MAX_MEMORY_SIZE
    if declared > limit:
        raise too_large(limit)
    if is_clip:
        room.require_room(2 * declared)  # the file lies on disk twice for a moment: in the form, and taken out of it
    return limit


def limited(receive: Receive, limit: int) -> Receive:
    """A chunked request declares no length, so count what arrives."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large(limit)
        if received > settings.FILE_UPLOAD_MAX_MEMORY_SIZE:
            room.require_room(received)  # for the file's second copy; other uploads may have taken what was free
        return message

    return counting


class BodyGuard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with room.full_disk_explained():
                await self.app(scope, limited(receive, await admit(scope)), send)
        except Rejected as refusal:
            await refusal.response(scope, receive, send)
        except DiskFull as error:
            await Rejected(HTTPStatus.INSUFFICIENT_STORAGE, "disk_full", str(error)).response(scope, receive, send)
