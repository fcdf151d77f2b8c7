"""The tus calls in the OpenAPI schema. They are served beside Django, where the generator cannot see them."""

from typing import Any

from analysis.api.schema import error_responses
from analysis.uploads import protocol
from analysis.uploads.app import PATH
from ml.video.limits import MAX_BYTES

_BYTES = {"type": "integer", "minimum": 0}
_TEXT = {"type": "string"}
_VERSION = {"type": "string", "enum": [protocol.VERSION]}
_METADATA = "`filename`, `camera`, and perhaps `purpose` and `folder`: each with a Base64 value, between commas."

_STATE = {
    "Upload-Offset": {"required": True, "schema": _BYTES, "description": "The bytes stored so far."},
    "Upload-Length": {"required": True, "schema": _BYTES},
    "Upload-Expires": {"schema": _TEXT, "description": "When an unfinished upload is cleared away."},
    "Oddframe-Clip": {"schema": {"type": "integer"}, "description": "The clip's id, once the last byte is in."},
    "Oddframe-Duplicate": {"schema": {"type": "boolean"}, "description": "Whether the camera had this file already."},
}


def add_uploads(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    upload_id = {"name": "id", "in": "path", "required": True, "schema": {"type": "string", "format": "uuid"}}
    located = {"Location": {"required": True, "schema": _TEXT, "description": "Where to send the bytes."}}
    abilities = {name: {"required": True, "schema": _TEXT} for name in protocol.ABILITIES}
    result["paths"][PATH] = {
        "post": _operation(
            "create",
            "Begins a resumable upload. Any client of tus 1.0 can make these calls.",
            {"201": {"description": "Begun.", "headers": _STATE | located}},
            _header("Upload-Length", {"type": "integer", "minimum": 1, "maximum": MAX_BYTES}),
            _header("Upload-Metadata", _TEXT)
            | {"description": _METADATA, "example": "filename Z2F0ZS5tcDQ=,camera MQ=="},
        ),
        "options": _operation(
            "abilities", "The version, extensions and size limit.", {"204": {"description": "", "headers": abilities}}
        )
        | {"parameters": [], "security": []},
    }
    head = _operation("state", "Where to go on from.", {"200": {"description": "", "headers": _STATE}}, upload_id)
    for response in head["responses"].values():
        response.pop("content", None)
    result["paths"][f"{PATH}{{id}}/"] = {
        "head": head,
        "patch": _operation(
            "append",
            "Adds bytes at the offset, or answers 409 if the upload does not stand there.",
            {"204": {"description": "Stored.", "headers": _STATE}, **error_responses("415")},
            upload_id,
            _header("Upload-Offset", _BYTES),
        )
        | {"requestBody": {"content": {protocol.CONTENT_TYPE: {"schema": {"type": "string", "format": "binary"}}}}},
        "delete": _operation("destroy", "Gives the upload up.", {"204": {"description": "Gone."}}, upload_id),
    }
    return result


def _header(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "in": "header", "required": True, "schema": schema}


def _operation(name: str, about: str, responses: dict[str, Any], *parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        "operationId": f"uploads_{name}",
        "description": about,
        "tags": ["uploads"],
        "security": [{"bearerToken": []}, {"cookieAuth": []}],
        "parameters": [*parameters, _header("Tus-Resumable", _VERSION)],
        "responses": responses | error_responses("400", "401", "403", "404", "409", "412", "413", "507"),
    }
