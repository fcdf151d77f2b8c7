"""The address that `up` and `serve` listen on."""

import errno
import os
import socket
from argparse import ArgumentParser, ArgumentTypeError

from django.conf import settings
from django.core.management import CommandError

from webapp.settings.environment import public_url


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"“{text}” is not a port number")
    return int(text)


def add_address_options(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=port_number, default=str(settings.PORT), help="0 picks a free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is already in use. Pick another, as in --port {port + 1}.") from error
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise CommandError(f"Cannot listen on {host}, port {port}: {cause}.") from error


def site_url(listener: socket.socket) -> str:
    return public_url(listener.getsockname()[1])
