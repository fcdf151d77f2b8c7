from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from analysis.archives import Importer, StillBeingWritten, WasRemoved, camera_named
from analysis.errors import DiskFull, Refused
from analysis.management.files import FileCommand, progress_bar
from analysis.models import Clip
from analysis.services.clips import Outcome, clean_name
from ml.runtime.errors import InputError
from ml.video.discovery import find_clips

RARE_OUTCOMES = {
    Outcome.RESTORED: "restored",
    WasRemoved: "deleted or moved earlier (--again brings them back)",
    StillBeingWritten: "still being written",
}


class Command(FileCommand):
    help = "Take in a recording, a folder of them, or one http(s) address. Running it again adds only what is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="PATH_OR_URL")
        parser.add_argument("--camera", required=True, metavar="NAME", help="created if there is none of this name")
        parser.add_argument("--normal", action="store_true", help="footage to learn from, not to review")
        parser.add_argument(
            "--again", action="store_true", help="read every file afresh, and bring back deleted or moved clips"
        )

    def handle(self, *, source: str, camera: str, normal: bool, again: bool, **options: Any) -> None:
        is_address = source.lower().startswith(("http://", "https://"))
        if "://" in source and not is_address and not Path(source).exists():
            raise Refused("Only http and https addresses can be imported.")
        if not source:
            raise Refused("Name a file, a folder or an address to import.")
        paths = [] if is_address else find_clips([Path(source).expanduser()])
        target, created = camera_named(camera)
        if created:
            self.say(f"Created the camera “{target.name}”.")
        self.counts = Counter[object]()
        importer = Importer(target, Clip.Purpose.NORMAL if normal else Clip.Purpose.REVIEW, again=again)
        with progress_bar("Importing") as progress:
            if is_address:
                importer.progress = progress
                self.take(partial(importer.take_address, source))
            for done, path in enumerate(paths):
                importer.progress = partial(_share_of_all, progress, done, len(paths))
                label = clean_name(str(path))
                try:
                    self.take(partial(importer.take_path, path), label)
                except DiskFull:
                    raise
                except InputError as error:
                    self.fail(f"{label}: {error}")
                except OSError as error:
                    self.fail(f"{label}: {error.strerror}.")
                importer.progress("Importing", 1)
        rare = "".join(f"{self.counts[kind]} {words}, " for kind, words in RARE_OUTCOMES.items() if self.counts[kind])
        usual = f"{self.counts[Outcome.ADDED]} added, {self.counts[Outcome.KNOWN]} already there"
        self.print(f"{usual}, {rare}{self.failures} failed.")

    def take(self, work: Callable[[], tuple[Clip, Outcome]], label: str = "") -> None:
        try:
            clip, outcome = work()
        except WasRemoved:
            self.counts[WasRemoved] += 1
        except StillBeingWritten as error:
            self.counts[StillBeingWritten] += 1
            self.say(f"{label}: {error}")
        else:
            self.counts[outcome] += 1
            if outcome != Outcome.KNOWN:
                self.print(f"{label or clip.name}: {outcome.name.lower()} as clip {clip.pk}")


def _share_of_all(progress: Callable[[str, float], None], done: int, total: int, stage: str, share: float) -> None:
    progress("Importing", (done + share) / total)
