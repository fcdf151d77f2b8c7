from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from analysis.archives import Importer, camera_named
from analysis.errors import DiskFull, Refused
from analysis.management.files import FileCommand, progress_bar
from analysis.models import Clip
from analysis.services.clips import clean_name
from ml.runtime.errors import InputError
from ml.video.discovery import find_clips


class Command(FileCommand):
    help = "Take in a recording, a folder of them, or one http(s) address. Running it again adds only what is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="PATH_OR_URL")
        parser.add_argument("--camera", required=True, metavar="NAME", help="created if there is none of this name")
        parser.add_argument("--normal", action="store_true", help="footage to learn from, not to review")

    def handle(self, *, source: str, camera: str, normal: bool, **options: Any) -> None:
        is_address = source.lower().startswith(("http://", "https://"))
        if "://" in source and not is_address and not Path(source).exists():
            raise Refused("Only http and https addresses can be imported.")
        if not source:
            raise Refused("Name a file, a folder or an address to import.")
        paths = [] if is_address else find_clips([Path(source).expanduser()])
        target, created = camera_named(camera)
        if created:
            self.say(f"Created the camera “{target.name}”.")
        self.counts = Counter[bool]()
        with progress_bar("Importing") as progress:
            importer = partial(Importer, target, Clip.Purpose.NORMAL if normal else Clip.Purpose.REVIEW)
            if is_address:
                clip, is_new = importer(progress).take_address(source)
                self.report(clip.name, clip, is_new)
            for done, path in enumerate(paths):
                whole = partial(_share_of_all, progress, done, len(paths))
                self.take(path, importer(whole))
                whole("Importing", 1)
        self.print(f"{self.counts[True]} added, {self.counts[False]} already there, {self.failures} failed.")

    def take(self, path: Path, importer: Importer) -> None:
        label = clean_name(str(path))
        try:
            self.report(label, *importer.take_path(path))
        except DiskFull:
            raise
        except InputError as error:
            self.fail(f"{label}: {error}")
        except OSError as error:
            self.fail(f"{label}: {error.strerror}.")

    def report(self, label: str, clip: Clip, is_new: bool) -> None:
        self.counts[is_new] += 1
        if is_new:
            self.print(f"{label}: added as clip {clip.pk}")


def _share_of_all(progress: Callable[[str, float], None], done: int, total: int, stage: str, share: float) -> None:
    progress("Importing", (done + share) / total)
