from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.backup.archive import Snapshot
from analysis.backup.command import BackupCommand
from analysis.backup.restore import restore


class Command(BackupCommand):
    help = "Bring a backup back, into a site that is stopped and empty."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a backup folder, for its newest snapshot, or one snapshot in it")

    def handle(self, *, folder: Path, **options: Any) -> None:
        snapshot = Snapshot.at(folder)
        faults = restore(snapshot)
        self.stdout.write(f"Restored {snapshot.summary} from {snapshot.folder}")
        self.report(faults)
