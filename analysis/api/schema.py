"""What the OpenAPI schema says of every call alike."""

import inspect
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse

from analysis.api.errors import ErrorSerializer

ERRORS = {
    "400": "The input is not valid.",
    "401": "No sign-in, or an unknown token.",
    "403": "Your role does not allow it.",
    "404": "There is no such thing, or you may not see it.",
    "409": "It does not fit the present state.",
    "412": "The version of tus is not 1.0.0.",
    "413": "The body is too large.",
    "415": "The body is of a type that this call does not take.",
    "416": "The range lies outside the file.",
    "507": "The server's disk is full.",
}


def file_of(content_type: str, *statuses: int) -> dict[Any, Any]:
    """The `responses` of a call that answers with a file."""
    return {(status, content_type): OpenApiResponse(OpenApiTypes.BINARY, "The file.") for status in statuses or [200]}


def error_responses(*statuses: str) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {status: {"description": ERRORS[status], "content": content} for status in statuses}


class Schema(AutoSchema):
    def get_description(self) -> str:  # type: ignore[override]
        """The call's own docstring. Those of base classes are for programmers here, not for callers."""
        call = getattr(self.view, getattr(self.view, "action", self.method.lower()))
        return inspect.cleandoc(call.__doc__ or type(self.view).__doc__ or "")

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            self.resolve_serializer(ErrorSerializer, "response")
            statuses = ["400", "401", "403", "404", "409"]
            statuses += ["413", "415", "507"] if "requestBody" in operation else []
            statuses += ["416"] if "206" in operation["responses"] else []
            operation["responses"] |= error_responses(*statuses)
        return operation
