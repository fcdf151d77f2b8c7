from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from analysis.backup.command import BackupCommand
from analysis.backup.create import back_up


class Command(BackupCommand):
    help = "Copy everything stored into a folder, even while running. Run again, it copies only what is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a new or empty folder, or one that holds earlier backups")
        parser.add_argument("--keep", type=int, metavar="N", help="then remove all but the newest N snapshots")

    def handle(self, *, folder: Path, keep: int | None, **options: Any) -> None:
        if keep is not None and keep < 1:
            raise CommandError("--keep must be 1 or more.")
        snapshot, faults = back_up(folder, keep=keep)
        self.stdout.write(f"Backed up {snapshot.summary} to {snapshot.folder}")
        self.report(faults)
