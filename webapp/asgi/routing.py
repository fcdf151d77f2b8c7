"""Which part answers which request."""

from typing import cast

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from starlette.types import ASGIApp, Receive, Scope, Send

from analysis.api.last_resort import LastResort
from analysis.consumers.routing import application as sockets
from analysis.storage import room
from analysis.uploads.app import PATH as UPLOADS_PATH
from analysis.uploads.app import application as tus
from webapp.asgi.bodies import BodyGuard
from webapp.asgi.files import FileSender
from webapp.asgi.origins import OriginGuard
from webapp.asgi.static import static_files

site = LastResort(BodyGuard(FileSender(cast(ASGIApp, ASGIHandler()))))
uploads = LastResort(tus)
guarded_sockets = OriginGuard(sockets)
static = static_files()


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    room.drop_ballast_if_full()
    if scope["type"] == "websocket":
        await guarded_sockets(scope, receive, send)
    elif scope["path"].startswith(settings.STATIC_URL):
        await static({**scope, "root_path": settings.STATIC_URL.rstrip("/")}, receive, send)
    elif scope["path"].startswith(UPLOADS_PATH):
        await uploads(scope, receive, send)
    else:
        await site(scope, receive, send)
