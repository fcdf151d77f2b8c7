import json
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from analysis.local_zone import time_zone
from analysis.management.files import FileCommand, progress_bar
from ml.runtime.progress import quiet
from ml.video.dating import Clues
from ml.video.dating_on_disk import full_path, start_of
from ml.video.reader import open_video


class Command(FileCommand):
    help = "Decode a file and print its frame count, displayed size, frame times, notes and start as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a video file, or a zip or folder of numbered frames")

    def handle(self, *, file: Path, **options: Any) -> None:
        times = []
        # Where a program reads standard error, a refusal must be all that it finds there.
        bar = progress_bar("Reading") if self.stderr.isatty() else nullcontext(quiet)
        with open_video(file) as video, bar as progress:
            for frame in video:
                times.append(round(frame.time, 6))
                progress("Reading", video.share_read)
        zone = ZoneInfo(time_zone())
        start = start_of(Clues(full_path(file), video.header_time, video.expected_duration), zone)
        report = {
            "frames": len(times),
            "width": video.width,
            "height": video.height,
            "times": times,
            "notes": [*video.notes, *filter(None, [start.note])],
            "recorded_at": start.at and start.at.astimezone(zone).isoformat(),
        }
        self.stdout.write(json.dumps(report))
