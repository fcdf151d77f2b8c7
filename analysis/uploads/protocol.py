"""Reading and writing the headers of tus 1.0 (https://tus.io/protocols/resumable-upload)."""

import base64
from http import HTTPStatus

from django.utils.http import http_date
from starlette.datastructures import Headers

from analysis.api.errors import Rejected
from analysis.errors import Refused
from analysis.models import Upload
from analysis.uploads import records
from ml.video.limits import MAX_BYTES

VERSION = "1.0.0"
CONTENT_TYPE = "application/offset+octet-stream"
ALWAYS = {"Tus-Resumable": VERSION, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
ABILITIES = {"Tus-Version": VERSION, "Tus-Extension": "creation,termination,expiration", "Tus-Max-Size": str(MAX_BYTES)}


def require_version(headers: Headers) -> None:
    if headers.get("tus-resumable") != VERSION:
        message = f"Send the header Tus-Resumable: {VERSION}."
        raise Rejected(HTTPStatus.PRECONDITION_FAILED, "unsupported_version", message, ABILITIES)


def whole_number(text: str | None, what: str) -> int:
    if not (text and text.isascii() and text.isdigit() and len(text) <= 18):
        raise Refused(f"{what} must be a whole number.")
    return int(text)


def metadata_in(headers: Headers) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in headers.get("upload-metadata", "").split(","))
    try:
        return {key: base64.b64decode(value, validate=True).decode(errors="replace") for key, _, value in pairs}
    except ValueError as error:
        raise Refused("Each value in Upload-Metadata must be in Base64.") from error


def state_of(upload: Upload, offset: int) -> dict[str, str]:
    metadata = {"filename": upload.name, "camera": str(upload.camera_id), "purpose": upload.purpose}
    headers = {
        "Upload-Offset": str(offset),
        "Upload-Length": str(upload.length),
        "Upload-Metadata": ",".join(
            f"{key} {base64.b64encode(text.encode()).decode()}" for key, text in metadata.items()
        ),
    }
    if upload.clip_id is None:
        return headers | {"Upload-Expires": http_date(records.expiry(upload).timestamp())}
    return headers | {"Oddframe-Clip": str(upload.clip_id), "Oddframe-Duplicate": str(upload.duplicate).lower()}
