"""Scripts and styles, straight from where they lie. They hold no data, and the sign-in page needs them."""

from django.conf import settings
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope


class LastingFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        try:
            response = await super().get_response(path, scope)
        except HTTPException as refusal:
            return PlainTextResponse(refusal.detail, refusal.status_code)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response


def static_files() -> ASGIApp:
    files = LastingFiles(directory=settings.STATIC_DIR, packages=[("drf_spectacular_sidecar", "static")])
    return GZipMiddleware(files, compresslevel=4)
