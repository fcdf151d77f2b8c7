"""A server that is stopping cancels the requests under way. Uvicorn would answer 500, at which clients give up."""

from asyncio import CancelledError
from http import HTTPStatus

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from analysis.api.errors import body


class RetryAfterStop:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def noting(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self.app(scope, receive, noting)
        except CancelledError:
            if not has_started:
                error = body("unavailable", "The server is stopping. Try again once it is back.")
                await JSONResponse(error, HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "5"})(scope, receive, send)
