"""Lets a view answer with a stored file. The view checks access; the ASGI layer sends the bytes."""

import hashlib
from urllib.parse import quote

from django.http import HttpResponse
from django.utils.http import content_disposition_header

KEY_HEADER = "x-oddframe-file"


def send(key: str, content_type: str, download_name: str | None = None) -> HttpResponse:
    response = HttpResponse(content_type=content_type, headers={KEY_HEADER: quote(key)})
    # A key's content never changes, but an address may come to stand for another key.
    response["ETag"] = f'"{hashlib.sha256(key.encode()).hexdigest()[:32]}"'
    response["Cache-Control"] = "private"
    if download_name:
        printable = "".join(letter for letter in download_name if letter.isprintable())
        response["Content-Disposition"] = content_disposition_header(True, printable) or "attachment"
    return response
