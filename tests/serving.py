"""The whole ASGI site on loopback, in the test's process and on its database. No worker runs, so no alert is sent."""

import logging
import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn
from rest_framework.test import APIClient

from tests.stack import wait_until


@contextmanager
def serving():
    """Yields an HTTP client that is signed in as nobody."""
    from webapp.asgi.routing import application

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            application, lifespan="off", log_config=None, log_level=logging.WARNING, timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_until(lambda: server.started)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def bearer(member):
    """The headers of one of the cast."""
    return {"Authorization": f"Bearer {member.token}"} if hasattr(member, "token") else {}


def browser_of(member, **options):
    """One of the cast with a session instead of a token."""
    browser = APIClient(**options)
    if hasattr(member, "user"):
        browser.force_login(member.user)
    return browser
