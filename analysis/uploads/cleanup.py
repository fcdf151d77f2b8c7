"""Finishes the uploads that a crash left whole, and clears away those that nobody came back for."""

import time
from contextlib import closing, suppress

from django.http import Http404
from django.utils import timezone

from analysis.errors import DiskFull
from analysis.models import Upload
from analysis.uploads import parts, records

ORPHAN_SECONDS = 60  # a new upload's file is there a moment before its row can be seen


def clear_abandoned() -> None:
    for upload in Upload.objects.filter(clip=None):
        # The file is missing where this is not the web server's host, and locked while bytes arrive.
        with suppress(FileNotFoundError, BlockingIOError, DiskFull, Http404):
            if (parts.folder() / str(upload.pk)).stat().st_size == upload.length:
                with closing(parts.Part(upload.pk)) as part:
                    records.finish(upload, part)
    for upload in Upload.objects.filter(touched_at__lt=timezone.now() - records.LIFETIME):
        records.discard(upload)
    clear_orphans()


def clear_orphans() -> None:
    """Remove the files whose uploads are gone: expired by another host's worker, or deleted with a camera or user."""
    files = list(parts.folder().glob("*"))
    wanted = {str(pk) for pk in Upload.objects.filter(clip=None).values_list("pk", flat=True)}
    for file in files:
        with suppress(FileNotFoundError):
            if file.name not in wanted and file.stat().st_mtime < time.time() - ORPHAN_SECONDS:
                file.unlink()
