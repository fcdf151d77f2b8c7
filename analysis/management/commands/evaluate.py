import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.files import FileCommand, progress_bar, whole_number
from ml.scorers.names import DEFAULT_SCORER


class Command(FileCommand):
    help = "Train on a labelled set, score its test clips and report the metrics."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "set", type=Path, metavar="SET", help="a folder with train/, test/ and labels.csv; or UCSDped1 or UCSDped2"
        )
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
        parser.add_argument("--seed", type=whole_number(0), default=0, metavar="N", help="the first seed (default: 0)")
        parser.add_argument(
            "--seeds", type=whole_number(1, 100), default=1, metavar="N", help="train N times; report mean and range"
        )
        parser.add_argument("--plots", type=Path, metavar="FOLDER", help="draw roc.png and timelines.png here")
        super().add_arguments(parser)

    def handle(self, *args: Any, seed: int, seeds: int, plots: Path | None, **options: Any) -> None:
        # scikit-learn takes a second to import, which --help should not wait for.
        from ml.evaluation.report import as_json, as_table
        from ml.evaluation.sets import open_set
        from ml.evaluation.trial import evaluate

        labelled = open_set(options["set"])
        if plots:
            plots.mkdir(parents=True, exist_ok=True)
        scorer = options["scorer"] or DEFAULT_SCORER
        self.fetch_weights(scorer)
        with progress_bar("Reading") as progress:
            evaluation = evaluate(labelled, scorer, range(seed, seed + seeds), progress, options["jobs"])
        self.stdout.write(json.dumps(as_json(evaluation), indent=2) if options["json"] else as_table(evaluation))
        if plots:
            from ml.evaluation.plots import draw_all

            self.say(f"Drew {' and '.join(map(str, draw_all(evaluation, plots)))}.")
