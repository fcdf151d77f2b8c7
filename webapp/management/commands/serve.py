import gc
import signal
import socket
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import BaseCommand
from django.db import connection

from analysis import address, storage
from analysis.jobs.chores import every
from analysis.storage import upkeep
from ml.runtime.imports import collector_paused
from webapp.installation import password_notice, require_bucket
from webapp.listening import add_address_options, listen, site_url

# Clients send nothing of any size over a socket.
LARGEST_SOCKET_MESSAGE = 64 * 1024


class Command(BaseCommand):
    help = "Run the web server alone."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)
        # `up` keeps the listening socket, so that requests wait while it restarts the server.
        parser.add_argument("--fd", type=int, help=SUPPRESS)

    def handle(self, *, host: str, port: int, fd: int | None, **options: Any) -> None:
        require_bucket()
        with collector_paused():
            application = import_module("webapp.asgi").application
            import_module(settings.ROOT_URLCONF)
        if fd is None:
            listener = listen(host, port)
            settings.PUBLIC_URL = site_url(listener)
            self.stdout.write(f"Oddframe is running at {settings.PUBLIC_URL}")
            self.stdout.write(f"Recording times with no zone are read as {settings.TIME_ZONE} (ODDFRAME_TIME_ZONE).")
            self.stdout.write(password_notice(settings.PUBLIC_URL))
            self.stdout.flush()
        else:
            listener = socket.socket(fileno=fd)
        address.remember()
        connection.close()
        config = uvicorn.Config(
            application,
            lifespan="off",
            log_config=None,
            server_header=False,
            proxy_headers=bool(settings.TRUSTED_PROXIES),
            forwarded_allow_ips=settings.TRUSTED_PROXIES,
            ws_max_size=LARGEST_SOCKET_MESSAGE,
            ws_per_message_deflate=False,  # Most of the bytes are JPEG already.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        gc.freeze()  # What is loaded by now lives for good, and full collections need not walk it.
        # Uvicorn sends itself the signal again once it has shut down, which would skip the clearing up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        every(upkeep.TIDY_SECONDS, upkeep.tidy_host)
        every(upkeep.TIDY_BUCKET_SECONDS, upkeep.tidy_bucket)
        with storage.scratch() as spool:
            # Django spools uploads to the temporary folder, which on many systems is held in memory.
            tempfile.tempdir = str(spool)
            uvicorn.Server(config).run(sockets=[listener])
