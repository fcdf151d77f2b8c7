"""Bringing a snapshot back into an empty site."""

import shutil
from functools import partial

from django.contrib.auth.models import User

from analysis import storage
from analysis.backup import contents, database
from analysis.backup.archive import DATABASE, Snapshot, in_parallel, matches
from analysis.models import Camera
from ml.runtime.errors import InputError


def restore(snapshot: Snapshot) -> list[str]:
    """Returns what the backup turned out to lack. The database comes last, so a restore cut short can be run again."""
    if Camera.objects.exists() or User.objects.count() > 1:
        raise InputError(
            f"This site is not empty: it has {contents.summary()}, and its own users. "
            "Restore into an empty data folder and database."
        )
    if not matches(snapshot.database, snapshot.database_checksum):
        raise InputError(
            f"{snapshot.database} is missing or damaged. Name an earlier snapshot's folder, if there is one."
        )
    with storage.scratch() as scratch:
        dump = scratch / DATABASE
        shutil.copyfile(snapshot.database, dump)
        with database.opened(dump):
            files = contents.stored_files(database.SNAPSHOT)
        whole = in_parallel(partial(_bring_back, snapshot), [file.key for file in files], "Restoring")
        database.load(dump)
    return [
        f"{file.owner}: {file.key} is missing or damaged in the backup."
        for file, is_whole in zip(files, whole, strict=True)
        if not is_whole
    ]


def _bring_back(snapshot: Snapshot, key: str) -> bool:
    if not snapshot.files.exists(storage.checked(key)):
        return False
    with storage.scratch() as scratch:
        copy = scratch / "copy"
        snapshot.files.download(key, copy)
        is_whole = matches(copy, snapshot.checksums.get(key, ""))
        # A damaged recording is still mostly there, but it must not replace a copy that outlived the wipe.
        if is_whole or not storage.exists(key):
            storage.put(copy, key)
    return is_whole
