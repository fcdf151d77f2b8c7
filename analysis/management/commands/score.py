import os
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.files import FileCommand, alarm_budget, progress_bar
from ml.batch.jobs import clip_stem, score_recordings
from ml.runtime.errors import InputError
from ml.scorers.calibration import DEFAULT_BUDGET
from ml.scorers.model import FORMAT
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.settings import Tuning
from ml.video.notes import counted


class Command(FileCommand):
    help = "Score clips, those that follow on as one recording, and write each one's result to FOLDER/<its stem>.json."
    mostly_trains = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP", help="a video file, or a folder of them")
        parser.add_argument("--out", required=True, type=Path, metavar="FOLDER")
        parser.add_argument("--model", type=Path, help="from `train`; without one, each recording is its own baseline")
        parser.add_argument(
            "--budget",
            type=alarm_budget,
            default=DEFAULT_BUDGET,
            metavar="N",
            help="false alarms an hour that the threshold allows (default: %(default)g)",
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, clips: list[Path], out: Path, model: Path | None, **options: Any) -> None:
        scorer = _scorer_of(model, options["scorer"]) if model else options["scorer"] or DEFAULT_SCORER
        if out.is_file():
            raise InputError(f"{out} is a file; --out names the folder to write results in.")
        clips = self.clips_in(clips)
        if not clips:
            return
        out.mkdir(parents=True, exist_ok=True)
        self.fetch_weights(scorer)
        tuning = Tuning(budget=options["budget"])
        outs = {clip: out / name for clip, name in self.result_names(clips).items()}
        recordings = self.recordings_in(clips)
        with progress_bar("Scoring") as progress:
            report = partial(progress, "Scoring")
            for clip, outcome in score_recordings(recordings, outs, model, scorer, tuning, report, options["jobs"]):
                if isinstance(outcome, InputError):
                    self.fail(f"{clip}: {outcome}")
                else:
                    found = counted(len(outcome.segments), "segment")
                    self.print("\n  ".join([f"{outs[clip]}: {found}", *outcome.notes]))

    def result_names(self, clips: Sequence[Path]) -> dict[Path, Path]:
        """Clips that share a stem keep as much of their paths as tells them apart."""
        by_stem = defaultdict(list)
        for clip in clips:
            # Many file systems ignore case.
            by_stem[clip_stem(clip).casefold()].append(clip)
        names = {}
        for sharers in by_stem.values():
            if len(sharers) == 1:
                names[sharers[0]] = Path(f"{clip_stem(sharers[0])}.json")
                continue
            paths = [Path(os.path.normpath(clip.absolute())) for clip in sharers]
            common = os.path.commonpath([path.parent for path in paths])
            for clip, path in zip(sharers, paths, strict=True):
                names[clip] = Path(f"{path.relative_to(common)}.json")
                self.say(f"{clip} shares its stem with another clip, so its result is {names[clip]}.")
        if len({str(name).casefold() for name in names.values()}) < len(names):
            raise InputError("Two of these clips' results would share a name; score them into different folders.")
        return names


def _scorer_of(model: Path, scorer: str | None) -> str:
    """Refuse a wrong file once, rather than once for each clip."""
    document, _ = FORMAT.load(model)
    if scorer not in (None, document["scorer"]):
        raise InputError(f"{model} is a {document['scorer']} model; --scorer is for scoring without a model.")
    return document["scorer"]
