"""Taking a snapshot of a site that may be running."""

import shutil
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from analysis import storage
from analysis.backup import contents, database
from analysis.backup.archive import DATABASE, MANIFEST, Archive, Snapshot, in_parallel
from analysis.backup.contents import StoredFile
from analysis.models import Upload, Worker
from analysis.storage import checksum
from analysis.storage.folder import Folder
from ml.runtime.errors import InputError

LOCK = "backup.lock"
MARK = "oddframe-backup.txt"  # Files are pruned only from a folder that has this in it.


def back_up(target: Path, *, keep: int | None = None) -> tuple[Snapshot, list[str]]:
    """Add a snapshot to the backup folder. Also returns what is wrong with the site's own files, if anything."""
    archive = _claim(target)
    try:
        with FileLock(archive.root / LOCK, blocking=False):
            snapshot, faults = _take_snapshot(archive)
            # An older snapshot may hold the only good copy of what is damaged now.
            if keep and not faults:
                _prune(archive, keep)
    except Timeout:
        raise InputError(f"Another backup is being written to {target}.") from None
    return snapshot, faults


def _claim(target: Path) -> Archive:
    archive = Archive(target.resolve())
    if archive.root.is_relative_to(settings.DATA_DIR):
        raise InputError("A backup inside the data folder would be lost with it. Choose a folder outside.")
    is_empty = not target.is_file() and all(entry.name in ("lost+found", ".DS_Store") for entry in target.glob("*"))
    if not (is_empty or (target / MARK).exists()):
        raise InputError(f"{target} already holds something that is not a backup. Choose a new or empty folder.")
    target.mkdir(parents=True, exist_ok=True)
    (target / MARK).write_text("An Oddframe backup. To bring it back: oddframe restore THIS_FOLDER\n")
    return archive


def _take_snapshot(archive: Archive) -> tuple[Snapshot, list[str]]:
    drafts = archive.root / "unfinished"
    shutil.rmtree(drafts, ignore_errors=True)
    drafts.mkdir()
    # A key's content never changes, so what the last snapshot holds need not be copied again.
    previous = next(archive.snapshots(), None)
    copied = (
        {key: digest for key, digest in previous.checksums.items() if archive.files.exists(key)} if previous else {}
    )

    # A file that has gone was most likely deleted after the dump, and then a later dump won't name it.
    missing: set[str] = set()
    while True:
        files, summary = _dump_database(drafts / DATABASE)
        new = [file for file in files if not _is_whole(file, copied) and file.key not in missing]
        digests = in_parallel(partial(_copy, archive.files, drafts), new, "Copying")
        copied |= {file.key: digest for file, digest in zip(new, digests, strict=True) if digest}
        if all(digests):
            break
        missing |= {file.key for file, digest in zip(new, digests, strict=True) if not digest}

    name = timezone.now().strftime("%Y-%m-%dT%H%M%S.%fZ")
    checksums = {file.key: copied[file.key] for file in files if file.key in copied}
    snapshot = Snapshot(archive.snapshots_folder / name, summary, checksum(drafts / DATABASE), checksums)
    (drafts / MANIFEST).write_text(snapshot.manifest())
    for part in (DATABASE, MANIFEST):
        Folder(snapshot.folder).put(drafts / part, part)
    shutil.rmtree(drafts)
    return snapshot, [
        f"{file.owner}: {file.key} is {'damaged' if file.key in copied else 'missing'}."
        for file in files
        if not _is_whole(file, copied)
    ]


def _is_whole(file: StoredFile, checksums: dict[str, str]) -> bool:
    return file.key in checksums and file.sha256 in (None, checksums[file.key])


def _dump_database(path: Path) -> tuple[list[StoredFile], str]:
    path.unlink(missing_ok=True)
    database.dump(path)
    with database.opened(path):
        # Half-sent uploads are left out, and their clients start again. Workers will sign on afresh.
        Upload.objects.using(database.SNAPSHOT).filter(clip=None).delete()
        Worker.objects.using(database.SNAPSHOT).all().delete()
        return contents.stored_files(database.SNAPSHOT), contents.summary(database.SNAPSHOT)


def _copy(target: Folder, drafts: Path, file: StoredFile) -> str | None:
    """The copy's checksum, or None if the file is not there."""
    draft = drafts / uuid4().hex
    with suppress(FileNotFoundError):
        storage.store().download(file.key, draft)
    if not draft.exists():
        return None
    digest = checksum(draft)
    if file.sha256 not in (None, digest) and target.exists(file.key):
        return checksum(target.fetch(file.key))  # An older snapshot's copy is no worse.
    target.put(draft, file.key)
    return digest


def _prune(archive: Archive, keep: int) -> None:
    kept = list(islice(archive.snapshots(), keep))
    for folder in set(archive.snapshots_folder.iterdir()) - {snapshot.folder for snapshot in kept}:
        if folder.is_dir():
            (folder / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(folder)
    for key in set(archive.files.keys("")).difference(*(snapshot.checksums for snapshot in kept)):
        archive.files.remove(key)
        with suppress(OSError):  # Its folder goes with the last file in it.
            (archive.files.root / key).parent.rmdir()
