"""The one shape of every error: {"error": {"code", "message", "fields"}}."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, SuspiciousOperation, ValidationError
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler
from starlette.responses import JSONResponse

from analysis.errors import Conflict, DiskFull, Lost, is_disk_full
from analysis.locks import Gone
from analysis.services import mending
from ml.runtime.errors import InputError

NOT_FOUND = "There is no such thing, or you may not see it."
FORGED = "Your sign-in could not be checked, so nothing was changed. Reload the page and try again."


class ErrorDetailSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="For programs, such as `invalid`, `not_found` or `conflict`.")
    message = serializers.CharField(help_text="For people.")

    def get_fields(self) -> dict[str, serializers.Field]:
        # A serializer cannot declare an attribute of this name.
        faults = serializers.ListField(child=serializers.CharField())
        return super().get_fields() | {"fields": serializers.DictField(child=faults, help_text="Faults by input.")}


class ErrorSerializer(serializers.Serializer):
    error = ErrorDetailSerializer()


def body(code: str, message: str, fields: dict[str, list[str]] | None = None) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, "fields": fields or {}}}


class Rejected(Exception):
    """An error answer from code that runs outside Django: the ASGI guards and the tus server."""

    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.response = JSONResponse(body(code, message), status, headers)


def not_signed_in() -> Rejected:
    return Rejected(401, "not_authenticated", "Sign in, or send a valid token.", {"WWW-Authenticate": "Bearer"})


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    error = _as_api_exception(error)
    response = exception_handler(error, context)
    if response is None or not isinstance(error, exceptions.APIException):
        return None
    if isinstance(error, exceptions.ValidationError):
        fields: dict[str, list[str]] = {}
        for name, fault in _faults(error.detail):
            fields.setdefault(name, []).append(fault)
        message = " ".join(f"{name}: {faults[0]}" if name else faults[0] for name, faults in fields.items())
        response.data = body("invalid", message, {name: faults for name, faults in fields.items() if name})
    else:
        response.data = body(str(error.get_codes()), str(error.detail))
    return response


@csrf_exempt
@login_not_required
def no_such_call(request: HttpRequest) -> JsonResponse:
    hint = "" if request.path.endswith("/") else " Most addresses end in a slash."
    return JsonResponse(body("not_found", f"There is no such call.{hint}"), status=404)


def _as_api_exception(error: Exception) -> Exception:
    if is_disk_full(error):
        error = DiskFull()
    match error:
        case DiskFull():
            return _answer(507, "disk_full", error)
        case Lost():
            return _answer(409, "conflict", mending.remake(error.key) or error)
        case Conflict():
            return _answer(409, "conflict", error)
        case ValidationError():
            return exceptions.ValidationError(serializers.as_serializer_error(error))
        case InputError():
            return _answer(400, "refused", error)
        case SuspiciousOperation():
            return _answer(400, "refused", "The request is too large, or has too many parts.")
        case Http404():
            return exceptions.NotFound(str(error) if isinstance(error, Gone) else NOT_FOUND)
        case PermissionDenied():
            return exceptions.PermissionDenied(str(error) or None)
        case exceptions.PermissionDenied() if str(error).startswith("CSRF Failed: "):
            return exceptions.PermissionDenied(f"{FORGED} ({str(error).removeprefix('CSRF Failed: ')})")
    return error


def _answer(status: int, code: str, message: object) -> exceptions.APIException:
    answer = exceptions.APIException(str(message), code)
    answer.status_code = status
    return answer


def _faults(detail: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each message, under the top-level input that it is about."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _faults(inner, name or ("" if key == "non_field_errors" else str(key)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _faults(inner, name)
    else:
        yield name, str(detail)
