from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.files import FileCommand, progress_bar, whole_number
from ml import pipeline
from ml.batch.jobs import extract_recordings
from ml.runtime.errors import InputError
from ml.scorers.calibration import DEFAULT_BUDGET
from ml.scorers.model import FORMAT
from ml.scorers.names import DEFAULT_SCORER
from ml.video.notes import clock_time
from ml.video.recordings import name_of


class Command(FileCommand):
    help = "Learn what is normal, threshold included, from one camera's clips."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP", help="a video file, or a folder of them")
        parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="the model file to write")
        parser.add_argument("--seed", type=whole_number(0), default=0, metavar="N", help="default: 0")
        super().add_arguments(parser)

    def handle(self, *args: Any, clips: list[Path], out: Path, seed: int, jobs: int | None, **options: Any) -> None:
        scorer = options["scorer"] or DEFAULT_SCORER
        _check_out(out)
        clips = self.clips_in(clips)
        if not clips:
            return
        self.fetch_weights(scorer)
        out.parent.mkdir(parents=True, exist_ok=True)
        # Beside the model: /tmp is often held in memory, and a folder that cannot be written should fail now.
        with TemporaryDirectory(dir=out.parent, prefix=".oddframe-") as scratch:
            recordings = self.recordings_in(clips)
            with progress_bar("Reading") as progress:
                read, failed = extract_recordings(recordings, Path(scratch), scorer, partial(progress, "Reading"), jobs)
            for clip, error in failed.items():
                self.fail(f"{clip}: {error}")
            if not read:
                return
            with progress_bar("Learning") as progress:
                features = [list(recording.values()) for recording in read]
                names = [name_of([str(clip) for clip in recording]) for recording in read]
                model = pipeline.train(features, scorer=scorer, seed=seed, progress=progress, names=names)
        model.save(out)
        self.stdout.write(f"{out}: {scorer} model, learned from {clock_time(model.seconds)} of footage")
        for note in [*model.summary()["notes"], model.trained.calibration.shortfall(DEFAULT_BUDGET)]:
            if note:
                self.stdout.write(f"  {note}")


def _check_out(out: Path) -> None:
    """A slip such as `--out *.mp4` must not cost a recording."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; --out names the model file to write.")
    if out.exists() and out.stat().st_size:
        try:
            FORMAT.load(out)
        except InputError as error:
            raise InputError(f"{out} is already there and is not a model, so it will not be replaced.") from error
