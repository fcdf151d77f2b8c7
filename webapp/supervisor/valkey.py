"""The embedded broker: conda-forge's build of Valkey, fetched once into the user's cache folder."""

import shutil
import sys
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from webapp.supervisor import conda

PACKAGE = "valkey-server"


def broker_command(socket: Path) -> list[str]:
    """No TCP port, and nothing written to disk: every job that matters is in the database."""
    return [
        str(valkey_server()),
        *("--port", "0"),
        *("--unixsocket", str(socket)),
        *("--unixsocketperm", "600"),
        *("--save", ""),
        *("--appendonly", "no"),
        *("--loglevel", "warning"),
    ]


def valkey_server() -> Path:
    if on_path := shutil.which(PACKAGE):
        return Path(on_path)
    prefix: Path = settings.CACHE_DIR / "valkey"
    program, finished = prefix / "bin" / PACKAGE, prefix / "installed"
    try:
        with FileLock(prefix.with_suffix(".lock")):
            if not (finished.exists() and program.exists()):
                print("Fetching the Valkey broker from conda-forge (once)...", file=sys.stderr)
                conda.install(prefix, PACKAGE)
                finished.touch()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Valkey could not be installed: {error}\nCheck the network, or put {PACKAGE} on PATH, "
            "or set ODDFRAME_REDIS_URL to a Redis or Valkey server."
        ) from error
    return program
