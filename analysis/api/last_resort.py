"""Answers in the API's error format for what never reaches DRF: a crash, a shutdown, an unknown host, a bad range."""

from asyncio import CancelledError
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from analysis.api.errors import Rejected

PREFIX = "/api/"
KEPT_HEADERS = ("allow", "content-range", "retry-after")
FAULTS = {
    400: ("bad_request", "The request is malformed, or names a host that this server does not answer to."),
    404: ("not_found", "There is no such thing. The calls are under /api/v1/."),
    413: ("too_large", "The request is too large."),
    416: ("bad_range", "The range lies outside the file."),
    500: ("server_error", "Something went wrong on the server. Its log has the details."),
    503: ("unavailable", "The server is stopping. Try again once it is back."),
}


class LastResort:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith(PREFIX)
        has_started = is_replaced = False

        async def send_in_shape(message: Message) -> None:
            nonlocal has_started, is_replaced
            if message["type"] == "http.response.start":
                has_started, headers = True, Headers(raw=[(name.lower(), value) for name, value in message["headers"]])
                is_replaced = is_api and message["status"] >= 400 and headers.get("content-type") != "application/json"
                if is_replaced:
                    await _answer(message["status"], headers)(scope, receive, send)
            if not is_replaced:
                await send(message)

        try:
            await self.app(scope, receive, send_in_shape)
        except CancelledError:  # The server is stopping. Uvicorn would answer 500, at which clients give up.
            if not has_started:
                await _answer(HTTPStatus.SERVICE_UNAVAILABLE, Headers({"retry-after": "5"}))(scope, receive, send)
        except Exception:
            if is_api and not has_started:
                await _answer(HTTPStatus.INTERNAL_SERVER_ERROR, Headers())(scope, receive, send)
            raise


def _answer(status: int, headers: Headers) -> JSONResponse:
    code, message = FAULTS.get(status) or (HTTPStatus(status).name.lower(), f"{HTTPStatus(status).phrase}.")
    return Rejected(status, code, message, {name: headers[name] for name in KEPT_HEADERS if name in headers}).response
