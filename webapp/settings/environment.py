"""What the `ODDFRAME_*` variables say, and where things are kept. Importing this writes nothing to disk."""

import hashlib
import logging
import os
import re
import secrets
from pathlib import Path
from urllib.parse import quote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env
from filelock import FileLock

PACKAGE_DIR = Path(__file__).resolve().parent.parent
# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
INSTALLED = (PACKAGE_DIR / "static").is_dir()
ASSETS_DIR = PACKAGE_DIR if INSTALLED else PACKAGE_DIR.parent


def text(name: str, default: str = "") -> str:
    """A variable that is set but empty counts as unset, which is how compose passes on one that is missing."""
    return os.environ.get(f"ODDFRAME_{name}", "").strip() or default


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def folders(name: str) -> list[Path]:
    """Separated by colons or commas, since a folder's name may have spaces."""
    return [Path(each.strip()).expanduser().absolute() for each in re.split("[:,]", text(name)) if each.strip()]


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"ODDFRAME_{name} must be a whole number of 1 or more, not “{value}”.")
    return int(value)


def flag(name: str) -> bool:
    return text(name).lower() in Env.BOOLEAN_TRUE_STRINGS


def address(name: str, schemes: tuple[str, ...], default: str = "") -> str:
    value = text(name, default)
    if value and not value.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
        # The value is left out of the message, since it may hold a password.
        raise ImproperlyConfigured(f"ODDFRAME_{name} must start with {' or '.join(f'{s}://' for s in schemes)}.")
    return value


def server(name: str, schemes: tuple[str, ...]) -> str:
    """`NAME_URL`, with `NAME_PASSWORD` put in, so that nobody has to escape a password by hand."""
    url, password = address(f"{name}_URL", schemes), text(f"{name}_PASSWORD")
    if not (url and password):
        return url
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    return url.replace(f"://{parts.netloc}", f"://{parts.username or ''}:{quote(password, safe='')}@{host}", 1)


def log_level() -> str:
    level = text("LOG_LEVEL", "WARNING").upper()
    if level not in logging.getLevelNamesMapping():
        raise ImproperlyConfigured(f"ODDFRAME_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR, not “{level}”.")
    return level


def user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser() / "oddframe"


def data_folder() -> Path:
    default = user_folder("XDG_DATA_HOME", "~/.local/share") if INSTALLED else ASSETS_DIR / "data"
    return Path(text("DATA", str(default))).expanduser().resolve()


def broker_socket(data: Path) -> Path:
    """Where the embedded broker listens. Every command on the same data folder works out the same path."""
    beside_data = data / "run" / "broker.sock"
    # A socket's path holds 103 bytes on macOS and 107 on Linux, and this one also has to pass through URLs.
    if re.fullmatch(r"[\w./-]{1,100}", str(beside_data), re.ASCII):
        return beside_data
    return Path("/tmp") / f"oddframe-{os.getuid()}" / f"{hashlib.sha256(bytes(data)).hexdigest()[:24]}.sock"


def public_url(port: int) -> str:
    """The site's origin, written the way a browser writes it in an Origin header."""
    parts = urlsplit(address("PUBLIC_URL", ("http", "https"), f"http://127.0.0.1:{port}").lower())
    if parts.path.strip("/") or not parts.hostname:
        raise ImproperlyConfigured("ODDFRAME_PUBLIC_URL must name a host and no path, as in https://video.example.org.")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def stored_secret_key(path: Path) -> str:
    """Read the key, or make it on first use."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.parent / "run" / "secret-key.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                with draft.open("w") as file:
                    print(secrets.token_urlsafe(48), file=file, flush=True)
                    os.fsync(file.fileno())
                draft.replace(path)
    return path.read_text().strip()


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.*")):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


DATA_DIR = data_folder()
PORT = number("PORT", 8000)
PUBLIC_URL = public_url(PORT)
