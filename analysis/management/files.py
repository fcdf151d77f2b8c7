"""What the commands that work on files alone have in common."""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django.core.management.base import BaseCommand, CommandParser
from tqdm import tqdm

from analysis.local_zone import time_zone
from ml.appearance import weights
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress, quiet
from ml.scorers.names import DEFAULT_SCORER, SCORERS

if TYPE_CHECKING:
    from ml.batch.recordings import File

MANY_CLIPS = 100  # opening more takes long enough for a progress bar


class FileCommand(BaseCommand):
    requires_system_checks: list[str] = []
    mostly_trains = True
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--scorer", choices=SCORERS, help=f"default: {DEFAULT_SCORER}")
        parser.add_argument(
            "--jobs", type=whole_number(1), metavar="N", help="clips to work on at once (default: one for each core)"
        )

    def execute(self, *args: Any, **options: Any) -> Any:
        self.failures = 0
        if not self.mostly_trains or (options.get("scorer") or DEFAULT_SCORER) == DEFAULT_SCORER:
            # Only the other scorers' training has batches large enough to share out. Elsewhere threads only spin.
            os.environ.setdefault("OMP_NUM_THREADS", "1")
        try:
            super().execute(*args, **options)
        except OSError as error:
            raise InputError(f"{error.filename or 'Cannot go on'}: {error.strerror}.") from error
        if self.failures:
            sys.exit(1)

    def print(self, text: str) -> None:
        """A line on standard output, clear of any progress bar."""
        with tqdm.external_write_mode():
            self.stdout.write(text)

    def say(self, text: str) -> None:
        """A line on standard error, clear of any progress bar."""
        tqdm.write(text, file=sys.stderr)

    def fail(self, text: str) -> None:
        """Go on with the other clips, and exit with 1 in the end."""
        self.failures += 1
        self.say(text)

    def fetch_weights(self, scorer: str) -> None:
        """Before the work is shared out, so that one download serves every process and has a bar of its own."""
        if scorer == DEFAULT_SCORER and not weights.find():
            with progress_bar(weights.STAGE) as progress:
                weights.fetch(progress)

    def clips_in(self, paths: Sequence[Path]) -> list[Path]:
        from ml.video.discovery import find_clips

        clips: dict[Path, Path] = {}
        for path in paths:
            try:
                for clip in find_clips([path]):
                    clips.setdefault(clip.resolve(), clip)
            except InputError as error:
                self.fail(str(error))
        return list(clips.values())

    def recordings_in(self, clips: Sequence[Path]) -> list[tuple["File", ...]]:
        from ml.batch.recordings import recordings_among

        with progress_bar("Dating") if len(clips) > MANY_CLIPS else nullcontext(quiet) as progress:
            return recordings_among(clips, ZoneInfo(time_zone()), progress)


def whole_number(least: int, most: int = 2**31) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return number


def alarm_budget(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ArgumentTypeError("must be above 0")
    return float(text)


@contextmanager
def progress_bar(stage: str) -> Iterator[Progress]:
    # In a log, a redrawn bar is only clutter.
    interval = 0.1 if sys.stderr.isatty() else 10
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=stage, total=1000, bar_format=layout, mininterval=interval, miniters=0, smoothing=0.05) as bar:

        def show(stage: str, share: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(max(0, min(int(share * bar.total), bar.total) - bar.n))

        yield show
        bar.update(bar.total - bar.n)
