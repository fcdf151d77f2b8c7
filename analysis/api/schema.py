"""What the OpenAPI schema says of every call alike."""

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
    "415": "The body is of a type that this call does not take.",
}


def file_of(content_type: str, *statuses: int) -> dict[Any, Any]:
    """The `responses` of a call that answers with a file."""
    return {(status, content_type): OpenApiResponse(OpenApiTypes.BINARY, "The file.") for status in statuses or [200]}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            for status, description in ERRORS.items():
                if status != "415" or "requestBody" in operation:
                    operation["responses"].setdefault(status, {"description": description, "content": content})
        return operation
