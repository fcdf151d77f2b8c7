from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.backup import contents
from analysis.backup.archive import Snapshot
from analysis.backup.command import BackupCommand
from analysis.backup.verify import verify


class Command(BackupCommand):
    help = "Check that every clip, model and verdict is whole."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, nargs="?", help="check this backup instead of the site")

    def handle(self, *, backup: Path | None, **options: Any) -> None:
        replaced = []
        if backup:
            snapshot = Snapshot.at(backup)
            faults, summary = snapshot.faults(), snapshot.summary
        else:
            faults, summary = verify(), contents.summary()
            replaced = [f"{model} of “{model.camera}”" for model in contents.replaced_models()]
        self.report(faults)
        lost = f"Lost, and since replaced: {', '.join(replaced)}. The rest is whole" if replaced else "All whole"
        self.stdout.write(f"{lost}: {summary}.")
