"""Periodic work on a background thread, in workers and in the web server."""

import logging
import threading
from collections.abc import Callable

from django.db import connection

logger = logging.getLogger(__name__)

stopping = threading.Event()  # the worker has been told to shut down


def every(seconds: float, chore: Callable[[], object]) -> None:
    def repeat() -> None:
        while True:
            try:
                chore()
            except Exception:
                logger.exception("A chore failed, and will be tried again")
                connection.close()  # it may be what broke
            if stopping.wait(seconds):
                return

    threading.Thread(target=repeat, daemon=True).start()
