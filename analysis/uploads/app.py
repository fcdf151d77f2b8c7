"""The tus server. It stands beside Django, which would spool each body to disk before looking at who sent it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from io import BytesIO
from typing import Any, TypeVar
from uuid import UUID

from channels.db import database_sync_to_async
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.handlers.asgi import ASGIRequest
from django.http import Http404
from rest_framework import exceptions
from rest_framework.authentication import SessionAuthentication
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from analysis.api.errors import Rejected, not_signed_in
from analysis.errors import DiskFull, Refused, is_disk_full
from analysis.identity import bearer_secret, identify
from analysis.models import Clip, Upload
from analysis.uploads import cleanup, protocol, records
from analysis.uploads.lock import UploadLock, locked
from analysis.uploads.parts import Part
from ml.runtime.errors import VideoError
from ml.video import limits

PATH = "/api/v1/uploads/"
IDLE_SECONDS = 120  # without a byte, after which a request is taken for dead
TOUCH_SECONDS = 3
T = TypeVar("T")

FAULTS: list[tuple[type[Exception], HTTPStatus, str]] = [
    (DiskFull, HTTPStatus.INSUFFICIENT_STORAGE, "disk_full"),
    (Refused, HTTPStatus.BAD_REQUEST, "invalid"),
    (VideoError, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large"),
    (PermissionDenied, HTTPStatus.FORBIDDEN, "permission_denied"),
    (Http404, HTTPStatus.NOT_FOUND, "not_found"),
]


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        response = await _respond(Request(scope, receive))
    except Exception as error:
        response = _as_rejection(error).response
    response.headers.update(protocol.ALWAYS)
    await response(scope, receive, send)


def _as_rejection(error: Exception) -> Rejected:
    if isinstance(error, Rejected):
        return error
    if is_disk_full(error):
        error = DiskFull()
    for kind, status, code in FAULTS:
        if isinstance(error, kind):
            return Rejected(status, code, str(error))
    raise error


async def _in_thread(function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    """Not in Django's one shared thread: storing a large clip would hold up every sign-in check behind it."""
    result: T = await database_sync_to_async(function, thread_sensitive=False)(*arguments, **keywords)
    return result


async def _respond(request: Request) -> Response:
    method = (
        request.headers.get("x-http-method-override", request.method) if request.method == "POST" else request.method
    )
    if method == "OPTIONS":
        return Response(status_code=HTTPStatus.NO_CONTENT, headers=protocol.ABILITIES)
    user = await _in_thread(_signed_in, request)
    name = request.scope["path"].removeprefix(PATH).removesuffix("/")
    if not name:
        _require_method(method, "POST")
        return await _create(request, user)
    try:
        upload_id = UUID(name)
    except ValueError:
        raise Http404(records.GONE) from None
    await _in_thread(records.upload_for, user, upload_id)  # before the lock, or anyone could interrupt an upload
    _require_method(method, "HEAD", "PATCH", "DELETE")
    protocol.require_version(request.headers)
    async with locked(upload_id) as lock:
        upload = await _in_thread(records.upload_for, user, upload_id)  # the last holder may have changed it
        if method == "DELETE":
            await _in_thread(records.discard, upload)
            return Response(status_code=HTTPStatus.NO_CONTENT)
        if method == "PATCH":
            await _append(request, upload, lock)
        offset = _offset(upload, lock.part)
        # A client that is told the last offset stops there, so by then the clip must exist.
        if offset == upload.length and upload.clip_id is None:
            await _in_thread(records.finish, upload, lock.part)
    status = HTTPStatus.OK if method == "HEAD" else HTTPStatus.NO_CONTENT
    return Response(status_code=status, headers=protocol.state_of(upload, offset))


def _signed_in(request: Request) -> User:
    user = identify(request.scope)
    if user is None:
        raise not_signed_in()
    if bearer_secret(request.headers.get("authorization", "")) is None:
        try:
            SessionAuthentication().enforce_csrf(ASGIRequest(request.scope, BytesIO()))  # type: ignore[arg-type]
        except exceptions.PermissionDenied as error:
            raise PermissionDenied(str(error)) from error
    return user


def _require_method(method: str, *allowed: str) -> None:
    if method not in allowed:
        listed = ", ".join((*allowed, "OPTIONS"))
        raise Rejected(HTTPStatus.METHOD_NOT_ALLOWED, "method_not_allowed", f"Use {listed}.", {"Allow": listed})


def _offset(upload: Upload, part: Part | None) -> int:
    return upload.length if part is None else part.size


async def _create(request: Request, user: User) -> Response:
    protocol.require_version(request.headers)
    length = protocol.whole_number(request.headers.get("upload-length"), "Upload-Length")
    limits.check_bytes(length)
    metadata = protocol.metadata_in(request.headers)
    await _in_thread(cleanup.clear_orphans)  # housekeeping may run on another host, which cannot see this disk
    upload = await _in_thread(
        records.begin,
        user=user,
        camera_id=protocol.whole_number(metadata.get("camera"), "The camera in Upload-Metadata"),
        name=metadata.get("filename", ""),
        folder=metadata.get("folder") or metadata.get("relativePath", "").rpartition("/")[0],  # the latter is Uppy's
        purpose=metadata.get("purpose") or Clip.Purpose.REVIEW,
        length=length,
    )
    headers = protocol.state_of(upload, 0) | {"Location": f"{PATH}{upload.pk}/"}
    return Response(status_code=HTTPStatus.CREATED, headers=headers)


async def _append(request: Request, upload: Upload, lock: UploadLock) -> None:
    if request.headers.get("content-type") != protocol.CONTENT_TYPE:
        message = f"Send the header Content-Type: {protocol.CONTENT_TYPE}."
        raise Rejected(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type", message)
    part, offset = lock.part, _offset(upload, lock.part)
    if protocol.whole_number(request.headers.get("upload-offset"), "Upload-Offset") != offset:
        raise Rejected(HTTPStatus.CONFLICT, "conflict", f"The upload stands at byte {offset}; go on from there.")
    _require_fit(offset + int(request.headers.get("content-length", 0)), upload)
    if part is None:
        return
    touched = 0.0
    async for content in _body(request, lock):
        _require_fit(part.size + len(content), upload)
        await asyncio.to_thread(part.append, content)
        if time.monotonic() > touched + TOUCH_SECONDS:
            await _in_thread(records.touch, upload)
            touched = time.monotonic()
    await asyncio.to_thread(part.sync)


def _require_fit(size: int, upload: Upload) -> None:
    if size > upload.length:
        message = f"This is more than the {upload.length:,} bytes that the upload declared."
        raise Rejected(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", message)


async def _body(request: Request, lock: UploadLock) -> AsyncIterator[bytes]:
    """The body as it arrives. It just ends if the client leaves, falls silent, or comes back with a newer request."""
    more = True
    while more and not lock.wanted.done():
        arrival = asyncio.ensure_future(request.receive())
        waits: list[asyncio.Future] = [arrival, lock.wanted]
        try:
            await asyncio.wait(waits, timeout=IDLE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            message = arrival.result() if arrival.done() else {}
        finally:
            arrival.cancel()
        more = message.get("more_body", False)
        if content := message.get("body"):
            yield content
