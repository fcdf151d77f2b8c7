import json
from argparse import ArgumentParser
from array import array
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from tqdm import tqdm

from ml.video.reader import open_video


class Command(BaseCommand):
    help = "Decode a file and print its frame count, displayed size, frame times and notes as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a video file, or a zip or folder of numbered frames")

    def handle(self, *, file: Path, **options: Any) -> None:
        times = array("d")
        bar_format = "Reading {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with (
            open_video(file) as video,
            tqdm(total=1.0, delay=1, disable=None, leave=False, bar_format=bar_format) as bar,
        ):
            for frame in video:
                times.append(round(frame.time, 6))
                bar.update(video.share_read - bar.n)
        report = {
            "frames": len(times),
            "width": video.width,
            "height": video.height,
            "times": times.tolist(),
            "notes": video.notes,
            "recorded_at": video.recorded_at and video.recorded_at.isoformat(),
        }
        self.stdout.write(json.dumps(report))
