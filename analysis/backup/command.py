"""What the `backup`, `restore` and `verify` commands share."""

from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError

from ml.video.notes import counted


class BackupCommand(BaseCommand):
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except (OSError, DatabaseError, BotoCoreError, ClientError) as error:
            raise CommandError(f"Stopped before the end: {error}") from error

    def report(self, faults: list[str]) -> None:
        for fault in faults:
            self.stderr.write(fault[0].upper() + fault[1:])
        if faults:
            raise CommandError(f"Found {counted(len(faults), 'fault')}.")
