"""The address that links start with, for processes that are not the web server."""

import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings


def remember() -> None:
    """The web server notes its address, since its port may have been given on its command line alone."""
    with suppress(OSError):  # a full disk must not keep the server from starting
        _note().write_text(settings.PUBLIC_URL)


def site_address() -> str:
    if not os.environ.get("ODDFRAME_PUBLIC_URL"):
        with suppress(OSError):
            return _note().read_text() or settings.PUBLIC_URL
    return settings.PUBLIC_URL


def _note() -> Path:
    return settings.DATA_DIR / "run" / "address"
