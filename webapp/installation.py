"""Brings the data folder and the database to the state that this version expects."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

from analysis import storage
from analysis.backup.database import migrate
from analysis.services.people import password_path
from analysis.storage import room
from analysis.storage.bucket import Bucket

FIRST_USER = "admin"
POSTGRES_LOCK = 0x0DDF


def prepare() -> None:
    """Safe to call at any time, from any number of processes at once."""
    make_folders()
    try:
        with sole_installer():
            migrate()
            if not User.objects.exists():
                User.objects.create_superuser(FIRST_USER)
    except DatabaseError as error:
        raise ImproperlyConfigured(f"The database cannot be used: {' '.join(str(error).split())}") from error


def require_existing_site() -> None:
    """With the wrong ODDFRAME_DATA, a backup or a check of a site made on the spot would pass for the real thing."""
    if connection.vendor == "sqlite" and not connection.settings_dict["NAME"].exists():
        raise ImproperlyConfigured(f"There is no Oddframe data in {settings.DATA_DIR}. Check ODDFRAME_DATA.")


def require_bucket() -> None:
    """Say at the start what would otherwise fail every upload."""
    store = storage.store()
    if isinstance(store, Bucket):
        try:
            store.client.head_bucket(Bucket=store.name)
        except (BotoCoreError, ClientError) as error:
            raise ImproperlyConfigured(
                f"The bucket “{store.name}” cannot be used ({error}). "
                "Check that it exists, and the ODDFRAME_S3_* settings."
            ) from error


def make_folders() -> None:
    room.drop_ballast_if_full()
    try:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        (settings.DATA_DIR / "run").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {settings.DATA_DIR} cannot be used ({error.strerror}). Set ODDFRAME_DATA to another."
        ) from error
    # A folder that was there before may be open to other users. What we put in it is not.
    os.umask(0o077)
    if room.is_full():
        storage.clear_scratch()
    if room.is_full():
        raise ImproperlyConfigured(f"The disk that holds {settings.DATA_DIR} is full. Free a few MB and start again.")
    if settings.EMBEDDED_BROKER:
        make_private(settings.BROKER_SOCKET.parent)


def make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.is_symlink() or (folder.stat().st_uid != os.getuid() and not folder.is_relative_to(settings.DATA_DIR)):
        raise ImproperlyConfigured(f"{folder} belongs to someone else. Remove it, or set ODDFRAME_REDIS_URL.")


@contextmanager
def sole_user_of_data() -> Iterator[Path]:
    """Keeps a second `up`, or a `restore`, off this data folder. Yields a note to leave for the one turned away."""
    note = settings.DATA_DIR / "run" / "up.txt"
    try:
        lock = FileLock(note.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        where = f" ({note.read_text()})" if note.exists() else ""
        raise ImproperlyConfigured(
            f"Oddframe is already running on the data in {settings.DATA_DIR}{where}. "
            "Stop it first, or set ODDFRAME_DATA to another folder."
        ) from None
    with lock:
        note.unlink(missing_ok=True)
        yield note


@contextmanager
def sole_installer() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "run" / "migrate.lock"):
            yield
        return
    import psycopg  # Slow to load, and SQLite does without it.

    # A connection outside the pool reports a wrong password or address at once, and closing it frees the lock.
    with (
        connection.wrap_database_errors,
        psycopg.connect(**connection.get_connection_params(), autocommit=True) as lock,
    ):
        lock.execute("SELECT pg_advisory_lock(%s)", [POSTGRES_LOCK])
        yield


def password_notice(site: str) -> str:
    """The one-time link that sets the first user's password, for as long as there is none."""
    user = User.objects.filter(username=FIRST_USER, is_superuser=True, is_active=True).first()
    if user is None or user.has_usable_password():
        return ""
    return f"Set the password of the user “{FIRST_USER}” with this one-time link:\n  {site}{password_path(user)}"
