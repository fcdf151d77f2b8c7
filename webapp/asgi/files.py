"""Sends the stored file that a view names with `analysis.sendfile.send`, with byte ranges, in constant memory."""

from http import HTTPStatus
from urllib.parse import unquote

from channels.db import database_sync_to_async
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from analysis import storage
from analysis.api.errors import Rejected
from analysis.sendfile import KEY_HEADER
from analysis.services import mending
from analysis.storage.bucket import Bucket, RangePastEnd

CHUNK_BYTES = 256 * 1024


class FileSender:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        approved: MutableHeaders | None = None

        async def hold_back_files(message: Message) -> None:
            nonlocal approved
            if message["type"] == "http.response.start":
                headers = MutableHeaders(raw=[(name.lower(), value) for name, value in message["headers"]])
                if KEY_HEADER in headers and message["status"] == HTTPStatus.OK:
                    approved = headers
            if approved is None:
                await send(message)

        # Django finishes first, so a slow viewer holds neither a thread nor a database connection.
        await self.app(scope, receive, hold_back_files)
        if approved is not None:
            key = unquote(approved[KEY_HEADER])
            try:
                response = await run_in_threadpool(file_response, key, scope, approved)
            except FileNotFoundError:
                response = await database_sync_to_async(lost)(key)
            await response(scope, receive, send)


def lost(key: str) -> Response:
    if remedy := mending.remake(key):
        return Rejected(HTTPStatus.CONFLICT, "conflict", remedy).response
    return Response(status_code=HTTPStatus.NOT_FOUND)


def file_response(key: str, scope: Scope, headers: MutableHeaders) -> Response:
    del headers[KEY_HEADER]
    del headers["content-length"]
    if "max-age" not in headers["cache-control"]:
        headers["cache-control"] += ", no-cache"  # Or browsers would guess how long the file stays fresh.
    if Headers(scope=scope).get("if-none-match") == headers["etag"]:
        return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
    store = storage.store()
    if isinstance(store, Bucket):
        return relayed(store, key, scope, headers)
    response = FileResponse(store.fetch(key), headers=headers)
    response.chunk_size = CHUNK_BYTES
    return response


def relayed(bucket: Bucket, key: str, scope: Scope, headers: MutableHeaders) -> Response:
    """Pass the range on to the bucket, so that playback starts without a download and the bucket stays private."""
    asked = Headers(scope=scope)
    is_same_file = asked.get("if-range", headers["etag"]) == headers["etag"]
    try:
        part = bucket.read(key, asked.get("range") if is_same_file else None)
    except RangePastEnd:
        return Response(
            status_code=HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE,
            headers={"content-range": f"bytes */{bucket.size(key)}"},
        )
    headers.update({"accept-ranges": "bytes", "content-length": str(part.length)})
    if part.content_range:
        headers["content-range"] = part.content_range
    status = HTTPStatus.PARTIAL_CONTENT if part.content_range else HTTPStatus.OK
    return StreamingResponse(() if scope["method"] == "HEAD" else part.chunks(CHUNK_BYTES), status, headers)
