"""Removing stored files, in step with the rows that name them."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis import storage
from analysis.models import Trash

STILL_BEING_READ = timedelta(minutes=10)  # a page or a backup may have just read the old key
NEVER_CLAIMED = timedelta(days=1)


def throw_folders(folders: Iterable[str]) -> None:
    """Remove them once the transaction commits."""
    _throw(folders, is_folder=True)


def throw_files(keys: Iterable[str]) -> None:
    """Remove them once the transaction commits."""
    _throw(keys, is_folder=False)


def _throw(keys: Iterable[str], is_folder: bool) -> None:
    if rows := Trash.objects.bulk_create(Trash(key=key, is_folder=is_folder, due_at=timezone.now()) for key in keys):
        transaction.on_commit(lambda: _remove(rows), robust=True)


def throw_superseded(key: str, *, is_folder: bool = False) -> None:
    if key:
        Trash.objects.create(key=key, is_folder=is_folder, due_at=timezone.now() + STILL_BEING_READ)


def throw_unless_claimed(key: str) -> None:
    """Call before storing a file, so that a crash before its row is written leaves nothing behind for good."""
    Trash.objects.create(key=key, due_at=timezone.now() + NEVER_CLAIMED)


def claim(keys: Sequence[str]) -> None:
    _files(keys).delete()


def give_up(keys: Sequence[str]) -> None:
    """Remove now those of the files that no row has claimed."""
    _remove(_files(keys))


def empty() -> None:
    _remove(Trash.objects.filter(due_at__lte=timezone.now()))


def _files(keys: Sequence[str]) -> QuerySet[Trash]:
    return Trash.objects.filter(key__in=keys, is_folder=False)


def _remove(rows: Iterable[Trash]) -> None:
    for row in rows:
        (storage.remove_folder if row.is_folder else storage.remove)(row.key)
        row.delete()
