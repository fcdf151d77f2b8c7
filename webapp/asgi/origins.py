"""Browsers send cookies with a socket that any page opens, so only our own pages may open one."""

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def origin_is_ours(headers: Headers) -> bool:
    origin = headers.get("origin")
    if origin is None:
        return headers.get("authorization", "").lower().startswith("bearer ")
    # The port counts too: another program's page on this host is a stranger.
    host = headers.get("host", "")
    known_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return origin == settings.PUBLIC_URL or (known_host and origin in (f"http://{host}", f"https://{host}"))


class OriginGuard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app if origin_is_ours(Headers(scope=scope)) else WebSocketClose()
        await app(scope, receive, send)
